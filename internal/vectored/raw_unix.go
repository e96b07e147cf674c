//go:build linux || darwin

package vectored

import (
	"errors"
	"io"
	"os"
	"reflect"
	"syscall"

	"golang.org/x/sys/unix"
)

// rawConn returns the descriptor of a file or a socket. It goes by the exact
// type, because a wrapper that embeds one must see its own Read and Write called,
// and by name, because importing net would link cgo into every user.
func rawConn[T any](end T) syscall.RawConn {
	t := reflect.TypeOf(end)
	if t.Kind() != reflect.Pointer {
		return nil
	}
	switch pkg, name := t.Elem().PkgPath(), t.Elem().Name(); {
	case pkg == "os" && name == "File", pkg == "net" && (name == "TCPConn" || name == "UnixConn"):
		if conn, ok := reflect.TypeAssert[syscall.Conn](reflect.ValueOf(end)); ok && !reflect.ValueOf(end).IsNil() {
			if raw, err := conn.SyscallConn(); err == nil {
				return raw
			}
		}
	}
	return nil
}

func writev(conn syscall.RawConn, list [][]byte) (int, error) {
	return drain(conn.Write, "writev", unix.Writev, io.ErrShortWrite, list)
}

func readv(conn syscall.RawConn, list [][]byte) (int, error) {
	return drain(conn.Read, "readv", unix.Readv, io.EOF, list)
}

// drain repeats a system call until list is done, waiting on the poller between
// tries. A call that moves nothing ends it with the error stuck.
func drain(wait func(func(uintptr) bool) error, name string, call func(int, [][]byte) (int, error), stuck error, list [][]byte) (int, error) {
	total := 0
	var failure error
	err := wait(func(fd uintptr) (finished bool) {
		for len(list) > 0 && failure == nil {
			n, err := call(int(fd), list)
			switch {
			case errors.Is(err, unix.EINTR):
			case errors.Is(err, unix.EAGAIN):
				return false
			case err != nil:
				failure = os.NewSyscallError(name, err)
			case n == 0:
				failure = stuck
			default:
				total, list = total+n, advance(list, n)
			}
		}
		return true
	})
	if err != nil {
		return total, err
	}
	return total, failure
}

func advance(list [][]byte, n int) [][]byte {
	for len(list) > 0 && n >= len(list[0]) {
		n, list = n-len(list[0]), list[1:]
	}
	if n > 0 {
		list[0] = list[0][n:]
	}
	return list
}
