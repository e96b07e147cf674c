// Package input reads files and pipes alike.
//
// A pipe is streamed where a layout reads forwards. Otherwise what it has given is
// kept, in memory at first and then in a temporary file.
package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"

	"github.com/ddt/ddt/internal/errs"
)

const (
	// Standard stands for standard input or output in place of a path.
	Standard = "-"
	// StandardName is how messages name standard input.
	StandardName = "standard input"
	// All is the limit that has a pipe read to its end.
	All = math.MaxInt64
	// maxInMemory is enough of a pipe for any .npy header, and for small files.
	maxInMemory = 2 << 20
)

// A File can be read at any offset.
type File struct {
	Name string      // for messages
	Info fs.FileInfo // of what the user named; nil for a reader

	opened *os.File
	// The size bytes that are at hand lie in data from start on. Standard input may
	// have been read in part by an earlier command.
	data        io.ReaderAt
	start, size int64

	pipe   *pipe // nil for a seekable file
	memory []byte
	spool  *Spool
}

// IsSeekable is true of regular files and disks.
func IsSeekable(info fs.FileInfo) bool {
	return info.Mode().IsRegular() || info.Mode().Type() == fs.ModeDevice
}

// Open opens a path, or standard input.
func Open(path string) (*File, error) {
	if path == Standard {
		return Of(StandardName, os.Stdin)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return Of(path, f)
}

// Of takes over a file that is open.
func Of(name string, f *os.File) (*File, error) {
	in := &File{Name: name, opened: f}
	if err := in.measure(); err != nil {
		in.Close()
		return nil, err
	}
	return in, nil
}

// OfReader treats r as a pipe.
func OfReader(name string, r io.Reader) *File {
	return &File{Name: name, data: bytes.NewReader(nil), pipe: &pipe{r: r, name: name}}
}

// OfSection is for size bytes of r, from start on.
func OfSection(name string, r io.ReaderAt, start, size int64) *File {
	return &File{Name: name, data: r, start: start, size: size}
}

func (in *File) measure() (err error) {
	switch in.Info, err = in.opened.Stat(); {
	case err != nil:
		return err
	case in.Info.IsDir():
		return fmt.Errorf("%s is a directory", in.Name)
	case !IsSeekable(in.Info):
		in.data, in.pipe = bytes.NewReader(nil), &pipe{r: in.opened, name: in.Name}
		return nil
	}
	if in.start, err = in.opened.Seek(0, io.SeekCurrent); err != nil {
		return err
	}
	end, err := in.opened.Seek(0, io.SeekEnd)
	in.data, in.size = in.opened, max(end-in.start, 0)
	return err
}

// Close releases the file, unless it is standard input. It was only read, so no error matters.
func (in *File) Close() {
	if in.opened != nil && in.opened != os.Stdin {
		_ = in.opened.Close()
	}
	if in.spool != nil {
		in.spool.Close()
	}
	in.opened, in.spool = nil, nil
}

// IsPipe reports whether the size is unknown until all has been read.
func (in *File) IsPipe() bool { return in.pipe != nil }

// Awaits reports whether some of the first end bytes are still to come through a pipe.
func (in *File) Awaits(end int64) bool { return in.pipe != nil && in.size < end }

// Length returns the size of the file. Of a pipe, it keeps and counts limit bytes.
func (in *File) Length(limit int64) (int64, error) {
	switch {
	case in.pipe == nil || limit <= in.size:
		return in.size, nil
	case in.pipe.count > in.size:
		return 0, fmt.Errorf("%s cannot be read a second time", in.Name)
	case in.pipe.ended:
		return in.size, nil
	case in.spool == nil:
		more, err := io.ReadAll(io.LimitReader(in.pipe, min(limit, maxInMemory)-in.size))
		in.memory = append(in.memory, more...)
		in.data, in.size = bytes.NewReader(in.memory), int64(len(in.memory))
		if err != nil || in.size == limit || in.pipe.ended {
			return in.size, err
		}
		in.spool = new(Spool)
		if _, err := in.spool.append(in.Name, bytes.NewReader(in.memory)); err != nil {
			return 0, err
		}
		in.data, in.memory = in.spool.file, nil
	}
	n, err := in.spool.append(in.Name, io.LimitReader(in.pipe, limit-in.size))
	in.size += n
	return in.size, err
}

// Peek is [File.Length] for no more of a pipe than fits in memory. It reports whether
// that settles if the file has end bytes.
func (in *File) Peek(end int64) (size int64, settled bool, err error) {
	size, err = in.Length(min(end, maxInMemory))
	return size, in.pipe == nil || in.pipe.ended || size >= end, err
}

// ReadAt serves headers. Bulk data is read through [File.Transfer] or [File.Reader].
func (in *File) ReadAt(p []byte, off int64) (int, error) {
	if _, err := in.Length(off + int64(len(p))); err != nil {
		return 0, err
	}
	return io.NewSectionReader(in.data, in.start, in.size).ReadAt(p, off)
}

// From returns the bytes from an offset on.
func (in *File) From(offset int64) io.Reader { return io.NewSectionReader(in, offset, All-offset) }

// Head returns the first n bytes, or all if there are fewer.
func (in *File) Head(n int64) ([]byte, error) { return io.ReadAll(io.LimitReader(in.From(0), n)) }

// Reader checks that the file has end bytes, and returns where they are. Once they
// are at hand, it is safe for concurrent use.
func (in *File) Reader(end int64) (r io.ReaderAt, start int64, err error) {
	size, err := in.Length(end)
	if err == nil && size < end {
		err = TooShort(in.Name, size, end)
	}
	return in.data, in.start, err
}

// TooShort is the error for a file that ends before its layout does.
func TooShort(name string, size, needed int64) error {
	return errs.Markf(io.ErrUnexpectedEOF, "%s is too short: it has %d bytes, and the layout needs %d", name, size, needed)
}

// Blame names the file in place of err, if it has shrunk since it was opened.
func (in *File) Blame(err error) error {
	if in.pipe != nil || in.size == 0 || !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	if n, _ := in.data.ReadAt(make([]byte, 1), in.start+in.size-1); n == 0 {
		return errs.Markf(io.ErrUnexpectedEOF, "%s shrank while it was read", in.Name)
	}
	return err
}
