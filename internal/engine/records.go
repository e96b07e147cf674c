package engine

import (
	"unsafe"

	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/kernel/asm"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/nest"
	"github.com/ddt/ddt/internal/plan"
)

// maxRecordSize is where fields get long enough to run one by one.
const maxRecordSize = 1024

// records is the candidate that runs groups of small turns on the kernel which reads a table of moves.
func (k *chooser) records(rest *routine) *routine {
	m, place, group := &k.kernels.Records, placement(k.p), kernel.StridedGroup
	if place != kernel.InGrid {
		group = kernel.IndexedGroup
	}
	p, ok := k.p.Unrolled(1, maxTabledFields)
	if !ok || len(p.Fields) == 1 || p.ItemSize(nest.Dst) > maxRecordSize || !suitsTables(&p) || m.Grid == nil ||
		place != kernel.InGrid && (m.List[place] == nil || !hasListKernel(&p)) || !mayReorder(&p, group) {
		return nil
	}
	table, moves := kernel.RecordTable(p.Fields)
	t := &asm.Table{Size: p.ItemSize(nest.Dst), DstStep: p.Axes[0].Dst, SrcStep: p.Axes[0].Src, Record: table}
	r := &routine{name: "indexed " + m.Name, cost: (moveCost+2/float32(group))*float32(moves) + float32(t.Size)/cacheLine}
	r.run = func(c *call, at Operands, first, count int) {
		m.List[place](at.Dst, at.Src, c.listAt(first), count&-group, t)
	}
	if place == kernel.InGrid {
		r.name, r.run = "strided "+m.Name, func(_ *call, at Operands, _, count int) { m.Grid(at.Dst, at.Src, 1, count&-group, t) }
		k.lookAhead(r, t)
	}
	return k.endWithOverlap(r, group, r.run, rest)
}

// fewRecords is the candidate for fewer turns than a group. Plain Go reads their moves.
func (k *chooser) fewRecords(rest *routine) *routine {
	p, a := k.p, k.p.Axes[0]
	if k.count >= fewItems || len(p.Axes) > 1 || len(p.Fields) == 1 || p.ItemSize(nest.Dst) > maxRecordSize || !suitsTables(p) {
		return nil
	}
	moves := kernel.RecordMoves(p.Fields)
	r := &routine{name: "move by move", accepts: func(count int) bool { return count < fewItems }, rest: rest}
	for _, m := range moves {
		r.cost += 2 * moveCost
		if m.Class == asm.MoveShuffled16 {
			r.cost += 16 * moveCost
		}
	}
	r.run = func(_ *call, at Operands, _, count int) {
		for i := range count {
			kernel.MoveRecord(moves, unsafe.Add(at.Dst, i*a.Dst), unsafe.Add(at.Src, i*a.Src))
		}
	}
	return r
}

// shortColumns is the candidate for columns that are moved sooner than a better kernel for each is found.
func (k *chooser) shortColumns(rest *routine) *routine {
	p, a := k.p, k.p.Axes[0]
	if !p.Has(nest.Columns) || k.count > fewBlocks || columnBatch(p) < fewBlocks || !mayReorder(p, fewBlocks) {
		return nil
	}
	tables, grids := make([]asm.Table, len(p.Fields)), make([]asm.GridKernel, len(p.Fields))
	for i := range p.Fields {
		t, f := &tables[i], &p.Fields[i]
		t.DstStep, t.SrcStep = f.Count, a.Src
		if p.Has(nest.ColumnsSrc) {
			t.DstStep, t.SrcStep = a.Dst, f.Count
		}
		grids[i] = k.kernels.Mover(kernel.Block{Size: f.Count}, kernel.InGrid, t).Grid
	}
	r := &routine{name: "short columns", cost: plainCost(p), accepts: func(count int) bool { return count <= fewBlocks }, rest: rest}
	r.run = func(c *call, at Operands, first, count int) {
		for i, column := range c.columns(len(p.Fields)) {
			if f := &p.Fields[i]; p.Has(nest.ColumnsSrc) {
				grids[i](unsafe.Add(at.Dst, f.Dst), unsafe.Add(column, first*f.Count), 1, count, &tables[i])
			} else {
				grids[i](unsafe.Add(column, first*f.Count), unsafe.Add(at.Src, f.Src), 1, count, &tables[i])
			}
		}
	}
	return r
}

const (
	// maxTabled bounds the offsets that are listed.
	maxTabled = longTurn
	// shortCall is the number of blocks that cost about as much as a call.
	shortCall = 64
)

// tabled is the candidate that runs a deep nest of short axes as a list. It lists where the innermost
// repeated unit lies in a batch of turns, so that a call moves them all. The other side has no gaps.
func (k *chooser) tabled(*routine) *routine {
	p, rank, listed := k.p, len(k.p.Axes), nest.Src
	if !p.Fills(nest.Dst) {
		listed = nest.Dst
	}
	if rank < 3 || p.Has(nest.Listed) || !p.Fills(1-listed) || nest.Turns(p.Axes[rank-2:]) > 4*shortCall {
		return nil
	}
	// A short last axis is itself the unit, and runs as a record.
	unit, ok := p.Unrolled(rank-1, maxTabledFields)
	if !ok || k.kernels.Records.Grid == nil || unit.ItemSize(nest.Dst) > asm.VectorSize*asm.MaxStores || !unit.FieldsApart(0) {
		unit = *p
	}
	units := nest.Turns(unit.Axes[1:])
	batch := min(max(maxTabled/8/units, min(maxTabled/units, 1)), p.Axes[0].Count, k.grain)
	if batch == 0 {
		return nil
	}
	list := plan.Unrolled(loopsOn(unit.Axes, listed, batch))
	if list == nil {
		return nil
	}
	dense := nest.Axis{Count: len(list.Narrow)}
	dense.Set(1-listed, unit.ItemSize(1-listed))
	q := &nest.Problem{Axes: []nest.Axis{dense}, Fields: unit.Fields, Op: p.Op, Flags: nest.ListedDst << listed, List: list}
	sub := k.chooserOf(q, dense.Count, k.Variant)
	r := sub.blocks(nil)
	if r == nil {
		r = sub.records(sub.direct())
	}
	if r == nil {
		return nil
	}
	return &routine{name: "unrolled, " + r.name, cost: r.cost * float32(units), grain: batch,
		run: func(c *call, at Operands, _, count int) {
			withList := *c
			withList.list = &list.Narrow[0]
			r.call(mem.OnStack(&withList), &q.Axes[0], at, 0, count*units)
		}}
}

// loopsOn returns one side of some axes, with a count for the first.
func loopsOn(axes []nest.Axis, s nest.Side, count int) (loops []plan.Axis) {
	for _, a := range axes {
		loops = append(loops, plan.Axis{Count: a.Count, Stride: a.On(s)})
	}
	loops[0].Count = count
	return loops
}
