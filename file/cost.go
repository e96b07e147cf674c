package file

import (
	"cmp"
	"math"
	"slices"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/plan"
)

const (
	// readCost and writeCost price a call by the bytes that could be copied in
	// its time. Writing is dearer: it takes the file's lock and allocates pages.
	readCost  = 4 << 10
	writeCost = 64 << 10
	// sortCost prices an item of a long list, which each tile along an axis sorts anew.
	sortCost = 1 << 10
	// cachedTile is a size that hides those costs and still fits the caches.
	cachedTile = 1 << 20
	// A tile grows out of the caches only to save more than this factor.
	worthGrowing = 1.1
	// rowGrain is the least part of a row in a tile. It holds several elements,
	// so that a cut at an element's start always makes progress.
	rowGrain = 64
)

// chooseShape grows a tile, doubling at each step the axis that makes a byte
// cheapest, and returns the smallest shape that is nearly as good as the best.
// A plain slice stays in the caches, and a transposition takes all that it may.
func (t *tiling) chooseShape(maxSize int) []int {
	last := len(t.counts) - 1
	shape := slices.Repeat([]int{1}, len(t.counts))
	shape[last] = min(rowGrain, t.counts[last])
	if size := product(t.counts); size <= min(maxSize, cachedTile) {
		return t.counts
	}
	chosen, chosenCost := shape, math.Inf(1)
	for shape != nil {
		if cost := t.cost(shape); product(chosen) < cachedTile || cost*worthGrowing < chosenCost {
			chosen, chosenCost = shape, cost
		}
		shape = t.grow(shape, maxSize)
	}
	return chosen
}

// grow returns the best next shape, or nil if there is no room for one.
func (t *tiling) grow(shape []int, maxSize int) []int {
	// Costs that differ only by rounding are a tie, which the inner axis wins.
	const tie = 1 + 1e-9
	var best []int
	bestCost := math.Inf(1)
	for i, n := range slices.Backward(shape) {
		room := maxSize / (product(shape) / n)
		if i == len(shape)-1 {
			room -= room % rowGrain
		} else {
			// Equal parts, as a thin last tile would cost more than the estimate.
			room = arith.CeilDiv(t.counts[i], arith.CeilDiv(t.counts[i], room))
		}
		if more := min(n, t.counts[i]-n, room-n); more > 0 {
			grown := slices.Clone(shape)
			grown[i] += more
			if cost := t.cost(grown); cost*tie < bestCost {
				best, bestCost = grown, cost
			}
		}
		// To keep stream order, an axis grows only when those inside it are whole.
		if n < t.counts[i] && (t.dst.inOrder || t.src.inOrder) {
			break
		}
	}
	return best
}

// cost estimates the price of a stream byte in tiles of a shape.
func (t *tiling) cost(shape []int) float64 {
	return (t.dst.cost(shape) + t.src.cost(shape)) / float64(product(shape))
}

// cost estimates what one side pays for a tile.
func (g *grid) cost(shape []int) float64 {
	var axes []axis
	for i, stride := range g.strides {
		axes = append(axes, axis{count: shape[i], file: arith.Abs(stride)})
	}
	slices.SortFunc(axes, func(a, b axis) int { return cmp.Compare(a.file, b.file) })
	call := float64(readCost)
	if g.writes() {
		call = writeCost
	}
	price := func(calls, span float64) float64 {
		for _, a := range axes {
			if stride := float64(a.file); stride <= span+float64(g.usual.gap) {
				span += stride * float64(a.count-1)
			} else {
				calls *= float64(a.count)
			}
		}
		return calls * (call + span)
	}

	n := g.row
	part := float64(shape[len(shape)-1]) / float64(n.Size)
	if n.Kind == plan.Block {
		return price(1, part*float64(n.Span()))
	}
	segments := float64(n.Segments)
	bySegment := price(part*segments, float64(n.Size)/segments)
	if g.usual.gap == 0 && n.Size < n.Span() {
		return bySegment
	}
	span := float64(n.Span())
	if movesOn(n) {
		span *= part
	} else if n.Kind != plan.Loop {
		// The last tile of a list passes over all of it too, however short it is.
		span *= part * float64(arith.CeilDiv(n.Size, shape[len(shape)-1]))
	}
	var sorting float64
	if len(axes) > 0 && n.Kind != plan.Loop && n.Span() > maxWindow/2 {
		sorting = part * float64(n.Count) * sortCost
	}
	return sorting + min(bySegment, price(1, span))
}

// movesOn reports whether a part of n's stream spans only its share of the file.
func movesOn(n *plan.Node) bool {
	switch n.Kind {
	case plan.Loop:
		return arith.Abs(n.Stride) >= n.Child.Span()
	case plan.Index:
		return max(n.MinStep, -n.MaxStep) >= n.Child.Span()
	default:
		return n.Ascending && n.IsLeaf()
	}
}
