package file

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync/atomic"

	"github.com/ddt/ddt"
)

// A shortError is a file or an input that ends before its layout does.
type shortError string

func (e shortError) Error() string { return "file: " + string(e) }
func (shortError) Unwrap() []error { return []error{ddt.ErrBounds, io.ErrUnexpectedEOF} }

// shortErrorf begins with the name of the file, if it has one.
func shortErrorf(name, format string, args ...any) error {
	if name != "" {
		name += ": "
	}
	return shortError(name + fmt.Sprintf(format, args...))
}

func endedEarly(name string, needed, got int64) error {
	return shortErrorf(name, "the layout needs %d bytes, and the input ended after %d", needed, got)
}

// nameOf returns the name of a reader or a writer, or "".
func nameOf[F any](f F) string {
	if f, ok := any(f).(interface{ Name() string }); ok {
		return f.Name()
	}
	return ""
}

type statter interface{ Stat() (fs.FileInfo, error) }

// infoOf describes a reader or a writer that is a file, and is nil for any other.
func infoOf[F any](f F) fs.FileInfo {
	if f, ok := any(f).(statter); ok {
		if info, err := f.Stat(); err == nil {
			return info
		}
	}
	return nil
}

// checkLength reads the last byte before end, which unlike asking for a size
// works on any io.ReaderAt, block devices among them.
func checkLength(f io.ReaderAt, end int64) error {
	if end == 0 {
		return nil
	}
	n, err := f.ReadAt(make([]byte, 1), end-1)
	switch {
	case n == 1:
		return nil
	case err != nil && !errors.Is(err, io.EOF):
		return err
	}
	if size, known := sizeOf(f); known {
		return shortErrorf(nameOf(f), "the layout needs %d bytes, and the file has %d", end, size)
	}
	return shortErrorf(nameOf(f), "the layout needs %d bytes, and the file has fewer", end)
}

func sizeOf(f io.ReaderAt) (size int64, known bool) {
	if f, ok := f.(interface{ Size() int64 }); ok {
		return f.Size(), true
	}
	if info := infoOf(f); info != nil && info.Mode().IsRegular() {
		return info.Size(), true
	}
	return 0, false
}

// A lengthWatch notices that a destination is cut short during a transfer. No
// write would: it makes the file long again, with zeros for what was lost. The
// zero lengthWatch notices nothing.
type lengthWatch struct {
	file statter
	name string
	end  int64 // of the layout
	// seen is the greatest length that the file has had, up to end.
	seen atomic.Int64
}

// watchLength watches w if it is a regular file of the operating system.
func watchLength(w io.WriterAt, end int64) *lengthWatch {
	l := new(lengthWatch)
	// Only what package os has described is the same file as itself.
	if info := infoOf(w); os.SameFile(info, info) && info.Mode().IsRegular() {
		l.file, l.name, l.end = w.(statter), nameOf(w), end
		l.seen.Store(min(info.Size(), end))
	}
	return l
}

// check fails if the file is shorter than it has been.
func (l *lengthWatch) check() error {
	if l.file == nil {
		return nil
	}
	seen := l.seen.Load()
	info, err := l.file.Stat()
	if err != nil {
		return err
	}
	if info.Size() < seen {
		return shortErrorf(l.name, "the file shrank to %d bytes while it was written", info.Size())
	}
	raise(&l.seen, min(info.Size(), l.end))
	return nil
}

// raise makes x at least the given value.
func raise(x *atomic.Int64, to int64) {
	for old := x.Load(); old < to && !x.CompareAndSwap(old, to); {
		old = x.Load()
	}
}

// beforeWrite checks the file if a write that ends at an offset would hide a cut.
func (l *lengthWatch) beforeWrite(end int64) error {
	if end < l.seen.Load() {
		return nil
	}
	return l.check()
}
