package engine

import (
	"unsafe"

	"github.com/ddt/ddt/internal/nest"
)

// This file has the candidates that take a batch of records in several passes.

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
