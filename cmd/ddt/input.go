package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"

	"github.com/ddt/ddt/file"
)

// standardStream stands for standard input or output in place of a path.
const standardStream = "-"

func displayName(path string) string {
	if path == standardStream {
		return "standard input"
	}
	return path
}

func open(path string) (*os.File, error) {
	if path == standardStream {
		return os.Stdin, nil
	}
	return os.Open(path)
}

// release closes a file whose contents no longer matter, so that neither does an error.
func release(f *os.File) { _ = f.Close() }

// isSeekable is true of regular files and disks.
func isSeekable(info fs.FileInfo) bool {
	return info.Mode().IsRegular() || info.Mode().Type() == fs.ModeDevice
}

// An input is a file that can be read at any offset. A pipe becomes one by being
// copied to a temporary file, as far as it is needed.
type input struct {
	name string
	info fs.FileInfo // of what the user named
	data *os.File
	// The input is the size bytes of data from start on. Standard input may have
	// been read in part by an earlier command.
	start, size int64
	pipe        *os.File // nil for a seekable file
	drained     bool
}

func openInput(path string) (*input, error) {
	f, err := open(path)
	if err != nil {
		return nil, err
	}
	in := &input{name: displayName(path), data: f}
	if err := in.prepare(); err != nil {
		release(f)
		return nil, err
	}
	return in, nil
}

func (in *input) prepare() (err error) {
	if in.info, err = in.data.Stat(); err != nil {
		return err
	}
	if in.info.IsDir() {
		return fmt.Errorf("%s is a directory", in.name)
	}
	if isSeekable(in.info) {
		if in.start, err = in.data.Seek(0, io.SeekCurrent); err != nil {
			return err
		}
		end, err := in.data.Seek(0, io.SeekEnd)
		in.size = max(end-in.start, 0)
		return err
	}
	in.pipe = in.data
	if in.data, err = os.CreateTemp("", "ddt-"); err != nil {
		return fmt.Errorf("keeping a copy of %s: %w", in.name, err)
	}
	// Without a name the copy is gone however the process ends. Windows refuses
	// this while the file is open, and leaves it to close.
	_ = os.Remove(in.data.Name())
	return nil
}

func (in *input) close() {
	release(in.data)
	if in.pipe != nil {
		release(in.pipe)
		_ = os.Remove(in.data.Name())
	}
}

// unlimited is the limit that has a pipe read to its end.
const unlimited = math.MaxInt64

// length returns the size of the input. Of a pipe, only limit bytes are counted.
func (in *input) length(limit int64) (int64, error) {
	if in.pipe == nil || in.drained || limit <= in.size {
		return in.size, nil
	}
	n, err := io.CopyN(in.data, in.pipe, limit-in.size)
	in.size += n
	if in.drained = errors.Is(err, io.EOF); err != nil && !in.drained {
		return 0, fmt.Errorf("keeping a copy of %s: %w", in.name, err)
	}
	return in.size, nil
}

// ReadAt serves headers. Bulk data is read from in.data, through [input.locate].
func (in *input) ReadAt(p []byte, off int64) (int, error) {
	if _, err := in.length(off + int64(len(p))); err != nil {
		return 0, err
	}
	return in.data.ReadAt(p, in.start+off)
}

// locate checks that the input holds l, and returns l as it lies in in.data.
func (in *input) locate(l file.Layout) (file.Layout, error) {
	_, end, err := l.Bounds()
	if err != nil {
		return l, fmt.Errorf("%s: %w", in.name, err)
	}
	size, err := in.length(end)
	if err != nil {
		return l, err
	}
	if size < end {
		return l, tooShort(in.name, size, end)
	}
	l.Offset += in.start
	return l, nil
}

func tooShort(name string, size, needed int64) error {
	return fmt.Errorf("%s is too short: it has %d bytes, and the layout needs %d", name, size, needed)
}
