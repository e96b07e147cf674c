package kernel

import (
	"slices"

	"github.com/ddt/ddt/internal/plan"
)

// Costs are in quarters of a cycle.
const (
	moveCost   = 4 // of one load and store
	windowCost = 3 // of loading a window and shuffling it into place
)

// scalarCost is the cost of an item of n on the kernels that move block by block.
func (c *compiler) scalarCost(n *plan.Node, fields []field) int {
	moves := 0
	for _, f := range fields {
		if len(fields) == 1 && f.elem.IsSwap() {
			f.elem = plan.Byte // The block kernels swap as they move.
		}
		for left := f.size; left > 0; moves++ {
			_, width := f.nextMove(left, vectorSize)
			left -= width
		}
	}
	swaps := slices.ContainsFunc(fields, func(f field) bool { return f.elem.IsSwap() })
	switch {
	case c.dir != Pack || swaps:
	case c.bunch(n) != nil:
		return moves * moveCost / 2 // only the loads are left
	case n.IsLeaf() && abs(n.Stride) > cacheLine:
		return moves * moveCost / 2 // it waits for cache lines, and windows would touch more
	case c.shortRow(n.Child) != nil, len(fields) > 1 && moves <= maxMixedMoves:
		return 1 + moves*moveCost*3/4 // one straight loop, with its stores side by side
	}
	return moves * moveCost
}

// storeCost is the cost of storing width bytes at every step of size bytes. Out of
// step, vectors often straddle cache lines.
func storeCost(width, size int) int {
	stores := ceilDiv(width, vectorSize)
	if width == size {
		return 4 * stores
	}
	return 4*stores + width/8
}
