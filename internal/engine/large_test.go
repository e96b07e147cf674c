package engine_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/engine/enginetest"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/move"
)

// watchNonTemporal returns a function that reports whether strided blocks have been
// written past the caches. It skips the test at a level that cannot do so.
func (s sweeper) watchNonTemporal() (ran func() bool) {
	if !strings.HasPrefix(s.setting.CPU.Name, "avx") {
		s.Skip("this level has no non-temporal stores")
	}
	idle := engine.Watch()
	ran = func() bool {
		return !slices.ContainsFunc(idle(), func(name string) bool { return strings.HasSuffix(name, "NontemporalCopyGrid") })
	}
	if ran() {
		s.Fatal("the kernel is not watched")
	}
	return ran
}

func TestExplainNamesTheKernelsOfLargeJobs(t *testing.T) {
	atEachLevel(t, func(s sweeper) {
		s.watchNonTemporal()
		defer enginetest.SetLarge(16 << 20)()
		for count, want := range map[int]bool{1: false, 1 << 10: true} {
			text, err := move.Explain(layout.Of(ddt.HVector(100, 1000, 1100, ddt.Byte)), count, layout.Encoding(ddt.Native))
			if err != nil || strings.Contains(text, "nontemporal") != want {
				s.Errorf("%d instances are explained as %q, %v", count, text, err)
			}
		}
	})
}

// A copy between unlike layouts reads its buffer back at once.
func TestOnlyTheDestinationIsWrittenPastTheCaches(t *testing.T) {
	atEachLevel(t, func(s sweeper) {
		defer enginetest.SetLarge(1 << 20)()
		const blocks = 77 * 14
		ran := s.watchNonTemporal()
		bind := func(memory []byte, count, size int) ddt.View {
			return s.bind(memory, 0, ddt.HVector(count, size, size+3, ddt.Byte), 1)
		}
		src, memory := bind(s.memory.First(2<<20), blocks, 1000), s.other.First(2<<20)
		if _, err := ddt.Copy(bind(memory, blocks*1000/77, 77).Parallel(2), src); err != nil || ran() {
			s.Errorf("copying to short blocks: the error is %v, and bypassing the caches is %v", err, ran())
		}
		if _, err := src.Parallel(2).Pack(memory); err != nil || !ran() {
			s.Errorf("packing: the error is %v, and bypassing the caches is %v", err, ran())
		}
	})
}
