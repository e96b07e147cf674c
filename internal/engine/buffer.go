package engine

import (
	"sync/atomic"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/nest"
)

// This file runs any Problem without a list a box at a time: it gathers the source into a buffer, does the
// arithmetic on dense rows, and scatters the result. Gathering and scattering are plain moves, which get
// the whole engine. A side whose rows are dense is used where it lies.

// throughBuffer is the method that can run anything.
func (c *call) throughBuffer(p *nest.Problem, at Operands, count int) {
	var room nest.Room
	if gather, ok := c.oneBox(p, count, &room); ok {
		c.inOneBox(p, mem.OnStack(&gather), nil, at)
	} else {
		c.inBoxes(p, at, count, prefetchAsTuned)
	}
}

func (c *call) inBoxes(p *nest.Problem, at Operands, count int, boxes prefetching) {
	l := mem.OnStack(&pipeline{staging: mem.OnStack(new(staging))})
	l.stage(c, p, count, boxes)
	l.run(at)
}

// staged returns what throughBuffer does for the hot count, with the staging kept from call to call.
func (k *chooser) staged() *routine {
	p, boxes, r := k.p, k.prefetch, new(routine)
	if gather, ok := k.oneBox(p, k.count, new(nest.Room)); ok {
		kept := gather.Clone()
		kept.Normalise()
		site := k.solver.keep(k.call, kept)
		r.run = func(c *call, at Operands, _, _ int) { c.inOneBox(p, kept, site, at) }
		return r
	}
	first := pipeline{staging: &staging{fields: new(fieldLists)}}
	first.stage(k.call, p, k.count, boxes)
	if first.crosses && k.level >= beyondSecondLevel {
		r.prefetch = [2]bool{boxes&1 != 0, boxes&2 != 0} // which tells the variants apart
	}
	var idle atomic.Pointer[staging]
	idle.Store(first.staging)
	r.run = func(c *call, at Operands, _, count int) {
		s := idle.Swap(nil)
		if s == nil {
			c.inBoxes(p, at, count, boxes) // Another goroutine has it.
			return
		}
		l := mem.OnStack(&pipeline{staging: s})
		l.start(c)
		l.run(at)
		idle.Store(s)
	}
	return r
}

func (l *pipeline) run(at Operands) {
	switch {
	case len(l.extents) > 0:
		near := *l.call
		near.level = min(near.level, beyondSecondLevel) // A buffer is read back at once.
		l.call, l.scratch = mem.OnStack(&near), scratches.Get().(*scratch)
		if l.fields == nil {
			l.fields = &l.lent
		}
		l.eachBox(0, at, false)
		scratches.Put(l.scratch)
	case l.pair != nil:
		l.convert(&l.whole, at)
	default:
		l.inBlocks(&l.whole, at, 0, l.whole.Axes[0].Count)
	}
	l.release()
}

// eachBox runs all of them from an axis inwards. It is told whether a count of the box has changed.
func (l *pipeline) eachBox(axis int, at Operands, changed bool) {
	if axis == len(l.extents) {
		if changed {
			l.shape()
		}
		l.runBox(at)
		return
	}
	a, extent := &l.whole.Axes[axis], l.extents[axis]
	for done := 0; done < a.Count; done += min(extent, a.Count-done) {
		n, start := min(extent, a.Count-done), done
		if l.whole.Has(nest.Backward) {
			start = a.Count - done - n
		}
		changed, l.box[axis] = changed || l.box[axis] != n, n
		l.eachBox(axis+1, at.Plus(a.Times(start)), changed)
		changed = false
	}
}

func (l *pipeline) runBox(at Operands) {
	inner, m := at, &l.middle
	if l.uses[nest.Src] {
		inner.Src = mem.Start(l.buffers[0][:])
		l.solve(&l.gather, Operands{Dst: inner.Src, Src: at.Src})
		if l.swapsTriples(nest.Src) {
			l.kernels.Conversions.SwapTriples(inner.Src, product(l.box))
		}
	}
	if m.Has(nest.Checks) {
		inner.Dst = inner.Src
	}
	if l.uses[nest.Dst] {
		inner.Dst = mem.Start(l.buffers[1][:])
		if m.Op != elem.Replace {
			l.solve(&l.load, Operands{Dst: inner.Dst, Src: at.Dst})
		}
	}
	switch {
	case !l.computes || l.solvesMiddle:
		l.solve(m, inner)
	case m.Has(nest.Converts):
		l.convert(&m.Problem, inner)
	default:
		l.inBlocks(&m.Problem, inner, 0, m.Axes[0].Count)
	}
	if l.uses[nest.Dst] {
		if l.swapsTriples(nest.Dst) {
			l.kernels.Conversions.SwapTriples(inner.Dst, product(l.box))
		}
		l.solve(&l.scatter, Operands{Dst: at.Dst, Src: inner.Dst})
	}
}

// describeBuffer returns the name of what throughBuffer does, and its cycles for a turn of the first axis.
func (c *call) describeBuffer(p *nest.Problem, count int) (name string, cost float32) {
	l := mem.OnStack(&pipeline{staging: mem.OnStack(new(staging))})
	l.stage(c, p, count, prefetchAsTuned)
	f, elements := &p.Fields[0], float32(nest.Turns(p.Axes[1:]))
	switch {
	case !l.computes:
		return "through a buffer", 2 * plainCost(p)
	case p.Has(nest.Converts):
		name, cost = c.kernels.Name+" conversion", float32(max(f.Size(nest.Dst), f.Size(nest.Src)))/24
		row := &l.whole.Axes[len(l.whole.Axes)-1]
		hasShortRows := len(l.whole.Axes) > 1 && min(denseRow(&l.whole, nest.Dst), denseRow(&l.whole, nest.Src)) < leastRow
		if !c.hasVectors() || l.uses == [2]bool{} && (hasShortRows || row.Dst+row.Src != f.To.Size()+f.From.Size()) {
			name, cost = kernel.Portable.Name+" conversion", l.loopCost()*float32(f.Count)
		}
	default:
		name, cost = c.kernels.Name+" reduction", c.kernels.Reductions.Of(p.Op, f.To).DenseCost*float32(f.Count)
	}
	pass := func(s nest.Side) float32 {
		switch stride := arith.Abs(p.Axes[len(p.Axes)-1].On(s)); {
		case l.crosses:
			return min(moveCost, float32(min(f.Size(nest.Dst), f.Size(nest.Src)))/8)
		case s == nest.Src && c.hasVectors():
			return min(moveCost, float32(max(stride, f.Size(s)))/12)
		}
		return moveCost
	}
	if l.uses[nest.Src] {
		name, cost = "gathered, "+name, cost+pass(nest.Src)
	}
	if l.uses[nest.Dst] {
		name, cost = name+", scattered", cost+pass(nest.Dst)
	}
	return name, cost*elements + 8*callCost/float32(count)
}

// inBuffers is the last candidate. Each side of a plain move then gets the kernels that suit it alone,
// which can beat a pattern that two unlike sides make together.
func (k *chooser) inBuffers(rest *routine) *routine {
	var room nest.Room
	p, hot := k.p, room.With(k.p, k.count)
	size, crosses := p.ItemSize(nest.Src), p.Op != elem.Replace && transposes(&hot)
	if size != p.ItemSize(nest.Dst) || size > bufferSize/4 || hot.Fills(nest.Dst) && p.OnlyMoves() || hot.Fills(nest.Src) && !crosses {
		return nil
	}
	r := k.staged()
	r.name, r.cost = k.describeBuffer(p, k.count)
	if k.style == buffered {
		r.cost = min(r.cost, 0.99*rest.cost)
	}
	return k.onlyHot(r, rest)
}
