package tile

import (
	"math"
	"slices"

	"github.com/ddt/ddt/internal/arith"
)

const (
	// ReadCost prices a call on a file by the bytes that could be copied in its time.
	ReadCost = 4 << 10
	// WriteCost is dearer, since a write takes the file's lock and allocates pages.
	WriteCost = 64 << 10
	// A tile grows out of the caches only to save more than this factor.
	worthGrowing = 1.1
)

// A Choice is what decides the shape of an array's tiles. Sizes count items.
type Choice struct {
	Counts []int
	// Grain divides a tile's length along the last axis.
	Grain int
	// Cached is a size that hides the cost of calls, and still fits the caches.
	Cached, Max int
	// InOrder asks for tiles that are ranges of the row-major order.
	InOrder bool
	// Cost estimates the price of one tile.
	Cost func(shape []int) float64
}

// Shape grows a tile, doubling at each step the axis that makes an item cheapest, and
// returns the smallest shape that is nearly as good as the best. A plain slice stays in
// the caches, and a transposition takes all that it may.
func (c Choice) Shape() []int {
	if Count(c.Counts) <= min(c.Max, c.Cached) {
		return c.Counts
	}
	last := len(c.Counts) - 1
	shape := slices.Repeat([]int{1}, len(c.Counts))
	shape[last] = min(c.Grain, c.Counts[last])
	chosen, chosenCost := shape, math.Inf(1)
	for ; shape != nil; shape = c.grow(shape) {
		cost := c.itemCost(shape)
		if Count(chosen) < c.Cached || cost*worthGrowing < chosenCost {
			chosen, chosenCost = shape, cost
		}
	}
	return chosen
}

func (c Choice) itemCost(shape []int) float64 { return c.Cost(shape) / float64(Count(shape)) }

// grow returns the best next shape, or nil if there is no room for one.
func (c Choice) grow(shape []int) []int {
	// Costs that differ only by rounding are a tie, which the inner axis wins.
	const tie = 1 + 1e-9
	var best []int
	bestCost := math.Inf(1)
	for i, n := range slices.Backward(shape) {
		room := c.Max / (Count(shape) / n)
		if i == len(shape)-1 {
			room -= room % c.Grain
		} else {
			// Equal parts, as a thin last tile would cost more than the estimate.
			room = arith.CeilDiv(c.Counts[i], arith.CeilDiv(c.Counts[i], room))
		}
		more := min(n, c.Counts[i]-n, room-n)
		if more > 0 {
			grown := slices.Clone(shape)
			grown[i] += more
			cost := c.itemCost(grown)
			if cost*tie < bestCost {
				best, bestCost = grown, cost
			}
		}
		// To keep the order, an axis grows only when those inside it are whole.
		if n < c.Counts[i] && c.InOrder {
			break
		}
	}
	return best
}
