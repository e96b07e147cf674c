package kernel

import (
	"testing"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/plan"
)

// An item that names its few bytes many times is long in the stream, however
// little memory it touches.
func TestGrainBoundsTheStreamOfOneCall(t *testing.T) {
	var b plan.Builder
	n := b.Loop(1<<20, 1, b.Loop(200, 0, b.Block(elem.Byte, 1))).Root
	if moved := grain(n) * n.Child.Size; moved == 0 || moved > maxTouched {
		t.Errorf("one call moves %d bytes, want some and at most %d", moved, maxTouched)
	}
}

func TestGrainOfANestCountsEveryCacheLine(t *testing.T) {
	for _, c := range []struct {
		axes           []axis
		linesInOneTurn float64
	}{
		{[]axis{{100_000, 4160, 8256}, {3, 1, 2}}, 1},
		{[]axis{{20_000, 16, 60}, {16, 1, 2 << 20}}, 15},
		{[]axis{{1 << 30, 0, 0}, {100, 0, 0}}, 100. / cacheLine},
	} {
		if lines := float64(grainOf(c.axes, 1, 1)) * c.linesInOneTurn; lines == 0 || lines*cacheLine > maxTouched {
			t.Errorf("one call along %v touches %v cache lines", c.axes, lines)
		}
	}
}
