package engine

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel/asm"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/nest"
)

// This file decides how a Problem goes through buffers: which sides, in what boxes, and with which parts.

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

// A staging holds those decisions. It may be kept if its Problem is on the heap, since it points to
// nothing else of a call.
type staging struct {
	whole nest.Problem
	// computes says that the middle is arithmetic on one element.
	computes bool
	// solvesMiddle says that it needs the whole engine all the same, since its destination has gaps.
	solvesMiddle bool
	// uses marks the sides that go through a buffer.
	uses [2]bool
	// crosses says that boxes may, and should, cut across the order of the axes.
	crosses bool
	// extents has the size of a full box, and box the one that the parts are for. Without boxes they are empty.
	extents, box []int

	// load fetches the destination of a reduction.
	gather, load, middle, scatter part

	rooms     [5]nest.Room
	countRoom [2][8]int
	fields    *fieldLists
}

// fieldLists keep the memory for the fields of the four parts.
type fieldLists [4][]nest.Field

// scratch is the memory that a pipeline borrows.
type scratch struct {
	buffers [2][farBufferSize]byte
	lent    fieldLists
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// A pipeline is one call on its way through buffers.
type pipeline struct {
	converter
	*scratch
	*staging
}

// start takes a pipeline that has its whole Problem.
func (l *pipeline) start(c *call) {
	if l.call = mem.OnStack(c); l.computes && l.whole.Has(nest.Converts) {
		l.set(c, &l.whole)
	}
}

// stage fills in a new staging, and starts the pipeline.
func (l *pipeline) stage(c *call, p *nest.Problem, count int, boxes prefetching) {
	l.whole, l.computes = l.rooms[0].With(mem.OnStack(p), count), !hasColumns(p) && !p.OnlyMoves()
	q := &l.whole
	if l.computes || len(p.Fields) == 1 && p.Fields[0].Size(nest.Dst) > shortBlock {
		l.rooms[0].Own(q)
		q.Elementwise()
	}
	l.start(c)
	if transposes(q) {
		repeats := q.Repeats()
		l.crosses = (repeats == 0 || repeats == 1 && q.Op != elem.Replace) && q.IsDisjoint()
	}
	switch {
	case l.computes:
		l.chooseSides()
	case gathersFields(q, count):
		l.uses[nest.Dst], l.uses[nest.Src] = !q.Has(nest.Checks) && !q.Fills(nest.Dst), q.Has(nest.Overlaps) || !q.Fills(nest.Src)
	default:
		l.uses[nest.Src] = true
	}
	switch {
	case l.uses != [2]bool{}, l.crosses && l.pair != nil && nest.Turns(q.Axes) > bufferSize/8:
		l.measure(boxes)
	case l.pair == nil:
		q.Fuse()
	}
}

// gathersFields reports whether some fields become one row in buffers, which beats a column for each.
func gathersFields(p *nest.Problem, count int) bool {
	if len(p.Fields) == 1 || !p.Has(nest.Converts) || !p.IsUniform() || p.ItemSize(nest.Dst)+p.ItemSize(nest.Src) > bufferSize {
		return false
	}
	// This is false for what lies in the buffers, but only at its own count.
	var room nest.Room
	q := room.With(p, count)
	return !q.Fills(nest.Src) || !q.Has(nest.Checks) && !q.Fills(nest.Dst)
}

// chooseSides decides the order of the axes, and which sides need a buffer.
func (l *pipeline) chooseSides() {
	q, f := &l.whole, &l.whole.Fields[0]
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
		srcRow*f.From.Size() <= shortRow && dstRow >= 8*srcRow && !q.Has(nest.Checks) && l.hasVectors()
	if q.Has(nest.Converts) {
		// Plain Go takes a load and a store for an element, and so does a gather or a scatter.
		row := q.Axes[len(q.Axes)-1].Count
		hasRows := row >= 8 || turns <= 16*row
		losesByBuffers := turns < 8*leastRow || !l.hasVectors() || !l.crosses && dstRow == 1 && l.pair.IsCast
		if l.hasLoop() && hasRows && losesByBuffers && !q.Has(nest.Swapped) {
			l.uses = [2]bool{}
		}
	} else {
		// The destination of a reduction needs three passes, which only a slow element repays, or a call of
		// plain Go for each short row.
		isSlow := l.kernels.Reductions.Of(q.Op, f.To).LoopCost > 4*moveCost ||
			dstRow > 1 && l.hasVectors() && blockOf(q).Action() == asm.OtherAction && !l.crosses
		l.uses[nest.Dst] = l.uses[nest.Dst] && isSlow && q.IsDisjoint()
	}
	l.uses[nest.Dst] = l.uses[nest.Dst] && !q.Has(nest.Checks)
	// The middle neither crosses nor swaps, so it does not come back here without end.
	l.solvesMiddle = l.pair == nil && dstRow < min(leastRow, turns) && !l.uses[nest.Dst] && (l.crosses || q.Has(nest.SwappedSrc))
	l.uses[nest.Src] = l.uses[nest.Src] || q.Has(nest.Overlaps)
}

// measure sets the extents of a box.
func (l *pipeline) measure(boxes prefetching) {
	q, crosses := &l.whole, l.crosses
	room, itemSize := bufferSize, 0
	for _, s := range nest.Sides {
		if l.uses[s] {
			itemSize += q.ItemSize(s)
		}
	}
	if itemSize == 0 {
		itemSize = min(q.ItemSize(nest.Dst), q.ItemSize(nest.Src)) // The boxes only keep to the caches.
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
		room, run = farBoxes[boxes].room, farBoxes[boxes].run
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

// shape makes the parts for a box. In a buffer it lies dense, in the order of the axes.
func (l *pipeline) shape() {
	q := &l.whole
	l.middle = part{Problem: l.rooms[1].With(q, 0)}
	m := &l.middle.Problem
	m.Flags &^= nest.Overlaps | nest.Backward
	m.Fields = append(l.fields[0][:0], q.Fields...)
	l.fields[0] = m.Fields
	for i := range m.Axes {
		m.Axes[i].Count = l.box[i]
	}
	if l.uses[nest.Src] {
		l.gather = part{Problem: l.rooms[2].With(m, l.box[0])}
		l.pack(&l.gather.Problem, &l.fields[1], nest.Src)
		l.gather.Normalise()
	}
	if l.uses[nest.Dst] {
		l.load = part{Problem: l.rooms[3].With(m, l.box[0])}
		l.pack(&l.load.Problem, &l.fields[2], nest.Dst)
		l.scatter = part{Problem: l.rooms[4].With(&l.load.Problem, l.box[0])}
		l.fields[3] = append(l.fields[3][:0], l.load.Fields...)
		l.scatter.Fields = l.fields[3]
		l.scatter.Invert()
		l.scatter.Normalise()
		l.load.Normalise()
	}
	if m.Has(nest.Checks) {
		m.OnlyCheck()
	}
	if l.pair != nil {
		m.FuseAxes()
		l.forget()
		return
	}
	if m.Has(nest.Converts) {
		m.JoinFields()
		m.Roll()
	}
	m.Fuse()
}

// pack makes p the plain move of one side of the box into its buffer, and has the middle find it there.
func (l *pipeline) pack(p *nest.Problem, fields *[]nest.Field, s nest.Side) {
	m, swaps, size := &l.middle.Problem, l.whole.Has(nest.SwappedDst<<s), 0
	p.Op, p.Flags, p.Fields = elem.Replace, 0, (*fields)[:0]
	m.Flags &^= nest.SwappedDst << s
	for i := range m.Fields {
		f := &m.Fields[i]
		e := [...]elem.Elem{nest.Dst: f.To, nest.Src: f.From}[s]
		p.AddField(nest.Move(size, f.On(s), f.Size(s), nest.Recode(e, swaps && !l.swapsTriples(s))))
		f.Set(s, size)
		size += f.Size(s)
	}
	*fields = p.Fields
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

func product(counts []int) int {
	n := 1
	for _, count := range counts {
		n *= count
	}
	return n
}
