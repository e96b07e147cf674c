package file

import (
	"cmp"
	"slices"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/plan"
	"github.com/ddt/ddt/internal/tile"
)

const (
	// sortCost prices an item of a long list, which each tile along an axis sorts anew.
	sortCost = 1 << 10
	// cachedTile is a size that hides the cost of calls and still fits the caches.
	cachedTile = 1 << 20
	// rowGrain is the least part of a row in a tile. It holds several elements,
	// so that a cut at an element's start always makes progress.
	rowGrain = 64
)

func (t *tiling) chooseShape(maxSize int) []int {
	return tile.Choice{
		Counts: t.grid.Counts, Grain: rowGrain, Cached: cachedTile, Max: maxSize,
		InOrder: t.dst.inOrder || t.src.inOrder,
		Cost:    func(shape []int) float64 { return t.dst.cost(shape) + t.src.cost(shape) },
	}.Shape()
}

// cost estimates what one side pays for a tile.
func (g *rows) cost(shape []int) float64 {
	var axes []axis
	for i, stride := range g.strides {
		axes = append(axes, axis{count: shape[i], file: arith.Abs(stride)})
	}
	slices.SortFunc(axes, func(a, b axis) int { return cmp.Compare(a.file, b.file) })
	call := float64(tile.ReadCost)
	if g.writes() {
		call = tile.WriteCost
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
