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
	if len(list) > 1 {
		if conn := rawConn(w); conn != nil {
			return writev(conn, list)
		}
	}
	total := 0
	for _, p := range list {
		n, err := w.Write(p)
		if n < 0 || n > len(p) {
			return total, fmt.Errorf("ddt: the writer claims %d bytes of %d: %w", n, len(p), io.ErrShortWrite)
		}
		if total += n; err == nil && n < len(p) {
			err = io.ErrShortWrite
		}
		if err != nil {
			return total, err
		}
	}
	return total, nil
}

// ReadFull fills all of list, as Write takes it. If r ends first, the error is
// io.EOF or io.ErrUnexpectedEOF.
func ReadFull(r io.Reader, list [][]byte) (int, error) {
	if len(list) > 1 {
		if conn := rawConn(r); conn != nil {
			return readv(conn, list)
		}
	}
	total := 0
	for _, p := range list {
		n, err := io.ReadFull(r, p)
		if total += n; err != nil {
			return total, err
		}
	}
	return total, nil
}
