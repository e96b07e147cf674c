package kernel

import (
	"unsafe"

	"github.com/ddt/ddt/internal/plan"
)

// passBatch returns how many records of n stay in the first cache level from one
// pass to the next.
func passBatch(n *plan.Node) int {
	return min(max(firstLevel*3/4/(min(touched(n), n.Child.Span()+cacheLine)+n.Child.Size), 32), 256)
}

// inPasses runs a batch of records on each routine in turn.
func (k chooser) inPasses(name string, passes []runFunc) routine {
	n, dir, batch := k.n, k.dir, passBatch(k.n)
	return routine{name: name + " in passes", run: func(dst, src unsafe.Pointer, first, count int) {
		for i, end := first, first+count; i < end; i += min(batch, end-i) {
			d, s := dir.between(n, first, i)
			for _, pass := range passes {
				pass(unsafe.Add(dst, d), unsafe.Add(src, s), i, min(batch, end-i))
			}
		}
	}}
}

// shuffledInPasses packs records that have more windows than one kernel can hold.
// Each pass fills 16, 32 or 64 bytes of the stream. The last one runs on into
// the next record, and so goes first.
func (k chooser) shuffledInPasses(rest routine) routine {
	item := k.n.Child
	if k.dir != Pack || item.Size <= windowSize || item.Size > maxRecordSize || item.Span() < windowSize || item.Span() >= pageSize {
		return rest
	}
	fields, ok := k.fieldsOf(item)
	if !ok || !k.onlyMoves(fields) {
		return rest
	}
	// Records that take the straight kernels up to two passes are as fast there, and
	// so are long fields, which take fewer moves than windows.
	scalar := k.scalarCost(k.n, fields)
	if scalar <= 2*maxMixedMoves*moveCost || scalar <= item.Size/windowSize*windowCost {
		return rest
	}
	var (
		moves  = k.pattern(nil, fields, 1, 0, item.Size)
		plans  []vectorPlan
		cost   int
		lo, hi = sourceBounds(moves)
	)
	for len(moves) > 0 {
		v, size := k.widestPass(moves, lo, hi)
		if size == 0 {
			return rest
		}
		plans, moves, cost = append(plans, v), moves[size:], cost+v.cost
	}
	if cost >= scalar {
		return rest
	}
	passes := make([]runFunc, len(plans))
	for i, v := range plans {
		r, ok := k.place(v.mover, v.table)
		if !ok {
			return rest
		}
		passes[len(plans)-1-i] = r.run
	}
	return k.split(k.inPasses(k.isa.name+" shuffles", passes), 1, ceilDiv(plans[len(plans)-1].overwrite, item.Size), rest)
}

// widestPass plans as many of the first moves as one kernel takes, and returns their
// number. It reads only between lo and hi.
func (c *compiler) widestPass(moves []byteMove, lo, hi int) (vectorPlan, int) {
	for _, width := range [...]int{2 * vectorSize, vectorSize, windowSize} {
		var out output
		size := min(width, len(moves))
		if !c.denseOutput(moves[:size], 0, &out) {
			break
		}
		out.lo, out.hi = lo, hi
		if v := c.shufflePlan(copyBytes, &out); v.grid != nil && (v.overwrite == 0 || size == len(moves)) && v.overwrite <= moves[0].dst {
			return v, size
		}
	}
	return vectorPlan{}, 0
}
