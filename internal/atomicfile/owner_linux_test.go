package atomicfile

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestOwnerGroupAndAttributesAreKept(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	must(t, Write(path, 3, false, text("old")))
	hasAttributes := unix.Setxattr(path, "user.origin", []byte("run 7"), 0) == nil
	if os.Chown(path, 1234, 5678) != nil {
		t.Skip("only root can give a file away")
	}
	must(t, Write(path, 3, false, text("new")))
	var info unix.Stat_t
	if must(t, unix.Stat(path, &info)); info.Uid != 1234 || info.Gid != 5678 {
		t.Errorf("the file now belongs to %d:%d", info.Uid, info.Gid)
	}
	value := make([]byte, 5)
	if _, err := unix.Getxattr(path, "user.origin", value); hasAttributes && string(value) != "run 7" {
		t.Errorf("the attribute is %q, %v", value, err)
	}
}
