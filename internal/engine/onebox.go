package engine

import (
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/nest"
)

// This file spares a short Problem the pipeline, if it computes on one field into a destination without gaps.

// oneBox returns the move that gathers the source of such a Problem, and reports false for any other.
func (c *call) oneBox(p *nest.Problem, count int, room *nest.Room) (gather nest.Problem, ok bool) {
	const takes = nest.Converts | nest.Scaled | nest.Clamps | nest.ScalesByZero
	f, turns := &p.Fields[0], count*nest.Turns(p.Axes[1:])
	if p.Flags&^takes != 0 || p.OnlyMoves() || hasColumns(p) || !c.hasVectors() ||
		turns*f.Count < 8*leastRow || turns > leastFirstLevel || turns*f.Size(nest.Src) > leastFirstLevel {
		return gather, false
	}
	size, dense := f.Size(nest.Src), f.Size(nest.Dst)
	gather.Axes, gather.Fields = append(room.Axes(), p.Axes...), append(room.Fields(), nest.Move(0, f.Src, size, elem.Byte))
	gather.Axes[0].Count = count
	for i := len(p.Axes) - 1; i >= 0; i-- {
		a := &gather.Axes[i]
		if a.Scale|a.Offset != 0 || a.Dst != dense && a.Count > 1 {
			return gather, false
		}
		a.Dst, size, dense = size, size*a.Count, dense*a.Count
	}
	return gather, true
}

// inOneBox takes the Site of gather, or nil.
func (c *call) inOneBox(p, gather *nest.Problem, site runner, at Operands) {
	s, f := scratches.Get().(*scratch), &p.Fields[0]
	size, buffer := nest.Turns(gather.Axes)*gather.Fields[0].Count, mem.Start(s.buffers[0][:])
	switch into := (Operands{Dst: buffer, Src: at.Src}); {
	case site != nil:
		site.run(mem.OnStack(c), into.Plus(gather.Origin), 0, gather.Axes[0].Count)
	case !c.inOneCall(gather, into):
		c.solveOnce(gather, into)
	}
	at = at.Plus(f.Distance)
	at.Src = buffer
	if p.Has(nest.Converts) {
		var v converter
		v.set(c, p)
		v.setFactors(at)
		v.row(at, int(uint32(size)/uint32(f.From.Size())), nil, true)
	} else {
		c.kernels.Move(kernel.Block{Op: p.Op, To: f.To, From: f.From, Size: size}, at.Dst, at.Src)
	}
	scratches.Put(s)
}
