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

// fewRecords is the candidate for what would otherwise go item by item. Plain Go reads their moves.
func (k *chooser) fewRecords(rest *routine) *routine {
	p, a := k.p, k.p.Axes[0]
	hasLongFields := p.ItemSize(nest.Dst) > max(maxRecordSize, asm.LaneSize*len(p.Fields))
	if k.count >= fewTurns || len(p.Axes) > 1 || len(p.Fields) == 1 || hasLongFields || !suitsTables(p) {
		return nil
	}
	moves := kernel.RecordMoves(p.Fields)
	r := &routine{name: "move by move", accepts: func(count int) bool { return count < fewTurns }, rest: rest}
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

// bitsApart is the candidate that gives the whole bytes of some records to the engine, and then takes each field
// with Bits in a pass of its own.
func (k *chooser) bitsApart(*routine) *routine {
	p, a, batch := k.p, k.p.Axes[0], columnBatch(k.p)
	plain, masked := &nest.Problem{Axes: p.Axes}, []nest.Field(nil)
	for _, f := range p.Fields {
		if f.Bits == (nest.Bits{}) {
			plain.AddField(f)
		} else {
			masked = append(masked, f)
		}
	}
	if batch == 0 || len(masked) == 0 || len(plain.Fields) < 2 {
		return nil
	}
	site, passes := k.solver.keep(k.call, plain), float32(len(masked))
	cost := plainCost(plain)/2 + 2*passes + callCost*(2+passes/2)/float32(min(k.count, batch))
	return &routine{name: "bytes, then bits", cost: cost, grain: batch, run: func(c *call, at Operands, _, count int) {
		site.run(c, at, 0, count)
		for i := range masked {
			column := at.Plus(masked[i].Distance)
			c.kernels.MoveBits(&masked[i], column.Dst, column.Src, count, a.Dst, a.Src)
		}
	}}
}

// keptColumns is the candidate that does what inColumns does, with a kernel kept for each field.
func (k *chooser) keptColumns(*routine) *routine {
	p, batch := k.p, columnBatch(k.p)
	if !hasColumns(p) || len(p.Axes) > 1 || batch < fewItems || !mayReorder(p, batch) {
		return nil
	}
	r, near := &routine{name: "kept columns", grain: batch}, *k.call
	near.level = min(k.level, beyondSecondLevel)
	runs := make([]runFunc, len(p.Fields))
	for i, f := range p.Fields {
		q := &nest.Problem{Axes: []nest.Axis{{Count: batch, Distance: p.Axes[0].Distance}}, Fields: p.Fields[i : i+1], Op: p.Op}
		if p.Has(nest.ColumnsDst) {
			q.Axes[0].Dst = f.Count
		} else if p.Has(nest.ColumnsSrc) {
			q.Axes[0].Src = f.Count
		}
		column := near.chooserOf(q, min(k.count, batch), k.Variant).blocks(nil)
		if column == nil {
			return nil
		}
		// Each pass stores to other cache lines than the last store did, which slows the stores.
		runs[i] = column.run
		r.cost += column.cost + moveCost/2 + callCost/2/float32(min(k.count, batch))
	}
	r.run = func(c *call, at Operands, first, count int) {
		for i, run := range runs {
			if p.Has(nest.ColumnsDst) {
				at.Dst = unsafe.Add(c.columns(len(runs))[i], first*p.Fields[i].Count)
			} else if p.Has(nest.ColumnsSrc) {
				at.Src = unsafe.Add(c.columns(len(runs))[i], first*p.Fields[i].Count)
			}
			run(c, at, 0, count)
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
