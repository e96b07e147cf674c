package array

import (
	"slices"

	"github.com/ddt/ddt/internal/tile"
)

const (
	// cachedTile is a size that hides the cost of a call, and that stays in the second
	// cache level between being read, converted and written.
	cachedTile = 512 << 10
	// buffersOfTile is how many buffers of its tile's size a worker may have.
	buffersOfTile = 4
)

// A storage says how items lie in a file, or in each of several.
type storage struct {
	order    []int // the axes, outermost first
	shape    []int
	itemSize int
}

func (p place) storage() storage { return storage{p.items.StorageOrder(), p.items.Shape(), p.itemSize} }

// calls estimates the calls that a tile of a shape takes: one for each run of items that lie together.
func (s storage) calls(shape []int) float64 {
	run := 1
	for _, axis := range slices.Backward(s.order) {
		run *= max(min(shape[axis], s.shape[axis]), 1)
		if shape[axis] < s.shape[axis] {
			break
		}
	}
	return float64(tile.Count(shape)) / float64(run)
}

// newGrid cuts an array into tiles of up to maxSize bytes, whose runs are long in the source and in
// the destination. Where the two have one order, a tile stays in the cache. If inOrder is
// set, the tiles follow each other in row-major order.
func newGrid(dst, src storage, maxSize int, inOrder bool) *tile.Grid {
	shape := tile.Choice{
		Counts: dst.shape, Grain: 1, InOrder: inOrder,
		// A tile doubles, so it ends within a third of cachedTile.
		Cached: max(cachedTile*3/4/src.itemSize, 1),
		Max:    max(maxSize/src.itemSize, 1),
		Cost: func(shape []int) float64 {
			bytes := float64(tile.Count(shape) * src.itemSize)
			return dst.calls(shape)*tile.WriteCost + src.calls(shape)*tile.ReadCost + 2*bytes
		},
	}.Shape()
	return &tile.Grid{Counts: dst.shape, Shape: shape, Order: dst.order}
}
