package engine

import (
	"unsafe"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/kernel/reduce"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/nest"
)

// This file has the methods that take a Problem apart: into turns, items or columns.

// inTurns solves each turn of the first axis by itself. Problems that differ only in that axis, and in
// the length of the next, so share a routine.
func (c *call) inTurns(p *nest.Problem, at Operands, first, count int) {
	turn := part{Problem: p.Turn()}
	for i := range count {
		c.solve(&turn, c.atTurn(p, at, first, i))
	}
}

// inItems does the fields of each item in their order. They are short, and convert nothing.
func (c *call) inItems(p *nest.Problem, at Operands, first, count int) {
	for i := range count {
		if turn := c.atTurn(p, at, first, i); len(p.Axes) == 1 {
			c.kernels.MoveFields(p.Op, p.Fields, turn.Dst, turn.Src)
		} else {
			eachTurn(p.Axes[1:], turn, func(at Operands) { c.kernels.MoveFields(p.Op, p.Fields, at.Dst, at.Src) })
		}
	}
}

// hasColumns reports whether an item must be taken apart before a kernel can have it.
func hasColumns(p *nest.Problem) bool {
	return len(p.Fields) > 1 || p.Has(nest.Columns|nest.Masks) || p.Has(nest.Converts) && elem.Complexes.Has(p.Fields[0].To)
}

// columnBatch returns how many turns of the first axis stay in the first cache level, from the
// first field to the last. It is 0 if not even one does.
func columnBatch(p *nest.Problem) int {
	batch := int(leastFirstLevel / 2 / (footprint(p, nest.Dst) + footprint(p, nest.Src)))
	if batch > 64 {
		batch &^= 63
	}
	return batch
}

// mayReorder reports whether the fields of so many successive turns may be written in any order,
// provided that each keeps its own.
func mayReorder(p *nest.Problem, turns int) bool {
	var room nest.Room
	q := room.With(p, turns)
	if !p.Has(nest.ListedDst) {
		return p.Has(nest.Masks) || q.IsDisjoint()
	}
	q.Flags, q.Axes[0].Count = 0, 1
	lo, hi := q.Bounds(nest.Dst)
	switch list := p.List; {
	case list == nil || !q.IsDisjoint():
		return false
	case list.MinStep >= hi-lo || list.MaxStep <= lo-hi || arith.Abs(list.Pitch) >= hi-lo:
		return true
	}
	// Items of an array are the same or apart, however the list picks them.
	pitch := 0
	for _, offset := range p.List.Narrow {
		pitch = arith.GCD(int(offset), pitch)
	}
	return pitch == 0 || pitch >= hi-lo
}

// inColumns solves a batch of turns for one field after the other. Where the order matters, a batch
// is one item.
func (c *call) inColumns(p *nest.Problem, at Operands, first, count int) {
	if p.Op >= elem.MinLoc && len(p.Fields) == 2 {
		c.keepLocations(p, &p.Fields[0], &p.Fields[1], at, count)
		return
	}
	batch := min(columnBatch(p), count)
	if batch > 0 && !mayReorder(p, batch) {
		batch = 0
	}
	if batch == 0 && len(p.Axes) > 1 {
		c.inTurns(p, at, first, count)
		return
	}
	for done, batch := 0, max(batch, 1); done < count; done += min(batch, count-done) {
		turn, n := at.Plus(p.Axes[0].Times(done)), min(batch, count-done)
		for i := range p.Fields {
			switch f := p.Fields[i]; {
			case p.Op >= elem.MinLoc && i%2 == 0:
				c.keepLocations(p, &f, &p.Fields[i+1], turn, n)
			case p.Op >= elem.MinLoc:
			case f.Bits != nest.Bits{}:
				column := turn.Plus(f.Distance)
				c.kernels.MoveBits(&p.Fields[i], column.Dst, column.Src, n, p.Axes[0].Dst, p.Axes[0].Src)
			case p.Has(nest.Columns):
				c.moveColumn(p, i, turn, first+done, n)
			case p.Has(nest.Converts):
				c.convertColumn(p, f, turn, n)
			default:
				c.solveColumn(p, p.Flags&^nest.Masks, f, turn, n)
			}
		}
	}
}

// solveColumn solves count turns of one field.
func (c *call) solveColumn(p *nest.Problem, flags nest.Flags, f nest.Field, at Operands, count int) {
	if flags == 0 && len(p.Axes) == 1 && f.Size(nest.Dst) <= shortBlock && (count <= fewBlocks || !c.hasVectors()) {
		axes := [2]nest.Axis{{Count: 1}, {Count: count, Distance: p.Axes[0].Distance}}
		if f.To != elem.Byte && f.To == f.From && f.Count <= 4 && !c.hasVectors() {
			axes[0], f.Count = nest.Loop(f.Count, f.To.Size(), f.To.Size()), 1 // Plain Go has loops for single elements.
		}
		c.inOneGrid(kernel.BlockOf(p.Op, &f), at.Plus(f.Distance), axes[:])
		return
	}
	var room nest.Room
	column := room.With(p, count)
	column.Origin, f.Distance = f.Distance, nest.Distance{}
	column.Fields, column.Flags = append(room.Fields(), f), flags
	column.DropConversion()
	column.Fuse()
	// The next column finds its lines in the caches, unless this one has written past them.
	near := *c
	near.level = min(c.level, beyondSecondLevel)
	near.solveOnce(&column, at)
}

// one is the scale that changes no number, but quiets a NaN as all arithmetic does.
var one = 1.0

// convertColumn takes any field. A complex one has an offset, which only its real part gets.
func (c *call) convertColumn(p *nest.Problem, f nest.Field, at Operands, count int) {
	to, from := f.To.Scalar(), f.From.Scalar()
	switch {
	case to == f.To && f.Count <= 4:
		// Rows as short as these would have to be gathered.
		for i := range f.Count {
			element := f.Plus(nest.Distance{Dst: i * to.Size(), Src: i * from.Size()})
			c.solveColumn(p, p.Flags, nest.Field{Distance: element, Count: 1, To: to, From: from}, at, count)
		}
	case to == f.To:
		c.solveColumn(p, p.Flags, f, at, count)
	default:
		var room nest.Room
		q := room.With(p, count)
		q.Axes = append(q.Axes, nest.Loop(f.Count, f.To.Size(), f.From.Size()))
		half := nest.Field{Distance: f.Distance, Count: 1, To: to, From: from}
		c.solveColumn(&q, p.Flags, half, at, count)
		half.Dst, half.Src = half.Dst+to.Size(), half.Src+from.Size()
		if !p.Has(nest.Scales) {
			at.Scale = unsafe.Pointer(&one)
		}
		c.solveColumn(&q, p.Flags&^nest.Offsets|nest.Scales, half, at, count)
	}
}

// moveColumn takes a field that has an array of its own.
func (c *call) moveColumn(p *nest.Problem, field int, at Operands, first, count int) {
	var room nest.Room
	q, f := room.With(p, count), p.Fields[field]
	column := unsafe.Add(c.columns(len(p.Fields))[field], first*f.Count)
	if p.Has(nest.ColumnsDst) {
		at.Dst, q.Axes[0].Dst = column, f.Count
	} else {
		at.Src, q.Axes[0].Src = column, f.Count
	}
	c.solveColumn(&q, 0, f, at, count)
}

// keepLocations takes a value with its index.
func (c *call) keepLocations(p *nest.Problem, value, index *nest.Field, at Operands, count int) {
	l := reduce.Locations{Op: p.Op, Value: value.To, Index: index.To, DstIndex: index.Dst - value.Dst, SrcIndex: index.Src - value.Src}
	var room nest.Room
	q := room.With(p, count)
	row := &q.Axes[len(q.Axes)-1]
	eachTurn(q.Axes[:len(q.Axes)-1], at.Plus(value.Distance), func(at Operands) {
		c.kernels.Locations(mem.OnStack(&l), at.Dst, at.Src, row.Count, row.Dst, row.Src)
	})
}
