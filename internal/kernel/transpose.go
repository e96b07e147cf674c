package kernel

import (
	"math/bits"
	"slices"
	"sort"
	"unsafe"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel/asm"
	"github.com/ddt/ddt/internal/plan"
)

const (
	// minPlane is the least bytes of a plane that repay setting it up.
	minPlane = 512
	// lineRun is how much of each line a tile of the caches takes.
	lineRun = 512
	// farLineRun is the same beyond the caches, where the hardware prefetches.
	farLineRun = 2048
	// tlbPages is what the first TLB holds on any CPU.
	tlbPages = 64
	// leastFirstLevel is the size of the first cache level on any CPU, or less.
	leastFirstLevel = 32 << 10
)

// finestLoop returns the loop of a nest whose iterations lie closest in memory, if that is
// not the stream's innermost and there is a block inside them all. Otherwise it returns nil.
func finestLoop(n *plan.Node) (finest, inner *plan.Node) {
	for finest, inner = n, n; n.Kind == plan.Loop; n = n.Child {
		if inner = n; arith.Abs(n.Stride) <= arith.Abs(finest.Stride) {
			finest = n
		}
	}
	if finest == inner || finest.Stride == 0 || n.Kind != plan.Block {
		return nil, nil
	}
	return finest, inner
}

// jumpCost estimates what an item of n loses in stream order, where the cache lines of a
// transposition are gone before the walk comes back for their other blocks.
func jumpCost(n *plan.Node) float32 {
	const missCost = 3
	finest, inner := finestLoop(n)
	if finest == nil || arith.Abs(finest.Stride) >= cacheLine {
		return 0
	}
	block, step := inner.Child.Size, min(arith.Abs(inner.Stride), cacheLine)
	if float32(finest.Child.Size/block)*float32(step) <= float32(linesCached(inner.Stride)*cacheLine)/4 {
		return 0
	}
	return missCost * float32(n.Child.Size/block) * float32(step) / cacheLine
}

// Batch returns the size below which ranges of n run markedly slower, or 0 if it has no
// transposition. That needs enough rows at once to use whole cache lines.
func Batch(n *plan.Node, jobSize int) int {
	for depth := 0; n.Kind != plan.Block && depth < maxAxes; depth++ {
		if finest, inner := finestLoop(n); finest == n && n.Child.Size >= minPlane && arith.Abs(n.Stride) < 2*cacheLine && inner.Child.Size < 2*cacheLine {
			run := lineRun
			if IsLarge(jobSize) {
				run = farLineRun
			}
			return n.Child.Size * min(max(run/arith.Abs(n.Stride), 1), n.Count)
		}
		if n.Kind == plan.Seq {
			n = slices.MaxFunc(n.Children[:min(n.Count, 8)], func(a, b *plan.Node) int { return a.Size - b.Size })
		} else {
			n = n.Child
		}
	}
	return 0
}

// A transposition is a nest of loops in the order that suits memory, with the finest of each
// side innermost. Only the count of the stream's outermost loop varies.
type transposition struct {
	nest
	block     *plan.Node
	outermost int
	// maxCount is the most iterations of that loop which name no destination byte twice.
	maxCount int
}

func (k *chooser) transposition() (t transposition, ok bool) {
	n := k.n
	if finest, _ := finestLoop(n); finest == nil || k.op != elem.Replace || k.dir == Mirror || n.Elem.IsConverted() {
		return t, false
	}
	loops, block := n.Nest(nil)
	if len(loops) > maxAxes {
		return t, false
	}
	t.block, t.rank, t.size = block, len(loops), block.Size
	size := n.Size
	for i, loop := range loops {
		size /= loop.Count
		dst, src := k.dir.sides(loop.Stride, size)
		t.axes[i] = axis{loop.Count, dst, src}
	}
	t.maxCount = sort.Search(n.Count, func(count int) bool {
		t.axes[0].count = count + 1
		return !t.disjoint()
	})
	t.axes[0].count = -1
	t.sort()
	ok = t.maxCount > 0 && t.plane()
	t.outermost = slices.IndexFunc(t.axes[:], func(a axis) bool { return a.count < 0 })
	return t, ok
}

func (t *transposition) withCount(count int) nest {
	n := t.nest
	n.axes[t.outermost].count = count
	return n
}

// tiles is the candidate that runs a transposition plane by plane. It keeps the tiling for the
// count that proved hot, and works out those for other counts as they come.
func (k *chooser) tiles(rest *routine) *routine {
	t, ok := k.transposition()
	if !ok {
		return nil
	}
	cfg, e, isLarge, hot := k.config, k.dir.elem(k.n.Elem), k.scale == large, k.count
	tile := func(g *tiling, count int, aligned bool) bool {
		n := t.withCount(count)
		return count <= t.maxCount && g.transpose(cfg, &n, e, isLarge, aligned)
	}
	var kept [2]tiling // for misaligned and for aligned memory
	isKept := tile(&kept[0], hot, false) && tile(&kept[1], hot, true)
	// Tiles may suit longer runs even if they do not suit this one.
	if !isKept && !tile(&kept[0], min(t.maxCount, 1<<10), false) {
		return nil
	}
	planes := t.withCount(hot)
	plane := planes.axes[t.rank-1].count * planes.axes[t.rank-2].count * t.size
	return &routine{
		name: kept[0].name, cost: (kept[0].cost + callCost/float32(max(plane, minPlane))) * float32(k.n.Child.Size), rest: rest,
		accepts: func(count int) bool {
			var g tiling
			return count == hot && isKept || count != hot && tile(&g, count, false)
		},
		run: func(dst, src unsafe.Pointer, _, count int) {
			aligned := isAligned(dst, src)
			switch {
			case count != hot:
				var g tiling
				n := t.withCount(count)
				tile(&g, count, aligned)
				n.outer(dst, src, g.run)
			case aligned:
				planes.outer(dst, src, kept[1].run)
			default:
				planes.outer(dst, src, kept[0].run)
			}
		},
	}
}

func isAligned(dst, src unsafe.Pointer) bool { return (uintptr(dst)|uintptr(src))%cacheLine == 0 }

// transpose sets g to run the two innermost loops of n, which are the finest of the source and
// of the destination. It reports false if tiles cannot help.
func (g *tiling) transpose(cfg *config, n *nest, e elem.Elem, isLarge, aligned bool) bool {
	// along runs along the lines of the source, and across along the destination's.
	along, across, size, level := n.axes[n.rank-2], n.axes[n.rank-1], n.size, cfg.level
	if along.count*across.count*size < minPlane {
		return false
	}
	if along.src < 0 {
		g.reverse(&along)
	}
	if across.dst < 0 {
		g.reverse(&across)
	}
	g.table.DstLine, g.table.SrcLine = along.dst, across.src
	if e == elem.Byte && along.src == size && across.dst == size {
		if bits.OnesCount(uint(size)) == 1 && g.interleave(level, along, across, size) {
			return true
		}
		for i := range level.Tiles {
			if class := &level.Tiles[i]; class.Size == size && class.Height <= across.count && class.Width <= along.count {
				g.inRegisters(class, along, across, n.rank > 2, isLarge, aligned)
				return true
			}
		}
	}
	if min(arith.Abs(across.src), arith.Abs(along.dst)) <= asm.VectorSize && len(level.Shuffles) > 0 {
		return false // A few channels, which shuffles take one by one.
	}
	g.name, g.cost = "transposition in blocks", blockCost(elem.Replace, e, level, size)/float32(size)
	g.kernel, g.rows, g.cols, g.height, g.width = blockMover(level, Mirror, elem.Replace, e, size, &g.table).Grid, along, across, 1, 1
	if across.count < min(along.count, 8) {
		g.rows, g.cols = across, along
	}
	g.down, g.across = max(lineRun/size, 8), 8
	if g.rows.count < 8 {
		g.across = lineRun
	}
	return true
}

// reverse makes an axis run from its last iteration.
func (g *tiling) reverse(a *axis) {
	g.dst, g.src = g.dst+(a.count-1)*a.dst, g.src+(a.count-1)*a.src
	a.dst, a.src = -a.dst, -a.src
}

// inRegisters chooses the order of the tiles in a plane whose lines are dense on
// both sides.
func (g *tiling) inRegisters(class *asm.TileClass, along, across axis, isStacked, isLarge, aligned bool) {
	size := class.Size
	g.name, g.cost = "transposition in tiles", 3/float32(min(class.Height*size, asm.VectorSize))
	g.kernel, g.rows, g.cols, g.height, g.width = class.Grid, across, along, class.Height, class.Width
	bytes, run := along.count*across.count*size, lineRun
	switch cached := min(linesCached(across.src), linesCached(along.dst)); {
	case bytes >= 4<<20 || isLarge:
		run = farLineRun
	case isStacked && bytes <= leastFirstLevel:
		g.inBands(class, along, across)
		return
	case bytes <= leastFirstLevel || across.count <= 32 || cached <= 32 && along.count*size < lineRun:
		run = max(run, leastFirstLevel/2/across.count)
	case cached <= 32 && !aligned:
		// Only narrow strips come back in time for the lines that tiles share.
		run = max(cacheLine, min(32*size, 2*cacheLine))
	case cached <= 16 && size >= 4 && along.count >= 32:
		g.cell = cacheLine / size
	default:
		g.inBands(class, along, across)
		return
	}
	g.across, g.down = run/(size*class.Width), max(maxTouched/4/run/class.Height, 1)
}

// inBands reads a band of source lines side by side, to write longer runs. The band keeps to
// half of the first cache level, and to the first TLB.
func (g *tiling) inBands(class *asm.TileClass, along, across axis) {
	linesInPage := min(max(pageSize/max(arith.Abs(across.src), 1), 1), 4)
	band := min(max(linesCached(across.src)/2, 16, cacheLine/class.Size), tlbPages*linesInPage)
	g.rows, g.cols, g.height, g.width = along, across, class.Width, class.Height
	g.across, g.down = max(band/class.Height, 1), max(maxTouched/4/max(band, class.Height)/(class.Width*class.Size), 1)
}

// linesCached returns how many cache lines at a stride the first level can hold.
// The larger the power of two in the stride, the fewer of its sets they use.
func linesCached(stride int) int {
	stride |= pageSize
	return shiftDiv(leastFirstLevel, max(stride&-stride, cacheLine))
}
