package engine

import (
	"github.com/ddt/ddt/internal/kernel/asm"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/nest"
	"github.com/ddt/ddt/internal/plan"
)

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
