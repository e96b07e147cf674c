package kernel

import (
	"unsafe"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel/asm"
	"github.com/ddt/ddt/internal/plan"
)

// A blockFunc moves size stream bytes, which hold whole elements.
type blockFunc = func(dst, src unsafe.Pointer, size int)

// elem returns what moving e takes. Packed booleans are just bytes.
func (d Direction) elem(e elem.Elem) elem.Elem {
	if e == elem.Bool && d == Pack {
		return elem.Byte
	}
	return e
}

// actionOf says what op does to the bytes of a block of e.
func actionOf(op elem.Op, e elem.Elem) asm.Action {
	switch {
	case op == elem.Replace && e == elem.Byte:
		return asm.CopyBytes
	case op == elem.Replace && e.IsSwap():
		return asm.SwapBytes
	case op != elem.Sum:
		return asm.OtherAction
	}
	switch e.Scalar() {
	case elem.Float32:
		return asm.AddFloat32
	case elem.Float64:
		return asm.AddFloat64
	case elem.Int32, elem.Uint32:
		return asm.AddInt32
	case elem.Int64, elem.Uint64, elem.Long, elem.UnsignedLong:
		return asm.AddInt64
	default:
		return asm.OtherAction
	}
}

var swapShuffles = func() (shuffles [4][16]byte) {
	for e := elem.Swap2; e <= elem.Swap16; e++ {
		for i := range 16 {
			shuffles[e-elem.Swap2][i] = byte(i ^ (e.Size() - 1))
		}
	}
	return shuffles
}()

// blockClass returns the level's kernels for blocks of a size that can run in a list of
// that direction, or else in a grid if list is negative.
func blockClass(level *asm.Level, a asm.Action, size, list int) *asm.Mover {
	for i := range level.Blocks {
		if class := &level.Blocks[i]; size <= class.Max && size >= class.Min && class.Action == a && (list < 0 || class.List[list] != nil) {
			return &class.Mover
		}
	}
	return nil
}

// blockMover returns the kernels for a grid of blocks of one size, and begins their table.
func blockMover(level *asm.Level, dir Direction, op elem.Op, e elem.Elem, size int, t *asm.Table) *asm.Mover {
	return placedBlockMover(level, dir, op, e, size, -1, t)
}

func placedBlockMover(level *asm.Level, dir Direction, op elem.Op, e elem.Elem, size, list int, t *asm.Table) *asm.Mover {
	a := actionOf(op, e)
	if t.Size = size; e.IsSwap() {
		t.Swap = &swapShuffles[e-elem.Swap2]
	}
	if m := blockClass(level, a, size, list); m != nil {
		return m
	}
	t.Apply = portableBlock(dir, op, e)
	return portableMover(a, e, size)
}

// hasBlockKernel reports whether one kernel runs the items of n: one level of blocks, or a
// loop over a loop of them.
func (c call) hasBlockKernel(n *plan.Node) bool {
	switch {
	case n.Kind == plan.Loop && n.Child.Kind == plan.Loop:
		return n.Child.IsLeaf() && touched(n) <= maxTouched
	case !n.IsLeaf() || n.Child.Size > maxTouched/2:
		return false
	case n.Kind == plan.Ragged:
		return c.raggedKernel(c.level(), n) != nil
	}
	return n.Kind == plan.Loop || n.Narrow != nil
}

// blockKernels fills in the table for such a node. Ragged blocks have no mover.
func (c call) blockKernels(n *plan.Node, level *asm.Level, t *asm.Table) *asm.Mover {
	e, row, list := c.dir.elem(n.Elem), n, -1
	switch {
	case n.Kind == plan.Ragged:
		if t.Offsets, t.Starts = &n.Offsets[0], &n.Starts[0]; e.IsSwap() {
			t.Swap = &swapShuffles[e-elem.Swap2]
		}
		return nil
	case n.Kind == plan.Index:
		list = int(c.dir)
	case !n.IsLeaf():
		row = n.Child
		t.DstRow, t.SrcRow = c.dir.sides(n.Stride, row.Size)
	}
	t.DstStep, t.SrcStep = c.dir.sides(row.Stride, row.Child.Size)
	return placedBlockMover(level, c.dir, c.op, e, row.Child.Size, list, t)
}

func (c call) runBlocks(n *plan.Node, m *asm.Mover, dst, src unsafe.Pointer, first, count int, t *asm.Table) {
	switch {
	case n.Kind == plan.Ragged:
		dst, src = c.dir.listBase(dst, src, n.Offsets[first])
		c.raggedKernel(c.level(), n)(dst, src, first, count, t)
	case n.Kind == plan.Index:
		dst, src = c.dir.listBase(dst, src, int(n.Narrow[first]))
		m.List[c.dir](dst, src, &n.Narrow[first], count, t)
	case n.IsLeaf():
		m.Grid(dst, src, 1, count, t)
	default:
		m.Grid(dst, src, count, n.Child.Count, t)
	}
}

// blocksName names what runBlocks does.
func (c call) blocksName(n *plan.Node, m *asm.Mover) string {
	switch {
	case n.Kind == plan.Ragged:
		return c.raggedName(n)
	case n.Kind == plan.Index:
		return "indexed " + m.Name
	case n.IsLeaf():
		return "strided " + m.Name
	}
	return "two-level " + m.Name
}

// blockName names what moveBlock does.
func (c call) blockName(e elem.Elem, size int) string {
	if e = c.dir.elem(e); e == elem.Byte && c.op == elem.Replace {
		return "memmove"
	}
	return blockMover(c.level(), c.dir, c.op, e, size, new(asm.Table)).Name
}

// contiguous is the candidate for a block.
func (k *chooser) contiguous() *routine {
	c, e, level := k.call, k.dir.elem(k.n.Elem), k.config.level
	r := &routine{name: k.blockName(e, k.count), cost: blockCost(k.op, e, level, cacheLine) / cacheLine, grain: grain(k.n)}
	if k.bypassesCaches(actionOf(k.op, e), k.count) {
		r.name, r.cost = level.NonTemporal.Name, r.cost/2
		r.run = func(dst, src unsafe.Pointer, _, count int) {
			if t := (asm.Table{Size: count}); count >= leastNonTemporal {
				level.NonTemporal.Grid(dst, src, 1, 1, onStack(&t))
			} else {
				copyBlock(dst, src, count)
			}
		}
	} else {
		r.run = func(dst, src unsafe.Pointer, _, count int) { c.moveBlock(e, dst, src, count) }
	}
	return r
}

// CopyPastCaches is copy for long slices of one length that lie apart, if dst will not be read soon.
func CopyPastCaches(dst, src []byte) {
	for cfg := active(); len(src) > 0; {
		n := min(len(src), maxTouched/2)
		if cfg.bypassesCaches(asm.CopyBytes, n) {
			cfg.level.NonTemporal.Grid(unsafe.Pointer(&dst[:n][0]), unsafe.Pointer(&src[0]), 1, 1, onStack(&asm.Table{Size: n}))
		} else {
			copy(dst, src[:n])
		}
		dst, src = dst[n:], src[n:]
	}
}

// leastNonTemporal is the shortest block beside which its ends count for little.
const leastNonTemporal = 512

// bypassesCaches reports whether blocks are better written past the caches, which spares
// reading the lines that they overwrite.
func (c call) bypassesCaches(a asm.Action, size int) bool {
	return c.scale == large && c.config.bypassesCaches(a, size)
}

func (cfg *config) bypassesCaches(a asm.Action, size int) bool {
	return cfg.nonTemporal && a == asm.CopyBytes && size >= leastNonTemporal && cfg.level.NonTemporal.Grid != nil
}

// blocks is the candidate that runDirectly also uses, with its table kept and with prefetching.
func (k *chooser) blocks(*routine) *routine {
	c, n, level := k.call, k.n, k.config.level
	if n.Kind == plan.Ragged || !k.hasBlockKernel(n) {
		return nil
	}
	row, t := n, new(asm.Table)
	if !n.IsLeaf() {
		row = n.Child
	}
	e, m := k.dir.elem(n.Elem), k.blockKernels(n, level, t)
	cost := blockCost(k.op, e, level, row.Child.Size)
	// A level may have a kernel for a grid of such blocks, and none for a list.
	if m == &appliedMover && actionOf(k.op, e) != asm.CopyBytes {
		cost = appliedCost(e, row.Child.Size)
	}
	if n.Kind == plan.Loop && k.bypassesCaches(actionOf(k.op, e), row.Child.Size) {
		m, cost = &level.NonTemporal, cost/2
	}
	if row != n {
		cost = cost*float32(row.Count) + rowCost
	}
	with := func(t *asm.Table) *routine {
		return &routine{
			name: k.blocksName(n, m), cost: cost, grain: grain(n), prefetch: [2]bool{t.DstAhead != 0, t.SrcAhead != 0},
			run: func(dst, src unsafe.Pointer, first, count int) { c.runBlocks(n, m, dst, src, first, count, t) },
		}
	}
	if n.Kind == plan.Loop {
		k.lookAhead(t, row != n && row.Span() < prefetchDistance)
	} else if k.prefetches() {
		far := *t
		far.SrcAhead = listAhead
		return k.split(with(&far), 1, listAhead, with(t))
	}
	return with(t)
}

// How far ahead the prebuilt kernels prefetch: in bytes, and in entries of a list.
const (
	prefetchDistance = 2048
	listAhead        = 32
)

// lookAhead makes a grid kernel prefetch if that pays: along its steps, or across short rows.
func (k *chooser) lookAhead(t *asm.Table, acrossRows bool) {
	switch stride := max(t.DstStep, -t.DstStep, t.SrcStep, -t.SrcStep); {
	case !k.prefetches() || stride == 0:
	case acrossRows:
		rows := arith.CeilDiv(prefetchDistance, k.n.Child.Span()+cacheLine)
		t.DstAhead, t.SrcAhead = rows*t.DstRow, rows*t.SrcRow
	default:
		items := max(prefetchDistance/stride, 16)
		t.DstAhead, t.SrcAhead = items*t.DstStep, items*t.SrcStep
	}
}
