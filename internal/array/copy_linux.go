package array

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// copyInSystem copies from file to file without a buffer, or shares the blocks where the
// file system can. It returns how many bytes it has done.
func copyInSystem(w io.WriterAt, to int64, r io.ReaderAt, from int64, size int) (done int) {
	dst, isDst := w.(*os.File)
	src, isSrc := r.(*os.File)
	if !isDst || !isSrc {
		return 0
	}
	withDescriptor(dst, func(dst int) {
		withDescriptor(src, func(src int) {
			n, _ := unix.CopyFileRange(src, &from, dst, &to, size, 0)
			done = max(n, 0)
		})
	})
	return done
}

// withDescriptor keeps f open while use runs. It does not call use if f is closed.
func withDescriptor(f *os.File, use func(fd int)) {
	if conn, err := f.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { use(int(fd)) })
	}
}
