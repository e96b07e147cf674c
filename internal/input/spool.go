package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
)

// A Spool is a temporary file for what pipes have given. The zero Spool is empty.
type Spool struct {
	file *os.File
	size int64

	mutex    sync.Mutex // for Keep
	inMemory int64
}

// Keep reads r, which has at most size bytes, to its end, and returns where they are. The first
// few small ones stay in memory. It is safe for concurrent use.
func (s *Spool) Keep(name string, r io.Reader, size int64) (kept io.ReaderAt, start int64, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if size <= maxInMemory-s.inMemory {
		s.inMemory += size
		data, err := io.ReadAll(r)
		return bytes.NewReader(data), 0, err
	}
	start = s.size
	_, err = s.append(name, r)
	return s.file, start, err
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
// that they take no memory and no temporary files of their own.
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
