package file

import (
	"slices"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/plan"
	"github.com/ddt/ddt/internal/tile"
)

// An axis is a loop with its stride in a file and in a tile's buffer.
type axis struct{ count, file, stream int }

// A region is one side of a tile: a range of a node's stream, repeated along
// axes, outermost first.
type region struct {
	axes        []axis
	node        *plan.Node
	disp        int
	off, length int
}

// rows sees one side's stream as an array of rows.
type rows struct {
	*side
	strides []int      // in the file, of each axis of the array
	row     *plan.Node // a row is a prefix of its stream
}

// A tiling sees the stream as an array whose axes are loops on both sides, and
// cuts it into boxes. The last axis counts the bytes of a row, which is what
// remains where the two sides have no more loops in common.
type tiling struct {
	dst, src rows
	grid     tile.Grid
}

func newTiling(dst, src *side, maxSize int) *tiling {
	t := &tiling{dst: rows{side: dst, row: dst.root}, src: rows{side: src, row: src.root}}
	size := src.size()
	for {
		pitch := max(t.dst.pitch(), t.src.pitch())
		if t.dst.row.Kind == plan.Block && t.src.row.Kind == plan.Block ||
			pitch == size || !t.dst.repeatsAt(pitch) || !t.src.repeatsAt(pitch) {
			break
		}
		t.grid.Counts = append(t.grid.Counts, size/pitch)
		t.dst.peel(pitch)
		t.src.peel(pitch)
		size = pitch
	}
	t.grid.Counts = append(t.grid.Counts, size)
	t.grid.Shape = t.chooseShape(maxSize)
	// An element can be read in parts, but only written whole.
	t.grid.Cut = func(end int) int { return t.dst.elementStart(t.src.elementStart(end)) }
	return t
}

// pitch returns the stream bytes after which a row repeats itself, or 0.
func (g *rows) pitch() int {
	switch g.row.Kind {
	case plan.Block:
		return g.row.Elem.Size()
	case plan.Loop:
		return g.row.Child.Size
	default:
		return 0
	}
}

func (g *rows) repeatsAt(pitch int) bool { return g.pitch() > 0 && pitch%g.pitch() == 0 }

// peel makes an axis of the row's repetitions.
func (g *rows) peel(pitch int) {
	g.strides = append(g.strides, g.row.Offset(pitch/g.row.Start(1)))
	if g.row.Kind == plan.Loop && pitch == g.row.Child.Size {
		g.row = g.row.Child
	}
}

// elementStart moves an offset in a row back to the start of its element.
func (g *rows) elementStart(off int) int {
	block, rest := g.row.BlockAt(off)
	return off - rest%block.Elem.Size()
}

func (t *tiling) maxSize() int { return tile.Count(t.grid.Shape) }

// describe sets r to this side of a tile, which is packed in stream order in a buffer.
func (g *rows) describe(r *region, b tile.Box) {
	last := len(g.strides)
	*r = region{axes: r.axes[:0], node: g.row, off: b.Starts[last], length: b.Sizes[last]}
	size := r.length
	for i, stride := range slices.Backward(g.strides) {
		r.disp += b.Starts[i] * stride
		if b.Sizes[i] > 1 {
			r.axes = append(r.axes, axis{b.Sizes[i], stride, size})
			size *= b.Sizes[i]
		}
	}
	slices.Reverse(r.axes)
}

// block returns the displacement and the size of r, if its bytes lie side by side as they are.
func (r *region) block() (disp, size int, ok bool) {
	size, ok = r.length, r.node.Kind == plan.Block && r.node.Elem == elem.Byte
	for _, a := range slices.Backward(r.axes) {
		size, ok = size*a.count, ok && (a.count == 1 || a.file == size)
	}
	return r.disp + r.off, size, ok
}
