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

// Supports reports whether end is a file or a socket. It goes by the exact type,
// because a wrapper that embeds one must see its own Read and Write called, and
// by name, because importing net would link cgo into every user.
func Supports[T any](end T) bool {
	v := reflect.ValueOf(end)
	if v.Kind() != reflect.Pointer || v.IsNil() {
		return false
	}
	pkg, name := v.Type().Elem().PkgPath(), v.Type().Elem().Name()
	return pkg == "os" && name == "File" || pkg == "net" && (name == "TCPConn" || name == "UnixConn")
}

// rawConn returns the descriptor of end, if list is worth a vectored call on it.
func rawConn[T any](end T, list [][]byte) (syscall.RawConn, bool) {
	if len(list) < 2 || !Supports(end) {
		return nil, false
	}
	conn, err := any(end).(syscall.Conn).SyscallConn()
	return conn, err == nil
}

func writev(w io.Writer, list [][]byte) (int, [][]byte, error) {
	if conn, ok := rawConn(w, list); ok {
		return drain(conn.Write, "writev", unix.Writev, io.ErrShortWrite, list)
	}
	return 0, list, nil
}

func readv(r io.Reader, list [][]byte) (int, [][]byte, error) {
	if conn, ok := rawConn(r, list); ok {
		return drain(conn.Read, "readv", unix.Readv, io.EOF, list)
	}
	return 0, list, nil
}

// drain repeats a system call until list is done, waiting on the poller between
// tries. A call that moves nothing ends it with the error stuck.
//
// At a deadline, a closed end or a broken pipe it returns the rest of list and no
// error. Those last, so the ordinary Read or Write meets them too and does what
// its users expect: os.ErrClosed, a net.Error, SIGPIPE on standard output.
func drain(wait func(func(uintptr) bool) error, name string, call func(int, [][]byte) (int, error), stuck error, list [][]byte) (int, [][]byte, error) {
	total := 0
	var failure error
	_ = wait(func(fd uintptr) (finished bool) {
		for len(list) > 0 && failure == nil {
			n, err := call(int(fd), list)
			switch {
			case errors.Is(err, unix.EINTR):
			case errors.Is(err, unix.EAGAIN):
				return false
			case errors.Is(err, unix.EPIPE):
				return true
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
	return total, list, failure
}
