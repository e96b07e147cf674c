package main

import (
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/ddt/ddt/cmd/ddt/internal/array"
	"github.com/ddt/ddt/internal/archive"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/input"
	"github.com/ddt/ddt/internal/pyliteral"
)

// A source is a whole array that has been found in a file.
type source struct {
	array.Array
	header array.Header
	format format.Format
	member string          // its name in an archive
	zipped *archive.Member // nil outside an .npz

	in  *input.File // for a compressed member, its inflated bytes
	end int64       // of the data in in
}

// limitMemory has the collector run before the buffers that a job on arrays drops
// add up to more than those that it holds.
func limitMemory() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(88 << 20)
	}
}

// describedSource does not look at the file.
func describedSource(name string, in *input.File, h array.Header, kind format.Format) (*source, error) {
	size, err := h.Size()
	if err != nil {
		return nil, withName(name, err)
	}
	if h.Offset > input.All-int64(size) {
		return nil, fmt.Errorf("%s: no file can hold %d bytes after byte %d", name, size, h.Offset)
	}
	return &source{Array: array.New(name, in, h), header: h, format: kind, in: in, end: h.Offset + int64(size)}, nil
}

// newSource is for a file that is one array. It checks the length, except of a long
// pipe, which is left to verify.
func newSource(name string, in *input.File, h array.Header, kind format.Format) (*source, error) {
	s, err := describedSource(name, in, h, kind)
	if err != nil {
		return nil, err
	}
	size, settled, err := in.Peek(s.end)
	if err == nil && settled {
		err = s.checkLength(0, size)
	}
	return s, err
}

// checkLength compares the array with the bytes from start to end that hold it.
func (s *source) checkLength(start, end int64) error {
	switch more := end - s.end; {
	case more < 0:
		return fmt.Errorf("%s is too short: it has %d bytes, and an array of shape %s and dtype %.200s takes %d from byte %d on",
			s.Name(), end-start, pyliteral.FormatTuple(s.header.Shape), s.header.DType, s.end-s.header.Offset, s.header.Offset-start)
	case more == 0:
	default:
		warn("%s has %s more after its array; they are left out", s.Name(), plural(more, "byte"))
	}
	return nil
}

func (s *source) isCompressed() bool { return s.zipped != nil && s.zipped.Compressed }

// close releases what inflating has kept. The file itself is its opener's.
func (s *source) close() {
	if s.isCompressed() {
		s.in.Close()
	}
}

// verify makes the checks that take reading on: that a pipe holds all of the array,
// and that a member's checksum is right. What the job needs of a pipe must have been
// read or kept.
func (s *source) verify(skipChecksum bool) error {
	if s.zipped != nil && !skipChecksum {
		return s.verifyChecksum()
	}
	if s.zipped != nil || !s.in.IsPipe() {
		return nil
	}
	size, err := s.in.Skip(s.end)
	switch {
	case err != nil:
		return err
	case size < s.end:
		return s.checkLength(0, size)
	case s.format != format.Safetensors && size == s.end && s.in.HasMore():
		warn("%s has more bytes after its array; they are left out", s.Name())
	}
	return nil
}

func (s *source) verifyChecksum() error {
	if s.isCompressed() {
		_, err := s.in.Skip(input.All)
		return err
	}
	r, err := s.zipped.Open()
	if err == nil {
		// Without its ReadFrom, Discard takes reads as long as the buffer.
		_, err = io.CopyBuffer(struct{ io.Writer }{io.Discard}, r, make([]byte, min(s.zipped.Size, 256<<10)))
	}
	return withName(s.Name(), err)
}
