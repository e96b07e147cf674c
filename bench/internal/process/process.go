// Package process builds the command, and measures whole processes.
package process

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

// BuildCommand builds ddt in the root module, which has the command's requirements.
func BuildCommand(ctx context.Context, path string) error {
	root, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/ddt/ddt").Output()
	if err != nil {
		return fmt.Errorf("run this in the bench directory: go list: %w", err)
	}
	_, err = Run(ctx, "go", "build", "-C", strings.TrimSpace(string(root)), "-o", path, "./cmd/ddt")
	return err
}

// A Result is what a process has printed and used.
type Result struct {
	Stdout string
	Time   time.Duration
	// Resident is the peak in bytes, or NaN. It is at least that of this process at the start.
	Resident float64
}

// Run runs a process to its end.
func Run(ctx context.Context, args ...string) (Result, error) {
	var stdout, stderr strings.Builder
	process := exec.CommandContext(ctx, args[0], args[1:]...)
	process.Stdout, process.Stderr = &stdout, &stderr
	start := time.Now()
	if err := process.Run(); err != nil {
		return Result{}, fmt.Errorf("%s: %w\n%s%s", args[0], err, &stdout, &stderr)
	}
	return Result{stdout.String(), time.Since(start), peakResident(process.ProcessState)}, nil
}
