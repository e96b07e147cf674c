package engine

import (
	"testing"

	"github.com/ddt/ddt/internal/nest"
)

func TestGrainCountsEveryCacheLineAndEveryRepeat(t *testing.T) {
	for _, c := range []struct {
		axes           []nest.Axis
		linesInOneTurn float64
	}{
		{[]nest.Axis{nest.Loop(100_000, 4160, 8256), nest.Loop(3, 1, 2)}, 1},
		{[]nest.Axis{nest.Loop(20_000, 16, 60), nest.Loop(16, 1, 2<<20)}, 15},
		{[]nest.Axis{nest.Loop(1<<30, 0, 0), nest.Loop(100, 0, 0)}, 100. / cacheLine},
		{[]nest.Axis{nest.Loop(1<<20, 200, 1), nest.Loop(200, 1, 0)}, 200. / cacheLine},
	} {
		p := &nest.Problem{Axes: c.axes, Fields: []nest.Field{{Count: 1}}}
		if lines := float64(grain(p)) * c.linesInOneTurn; lines == 0 || lines*cacheLine > maxTouched {
			t.Errorf("one call along %v touches %v cache lines", c.axes, lines)
		}
	}
}
