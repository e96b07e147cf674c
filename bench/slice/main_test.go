package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ddt/ddt/internal/typetest"
	"github.com/ddt/ddt/npy"
)

func TestSmallestRun(t *testing.T) {
	s := settings{mib: 1, rounds: 1, dir: t.TempDir(), python: "/usr/bin/python3"}
	if exec.Command(s.python, "-c", "import numpy").Run() != nil {
		typetest.Missing(t, "NumPy", "apt-get install python3-numpy")
	}
	var report strings.Builder
	if err := s.run(t.Context(), &report); err != nil {
		t.Fatal(err)
	}
	for _, j := range jobs(1) {
		if !strings.Contains(report.String(), "| "+j.name) {
			t.Errorf("no line for %s in\n%s", j.name, &report)
		}
	}
}

func TestCompareCanFail(t *testing.T) {
	save := func(data string, shape ...int) string {
		dtype, _ := npy.ParseDType("u1")
		header, _ := npy.Header{DType: dtype, Shape: shape}.MarshalBinary()
		path := filepath.Join(t.TempDir(), "a.npy")
		if err := os.WriteFile(path, append(header, data...), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	want := save("ab", 2)
	if err := compare(save("ab", 2), want); err != nil {
		t.Error(err)
	}
	for _, wrong := range []string{save("ax", 2), save("a", 2), save("abc", 2), save("ab", 1, 2)} {
		if compare(wrong, want) == nil {
			t.Errorf("%s passed", wrong)
		}
	}
}
