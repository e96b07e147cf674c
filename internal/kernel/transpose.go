package kernel

import (
	"slices"
	"sort"
	"unsafe"

	"github.com/ddt/ddt/internal/plan"
)

// A tileClass transposes height source lines of width elements in registers.
// Source lines are table.srcLine apart, and destination lines table.dstLine.
type tileClass struct {
	size, height, width int
	grid                gridKernel
}

const (
	// minPlane is the least bytes of a plane that repay setting it up.
	minPlane = 512
	// lineRun is how much of each line a tile of the caches takes.
	lineRun = 512
	// farLineRun is the same beyond the caches, where the hardware prefetches.
	farLineRun = 2048
	// maxBand source lines, each on a page of its own, fit the first TLB.
	maxBand = 64
	// firstLevel is the size of the first cache level, or less.
	firstLevel = 32 << 10
)

// transposed runs a nest of loops in tiles, where the stream's innermost loop is
// not memory's.
func (c *compiler) transposed(n *plan.Node, rest routine) routine {
	if n.Kind != plan.Loop || n.Child.Kind != plan.Loop || c.op != Replace || c.dir == Mirror {
		return rest
	}
	loops, core := n.Nest(nil)
	if core.Kind != plan.Block || len(loops) > maxAxes || core.Elem.IsConverted() {
		return rest
	}
	// A few lines of wide elements fill tiles badly, and pack well as a short row.
	if row := n.Child; c.dir == Pack && core.Size == 8 && row.Count > 4 && row.Count%4 != 0 &&
		c.shortRow(row) != nil && linesCached(row.Stride) >= 2*row.Count {
		return rest
	}
	e := c.elem(core)
	_, block := c.blockMover(e, core.Size)
	whole := nest{isa: c.isa, scale: c.scale, rank: len(loops), elem: e, action: actionOf(Replace, e), block: *block}
	finest, size := 0, n.Size
	for i, loop := range loops {
		size /= loop.Count
		dst, src := c.dir.sides(loop.Stride, size)
		whole.axes[i] = axis{loop.Count, dst, src}
		if abs(loop.Stride) <= abs(loops[finest].Stride) {
			finest = i
		}
	}
	step := abs(loops[finest].Stride)
	if finest == len(loops)-1 || step == 0 {
		return rest
	}
	// The loops are put in order once; only the outermost count varies.
	maxCount := sort.Search(n.Count, func(count int) bool {
		whole.axes[0].count = count + 1
		return !whole.disjoint()
	})
	whole.axes[0].count = -1
	whole.sort()
	if maxCount == 0 || !whole.plane() {
		return rest
	}
	outermost := slices.IndexFunc(whole.axes[:], func(a axis) bool { return a.count < 0 })
	r := routine{name: "transposition in tiles", batch: c.routines[n.Child.ID].batch}
	if finest == 0 {
		run := [...]int{Ordinary: lineRun, Vast: farLineRun}[c.scale]
		r.batch = n.Child.Size * min(max(run/step, 1), n.Count)
	} else if loops[finest].Count*loops[len(loops)-1].Count*core.Size < minPlane {
		return rest
	}
	r.run = func(dst, src unsafe.Pointer, first, count int) {
		if count <= maxCount && count*n.Child.Size >= minPlane {
			part := whole
			if part.axes[outermost].count = count; part.transpose(dst, src) {
				return
			}
		}
		rest.run(dst, src, first, count)
	}
	return r
}

// transpose runs n, whose two innermost loops are the finest of the source and
// of the destination. It reports false, having done nothing, if tiles cannot help.
func (n *nest) transpose(dst, src unsafe.Pointer) bool {
	// along runs along the lines of the source, and across along the destination's.
	along, across, t := n.axes[n.rank-2], n.axes[n.rank-1], &n.block
	size := t.size
	if along.count*across.count*size < minPlane {
		return false
	}
	if along.src < 0 {
		dst, src = along.reverse(dst, src)
	}
	if across.dst < 0 {
		dst, src = across.reverse(dst, src)
	}
	t.dstLine, t.srcLine = along.dst, across.src

	var g tiling
	if n.action == copyBytes && along.src == size && across.dst == size && size&(size-1) == 0 {
		tile := n.isa.tile(size, across.count, along.count)
		if !n.woven(&g, along, across, tile != nil) && tile != nil {
			n.inRegisters(&g, tile, along, across, (uintptr(dst)|uintptr(src))%cacheLine == 0)
		}
	}
	if g.kernel == nil {
		if min(abs(across.src), abs(along.dst)) <= vectorSize && len(n.isa.shuffles) > 0 {
			return false // A few channels, which shuffles take one by one.
		}
		g = tiling{kernel: n.isa.blockMover(n.action, n.elem, size).grid, rows: along, cols: across, height: 1, width: 1}
		if across.count < min(along.count, longColumns) {
			g.rows, g.cols = across, along
		}
		g.down, g.across = max(lineRun/size, 8), 8
		if g.rows.count < 8 {
			g.across = lineRun
		}
	}
	n.outer(0, dst, src, func(dst, src unsafe.Pointer) { g.run(dst, src, t) })
	return true
}

// tile returns the best class that has room in a plane, or nil.
func (s *isa) tile(size, height, width int) *tileClass {
	for i := range s.tiles {
		if class := &s.tiles[i]; class.size == size && class.height <= height && class.width <= width {
			return class
		}
	}
	return nil
}

// inRegisters chooses the order of the tiles in a plane whose lines are dense on
// both sides.
func (n *nest) inRegisters(g *tiling, class *tileClass, along, across axis, aligned bool) {
	size := class.size
	g.kernel, g.rows, g.cols, g.height, g.width = class.grid, across, along, class.height, class.width
	bytes, run := along.count*across.count*size, lineRun
	switch cached := min(linesCached(across.src), linesCached(along.dst)); {
	case bytes >= beyondCaches/2 || n.scale == Vast:
		run = farLineRun
	case bytes <= firstLevel || across.count <= 32 || cached <= 32 && along.count*size < lineRun:
		run = max(run, firstLevel/2/across.count)
	case cached <= 32 && !aligned:
		// Only narrow strips come back in time for the lines that tiles share.
		run = max(cacheLine, min(32*size, 2*cacheLine))
	case cached <= 16 && size >= 4 && along.count >= 32:
		g.cell = shiftDiv(cacheLine, size)
	default:
		// Read a band of source lines side by side, to write longer runs.
		band := min(max(linesCached(across.src)/2, 16, shiftDiv(cacheLine, size)), maxBand)
		g.rows, g.cols, g.height, g.width = along, across, class.width, class.height
		g.across, g.down = shiftDiv(band, class.height), shiftDiv(maxTouched/4/maxBand, class.width*size)
		return
	}
	g.across, g.down = shiftDiv(run, size*class.width), max(maxTouched/4/run/class.height, 1)
}

// linesCached returns how many cache lines at a stride the first level can hold.
// The larger the power of two in the stride, the fewer of its sets they use.
func linesCached(stride int) int {
	stride |= pageSize
	return shiftDiv(firstLevel, max(stride&-stride, cacheLine))
}
