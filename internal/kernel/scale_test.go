package kernel_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/inspect"
	"github.com/ddt/ddt/internal/kernel"
)

// watchStreamed returns a function that reports whether strided blocks have been
// written past the caches. It skips the test at a level that cannot do so.
func (s sweeper) watchStreamed() (ran func() bool) {
	idle := kernel.Watch()
	ran = func() bool {
		return !slices.ContainsFunc(idle(), func(name string) bool { return strings.HasSuffix(name, "StreamedCopyGrid") })
	}
	if ran() {
		s.Skip("this level has no non-temporal stores")
	}
	return ran
}

func TestExplainNamesTheKernelsOfVastJobs(t *testing.T) {
	atEachLevel(t, func(s sweeper) {
		s.watchStreamed()
		for count, want := range map[int]bool{1: false, 1 << 10: true} {
			text, err := inspect.Explain(ddt.HVector(100, 1000, 1100, ddt.Byte), count, inspect.Flavor(ddt.Native))
			if err != nil || strings.Contains(text, "streamed") != want {
				s.Errorf("%d instances are explained as %q, %v", count, text, err)
			}
		}
	})
}
