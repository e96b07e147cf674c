//go:build !linux && !darwin

package vectored

import (
	"errors"
	"syscall"
)

// Without vectored I/O, long segments go one to a call.
func rawConn[T any](T) syscall.RawConn { return nil }

func writev(syscall.RawConn, [][]byte) (int, error) { return 0, errors.ErrUnsupported }
func readv(syscall.RawConn, [][]byte) (int, error)  { return 0, errors.ErrUnsupported }
