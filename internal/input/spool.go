package input

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// A Spool is a temporary file for what pipes have given. The zero Spool is empty.
type Spool struct {
	file *os.File
	size int64
}

func (s *Spool) append(name string, r io.Reader) (n int64, err error) {
	failed := func(err error) error { return fmt.Errorf("keeping a copy of %s: %w", name, err) }
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "ddt-"); err != nil {
			return 0, failed(err)
		}
		// Without a name the copy is gone however the process ends. Windows refuses
		// this while the file is open, and leaves it to Close.
		_ = os.Remove(s.file.Name())
	}
	n, err = io.Copy(s.file, r)
	if s.size += n; isAbout(err, s.file) {
		err = failed(err)
	}
	return n, err
}

func isAbout(err error, f *os.File) bool {
	e, ok := errors.AsType[*fs.PathError](err)
	return ok && e.Path == f.Name()
}

// Close removes the file.
func (s *Spool) Close() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}

// Share keeps the first end bytes of a pipe in a Spool that many inputs share, so
// that they take no memory and no descriptors of their own.
func (in *File) Share(s *Spool, end int64) error {
	if in.pipe == nil {
		return nil
	}
	start := s.size
	size, err := s.append(in.Name, io.LimitReader(in.stream(), end))
	if in.spool != nil {
		in.spool.Close()
	}
	in.data, in.start, in.size, in.memory, in.spool = s.file, start, size, nil, nil
	return err
}

// Suspend closes a file, which is then opened anew for each read. That is for a job
// with more inputs than a process may keep open. Of a pipe, only what has been kept
// can be read after this.
func (in *File) Suspend() {
	if in.pipe != nil {
		in.pipe.r, in.pipe.ended = nil, true
	}
	if in.opened == os.Stdin || in.opened == nil {
		return
	}
	if in.pipe == nil {
		in.data = reopened{in.opened.Name(), in.Info}
	}
	_ = in.opened.Close()
	in.opened = nil
}

type reopened struct {
	path string
	info fs.FileInfo
}

func (r reopened) ReadAt(p []byte, off int64) (int, error) {
	f, err := os.Open(r.path)
	if err != nil {
		return 0, err
	}
	defer func() { _ = f.Close() }()
	if info, err := f.Stat(); err != nil || !os.SameFile(info, r.info) {
		return 0, fmt.Errorf("%s was replaced while it was read", r.path)
	}
	return f.ReadAt(p, off)
}
