package engine

import (
	"unsafe"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/kernel/asm"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/nest"
)

// This file runs a Problem of one field, which converts nothing, on the block kernels.

// leastNonTemporal is the shortest block beside which its ends count for little.
const leastNonTemporal = 512

// bypassesCaches reports whether blocks are better written past the caches, which spares
// reading the lines that they overwrite.
func (c *call) bypassesCaches(b kernel.Block) bool {
	return c.level == large && c.NonTemporal && b.Size >= leastNonTemporal && b.Action() == asm.CopyBytes &&
		c.kernels.NonTemporal.Grid != nil
}

// moveBlock takes one of any length.
func (c *call) moveBlock(b kernel.Block, dst, src unsafe.Pointer) {
	for left := b.Size; ; mem.AllowPreemption() {
		b.Size = min(left, longBlock)
		if c.bypassesCaches(b) {
			c.kernels.NonTemporal.Grid(dst, src, 1, 1, mem.OnStack(&asm.Table{Size: b.Size}))
		} else {
			c.kernels.Move(b, dst, src)
		}
		left -= b.Size
		if left == 0 {
			return
		}
		dst, src = unsafe.Add(dst, b.From.MemorySize(b.Size)), unsafe.Add(src, b.To.MemorySize(b.Size))
	}
}

// hasListKernel reports whether one kernel follows the list of p: the other side must have no gaps.
func hasListKernel(p *nest.Problem) bool {
	size := min(p.ItemSize(nest.Dst), p.ItemSize(nest.Src))
	return len(p.Axes) == 1 && size <= longBlock && (placement(p) == kernel.BothListed || p.Axes[0].Dst+p.Axes[0].Src == size)
}

// blockKernels returns those for the two innermost axes of p, and fills in their table.
func (c *call) blockKernels(p *nest.Problem, t *asm.Table) *asm.Mover {
	b, last := kernel.BlockOf(p.Op, &p.Fields[0]), len(p.Axes)-1
	t.DstStep, t.SrcStep = p.Axes[last].Dst, p.Axes[last].Src
	if last > 0 {
		t.DstRow, t.SrcRow = p.Axes[last-1].Dst, p.Axes[last-1].Src
	}
	if c.bypassesCaches(b) && !p.Has(nest.Listed) {
		t.Size = b.Size
		return &c.kernels.NonTemporal
	}
	return c.kernels.Mover(b, placement(p), t)
}

// inBlocks is the method that needs no more than a table on the stack.
func (c *call) inBlocks(p *nest.Problem, at Operands, first, count int) {
	f := &p.Fields[0]
	at, b := at.Plus(f.Distance), kernel.BlockOf(p.Op, f)
	if p.IsDense() && !p.Has(nest.Listed) {
		b.Size *= count
		c.moveBlock(b, at.Dst, at.Src)
		return
	}
	if b.Size > longBlock {
		for i := range count {
			eachTurn(p.Axes[1:], c.atTurn(p, at, first, i), func(at Operands) { c.moveBlock(b, at.Dst, at.Src) })
		}
		return
	}
	var table asm.Table
	t := mem.OnStack(&table)
	g := grid{c.blockKernels(p, t), t, max(int(maxTouched/uint32(b.Size+cacheLine)), 1)}
	switch rank := len(p.Axes); {
	case p.Has(nest.Listed):
		for done := 0; done < count; done += min(g.most, count-done) {
			turn := at.Plus(p.Axes[0].Times(done))
			g.List[placement(p)](turn.Dst, turn.Src, c.listAt(first+done), min(g.most, count-done), t)
			mem.AllowPreemption()
		}
	case rank == 1:
		g.run(at.Dst, at.Src, 1, count)
	case rank == 2:
		g.run(at.Dst, at.Src, count, p.Axes[1].Count)
	default:
		rows, cols := p.Axes[rank-2].Count, p.Axes[rank-1].Count
		for i := range count {
			eachTurn(p.Axes[1:rank-2], at.Plus(p.Axes[0].Times(i)), func(at Operands) { g.run(at.Dst, at.Src, rows, cols) })
		}
	}
}

const fewBlocks = 128

// areFew reports whether so many blocks of a size are moved sooner than a better way is found.
// There is little to find for those that fill a lane.
func areFew(blocks, size int) bool {
	return size <= shortBlock && (blocks <= fewBlocks || blocks <= 2*fewBlocks && size >= asm.LaneSize)
}

// inOneCall does a Problem as it stands, and reports true, if that copies a few blocks, or one run within the
// first cache level.
func (c *call) inOneCall(p *nest.Problem, at Operands) bool {
	f, axes := &p.Fields[0], p.Axes
	if p.Flags != 0 || p.Op != elem.Replace || len(p.Fields) > 1 || f.To != elem.Byte || c.PrepareAfter == 0 {
		return false
	}
	size := f.Count
	for ; len(axes) > 0; axes = axes[:len(axes)-1] {
		a := &axes[len(axes)-1]
		if a.Count > 1 && (a.Dst != size || a.Src != size) {
			break
		}
		size *= a.Count
	}
	switch dst, src := unsafe.Add(at.Dst, p.Origin.Dst+f.Dst), unsafe.Add(at.Src, p.Origin.Src+f.Src); {
	case len(axes) == 0 && size <= leastFirstLevel:
		kernel.CopyBlock(dst, src, size)
	case len(axes) > 0 && areFew(nest.Turns(axes), size):
		c.inOneGrid(kernel.Block{Size: size}, Operands{Dst: dst, Src: src}, axes)
	default:
		return false
	}
	return true
}

// inOneGrid is inBlocks for few enough blocks that no call of a kernel need be cut.
func (c *call) inOneGrid(b kernel.Block, at Operands, axes []nest.Axis) {
	var t asm.Table
	last := len(axes) - 1
	rows, cols := 1, axes[last].Count
	if last > 0 {
		rows, t.DstRow, t.SrcRow = axes[last-1].Count, axes[last-1].Dst, axes[last-1].Src
	}
	t.DstStep, t.SrcStep = axes[last].Dst, axes[last].Src
	grid := c.kernels.Mover(b, kernel.InGrid, &t).Grid
	if last < 2 {
		grid(at.Dst, at.Src, rows, cols, mem.OnStack(&t))
		return
	}
	eachTurn(axes[:last-1], at, func(at Operands) { grid(at.Dst, at.Src, rows, cols, mem.OnStack(&t)) })
}

// inOneList is the same for count blocks that follow a list.
func (c *call) inOneList(b kernel.Block, at Operands, place kernel.Placement, first, count int) {
	var t asm.Table
	c.kernels.Mover(b, place, &t).List[place](at.Dst, at.Src, c.listAt(first), count, mem.OnStack(&t))
}

// A grid is a kernel with its table, of which one call takes at most so many blocks.
type grid struct {
	*asm.Mover
	table *asm.Table
	most  int
}

// run is never inlined, because its prologue is where Go can preempt a loop of calls.
//
//go:noinline
func (g *grid) run(dst, src unsafe.Pointer, rows, cols int) {
	switch t := g.table; {
	case rows*cols <= g.most:
		g.Grid(dst, src, rows, cols, t)
	case rows > 1:
		for row, most := 0, max(g.most/cols, 1); row < rows; row += min(most, rows-row) {
			g.run(unsafe.Add(dst, row*t.DstRow), unsafe.Add(src, row*t.SrcRow), min(most, rows-row), cols)
		}
	default:
		for col := 0; col < cols; col += min(g.most, cols-col) {
			g.run(unsafe.Add(dst, col*t.DstStep), unsafe.Add(src, col*t.SrcStep), 1, min(g.most, cols-col))
		}
	}
}

// describeBlocks returns the name of what inBlocks does, and its cycles for a turn of the first axis.
func (c *call) describeBlocks(p *nest.Problem, count int) (name string, cost float32) {
	b, turns := kernel.BlockOf(p.Op, &p.Fields[0]), float32(nest.Turns(p.Axes[1:]))
	if isDense := p.IsDense() && !p.Has(nest.Listed); isDense || b.Size > longBlock {
		size := b.Size
		if isDense {
			b.Size = size * min(count, max(longBlock/size, 1))
		}
		name, cost = "memmove", c.blockCost(b, kernel.InGrid)*float32(size)/float32(b.Size)*turns
		switch {
		case c.bypassesCaches(b):
			return c.kernels.NonTemporal.Name, cost / 2
		case !p.OnlyMoves():
			name = c.kernels.Name + " reduction"
		case b.Action() != asm.CopyBytes:
			name = c.kernels.Mover(b, kernel.InGrid, new(asm.Table)).Name
		}
		return name, cost
	}
	m, cost := c.blockKernels(p, new(asm.Table)), c.blockCost(b, placement(p))*turns
	if m == &c.kernels.NonTemporal {
		cost /= 2
	}
	switch rank := len(p.Axes); {
	case p.Has(nest.Listed):
		return "indexed " + m.Name, cost
	case rank == 1:
		return "strided " + m.Name, cost
	case rank == 2:
		return "two-level " + m.Name, cost + rowCost
	default:
		rows := turns / float32(p.Axes[rank-1].Count)
		return "nested " + m.Name, cost + rows*rowCost + rows/float32(p.Axes[rank-2].Count)*callCost
	}
}

// blocks is the candidate for what inBlocks does in one call, with its table kept and with prefetching.
func (k *chooser) blocks(*routine) *routine {
	p, place := k.p, placement(k.p)
	if len(p.Fields) > 1 || len(p.Axes) > 2 || k.grain == 0 || p.Fields[0].Size(nest.Dst) > longBlock ||
		place == kernel.InGrid && p.IsDense() || place != kernel.InGrid && !hasListKernel(p) {
		return nil
	}
	t, f, cols := new(asm.Table), p.Fields[0].Distance, nest.Turns(p.Axes[1:])
	m := k.blockKernels(p, t)
	r := &routine{grain: k.grain}
	r.name, r.cost = k.describeBlocks(p, k.count)
	if place == kernel.InGrid {
		k.lookAhead(r, t)
		r.run = func(_ *call, at Operands, _, count int) {
			m.Grid(unsafe.Add(at.Dst, f.Dst), unsafe.Add(at.Src, f.Src), count, cols, t)
		}
		if len(p.Axes) == 1 {
			r.run = func(_ *call, at Operands, _, count int) {
				m.Grid(unsafe.Add(at.Dst, f.Dst), unsafe.Add(at.Src, f.Src), 1, count, t)
			}
		}
		return r
	}
	with := func(r routine, t asm.Table) *routine {
		r.run = func(c *call, at Operands, first, count int) {
			m.List[place](unsafe.Add(at.Dst, f.Dst), unsafe.Add(at.Src, f.Src), c.listAt(first), count, &t)
		}
		return &r
	}
	near := with(*r, *t)
	if !k.prefetches() {
		return near
	}
	t.SrcAhead, r.prefetch[nest.Src] = listAhead, true
	return k.split(with(*r, *t), 1, listAhead, near)
}

// lookAhead makes the grid kernel of a routine prefetch if that pays: along its steps, or across short rows.
func (k *chooser) lookAhead(r *routine, t *asm.Table) {
	stride := max(arith.Abs(t.DstStep), arith.Abs(t.SrcStep))
	if !k.prefetches() || stride == 0 {
		return
	}
	if row := stride * k.p.Axes[len(k.p.Axes)-1].Count; t.DstRow|t.SrcRow != 0 && row < prefetchDistance {
		rows := arith.CeilDiv(prefetchDistance, row+cacheLine)
		t.DstAhead, t.SrcAhead = rows*t.DstRow, rows*t.SrcRow
	} else {
		items := max(prefetchDistance/stride, 16)
		t.DstAhead, t.SrcAhead = items*t.DstStep, items*t.SrcStep
	}
	r.prefetch = [2]bool{t.DstAhead != 0, t.SrcAhead != 0}
}

// shiftBlocks is the method for long blocks that are copied within one piece of memory.
func (c *call) shiftBlocks(p *nest.Problem, at Operands, count int) {
	var room nest.Room
	q, size := room.With(p, count), p.Fields[0].Count
	if p.IsDense() {
		q.Axes[0].Count, size = 1, count*size
	}
	for i := 0; i < len(q.Axes) && p.Has(nest.Backward); i++ {
		q.Reverse(i)
	}
	at = at.Plus(q.Origin)
	start := at.Plus(p.Fields[0].Distance)
	if !p.IsDense() && arith.Abs(mem.Distance(start.Dst, start.Src)) >= size {
		// No block overlaps its own source, and the kernels keep the order of the blocks.
		c.inBlocks(&q, at, 0, q.Axes[0].Count)
		return
	}
	eachTurn(q.Axes, start, func(at Operands) {
		dst, src := mem.Bytes(at.Dst, size), mem.Bytes(at.Src, size)
		for len(dst) > longBlock {
			if rest := len(dst) - longBlock; p.Has(nest.Backward) {
				copy(dst[rest:], src[rest:])
				dst = dst[:rest]
			} else {
				copy(dst[:longBlock], src)
				dst, src = dst[longBlock:], src[longBlock:]
			}
			mem.AllowPreemption()
		}
		copy(dst, src)
	})
}
