package kernel

import (
	"slices"
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel/asm"
	"github.com/ddt/ddt/internal/plan"
)

// A Range is the part of a plan's stream from Off on, with displacement 0 at Base.
type Range struct {
	Root *plan.Node
	Base unsafe.Pointer
	Off  int
}

// firstPiece returns the first of the pieces that a range of a stream splits into.
func firstPiece(root *plan.Node, off, size int) (first plan.Piece) {
	plan.Walk(root, 0, off, size, func(p plan.Piece) bool {
		first = p
		return false
	})
	return first
}

// loops returns size bytes of r as loops, innermost first and down to single
// bytes, if they are one nest of plain blocks.
func (r Range) loops(storage []plan.Axis, size int) (loops []plan.Axis, start unsafe.Pointer, ok bool) {
	whole := firstPiece(r.Root, r.Off, size)
	loops, core := whole.Node.Nest(storage)
	if whole.Size() != size || len(loops) == 0 || core.Kind != plan.Block || core.Elem != elem.Byte {
		return nil, nil, false
	}
	loops[0].Count = whole.Count
	loops = append(loops, plan.Axis{Count: core.Size, Stride: 1})
	slices.Reverse(loops)
	return loops, unsafe.Add(NoEscape(r.Base), whole.Disp+whole.Node.Offset(whole.First)), true
}

// CopyNests copies size bytes between two nests of loops whose counts divide each
// other, in the order that suits memory. If the ranges are not such, or a buffer
// would be faster, it does nothing and reports false. jobSize is as for Programs.Run.
func CopyNests(dst, src Range, size, jobSize int) bool {
	var dstStorage, srcStorage [maxAxes]plan.Axis
	to, dstStart, ok := dst.loops(dstStorage[:0], size)
	from, srcStart, alsoOK := src.loops(srcStorage[:0], size)
	if !ok || !alsoOK {
		return false
	}
	longest := max(to[0].Count, from[0].Count)
	n := nest{size: 1}
	if !n.zip(to, from) || !n.disjoint() {
		return false
	}
	n.normalise()
	// Cutting one side's blocks into parts under a cache line loses to the shuffles on a buffer.
	if n.size < longest && n.size < cacheLine {
		return false
	}
	var g tiling
	cfg, isLarge := active(), IsLarge(max(size, jobSize))
	if n.plane() {
		ok = g.transpose(cfg, &n, elem.Byte, isLarge, isAligned(dstStart, srcStart))
	} else {
		ok = g.inOrder(cfg, &n, isLarge)
	}
	if ok {
		n.outer(dstStart, srcStart, g.run)
	}
	return ok
}

// inOrder sets g to run the two innermost loops of n as they stand, on the block kernels.
// It reports false if those would spend their time on calls.
func (g *tiling) inOrder(cfg *config, n *nest, isLarge bool) bool {
	g.rows, g.cols, g.height, g.width = axis{count: 1}, axis{count: 1}, 1, 1
	if n.rank > 0 {
		g.cols = n.axes[n.rank-1]
	}
	if n.rank > 1 {
		g.rows = n.axes[n.rank-2]
	}
	g.kernel = blockMover(cfg.level, Mirror, elem.Replace, elem.Byte, n.size, &g.table).Grid
	switch {
	case n.size > maxTouched/2:
		g.kernel, g.table.Apply = gridApplied, copyLongBlock
	case isLarge && cfg.bypassesCaches(asm.CopyBytes, n.size):
		g.kernel = cfg.level.NonTemporal.Grid
	}
	g.across = max(maxTouched/(n.size+2*cacheLine), 1)
	g.down = max(g.across/g.cols.count, 1)
	return n.size > maxTouched/2 || (n.rank < 2 || g.cols.count*n.size >= asm.VectorSize) && (n.rank < 3 || g.rows.count*g.cols.count >= shortCall)
}

func copyLongBlock(dst, src unsafe.Pointer, size int) {
	for done := 0; done < size; done += min(maxTouched/2, size-done) {
		copyBlock(unsafe.Add(dst, done), unsafe.Add(src, done), min(maxTouched/2, size-done))
	}
}

// zip cuts two lists of loops, innermost first, into loops that both share.
func (n *nest) zip(dst, src []plan.Axis) bool {
	for len(dst) > 0 && len(src) > 0 {
		d, s := &dst[0], &src[0]
		count := min(d.Count, s.Count)
		if n.rank == maxAxes || max(d.Count, s.Count)%count != 0 {
			return false
		}
		n.axes[n.rank] = axis{count, d.Stride, s.Stride}
		n.rank++
		if d.Count, d.Stride = d.Count/count, d.Stride*count; d.Count == 1 {
			dst = dst[1:]
		}
		if s.Count, s.Stride = s.Count/count, s.Stride*count; s.Count == 1 {
			src = src[1:]
		}
	}
	return true
}
