package kernel

import (
	"unsafe"

	"github.com/ddt/ddt/internal/plan"
)

// How far ahead the kernels for large work look: in bytes, and in entries of a list.
const (
	prefetchDistance = 2048
	listAhead        = 8 * indexedGroup // which leaves the record kernels whole groups
)

// step sets t to advance by the given distances in memory and in the stream.
func (k chooser) step(t *table, memory, stream int) {
	t.size = stream
	t.dstStep, t.srcStep = k.dir.sides(memory, stream)
	if k.ahead && memory != 0 {
		items := max(prefetchDistance/abs(memory), 16)
		t.dstAhead, t.srcAhead = items*t.dstStep, items*t.srcStep
	}
}

// place runs m's kernel on each item of k.n, which is a Loop or an Index.
func (k chooser) place(m mover, t *table) (routine, bool) {
	n := k.n
	if n.Kind == plan.Loop && m.grid != nil {
		k.step(t, n.Stride, n.Child.Size)
		grid := m.grid
		return routine{name: "strided " + m.name, whole: Shortcut{grid, 1, n.Count, t}, run: func(dst, src unsafe.Pointer, _, count int) {
			grid(dst, src, 1, count, t)
		}}, true
	}
	list := m.list[k.dir]
	if n.Narrow == nil || list == nil {
		return routine{}, false
	}
	t.size = n.Child.Size
	offsets := n.Narrow
	dstBack, srcBack := k.dir.sides(-1, 0)
	with := func(t *table) routine {
		return routine{name: "indexed " + m.name, run: func(dst, src unsafe.Pointer, first, count int) {
			at := int(offsets[first])
			list(unsafe.Add(dst, at*dstBack), unsafe.Add(src, at*srcBack), &offsets[first], count, t)
		}}
	}
	if !k.ahead {
		r := with(t)
		r.whole = Shortcut{func(dst, src unsafe.Pointer, _, count int, t *table) { list(dst, src, &offsets[0], count, t) }, 0, n.Count, t}
		return r, true
	}
	far := *t
	far.srcAhead = listAhead
	return k.split(with(&far), 1, listAhead, with(t)), true
}

// rows runs m's kernel on k.n, a loop over a loop, as one grid. A row takes cols
// steps of perStep items each.
func (k chooser) rows(m mover, t *table, cols, perStep int) routine {
	row, grid := k.n.Child, m.grid
	k.step(t, perStep*row.Stride, perStep*row.Child.Size)
	t.dstRow, t.srcRow = k.dir.sides(k.n.Stride, row.Size)
	if k.ahead && row.Span() < prefetchDistance {
		rows := ceilDiv(prefetchDistance, row.Span()+cacheLine)
		t.dstAhead, t.srcAhead = rows*t.dstRow, rows*t.srcRow
	}
	return routine{name: "two-level " + m.name, whole: Shortcut{grid, k.n.Count, cols, t}, run: func(dst, src unsafe.Pointer, _, count int) {
		grid(dst, src, count, cols, t)
	}}
}

// split gives the first items of a piece to bulk, in multiples of group, and at
// least the last spare ones to rest.
func (k chooser) split(bulk routine, group, spare int, rest routine) routine {
	if group == 1 && spare == 0 {
		return bulk
	}
	n, dir := k.n, k.dir
	r := routine{name: bulk.name}
	if spare == 0 && n.Count%group == 0 {
		r.whole = bulk.whole
		r.whole.b /= group
	}
	r.run = func(dst, src unsafe.Pointer, first, count int) {
		if count < group+spare {
			rest.run(dst, src, first, count)
			return
		}
		groups := count - spare
		if group > 1 {
			groups = int(uint32(groups) / uint32(group))
		}
		bulk.run(dst, src, first, groups)
		if done := groups * group; done < count {
			d, s := dir.between(n, first, first+done)
			rest.run(unsafe.Add(dst, d), unsafe.Add(src, s), first+done, count-done)
		}
	}
	return r
}

// ascent returns the least step from an item of n to the next, if all steps go
// up and leave no gap that could hold a page. Then a kernel may read a little
// past an item, provided that enough items follow it.
func ascent(n *plan.Node) (leastStep int, ok bool) {
	least, most := n.MinStep, n.MaxStep
	if n.Kind == plan.Loop {
		least, most = n.Stride, n.Stride
	}
	return least, least > 0 && most <= pageSize
}
