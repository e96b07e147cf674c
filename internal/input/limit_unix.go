//go:build unix

package input

import "golang.org/x/sys/unix"

// maxOpen is how many files a Group keeps open. It leaves most descriptors to the rest of the process.
func maxOpen() int {
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // after a failure, each read opens its file
	return int(min(limit.Cur/4, 1<<16))
}
