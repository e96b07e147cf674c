package program

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/nest"
	"github.com/ddt/ddt/internal/plan"
)

const (
	maxJointAxes = 8
	// A Shape leaves out an outermost count above maxShortCount, and holds longCount
	// plus the remainder by WordSize in its place.
	maxShortCount = 128
	longCount     = 1 << 24
)

// A jointNest is a call as one nest of loops, with a stride for each side, around a
// block of the stream. The zero jointNest says that the call is none.
type jointNest struct {
	block    int
	to, from jointSide
	depth    int
	axes     [maxJointAxes]nest.Axis // from the innermost out
}

// A jointSide says how the block lies on one side.
type jointSide struct {
	elem   elem.Elem
	fields fields // or "", if it lies in one piece
	phase  int    // its first address, modulo MaxWidth
}

// A box is the part of a side that a call covers, if that is whole iterations.
type box struct {
	corner int
	block  int // stream bytes
	depth  int
	axes   [maxJointAxes]plan.Axis // from the outermost in
}

func (n loopNest) box(size int) (b box, ok bool) {
	b = box{corner: n.Origin + n.Plan.Disp, block: n.core.Size}
	if n.isDense() {
		each := n.core.Elem.Size()
		b.corner, b.block = b.corner+n.First, size
		return b, n.First%each == 0 && size%each == 0
	}
	ok = n.First == 0 && size == n.core.Size
	for a, each := range n.loops {
		if b.depth == 0 {
			ok = n.First%each == 0 && size%each == 0
			b.corner, a.Count = b.corner+n.First/each*a.Stride, size/each
		}
		if b.depth == len(b.axes)-1 { // One is kept for split.
			return b, false
		}
		b.axes[b.depth] = a
		b.depth++
	}
	return b, ok && (n.core.Kind == plan.Block || n.fields != "")
}

// split makes b's block the given size, and reports whether core allows that.
func (b *box) split(core *plan.Node, block int) bool {
	if core.Kind != plan.Block {
		return block == b.block
	}
	b.axes[b.depth] = plan.Axis{Count: b.block / block, Stride: block}
	b.depth++
	return block%core.Elem.Size() == 0
}

// loops returns the axes that have more than one turn, from the innermost out.
func (b *box) loops() []plan.Axis {
	loops := slices.DeleteFunc(b.axes[:b.depth], func(a plan.Axis) bool { return a.Count == 1 })
	slices.Reverse(loops)
	return loops
}

// end returns the address just past the highest byte of b, which lies around core.
func (b *box) end(core *plan.Node) int {
	end := b.corner + core.Hi
	if core.Kind == plan.Block {
		end = b.corner + b.block
	}
	for _, a := range b.axes[:b.depth] {
		end += max(0, (a.Count-1)*a.Stride)
	}
	return end
}

// join finds the common refinement of two sides, and sets where the call starts in it.
func (c *Call) join(to, from loopNest, size int) jointNest {
	a, toOK := to.box(size)
	b, fromOK := from.box(size)
	// The kernel for records loads whole words.
	if !toOK || !fromOK || b.end(from.core) > from.Limit&^(WordSize-1) {
		return jointNest{}
	}
	j := jointNest{
		block: arith.GCD(a.block, b.block),
		to:    jointSide{to.core.Elem, to.fields, a.corner & (MaxWidth - 1)},
		from:  jointSide{from.core.Elem, from.fields, b.corner & (MaxWidth - 1)},
	}
	if j.block > maxRecord || !a.split(to.core, j.block) || !b.split(from.core, j.block) {
		return jointNest{}
	}
	var room nest.Room
	p := nest.Problem{Axes: room.Axes()}
	if !p.Zip(a.loops(), b.loops()) || len(p.Axes) > len(j.axes) || p.Axes[0].Count == 1 {
		return jointNest{}
	}
	slices.Reverse(p.Axes)
	j.depth = copy(j.axes[:], p.Axes)
	outer := &j.axes[j.depth-1]
	c.To.corner, c.From.corner, c.outer = int64(a.corner), int64(b.corner), uint64(outer.Count)
	if outer.Count > maxShortCount {
		outer.Count = longCount + outer.Count%WordSize
	}
	return j
}

// finest returns the axes that step most finely through the destination and through the source.
func finest(axes []nest.Axis) (x, y int) {
	for i, a := range axes {
		if arith.Abs(a.Dst) < arith.Abs(axes[x].Dst) {
			x = i
		}
		if axes[y].Src == 0 || a.Src != 0 && arith.Abs(a.Src) < arith.Abs(axes[y].Src) {
			y = i
		}
	}
	return x, y
}

// A grid lays tiles over the axes of a jointNest. A tile takes perTile[i] iterations of
// axis i, and 0 stands for one.
type grid struct {
	axes    []nest.Axis
	perTile [maxJointAxes]int
	x, y    int // the axes along which the kernel needs to know a tile's reach
}

func (g *grid) kernel(s *source, name, file string) Kernel {
	var table strings.Builder
	inner, last := 1, 1
	for i, a := range g.axes {
		last = max(1, g.perTile[i])
		fmt.Fprintf(&table, "{%d, %d, %d, %d}, ", a.Count, last, a.Dst, a.Src)
		if i+1 < len(g.axes) {
			inner *= arith.CeilDiv(a.Count, last)
		}
	}
	s.defineText("GRID", "{"+table.String()+"}").define("DEPTH", len(g.axes)).define("X_AXIS", g.x).define("Y_AXIS", g.y)
	k := s.kernel(name, "grid", file)
	k.groups = func(c Call) int { return inner * arith.CeilDiv(int(c.outer), last) }
	return k
}
