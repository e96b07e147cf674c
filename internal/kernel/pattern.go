package kernel

import (
	"slices"
	"unsafe"

	"github.com/ddt/ddt/internal/plan"
)

// A byteMove is where one byte of a pattern goes, and where it comes from.
type byteMove struct {
	dst, src int
	isBool   bool
}

// pattern lists the bytes of count items that lie stride apart, in stream order.
func (c *compiler) pattern(moves []byteMove, fields []field, count, stride, itemSize int) []byteMove {
	moves = moves[:0]
	for i := range count {
		for _, f := range fields {
			reverse := 0
			if f.elem.IsSwap() {
				reverse = f.elem.Size() - 1
			}
			for b := range f.size {
				d, s := c.dir.sides(i*stride+f.memory+(b^reverse), i*itemSize+f.stream+b)
				moves = append(moves, byteMove{d, s, f.elem == plan.Bool})
			}
		}
	}
	return moves
}

// A vectorPlan is a table-driven kernel that moves items items at each step.
type vectorPlan struct {
	mover
	table *table
	items int
	// cost estimates the time of a step, in quarters of a cycle.
	cost int
	// overread and overwrite count the bytes touched past a step's own.
	overread, overwrite int
}

func (v vectorPlan) beats(o vectorPlan) bool {
	return v.items > 0 && (o.items == 0 || v.cost*o.items < o.cost*v.items)
}

// isExact reports whether a step touches nothing outside its own items.
func (v vectorPlan) isExact() bool { return v.overread == 0 && v.overwrite == 0 }

// shuffled runs a periodic pattern of small blocks on the table-driven kernels,
// where they beat one load and store for each block.
func (k chooser) shuffled(rest routine) routine {
	n := k.n
	if n.Kind == plan.Ragged || len(k.isa.shuffles) == 0 {
		return rest
	}
	best, exact := k.vectorPlans(n)
	switch row := n.Child; {
	case best.items > 0:
		return k.placeVectors(best, exact, rest)
	case k.shortRow(row) != nil:
		return rest
	case n.Kind == plan.Loop && row.Kind == plan.Loop:
		best, exact = k.vectorPlans(row)
		return k.shuffledRows(best, exact, rest)
	}
	return k.shuffledInPasses(rest)
}

func (k chooser) placeSteps(v vectorPlan) (routine, bool) {
	r, ok := k.place(v.mover, v.table)
	if k.n.Kind == plan.Loop {
		k.step(v.table, v.items*k.n.Stride, v.items*k.n.Child.Size)
	}
	return r, ok
}

// placeVectors leaves the last items to the exact plan if there is one. Its final
// step goes back over items that are done, as moving them again does no harm.
func (k chooser) placeVectors(best, exact vectorPlan, rest routine) routine {
	n, dir := k.n, k.dir
	spare := ceilDiv(best.overwrite, n.Child.Size)
	if best.overread > 0 {
		step, _ := ascent(n)
		if dir == Unpack {
			step = n.Child.Size
		}
		spare = max(spare, ceilDiv(best.overread, step))
	}
	bulk, ok := k.placeSteps(best)
	if !ok || n.Count < best.items+spare {
		return rest
	}
	if exact.items < max(best.items, 4) || spare > 1 || dir != Pack && abs(n.Stride) < n.Child.Span() {
		return k.split(bulk, best.items, spare, rest)
	}
	k.step(exact.table, exact.items*n.Stride, exact.items*n.Child.Size)
	items, kernel := exact.items, exact.grid
	dstStep, srcStep := dir.sides(n.Stride, n.Child.Size)
	r := routine{name: bulk.name, run: func(dst, src unsafe.Pointer, first, count int) {
		if count < items {
			rest.run(dst, src, first, count)
			return
		}
		if count > items {
			bulk.run(dst, src, first, int(uint32(count-1)/uint32(best.items)))
		}
		kernel(unsafe.Add(dst, (count-items)*dstStep), unsafe.Add(src, (count-items)*srcStep), 1, 1, exact.table)
	}}
	// A short row gains more from a single call than from the best kernel.
	if n.Count < shortCall*items || best.isExact() {
		t := *exact.table
		t.endAfter(n.Count%items, items, dstStep, srcStep)
		r.whole = Shortcut{kernel, 1, n.Count / items, &t}
	}
	return r
}

// shuffledRows runs short rows in one call.
func (k chooser) shuffledRows(best, exact vectorPlan, rest routine) routine {
	n, row := k.n, k.n.Child
	if best.items == 0 {
		return rest
	}
	// The last step of a row may run on, into what the next rows will overwrite.
	steps := ceilDiv(row.Count, best.items)
	extra := steps*best.items - row.Count
	overread, overwrite := best.overread+extra*row.Stride, best.overwrite+extra*row.Child.Size
	switch {
	case extra == 0 && best.overread == 0 && (k.dir == Pack || best.overwrite == 0):
		return k.split(k.rows(best.mover, best.table, steps, best.items), 1, ceilDiv(overwrite, row.Size), k.eachItem(n))
	case k.dir == Pack && (extra == 0 || k.op == Replace) && row.Stride > 0 && n.Stride > 0 && n.Stride-row.Span() < pageSize:
		spare := max(ceilDiv(overwrite, row.Size), ceilDiv(overread, n.Stride))
		return k.split(k.rows(best.mover, best.table, steps, best.items), 1, spare, k.eachItem(n))
	case exact.items > 0 && (k.dir == Pack || abs(n.Stride) >= row.Span()):
		return k.exactRows(exact)
	case row.Count >= 2*best.items:
		return k.eachItem(n)
	}
	return rest
}

// exactRows ends each row with a step that goes back over items that are done.
func (k chooser) exactRows(v vectorPlan) routine {
	row := k.n.Child
	dstStep, srcStep := k.dir.sides(row.Stride, row.Child.Size)
	v.table.endAfter(row.Count%v.items, v.items, dstStep, srcStep)
	return k.rows(v.mover, v.table, row.Count/v.items, v.items)
}

// vectorPlans finds the cheapest kernel for the items of n and the cheapest exact
// one. Each has no items unless it is worth having.
func (c *compiler) vectorPlans(n *plan.Node) (best, exact vectorPlan) {
	item := n.Child
	if item.Size > vectorSize*maxStores || item.Span() >= pageSize {
		return best, exact
	}
	fields, ok := c.fieldsOf(item)
	// Whole vectors of a layout can also be added to a stream, each exactly once.
	a := copyBytes
	if c.op != Replace {
		a = actionOf(c.op, item.Elem)
	}
	if !ok || a == copyBytes && !c.onlyMoves(fields) || a != copyBytes && c.dir != Pack {
		return best, exact
	}
	_, ascends := ascent(n)
	scalar := vectorPlan{items: 1, cost: c.scalarCost(n, fields)}
	offer := func(v vectorPlan, items int) {
		v.items = items
		placed := v.grid != nil && n.Kind == plan.Loop || v.list[c.dir] != nil
		// What runs ahead in memory must run into items that come later.
		safe := ascends || c.dir == Pack && v.overread == 0 || c.dir != Pack && v.overwrite == 0
		if !placed || !safe || a != copyBytes && v.overwrite > 0 || !v.beats(scalar) {
			return
		}
		if v.beats(best) {
			best = v
		}
		if a == copyBytes && v.isExact() && v.beats(exact) {
			exact = v
		}
	}

	most, stride := 1, 0
	if n.Kind == plan.Loop && abs(n.Stride) <= permuteSize {
		most, stride = min(max(permuteSize/item.Size, 1), n.Count), n.Stride
	}
	moves := make([]byteMove, 0, most*item.Size)
	for _, items := range stepLengths(most, item.Size, stride) {
		moves = c.pattern(moves, fields, items, stride, item.Size)
		if out := new(output); c.denseOutput(moves, items*stride, out) {
			offer(c.shufflePlan(a, out), items)
			// Loads in step with a loop's stride straddle fewer cache lines.
			offer(c.gatherPlan(a, out, n.Kind != plan.Loop), items)
			offer(c.gatherPlan(a, out, n.Kind == plan.Loop), items)
		}
		if a == copyBytes {
			offer(c.permutePlan(moves), items)
		}
	}
	return best, exact
}

// stepLengths proposes numbers of items for a step: those that just fill a
// vector of the stream, or some windows of memory.
func stepLengths(most, size, stride int) []int {
	lengths := []int{1, windowSize / size, vectorSize / size, permuteSize / size}
	if stride != 0 {
		for _, span := range [...]int{32, 48, 64, 96, 128} {
			lengths = append(lengths, span/abs(stride))
		}
	}
	slices.Sort(lengths)
	return slices.DeleteFunc(slices.Compact(lengths), func(items int) bool { return items < 1 || items > most })
}

func sourceBounds(moves []byteMove) (lo, hi int) {
	lo, hi = moves[0].src, moves[0].src+1
	for _, m := range moves {
		lo, hi = min(lo, m.src), max(hi, m.src+1)
	}
	return lo, hi
}
