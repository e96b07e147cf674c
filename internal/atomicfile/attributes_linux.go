package atomicfile

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// copyAttributes gives f the access control list and the user's attributes of the
// file at path, where the file system has them.
func copyAttributes(f *os.File, path string) {
	const maxSize = 64 << 10 // the kernel's, for the list of names and for a value
	buffer := make([]byte, maxSize)
	n, err := unix.Listxattr(path, buffer)
	if err != nil {
		return
	}
	for name := range strings.SplitSeq(string(buffer[:n]), "\x00") {
		if name != "system.posix_acl_access" && !strings.HasPrefix(name, "user.") {
			continue
		}
		if n, err := unix.Getxattr(path, name, buffer); err == nil {
			_ = unix.Fsetxattr(int(f.Fd()), name, buffer[:n], 0)
		}
	}
}
