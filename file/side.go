package file

import (
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
)

// A side is the source or the destination of a transfer.
type side struct {
	placement
	reader io.ReaderAt // of a destination only if it rewrites gaps
	writer io.WriterAt // nil for the source
	// gap is the most unwanted bytes that one call may span between segments.
	gap int
	// inOrder says that bytes must move in stream order.
	inOrder bool
	// isStream says that there are no offsets: each call takes the next bytes.
	isStream bool
}

type streamReader struct{ io.Reader }

func (r streamReader) ReadAt(p []byte, _ int64) (int, error) { return io.ReadFull(r.Reader, p) }

type streamWriter struct{ io.Writer }

func (w streamWriter) WriteAt(p []byte, _ int64) (int, error) { return w.Write(p) }

func readerSide(r io.Reader) side {
	if r == nil {
		return side{}
	}
	return side{reader: streamReader{r}, inOrder: true, isStream: true}
}

func writerSide(w io.Writer) side {
	if w == nil {
		return side{}
	}
	return side{writer: streamWriter{w}, inOrder: true, isStream: true}
}

func (s *side) writes() bool { return s.writer != nil }

// read fills p from a displacement. A destination has zeros past its end.
func (s *side) read(p []byte, disp int) error {
	at := s.base + int64(disp)
	n, err := s.reader.ReadAt(p, at)
	ended := errors.Is(err, io.EOF) || s.isStream && errors.Is(err, io.ErrUnexpectedEOF)
	switch {
	case n == len(p):
		return nil
	case err == nil:
		return io.ErrNoProgress
	case !ended:
		return err
	case s.writes():
		clear(p[n:])
		return nil
	case s.isStream:
		return shortError(fmt.Sprintf("the layout needs %d bytes, and the input ended after %d", s.size(), at+int64(n)))
	}
	return shortError(fmt.Sprintf("the file shrank to at most %d bytes while it was read", at+int64(n)))
}

func (s *side) write(p []byte, disp int) error {
	n, err := s.writer.WriteAt(p, s.base+int64(disp))
	if err == nil && n < len(p) {
		return io.ErrShortWrite
	}
	return err
}

// sameFile reports whether w and r are known to be one file.
func sameFile(w io.WriterAt, r io.ReaderAt) bool {
	if reflect.ValueOf(w).Comparable() && any(w) == any(r) {
		return true
	}
	a, b := stat(w), stat(r)
	return a != nil && b != nil && os.SameFile(a, b)
}

func stat(f any) os.FileInfo {
	if s, ok := f.(statter); ok {
		if info, err := s.Stat(); err == nil {
			return info
		}
	}
	return nil
}
