package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ddt/ddt/internal/typetest"
)

// Each script makes files with NumPy and safetensors, has this process run the command
// on them, and reads the results back.
func TestAgainstNumPy(t *testing.T) {
	interpreter := typetest.Python(t, "numpy", "safetensors")
	dir, err := filepath.Abs("testdata/numpy")
	check(t, err)
	rounds := "60"
	if testing.Short() {
		rounds = "20"
	} else if os.Getenv("CI") != "" {
		rounds = "200"
	}
	for _, name := range []string{"slices", "archives", "text", "show", "put", "concat", "convert", "rewrite", "dequantize", "split", "diff"} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			serve(t, exec.Command(interpreter, "-B", filepath.Join(dir, name+".py"), rounds))
		})
	}
}

func serve(t *testing.T, python *exec.Cmd) {
	var traceback strings.Builder
	python.Stderr = &traceback
	requests, err := python.StdoutPipe()
	check(t, err)
	replies, err := python.StdinPipe()
	check(t, err)
	check(t, python.Start())
	runs := 0
	for decoder, args := json.NewDecoder(requests), []string(nil); decoder.Decode(&args) == nil; runs++ {
		var reply struct{ Stdout, Error string }
		if reply.Stdout, err = run(args...); err != nil {
			reply.Error = oneLine(withAdvice(err))
		}
		check(t, json.NewEncoder(replies).Encode(reply))
	}
	if err := python.Wait(); err != nil || runs == 0 {
		t.Fatalf("after %d runs: %v\n%.5000s", runs, err, &traceback)
	}
}
