package file

import (
	"cmp"
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/plan"
	"github.com/ddt/ddt/internal/plan/prove"
)

// elements gives, for each element of a plan, a Type that lowers to it again in
// the encoding that the plan was made for.
var elements = [elem.Mixed]*ddt.Type{
	elem.Byte: ddt.Byte, elem.Bool: ddt.Bool,
	elem.Swap2: ddt.Uint16, elem.Swap3: ddt.Uint24, elem.Swap4: ddt.Uint32, elem.Swap8: ddt.Uint64, elem.Swap16: ddt.LongDouble,
	elem.NarrowLong: ddt.Long, elem.NarrowUnsignedLong: ddt.UnsignedLong, elem.Quad: ddt.LongDouble,
}

// A typeCache turns parts of a plan back into Types, through which a window is
// picked apart by ddt's kernels.
type typeCache struct {
	types map[*plan.Node]*ddt.Type
	gaps  map[*plan.Node]int
}

// of returns an element for a block, one iteration for a loop, and all of a list.
func (c *typeCache) of(n *plan.Node) *ddt.Type {
	if n.Kind == plan.Block {
		return elements[n.Elem]
	}
	return remember(&c.types, n, func() *ddt.Type {
		if n.Kind == plan.Loop {
			return ddt.Resized(0, n.Stride, ddt.Contiguous(instances(n.Child.Whole(0)), c.of(n.Child)))
		}
		return c.ofItems(slices.Collect(itemsOf(n.Whole(0), 0)))
	})
}

// instances returns how many of its node's Type make a piece that starts at the
// node's start.
func instances(p plan.Piece) int {
	switch p.Node.Kind {
	case plan.Block:
		return p.Count / p.Node.Elem.Size()
	case plan.Loop:
		return p.Count
	default:
		return 1
	}
}

// ofItems returns the items as one Type.
func (c *typeCache) ofItems(items []item) *ddt.Type {
	counts, displs := make([]int, len(items)), make([]int, len(items))
	alike := true
	for i, it := range items {
		counts[i], displs[i] = instances(it.Piece), it.Disp
		alike = alike && it.Node == items[0].Node
	}
	if alike {
		return ddt.HIndexed(counts, displs, c.of(items[0].Node))
	}
	types := make([]*ddt.Type, len(items))
	for i, it := range items {
		types[i] = c.of(it.Node)
	}
	return ddt.Struct(counts, displs, types)
}

// widestGap bounds the runs of bytes that p skips between its lowest and its
// highest, so 0 proves that it skips none. A list must be whole.
func (c *typeCache) widestGap(p plan.Piece) int {
	switch n := p.Node; n.Kind {
	case plan.Block:
		return 0
	case plan.Loop:
		axes, inner := n.Nest(make([]plan.Axis, 0, 8))
		axes[0].Count = p.Count
		slices.SortFunc(axes, func(a, b plan.Axis) int { return cmp.Compare(arith.Abs(a.Stride), arith.Abs(b.Stride)) })
		gap, span := c.widestGap(inner.Whole(0)), inner.Span()
		for _, a := range axes {
			if a.Count > 1 {
				gap, span = max(gap, arith.Abs(a.Stride)-span), span+prove.SpreadOf(a).Reach
			}
		}
		return gap
	default:
		return remember(&c.gaps, n, func() int {
			gap, hi := 0, n.Lo
			for _, it := range slices.SortedFunc(itemsOf(n.Whole(0), 0), byPlace) {
				gap, hi = max(gap, it.lo-hi, c.widestGap(it.Piece)), max(hi, it.hi)
			}
			return gap
		})
	}
}

// remember derives a node's value once, which keeps shared subtrees shared.
func remember[V any](known *map[*plan.Node]V, n *plan.Node, derive func() V) V {
	v, ok := (*known)[n]
	if !ok {
		v = derive()
		if *known == nil {
			*known = map[*plan.Node]V{}
		}
		(*known)[n] = v
	}
	return v
}
