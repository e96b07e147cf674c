package kernel

import (
	"testing"

	"github.com/ddt/ddt/internal/plan"
)

// Planning passes lists every byte of an item, which would be most of the time that
// a vector of long blocks takes to compile.
func TestLongBlocksAreNotPlannedInPasses(t *testing.T) {
	allocations := func(size int) float64 {
		var b plan.Builder
		n := b.Loop(100, 3000, b.Block(plan.Byte, size)).Root
		return testing.AllocsPerRun(3, func() { Compile(Pack, Replace, Ordinary, b.NumNodes(), n) })
	}
	if got, tooLong := allocations(maxRecordSize), allocations(maxRecordSize+1); got > tooLong+2 {
		t.Errorf("blocks of %d bytes take %v allocations, and longer ones %v", maxRecordSize, got, tooLong)
	}
}
