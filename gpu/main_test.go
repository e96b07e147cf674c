package gpu_test

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ddt/ddt/gpu"
)

// A tally counts the tests that need a device.
type tally struct {
	ran, skipped int
	missing      map[string]bool // targets
}

var deviceTests = tally{missing: map[string]bool{}}

// summary is empty if nothing was skipped. In a list of packages, go test hides the output
// of one that passes, but the warning of package testing makes it add "[no tests to run]".
func (t tally) summary() string {
	if t.skipped == 0 {
		return ""
	}
	text := fmt.Sprintf("gpu: skipped %d of %d device tests for want of %s: run .ci/gpu install\n",
		t.skipped, t.skipped+t.ran, strings.Join(slices.Sorted(maps.Keys(t.missing)), ", "))
	if t.ran == 0 {
		text += "testing: warning: no tests to run\n"
	}
	return text
}

// openCounted is open for a test that counts in the summary.
func openCounted(t *testing.T, target string) []*gpu.Device {
	defer func() {
		if t.Skipped() {
			deviceTests.skipped++
			deviceTests.missing[target] = true
		} else {
			deviceTests.ran++
		}
	}()
	return open(t, target)
}

func TestMain(m *testing.M) {
	// The mocks' code must not reach the user's cache.
	cache := must(os.MkdirTemp("", "ddt-gpu"))
	check(os.Setenv("DDT_GPU_CACHE", cmp.Or(os.Getenv("DDT_GPU_CACHE"), cache)))
	status := m.Run()
	check(os.RemoveAll(cache))
	if *fillDir != "" {
		fillCache()
	}
	fmt.Print(deviceTests.summary())
	os.Exit(status)
}
