// Package jittest holds the back ends' encoders against an outside disassembler.
package jittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Expect fails the test unless a binutils objdump reads code as the given instructions.
// Without that program the test is skipped, but in CI it fails.
func Expect(t *testing.T, code []byte, want []string, debianPackage, objdump string, flags ...string) {
	t.Helper()
	if _, err := exec.LookPath(objdump); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatalf("%s is missing: install %s", objdump, debianPackage)
		}
		t.Skipf("%s is missing: install %s", objdump, debianPackage)
	}
	name := filepath.Join(t.TempDir(), "code")
	if err := os.WriteFile(name, code, 0o600); err != nil {
		t.Fatal(err)
	}
	listing, err := exec.Command(objdump, append(flags, "-D", "-z", "-b", "binary", "--no-show-raw-insn", name)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for line := range strings.Lines(string(listing)) {
		if _, instruction, ok := strings.Cut(line, ":\t"); ok {
			instruction, _, _ = strings.Cut(instruction, "//")
			got = append(got, strings.Join(strings.Fields(instruction), " "))
		}
	}
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("instruction %d reads as %q, want %q", i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d instructions, want %d", len(got), len(want))
	}
}
