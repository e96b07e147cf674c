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

// A weaveClass turns one dense run of interleaved channels into a line for each
// channel, or back. Each step takes vectorSize bytes of every channel. A class for
// one size of element only joins, and needs no table.
type weaveClass struct {
	channels, size int
	split, join    gridKernel
}

const (
	maxChannels = 8
	// minPlane is the least bytes of a plane that repay setting it up.
	minPlane = 512
	// lineRun is how much of each line a tile of the caches takes.
	lineRun = 512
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
	e := c.elem(core)
	_, block := c.blockMover(e, core.Size)
	whole := nest{isa: c.isa, rank: len(loops), elem: e, action: actionOf(Replace, e), block: *block}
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
		r.batch = n.Child.Size * min(max(lineRun/step, 1), n.Count)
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
	for _, flip := range [...]struct {
		*axis
		needed bool
	}{{&along, along.src < 0}, {&across, across.dst < 0}} {
		if flip.needed {
			dst, src = unsafe.Add(dst, (flip.count-1)*flip.dst), unsafe.Add(src, (flip.count-1)*flip.src)
			flip.dst, flip.src = -flip.dst, -flip.src
		}
	}
	t.dstLine, t.srcLine = along.dst, across.src

	var g tiling
	if n.action == copyBytes && along.src == size && across.dst == size {
		g = n.inRegisters(along, across)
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

// inRegisters chooses a kernel for a plane whose lines are dense on both sides.
func (n *nest) inRegisters(along, across axis) tiling {
	size := n.block.size
	var tiles tiling
	for _, class := range n.isa.tiles {
		if class.size == size && class.height <= across.count && class.width <= along.count {
			tiles = tiling{kernel: class.grid, rows: across, cols: along, height: class.height, width: class.width}
			run := max(lineRun, firstLevel/2/across.count)
			tiles.across, tiles.down = max(run/size/class.width, 1), max(maxTouched/4/run/class.height, 1)
			break
		}
	}
	channels, frames := along, across
	splits := across.src == along.count*size && along.count <= maxChannels && across.count*size >= vectorSize
	if !splits {
		channels, frames = across, along
		if along.dst != across.count*size || along.count*size < vectorSize {
			return tiles
		}
	}
	if size > windowSize/2 || size&(size-1) != 0 {
		return tiles
	}
	for _, class := range n.isa.weaves {
		// Tables take a shuffle for each pair of channels, so tiles overtake them.
		fits := class.size == size && !splits || class.size == 0 && (channels.count <= maxChannels/2 || tiles.kernel == nil)
		if class.channels == channels.count && fits {
			g := tiling{kernel: class.join, rows: axis{count: 1}, cols: frames, height: 1, width: vectorSize / size, down: 1}
			if splits {
				g.kernel = class.split
			}
			g.across = maxTouched / (2 * vectorSize * channels.count)
			n.block.weave = weaveMasks(size, channels.count, splits)
			return g
		}
	}
	return tiles
}
