package input

import (
	"os"

	"golang.org/x/sys/unix"
)

// waiting gives the writer of a pipe a moment to go on or to end.
func waiting(f *os.File) bool {
	const milliseconds = 50
	fd := int(f.Fd())
	_, _ = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, milliseconds) // the count below decides
	n, err := unix.IoctlGetInt(fd, unix.TIOCINQ)
	return err == nil && n != 0
}
