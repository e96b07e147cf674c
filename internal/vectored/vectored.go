// Package vectored reads and writes lists of slices, with one system call for
// many where the other end is a file or a socket.
package vectored

import (
	"fmt"
	"io"
)

const (
	// MaxSegments is IOV_MAX on the systems that have vectored I/O.
	MaxSegments = 1024
	// MaxBytes is the most that every system takes in one call.
	MaxBytes = 1 << 30
)

// Write writes all of list, whose entries it may change, and returns the exact
// count. The list keeps to MaxSegments and MaxBytes, and has no empty entry.
func Write(w io.Writer, list [][]byte) (int, error) {
	total, list, err := writev(w, list)
	for ; len(list) > 0 && err == nil; list = list[1:] {
		var n int
		n, err = WriteOne(w, list[0])
		total += n
	}
	return total, err
}

// WriteOne is Write for one slice.
func WriteOne(w io.Writer, p []byte) (int, error) {
	n, err := w.Write(p)
	switch {
	case n < 0 || n > len(p):
		return 0, fmt.Errorf("ddt: the writer claims %d bytes of %d: %w", n, len(p), io.ErrShortWrite)
	case err == nil && n < len(p):
		return n, io.ErrShortWrite
	}
	return n, err
}

// ReadFull fills all of list, as Write takes it. If r ends first, the error is
// io.EOF. An error that comes with the last byte is dropped, as by io.ReadFull.
func ReadFull(r io.Reader, list [][]byte) (int, error) {
	total, list, err := readv(r, list)
	for len(list) > 0 && err == nil {
		var n int
		n, err = readOnce(r, list[0])
		total, list = total+n, advance(list, n)
	}
	if len(list) == 0 {
		return total, nil
	}
	return total, err
}

// ReadOne is ReadFull for one slice.
func ReadOne(r io.Reader, p []byte) (total int, err error) {
	for total < len(p) && err == nil {
		var n int
		n, err = readOnce(r, p[total:])
		total += n
	}
	if total == len(p) {
		return total, nil
	}
	return total, err
}

func readOnce(r io.Reader, p []byte) (int, error) {
	n, err := r.Read(p)
	if n < 0 || n > len(p) {
		return 0, fmt.Errorf("ddt: the reader claims %d bytes of %d: %w", n, len(p), io.ErrNoProgress)
	}
	return n, err
}

// advance drops n bytes from the start of list.
func advance(list [][]byte, n int) [][]byte {
	for len(list) > 0 && n >= len(list[0]) {
		n, list = n-len(list[0]), list[1:]
	}
	if n > 0 {
		list[0] = list[0][n:]
	}
	return list
}
