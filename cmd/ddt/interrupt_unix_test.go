//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestSignalLeavesTheOldOutput(t *testing.T) {
	needSubprocess(t)
	t.Chdir(t.TempDir())
	write(t, "in", make([]byte, 4))
	write(t, "out", []byte("old"))
	// The same two bytes, many times over, are long work on a small file.
	cmd := exec.Command("ddt", "pack", "strided([500000000, 2], [0, 2], byte)", "in", "out")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	for begun := []string(nil); len(begun) == 0; begun, _ = filepath.Glob(".ddt-*") {
		select {
		case err := <-done:
			t.Fatalf("the command ended before it could be interrupted: %v, %s", err, &stderr)
		case <-time.After(time.Millisecond):
		}
	}
	// SIGINT would be ignored where the tests run in the background of a script.
	if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	<-done
	if code := cmd.ProcessState.ExitCode(); code != exitInterrupted || stderr.String() != "ddt: interrupted; out was not written\n" {
		t.Errorf("got status %d and %q", code, &stderr)
	}
	if left, _ := os.ReadDir("."); len(left) != 2 || string(read(t, "out")) != "old" {
		t.Errorf("the output changed, or a file was left: %v", left)
	}
}
