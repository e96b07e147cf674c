package main

import (
	"os"
	"runtime"
	"strings"
	"testing"
)

// PyTorch is too large to install for a test, so this runs the cases whose peer is cp.
func TestSmallestRun(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the benchmark needs sh and cp")
	}
	t.Chdir(".") // restores the directory that the run leaves
	s := settings{mib: minMiB, rounds: 1, dir: t.TempDir(), only: "merge|shard|load|read"}
	var report strings.Builder
	if err := s.run(t.Context(), &report); err != nil {
		t.Fatal(err)
	}
	if text := report.String(); !strings.Contains(text, "| merge") || !strings.Contains(text, "| shard") {
		t.Errorf("a line is missing in\n%s", text)
	}
}

func TestCheckCanFail(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the benchmark needs sh and cp")
	}
	t.Chdir(t.TempDir())
	if err := os.WriteFile(command, []byte("#!/bin/sh\necho wrong >"+output), 0o777); err != nil {
		t.Fatal(err)
	}
	err := job{peer: []string{"cp", command, output}}.check(t.Context())
	if err == nil || !strings.Contains(err.Error(), "differs") {
		t.Errorf("got %v, want an error that the files differ", err)
	}
}
