package kernel

import (
	"slices"
	"unsafe"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel/asm"
	"github.com/ddt/ddt/internal/plan"
)

// A byteMove is where one byte of a pattern goes, and where it comes from.
type byteMove struct {
	dst, src int
	isBool   bool
}

// pattern lists the bytes of count items that lie stride apart, in stream order.
func (k *chooser) pattern(moves []byteMove, fields []field, count, stride, itemSize int) []byteMove {
	moves = moves[:0]
	for i := range count {
		for _, f := range fields {
			reverse := 0
			if f.elem.IsSwap() {
				reverse = f.elem.Size() - 1
			}
			for b := range f.size {
				d, s := k.dir.sides(i*stride+f.memory+(b^reverse), i*itemSize+f.stream+b)
				moves = append(moves, byteMove{d, s, f.elem == elem.Bool})
			}
		}
	}
	return moves
}

// A vectorPlan is a table-driven kernel that moves items items at each step.
type vectorPlan struct {
	*asm.Mover
	table *asm.Table
	items int
	cost  float32 // cycles for a step
	// overread and overwrite count the bytes touched past a step's own.
	overread, overwrite int
}

func (v vectorPlan) beats(o vectorPlan) bool {
	return v.items > 0 && (o.items == 0 || v.cost*float32(o.items) < o.cost*float32(v.items))
}

// isExact reports whether a step touches nothing outside its own items.
func (v vectorPlan) isExact() bool { return v.overread == 0 && v.overwrite == 0 }

// shuffled is the candidate that runs a periodic pattern of small blocks on the table-driven
// kernels: the items of a loop, or the rows of a loop over a loop.
func (k *chooser) shuffled(rest *routine) *routine {
	n := k.n
	if n.Kind != plan.Loop || k.op != elem.Replace || len(k.config.level.Shuffles) == 0 {
		return nil
	}
	if best, exact := k.vectorPlans(n); best.items > 0 {
		return k.shuffledItems(best, exact, rest)
	}
	if n.Child.Kind != plan.Loop {
		return nil
	}
	best, exact := k.vectorPlans(n.Child)
	return k.shuffledRows(best, exact, rest)
}

// onGrid returns the routine that takes steps along row, which is k.n or its child. It counts
// steps in the one case, and rows of so many steps in the other.
func (k *chooser) onGrid(v vectorPlan, row *plan.Node, steps int) *routine {
	t, grid := v.table, v.Grid
	t.DstStep, t.SrcStep = k.dir.sides(v.items*row.Stride, v.items*row.Child.Size)
	if row == k.n {
		return &routine{name: "strided " + v.Name, cost: v.cost / float32(v.items), grain: grain(k.n), run: func(dst, src unsafe.Pointer, _, count int) {
			grid(dst, src, 1, count, t)
		}}
	}
	t.DstRow, t.SrcRow = k.dir.sides(k.n.Stride, row.Size)
	cost := v.cost*float32(arith.CeilDiv(row.Count, v.items)) + rowCost
	return &routine{name: "two-level " + v.Name, cost: cost, grain: grain(k.n), run: func(dst, src unsafe.Pointer, _, count int) {
		grid(dst, src, count, steps, t)
	}}
}

// shuffledItems leaves the last items to the exact plan if there is one. Its final
// step goes back over items that are done, as moving them again does no harm.
func (k *chooser) shuffledItems(best, exact vectorPlan, rest *routine) *routine {
	n, dir := k.n, k.dir
	spare := arith.CeilDiv(best.overwrite, n.Child.Size)
	if best.overread > 0 {
		step, _ := ascent(n)
		if dir == Unpack {
			step = n.Child.Size
		}
		spare = max(spare, arith.CeilDiv(best.overread, step))
	}
	bulk := k.onGrid(best, n, 0)
	if exact.items < max(best.items, 4) || spare > 1 || dir != Pack && arith.Abs(n.Stride) < n.Child.Span() {
		return k.split(bulk, best.items, spare, rest)
	}
	last, items := k.onGrid(exact, n, 0), exact.items
	dstStep, srcStep := dir.sides(n.Stride, n.Child.Size)
	return &routine{
		name: bulk.name, cost: bulk.cost, grain: grain(n), accepts: func(count int) bool { return count >= items }, rest: rest,
		run: func(dst, src unsafe.Pointer, first, count int) {
			if count < items { // the end of a long run
				rest.forCount(count).run(dst, src, first, count)
				return
			}
			if count > items {
				bulk.run(dst, src, first, int(uint32(count-1)/uint32(best.items)))
			}
			last.run(unsafe.Add(dst, (count-items)*dstStep), unsafe.Add(src, (count-items)*srcStep), 0, 1)
		},
	}
}

// shuffledRows runs many rows in one call.
func (k *chooser) shuffledRows(best, exact vectorPlan, rest *routine) *routine {
	n, row := k.n, k.n.Child
	if best.items == 0 {
		return nil
	}
	// The last step of a row may run on, into what the next rows will overwrite.
	steps := arith.CeilDiv(row.Count, best.items)
	extra := steps*best.items - row.Count
	overread, overwrite := best.overread+extra*row.Stride, best.overwrite+extra*row.Child.Size
	switch {
	case extra == 0 && best.overread == 0 && (k.dir == Pack || best.overwrite == 0):
		return k.split(k.onGrid(best, row, steps), 1, arith.CeilDiv(overwrite, row.Size), rest)
	case k.dir == Pack && row.Stride > 0 && n.Stride > 0 && n.Stride-row.Span() < pageSize:
		spare := max(arith.CeilDiv(overwrite, row.Size), arith.CeilDiv(overread, n.Stride))
		return k.split(k.onGrid(best, row, steps), 1, spare, rest)
	case exact.items > 0 && (k.dir == Pack || arith.Abs(n.Stride) >= row.Span()):
		// Each row ends with a step that goes back over items that are done.
		dstStep, srcStep := k.dir.sides(row.Stride, row.Child.Size)
		exact.table.EndAfter(row.Count%exact.items, exact.items, dstStep, srcStep)
		return k.onGrid(exact, row, row.Count/exact.items)
	}
	return nil
}

// vectorPlans finds the cheapest kernel for the items of a loop, and the cheapest exact
// one. Each has no items if there is none.
func (k *chooser) vectorPlans(n *plan.Node) (best, exact vectorPlan) {
	item := n.Child
	if item.Size > asm.VectorSize*asm.MaxStores || item.Span() >= pageSize {
		return best, exact
	}
	fields, ok := fieldsOf(item, k.dir, maxFields)
	// One far block waits for its cache line, and windows around it would touch more.
	if !ok || !k.onlyMoves(fields) || len(fields) == 1 && arith.Abs(n.Stride) > cacheLine {
		return best, exact
	}
	_, ascends := ascent(n)
	offer := func(v vectorPlan, items int) {
		// What runs ahead in memory must run into items that come later.
		if v.items = items; v.Mover == nil || !ascends && (k.dir == Pack && v.overread > 0 || k.dir != Pack && v.overwrite > 0) {
			return
		}
		if v.beats(best) {
			best = v
		}
		if v.isExact() && v.beats(exact) {
			exact = v
		}
	}

	most, stride := 1, 0
	if arith.Abs(n.Stride) <= asm.PermuteSize {
		most, stride = min(max(asm.PermuteSize/item.Size, 1), n.Count), n.Stride
	}
	moves, out := make([]byteMove, 0, most*item.Size), new(output)
	for _, items := range stepLengths(most, item.Size, stride) {
		moves = k.pattern(moves, fields, items, stride, item.Size)
		if k.denseOutput(moves, items*stride, out) {
			offer(k.shufflePlan(out), items)
		}
		offer(k.permutePlan(moves), items)
	}
	return best, exact
}

// stepLengths proposes numbers of items for a step: those that just fill a
// vector of the stream, or some windows of memory.
func stepLengths(most, size, stride int) []int {
	lengths := []int{1, asm.LaneSize / size, asm.VectorSize / size, asm.PermuteSize / size}
	if stride != 0 {
		for _, span := range [...]int{32, 48, 64, 96, 128} {
			lengths = append(lengths, span/arith.Abs(stride))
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
