package atomicfile

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// reserve claims size bytes for f, which also makes writing them faster. It fails
// only if they cannot be had: a file system that reserves nothing is written as it is.
func reserve(f *os.File, size int64) error {
	err := unix.Fallocate(int(f.Fd()), 0, 0, size)
	if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) || errors.Is(err, unix.EFBIG) {
		return &fs.PathError{Op: "write", Path: f.Name(), Err: err}
	}
	return nil
}
