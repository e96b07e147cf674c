package engine

import (
	"slices"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/kernel/asm"
	"github.com/ddt/ddt/internal/nest"
)

// This file has the candidate that runs a periodic pattern of small blocks on the kernels with tables.

// maxTabledFields bounds the items that such kernels take.
const maxTabledFields = 64

// suitsTables reports whether the bytes of some fields are just copied, swapped or stored as
// booleans, which is all that the kernels with tables can do.
func suitsTables(p *nest.Problem) bool {
	return p.OnlyMoves() && !slices.ContainsFunc(p.Fields, func(f nest.Field) bool { return f.To != f.From || f.To == elem.Swap3 })
}

// A vectorStep is a kernel that takes so many turns of an axis at each step, or none.
type vectorStep struct {
	kernel.Step
	turns int
}

func (v vectorStep) beats(o vectorStep) bool {
	return o.turns == 0 || v.Cost*float32(o.turns) < o.Cost*float32(v.turns)
}

// shuffled takes steps along the first axis, or else along the second.
func (k *chooser) shuffled(rest *routine) *routine {
	if k.p.Has(nest.Listed) || !suitsTables(k.p) || !k.hasVectors() || k.p.IsDense() {
		return nil
	}
	if best, exact := k.vectorSteps(0); best.turns > 0 {
		return k.shuffledTurns(best, exact, rest)
	}
	if len(k.p.Axes) == 1 {
		return nil
	}
	best, exact := k.vectorSteps(1)
	return k.shuffledRows(best, exact, rest)
}

// onGrid returns the routine that takes steps along an axis. It counts steps for the first, and
// rows of so many steps for the second.
func (k *chooser) onGrid(v vectorStep, axis, steps int) *routine {
	t, grid, row := v.Table, v.Grid, &k.p.Axes[axis]
	t.DstStep, t.SrcStep = v.turns*row.Dst, v.turns*row.Src
	if axis == 0 {
		return &routine{name: "strided " + v.Name, cost: v.Cost / float32(v.turns), grain: k.grain,
			run: func(_ *call, at Operands, _, count int) { grid(at.Dst, at.Src, 1, count, t) }}
	}
	t.DstRow, t.SrcRow = k.p.Axes[0].Dst, k.p.Axes[0].Src
	cost := v.Cost*float32(arith.CeilDiv(row.Count, v.turns)) + rowCost
	return &routine{name: "two-level " + v.Name, cost: cost, grain: k.grain,
		run: func(_ *call, at Operands, _, count int) { grid(at.Dst, at.Src, count, steps, t) }}
}

// shuffledTurns leaves the last turns to the exact step if there is one.
func (k *chooser) shuffledTurns(best, exact vectorStep, rest *routine) *routine {
	a, spare := &k.p.Axes[0], 0
	if best.Overwrite > 0 {
		spare = arith.CeilDiv(best.Overwrite, a.Dst)
	}
	if best.Overread > 0 {
		spare = max(spare, arith.CeilDiv(best.Overread, a.Src))
	}
	bulk := k.onGrid(best, 0, 0)
	if exact.turns < max(best.turns, 4) || spare > 1 {
		return k.split(bulk, best.turns, spare, rest)
	}
	inSteps, last := bulk.run, k.onGrid(exact, 0, 0).run
	bulk.run = func(c *call, at Operands, _, count int) { inSteps(c, at, 0, int(uint32(count)/uint32(best.turns))) }
	return k.endWithOverlap(bulk, exact.turns, func(c *call, at Operands, _, _ int) { last(c, at, 0, 1) }, rest)
}

// shuffledRows runs many rows in one call.
func (k *chooser) shuffledRows(best, exact vectorStep, rest *routine) *routine {
	if best.turns == 0 {
		return nil
	}
	// The last step of a row may run on, into what the next rows will overwrite.
	outer, row, fills := &k.p.Axes[0], &k.p.Axes[1], k.p.Fills(nest.Dst)
	steps := arith.CeilDiv(row.Count, best.turns)
	extra := steps*best.turns - row.Count
	overread, overwrite := best.Overread+extra*row.Src, best.Overwrite+extra*row.Dst
	turn := k.p.Turn()
	lo, hi := turn.Bounds(nest.Src)
	switch {
	case extra == 0 && overread == 0 && overwrite == 0:
		return k.onGrid(best, 1, steps)
	case extra == 0 && overread == 0 && fills:
		return k.split(k.onGrid(best, 1, steps), 1, arith.CeilDiv(overwrite, outer.Dst), rest)
	case fills && row.Src > 0 && outer.Src > 0 && outer.Src-(hi-lo) < pageSize:
		spare := max(arith.CeilDiv(overwrite, outer.Dst), arith.CeilDiv(overread, outer.Src))
		return k.split(k.onGrid(best, 1, steps), 1, spare, rest)
	case exact.turns > 0:
		// Each row ends with a step that goes back over turns that are done.
		exact.Table.EndAfter(row.Count%exact.turns, exact.turns, row.Dst, row.Src)
		return k.onGrid(exact, 1, row.Count/exact.turns)
	}
	return nil
}

// vectorSteps finds the cheapest step along an axis, and the cheapest that touches nothing but its own turns.
func (k *chooser) vectorSteps(axis int) (best, exact vectorStep) {
	a := k.p.Axes[axis]
	item, ok := k.p.Unrolled(axis+1, maxTabledFields)
	if !ok {
		return best, exact
	}
	dstLo, dstHi := item.ItemBounds(nest.Dst)
	srcLo, srcHi := item.ItemBounds(nest.Src)
	size, stride := item.ItemSize(nest.Dst), max(arith.Abs(a.Dst), arith.Abs(a.Src))
	// One far block waits for its cache line, and windows around it would touch more.
	if size > asm.VectorSize*asm.MaxStores || max(dstHi-dstLo, srcHi-srcLo) >= pageSize || len(item.Fields) == 1 && stride > cacheLine {
		return best, exact
	}
	offer := func(step kernel.Step, turns int) {
		// What runs ahead must run into turns that come later.
		v := vectorStep{step, turns}
		if v.Mover == nil || v.Overread > 0 && (a.Src <= 0 || a.Src > pageSize) || v.Overwrite > 0 && a.Dst <= 0 {
			return
		}
		if v.beats(best) {
			best = v
		}
		if v.Overread == 0 && v.Overwrite == 0 && v.beats(exact) {
			exact = v
		}
	}
	most := 1
	if stride <= asm.PermuteSize {
		most = min(max(asm.PermuteSize/size, 1), a.Count)
	}
	moves := make([]kernel.ByteMove, 0, most*size)
	for _, turns := range stepLengths(most, size, stride) {
		moves = appendPattern(moves[:0], item.Fields, nest.Axis{Count: turns, Distance: a.Distance})
		if arith.Abs(a.Dst) == size {
			offer(k.kernels.Shuffle(moves), turns)
		}
		offer(k.kernels.Permute(moves), turns)
	}
	return best, exact
}

// appendPattern lists the bytes of some turns, in their order.
func appendPattern(moves []kernel.ByteMove, fields []nest.Field, a nest.Axis) []kernel.ByteMove {
	for i := range a.Count {
		for _, f := range fields {
			at, reverse := f.Plus(a.Times(i)), f.To.Size()-1
			for b := range f.Size(nest.Dst) {
				moves = append(moves, kernel.ByteMove{Dst: at.Dst + b, Src: at.Src + (b ^ reverse), IsBool: f.To == elem.Bool})
			}
		}
	}
	return moves
}

// stepLengths proposes numbers of turns for a step: those that just fill a vector with their bytes,
// or some windows with their strides.
func stepLengths(most, size, stride int) []int {
	lengths := []int{1, asm.LaneSize / size, asm.VectorSize / size, asm.PermuteSize / size}
	for _, span := range [...]int{32, 48, 64, 96, 128} {
		lengths = append(lengths, span/max(stride, 1))
	}
	slices.Sort(lengths)
	return slices.DeleteFunc(slices.Compact(lengths), func(turns int) bool { return turns < 1 || turns > most })
}
