package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ddt/ddt/internal/typetest"
)

// NumPy makes arrays, indices and the answers. Each output must be its file byte
// for byte, and each index that it refuses must be refused.
func TestSlicesMatchNumPy(t *testing.T) {
	script, err := filepath.Abs("testdata/slices.py")
	if err != nil {
		t.Fatal(err)
	}
	number := "1000"
	if testing.Short() {
		number = "100"
	}
	python := exec.Command(typetest.Python(t, "numpy"), script, number)
	t.Chdir(t.TempDir())
	python.Stderr = os.Stderr
	listing, err := python.Output()
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Args      []string
		Out, Want string
	}
	if err := json.Unmarshal(listing, &cases); err != nil {
		t.Fatal(err)
	}
	compared := 0
	for _, c := range cases {
		_, err := run(c.Args...)
		switch {
		case c.Want == "":
			if _, missing := os.Stat(c.Out); err == nil || missing == nil {
				t.Errorf("ddt %q succeeded or left a file, but NumPy refuses it", c.Args)
			}
		case err != nil:
			t.Errorf("ddt %q: %v", c.Args, err)
		case !bytes.Equal(read(t, c.Out), read(t, c.Want)):
			t.Errorf("ddt %q differs from NumPy:\n%.200q\n%.200q", c.Args, read(t, c.Out), read(t, c.Want))
		default:
			compared++
		}
	}
	if compared < len(cases)/2 || compared == len(cases) {
		t.Errorf("%d of %d cases were compared; most should be, and some refused", compared, len(cases))
	}
}
