package engine

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/nest"
)

// This file runs any Problem without a list a box at a time: it gathers the source into a buffer, does the
// arithmetic on dense rows, and scatters the result. Gathering and scattering are plain moves, which get
// the whole engine. A side whose rows are dense is used where it lies.

const (
	// bufferSize leaves half of the first cache level to the lines that pass through.
	bufferSize = leastFirstLevel / 2
	// farBufferSize is that for a transposition beyond the second level, whose runs must be long
	// on both sides for the hardware to prefetch.
	farBufferSize = 256 << 10
)

// farBoxes are the sizes of such a transposition's boxes, and of their shorter runs. They decide what the
// hardware can fetch ahead, so the variants of prefetching choose among them.
var farBoxes = [numPrefetchings]struct{ room, run int }{
	{farBufferSize, 2 * cacheLine}, {bufferSize, 2 * cacheLine}, {farBufferSize / 4, cacheLine}, {farBufferSize, 6 * cacheLine},
}

// scratch is the memory that a pipeline borrows.
type scratch struct {
	buffers [2][farBufferSize]byte
	fields  [2][]nest.Field
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// A pipeline is a Problem on its way through buffers.
type pipeline struct {
	converter
	*scratch
	whole nest.Problem
	// uses marks the sides that go through a buffer.
	uses [2]bool
	// crosses says that boxes may, and should, cut across the order of the axes.
	crosses bool
	// extents has the size of a full box, and box the one that the parts are for.
	extents, box []int

	// load fetches the destination of a reduction.
	gather, load, middle, scatter part

	rooms     [5]nest.Room
	countRoom [2][8]int
}

// set decides the order of the axes, and which sides need a buffer.
func (l *pipeline) set(c *call, p *nest.Problem, count int) {
	l.call, l.whole = mem.OnStack(c), l.rooms[0].With(mem.OnStack(p), count)
	q := &l.whole
	isPlain := hasColumns(p) || p.OnlyMoves()
	if !isPlain || len(p.Fields) == 1 && p.Fields[0].Size(nest.Dst) > shortBlock {
		l.rooms[0].Own(q)
		q.Elementwise()
	}
	if transposes(q) {
		repeats := q.Repeats()
		l.crosses = (repeats == 0 || repeats == 1 && q.Op != elem.Replace) && q.IsDisjoint()
	}
	if l.uses[nest.Src] = isPlain; isPlain {
		return
	}
	f := &q.Fields[0]
	switch {
	case !l.crosses:
	case q.Repeats() > 0:
		q.MoveAxis(q.Finest(nest.Dst), len(q.Axes)-1)
	case f.To.Size() < f.From.Size():
		q.Sort(nest.Src) // The narrower side is cheaper to transpose.
	default:
		q.Sort(nest.Dst)
	}
	q.FuseAxes()
	turns, dstRow, srcRow := nest.Turns(q.Axes), denseRow(q, nest.Dst), denseRow(q, nest.Src)
	l.uses[nest.Dst] = dstRow < min(leastRow, turns) || q.Has(nest.SwappedDst)
	l.uses[nest.Src] = srcRow < min(leastRow, turns) || q.Has(nest.SwappedSrc) ||
		srcRow*f.From.Size() <= shortRow && dstRow >= 8*srcRow && !q.Has(nest.Checks) && c.hasVectors()
	if q.Has(nest.Converts) {
		l.converter.set(c, q)
		// Plain Go takes a load and a store for an element, and so does a gather or a scatter.
		hasRows := q.Axes[len(q.Axes)-1].Count >= min(8, turns)
		losesByBuffers := turns < 8*leastRow || !l.crosses && (l.uses[nest.Dst] && l.pair.IsCast || !c.hasVectors())
		if l.hasLoop() && hasRows && losesByBuffers && !q.Has(nest.Swapped) {
			l.uses = [2]bool{}
		}
	} else {
		// The destination of a reduction needs three passes, which only a slow element repays.
		isSlow := c.kernels.Reductions.Of(q.Op, f.To).LoopCost > 4*moveCost
		l.uses[nest.Dst] = l.uses[nest.Dst] && isSlow && q.IsDisjoint()
	}
	l.uses[nest.Dst] = l.uses[nest.Dst] && !q.Has(nest.Checks)
	l.uses[nest.Src] = l.uses[nest.Src] || q.Has(nest.Overlaps)
}

// measure sets the extents of a box.
func (l *pipeline) measure() {
	q, crosses := &l.whole, l.crosses
	room, itemSize := bufferSize, 0
	for _, s := range nest.Sides {
		if l.uses[s] {
			itemSize += q.ItemSize(s)
		}
	}
	// A transposition that fits the second level is best done whole, since its rows then have no ends.
	size := nest.Turns(q.Axes) * itemSize
	isOneBox := size <= bufferSize || crosses && size <= farBufferSize
	l.extents, l.box = mem.OnStack(&l.countRoom[0])[:0], mem.OnStack(&l.countRoom[1])[:0]
	for i := range q.Axes {
		if l.extents, l.box = append(l.extents, 1), append(l.box, 0); isOneBox {
			l.extents[i] = q.Axes[i].Count
		}
	}
	if isOneBox {
		return
	}
	run := 2 * cacheLine
	isFar := crosses && l.level >= beyondSecondLevel && min(q.Axes[q.Finest(nest.Dst)].Count, q.Axes[q.Finest(nest.Src)].Count) >= 256
	if isFar {
		room, run = farBoxes[l.boxes].room, farBoxes[l.boxes].run
		if l.level == large {
			run *= 2
		}
	}
	room = max(room/itemSize, 1)

	volume := 1
	grow := func(axis, most int) (isWhole bool) {
		others := volume / l.extents[axis]
		extent := min(q.Axes[axis].Count, max(most/others, l.extents[axis]))
		if extent < q.Axes[axis].Count && extent > 8 {
			extent &= -min(floorPow2(extent)/2, 64) // which keeps whole vectors together
		}
		l.extents[axis], volume = extent, others*extent
		return extent == q.Axes[axis].Count
	}
	if crosses {
		// The side that the order does not suit first gets runs of some cache lines.
		other := nest.Src
		if q.Finest(nest.Src) == len(q.Axes)-1 {
			other = nest.Dst
		}
		most := min(max(run/q.Fields[0].Size(other), 8), room)
		for axis := q.Finest(other); axis >= 0 && grow(axis, most); {
			reach := arith.Abs(q.Axes[axis].On(other)) * q.Axes[axis].Count
			axis = slices.IndexFunc(q.Axes, func(a nest.Axis) bool { return arith.Abs(a.On(other)) == reach && a.Count > 1 })
		}
		// A band of whole rows is one row to the arithmetic.
		first := q.Finest(other)
		if band := product(l.extents[:first+1]) * nest.Turns(q.Axes[first+1:]); band <= farBufferSize/itemSize && !isFar {
			room = max(room, band)
		}
	}
	for axis := len(q.Axes) - 1; axis >= 0 && grow(axis, room); {
		axis--
	}
}

func floorPow2(n int) int { return 1 << (bits.Len(uint(n)) - 1) }

// throughBuffer is the method that can run anything.
func (c *call) throughBuffer(p *nest.Problem, at Operands, count int) {
	if c.inOneBox(p, at, count) {
		return
	}
	l := mem.OnStack(new(pipeline))
	l.set(c, p, count)
	switch {
	case l.uses != [2]bool{}:
		l.measure()
		near := *c
		near.level = min(c.level, beyondSecondLevel) // A buffer is read back at once.
		l.call, l.scratch = mem.OnStack(&near), scratches.Get().(*scratch)
		l.eachBox(0, at, false)
		scratches.Put(l.scratch)
	case p.Has(nest.Converts):
		l.convert(&l.whole, at)
	default:
		l.whole.Fuse()
		c.inBlocks(&l.whole, at, 0, l.whole.Axes[0].Count)
	}
	l.release()
}

// inOneBox spares a short Problem the pipeline, if it computes on one field into a destination without gaps.
// It does nothing and reports false for any other.
func (c *call) inOneBox(p *nest.Problem, at Operands, count int) bool {
	const takes = nest.Converts | nest.Scaled | nest.Clamps | nest.ScalesByZero
	f, elements := p.Fields[0], count*nest.Turns(p.Axes[1:])*p.Fields[0].Count
	if p.Flags&^takes != 0 || p.OnlyMoves() || hasColumns(p) || !c.hasVectors() ||
		elements < 8*leastRow || elements > bufferSize/f.From.Size() {
		return false
	}
	var room nest.Room
	q, size := room.With(p, count), f.Size(nest.Src)
	if !q.Fills(nest.Dst) || slices.ContainsFunc(q.Axes, func(a nest.Axis) bool { return a.Scale|a.Offset != 0 }) {
		return false
	}
	q.Op, q.Flags, q.Fields = elem.Replace, 0, append(room.Fields(), nest.Move(0, f.Src, size, elem.Byte))
	for i := len(q.Axes) - 1; i >= 0; i-- {
		q.Axes[i].Dst, size = size, size*q.Axes[i].Count
	}
	s := scratches.Get().(*scratch)
	c.solveOnce(&q, Operands{Dst: mem.Start(s.buffers[0][:]), Src: at.Src})
	at.Src, f.Src, f.Count = mem.Start(s.buffers[0][:]), 0, 1
	q.Op, q.Flags, q.Axes, q.Fields[0] = p.Op, p.Flags, append(q.Axes[:0], nest.Loop(elements, f.To.Size(), f.From.Size())), f
	c.runBy(c.methodFor(&q, elements), &q, at, 0, elements)
	scratches.Put(s)
	return true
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

// shape makes the parts for a box. In a buffer it lies dense, in the order of the axes.
func (l *pipeline) shape() {
	q := &l.whole
	l.middle = part{Problem: l.rooms[1].With(q, 0)}
	m := &l.middle.Problem
	m.Flags &^= nest.SwappedSrc | nest.Overlaps | nest.Backward
	m.Fields = append(l.fields[0][:0], q.Fields...)
	l.fields[0] = m.Fields
	for i := range m.Axes {
		m.Axes[i].Count = l.box[i]
	}
	if l.uses[nest.Src] {
		l.gather = part{Problem: l.rooms[2].With(m, l.box[0])}
		l.pack(&l.gather.Problem, l.fields[1][:0], nest.Src)
		l.fields[1] = l.gather.Fields
		l.gather.Normalise()
	}
	if l.uses[nest.Dst] {
		l.load = part{Problem: l.rooms[3].With(m, l.box[0])}
		l.pack(&l.load.Problem, l.rooms[3].Fields(), nest.Dst)
		l.scatter = part{Problem: l.rooms[4].With(&l.load.Problem, l.box[0])}
		l.rooms[4].Own(&l.scatter.Problem)
		l.scatter.Invert()
		l.scatter.Normalise()
		l.load.Normalise()
	}
	if l.pair != nil {
		m.FuseAxes()
		l.forget()
	} else {
		m.Fuse()
	}
}

// pack makes p the plain move of one side of the box into its buffer, and has the middle find it there.
func (l *pipeline) pack(p *nest.Problem, fields []nest.Field, s nest.Side) {
	m, swaps, size := &l.middle.Problem, l.whole.Has(nest.SwappedDst<<s), 0
	p.Op, p.Flags, p.Fields = elem.Replace, 0, fields
	for i := range m.Fields {
		f := &m.Fields[i]
		e := [...]elem.Elem{nest.Dst: f.To, nest.Src: f.From}[s]
		p.AddField(nest.Move(size, f.On(s), f.Size(s), nest.Recode(e, swaps && !l.swapsTriples(s))))
		f.Set(s, size)
		size += f.Size(s)
	}
	for i := len(m.Axes) - 1; i >= 0; i-- {
		a := &m.Axes[i]
		if s == nest.Dst && a.Dst == 0 && m.Op != elem.Replace {
			p.Axes[i] = nest.Axis{Count: 1}
			continue
		}
		p.Axes[i] = nest.Loop(a.Count, size, a.On(s))
		a.Set(s, size)
		size *= a.Count
	}
}

// swapsTriples reports whether a side has 24-bit integers to swap. Those are moved much faster as they are.
func (l *pipeline) swapsTriples(s nest.Side) bool {
	return l.whole.Has(nest.SwappedDst<<s) && l.pair != nil && l.whole.Fields[0].Size(s) == 3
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
	if l.uses[nest.Dst] {
		inner.Dst = mem.Start(l.buffers[1][:])
		if m.Op != elem.Replace {
			l.solve(&l.load, Operands{Dst: inner.Dst, Src: at.Dst})
		}
	}
	switch {
	case hasColumns(&m.Problem) || m.OnlyMoves():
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

func product(counts []int) int {
	n := 1
	for _, count := range counts {
		n *= count
	}
	return n
}

// describeBuffer returns the name of what throughBuffer does, and its cycles for a turn of the first axis.
func (c *call) describeBuffer(p *nest.Problem, count int) (name string, cost float32) {
	l := mem.OnStack(new(pipeline))
	l.set(c, p, count)
	f, elements := &p.Fields[0], float32(nest.Turns(p.Axes[1:]))
	switch {
	case hasColumns(p) || p.OnlyMoves():
		return "through a buffer", 2 * plainCost(p)
	case p.Has(nest.Converts):
		name, cost = c.kernels.Name+" conversion", float32(max(f.Size(nest.Dst), f.Size(nest.Src)))/24
		if l.uses == [2]bool{} && l.whole.Axes[len(l.whole.Axes)-1].Dst+l.whole.Axes[len(l.whole.Axes)-1].Src != f.To.Size()+f.From.Size() {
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
	r := &routine{run: func(c *call, at Operands, _, count int) { c.throughBuffer(p, at, count) }}
	r.name, r.cost = k.describeBuffer(p, k.count)
	if k.style == buffered {
		r.cost = min(r.cost, 0.99*rest.cost)
	}
	return k.onlyHot(r, rest)
}
