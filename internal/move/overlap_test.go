package move

import (
	"math"
	"testing"
)

func TestLiesClearAtAnyDistance(t *testing.T) {
	const far = math.MaxInt / 4 * 3
	for _, c := range []struct {
		at, size, lo, hi int
		clear            bool
	}{
		{8, 4, 0, 8, true}, {7, 4, 0, 8, false}, {-4, 4, 0, 8, true}, {-3, 4, 0, 8, false},
		{-far, far, -far, 8, false}, {8, far, -far, 8, true},
	} {
		if got := liesClear(c.at, c.size, c.lo, c.hi); got != c.clear {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
