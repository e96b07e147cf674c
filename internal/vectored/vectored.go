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
		if n, err = w.Write(list[0]); n < 0 || n > len(list[0]) {
			return total, fmt.Errorf("ddt: the writer claims %d bytes of %d: %w", n, len(list[0]), io.ErrShortWrite)
		}
		if total += n; err == nil && n < len(list[0]) {
			err = io.ErrShortWrite
		}
	}
	return total, err
}

// ReadFull fills all of list, as Write takes it. If r ends first, the error is
// io.EOF. An error that comes with the last byte is dropped, as by io.ReadFull.
func ReadFull(r io.Reader, list [][]byte) (int, error) {
	total, list, err := readv(r, list)
	for len(list) > 0 && err == nil {
		var n int
		if n, err = r.Read(list[0]); n < 0 || n > len(list[0]) {
			return total, fmt.Errorf("ddt: the reader claims %d bytes of %d: %w", n, len(list[0]), io.ErrNoProgress)
		}
		total, list = total+n, advance(list, n)
	}
	if len(list) == 0 {
		return total, nil
	}
	return total, err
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
