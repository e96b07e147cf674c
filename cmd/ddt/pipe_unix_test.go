//go:build unix

package main

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/ddt/ddt/internal/typetest"
)

// runPiped runs the command with data in the named pipe "pipe".
func runPiped(t *testing.T, data []byte, args ...string) (string, error) {
	check(t, unix.Mkfifo("pipe", 0o600))
	written := make(chan struct{})
	go func() {
		defer close(written)
		_ = os.WriteFile("pipe", data, 0) // the command need not take it all
	}()
	stdout, err := run(args...)
	<-written
	check(t, os.Remove("pipe"))
	return stdout, err
}

// A pipe gives what a file does. Without a temporary directory, it must do so where
// the layout reads forwards.
func TestPipesMatchFiles(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	data := npyFile("<u2", "1100, 1001", typetest.NewSource(1).Bytes(1100*1001*2))
	write(t, "in", data)
	for _, c := range []struct {
		streams bool
		args    string
	}{
		{true, "slice in 5:,::3 out --format npy"},
		{true, "slice in -1 out --format csv"},
		{true, "slice in ::9 out --format npz"},
		{true, "slice in :,1: out --as f4 --scale 3"},
		{true, "show in"},
		{true, "show in --stats"},
		{true, "pack vector(1100,2,1001,int16) in out --offset 128 --encoding big"},
		{true, "pack struct([1,1],[7,2],[int16,int32]) in out --offset 3 --count all --encoding big"},
		{true, "pack resized(0,300001,int16) in out --offset 0 --count all"},
		{true, "pack resized(0,70000,vector(2,1,400000,int16)) in out --offset 1 --count all"},
		{false, "slice in ::-1 out"},
		{false, "slice in ... out --transpose 1,0"},
		{false, "show in ::5,::5 --png out"},
		{false, "concat in -o out --stack --axis 1"},
	} {
		args := strings.Fields(c.args)
		write(t, "out", nil)
		wantText := mustRun(t, args...)
		want := read(t, "out")
		write(t, "out", nil)

		args[slices.Index(args, "in")] = "pipe"
		t.Setenv("TMPDIR", "absent")
		if !c.streams {
			_, err := runPiped(t, data, args...)
			wantError(t, err, "keeping a copy of pipe")
			t.Setenv("TMPDIR", dir)
		}
		if text, err := runPiped(t, data, args...); err != nil || text != wantText || !bytes.Equal(read(t, "out"), want) {
			t.Errorf("ddt %s differs from a pipe: %v", c.args, err)
		}
		if args[0] == "pack" {
			continue
		}
		check(t, os.Remove("out"))
		_, err := runPiped(t, data[:len(data)-1], args...)
		if wantError(t, err, "pipe is too short"); os.Remove("out") == nil {
			t.Errorf("ddt %s left an output of a short pipe", c.args)
		}
	}
}
