package engine_test

import (
	"os"
	"os/exec"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/jit"
	"github.com/ddt/ddt/internal/setting"
)

// The ban is the one that systemd's MemoryDenyWriteExecute sets. It cannot be lifted, so it
// gets a process of its own.
func TestRefusedExecutableMemory(t *testing.T) {
	const variable = "DDT_TEST_REFUSE"
	generating(t, setting.Eager)
	if _, err := unix.PrctlRetInt(unix.PR_GET_MDWE, 0, 0, 0, 0); err != nil {
		t.Skip("this kernel cannot ban executable memory")
	}
	if os.Getenv(variable) == "" {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), variable+"=1")
		if out, err := child.CombinedOutput(); err != nil || string(out) != "PASS\n" && testing.CoverMode() == "" {
			t.Fatalf("%v: %s", err, out)
		}
		return
	}
	if err := unix.Prctl(unix.PR_SET_MDWE, unix.PR_MDWE_REFUSE_EXEC_GAIN, 0, 0, 0); err != nil {
		t.Fatal(err)
	}
	for stride := 2; stride < 5; stride++ {
		typ := ddt.Vector(1000, 1, stride, ddt.Int16)
		memory, want := sampleOf(typ)
		packRepeatedly(t, typ, memory, want, 2)
	}
	if jit.Mapped() > 0 {
		t.Errorf("%d bytes of code were mapped", jit.Mapped())
	}
}
