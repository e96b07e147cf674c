package file

import (
	"slices"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/plan"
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

// A tile is a part of the stream, packed in stream order in a buffer.
type tile struct {
	number   int
	dst, src region
}

// A grid sees one side's stream as an array of rows.
type grid struct {
	*side
	strides []int      // in the file, of each axis of the array
	row     *plan.Node // a row is a prefix of its stream
}

// A tiling sees the stream as an array whose axes are loops on both sides, and
// cuts it into boxes. The last axis counts the bytes of a row, which is what
// remains where the two sides have no more loops in common.
type tiling struct {
	dst, src grid
	counts   []int
	shape    []int // of a full tile
	corner   []int // of the next tile, or nil after the last
	number   int
}

func newTiling(dst, src *side, maxSize int) *tiling {
	t := &tiling{dst: grid{side: dst, row: dst.root}, src: grid{side: src, row: src.root}}
	size := src.size()
	for {
		pitch := max(t.dst.pitch(), t.src.pitch())
		if t.dst.row.Kind == plan.Block && t.src.row.Kind == plan.Block ||
			pitch == size || !t.dst.repeatsAt(pitch) || !t.src.repeatsAt(pitch) {
			break
		}
		t.counts = append(t.counts, size/pitch)
		t.dst.peel(pitch)
		t.src.peel(pitch)
		size = pitch
	}
	t.counts = append(t.counts, size)
	t.shape = t.chooseShape(maxSize)
	t.corner = make([]int, len(t.counts))
	return t
}

// pitch returns the stream bytes after which a row repeats itself, or 0.
func (g *grid) pitch() int {
	switch g.row.Kind {
	case plan.Block:
		return g.row.Elem.Size()
	case plan.Loop:
		return g.row.Child.Size
	default:
		return 0
	}
}

func (g *grid) repeatsAt(pitch int) bool { return g.pitch() > 0 && pitch%g.pitch() == 0 }

// peel makes an axis of the row's repetitions.
func (g *grid) peel(pitch int) {
	g.strides = append(g.strides, g.row.Offset(pitch/g.row.Start(1)))
	if g.row.Kind == plan.Loop && pitch == g.row.Child.Size {
		g.row = g.row.Child
	}
}

// elementStart moves an offset in a row back to the start of its element.
func (g *grid) elementStart(off int) int {
	block, rest := g.row.BlockAt(off)
	return off - rest%block.Elem.Size()
}

func (t *tiling) maxSize() int { return product(t.shape) }

// next describes the next tile, in the order of their first bytes.
func (t *tiling) next(to *tile) bool {
	if t.corner == nil {
		return false
	}
	last := len(t.counts) - 1
	off := t.corner[last]
	end := off + min(t.shape[last], t.counts[last]-off)
	if end < t.counts[last] {
		// An element can be read in parts, but only written whole.
		end = t.dst.elementStart(t.src.elementStart(end))
	}
	to.number, t.number = t.number, t.number+1
	t.describe(&to.dst, &t.dst, end-off)
	t.describe(&to.src, &t.src, end-off)

	step := end - off
	for i := last; i >= 0; i-- {
		if i < last {
			step = t.shape[i]
		}
		if step < t.counts[i]-t.corner[i] {
			t.corner[i] += step
			return true
		}
		t.corner[i] = 0
	}
	t.corner = nil
	return true
}

// describe sets r to one side of the tile at the corner.
func (t *tiling) describe(r *region, g *grid, length int) {
	*r = region{axes: r.axes[:0], node: g.row, off: t.corner[len(g.strides)], length: length}
	size := length
	for i, stride := range slices.Backward(g.strides) {
		r.disp += t.corner[i] * stride
		if count := min(t.shape[i], t.counts[i]-t.corner[i]); count > 1 {
			r.axes = append(r.axes, axis{count, stride, size})
			size *= count
		}
	}
	slices.Reverse(r.axes)
}

func product(factors []int) int {
	p := 1
	for _, f := range factors {
		p *= f
	}
	return p
}

// block returns the displacement and the size of r, if its bytes lie side by side as they are.
func (r *region) block() (disp, size int, ok bool) {
	size, ok = r.length, r.node.Kind == plan.Block && r.node.Elem == elem.Byte
	for _, a := range slices.Backward(r.axes) {
		size, ok = size*a.count, ok && (a.count == 1 || a.file == size)
	}
	return r.disp + r.off, size, ok
}
