package engine

import (
	"slices"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/jit"
	"github.com/ddt/ddt/internal/jit/step"
	"github.com/ddt/ddt/internal/kernel/asm"
	"github.com/ddt/ddt/internal/nest"
)

// maxBox is the most bytes that generated code builds in vectors at once.
const maxBox = 512

// generatedBoxes is the candidate for a transposition whose axes are too short for tiles, or that does
// arithmetic. The finest few axes of each side make one item, which fills vectors on both.
func (k *chooser) generatedBoxes(rest *routine) *routine {
	var room nest.Room
	p := room.With(k.p, k.count)
	if k.style == inGivenOrder || !transposes(&p) || p.Repeats() > 0 || !p.IsDisjoint() {
		return nil
	}
	// Tiles keep better to the caches, which the estimates do not see. So on long axes only a trial takes boxes.
	elements, limit := float32(nest.Turns(p.Axes[1:])), rest.cost*2/3
	if k.style == boxed {
		limit = 3 * rest.cost
	} else if min(p.Axes[p.Finest(nest.Dst)].Count, p.Axes[p.Finest(nest.Src)].Count) > 2*maxChannels {
		return nil
	}
	if limit < elements/4 {
		return nil // No box moves a block in under a quarter of a cycle.
	}
	p.Sort(nest.Dst)
	p.FuseAxes()
	outer := gatherBox(&p)
	// The walk follows whichever side comes back to a cache line sooner.
	p.SortBy(outer, func(a nest.Axis) int { return min(arith.Abs(a.Dst), arith.Abs(a.Src)) })
	loops, ok := p.Unrolled(outer, jit.MaxFields)
	if !ok || outer == 0 || outer == len(p.Axes) {
		return nil
	}
	// The axes of a box say better than its fields how many cache lines it takes.
	first, part := max(outer-1-step.MaxRepeats, 0), p
	for part.Axes = p.Axes[first:]; grain(&part) == 0 && first < outer-1; first++ {
		part.Axes = part.Axes[1:]
	}
	loops.Axes = p.Axes[first:outer]
	m := lower(&loops)
	if m == nil {
		return nil
	}
	r := k.compile(m, float32(nest.Turns(p.Axes[first+1:]))/elements, nest.Turns(p.Axes[:first]), limit)
	if r == nil {
		return nil
	}
	around, inner, axis := slices.Clone(p.Axes[:first]), routine{grain: max(grain(&part), 1), run: r.run}, loops.Axes[0]
	r.name, r.code = r.name+" of boxes", nil
	if k.style == boxed {
		r.cost = min(r.cost, 0.99*rest.cost)
	}
	r.run = func(c *call, at Operands, _, _ int) {
		eachTurn(around, at, func(at Operands) { inner.call(c, &axis, at, 0, axis.Count) })
	}
	return k.onlyHot(r, rest)
}

// gatherBox moves to the end the axes, or parts of them, along which each side has no gap for a vector or
// two. It returns the number of the others.
func gatherBox(p *nest.Problem) (outer int) {
	f, outer := &p.Fields[0], len(p.Axes)
	room := min(jit.MaxFields/f.Count, maxBox/f.Size(nest.Dst))
	if p.OnlyMoves() {
		room = min(jit.MaxFields, maxBox/f.Size(nest.Dst))
	}
	for _, s := range nest.Sides {
		want := min(asm.VectorSize, 16*f.Size(s))
		for run := f.Size(s); run < want; {
			i := slices.IndexFunc(p.Axes, func(a nest.Axis) bool { return arith.Abs(a.On(s)) == run })
			if i < 0 {
				break
			}
			count := p.Axes[i].Count
			if i < outer {
				count = divisorNear(count, arith.CeilDiv(want, run), room)
				if count == 1 {
					break
				}
				if count < p.Axes[i].Count {
					p.Split(i, count)
					i, outer = i+1, outer+1
				}
				p.MoveAxis(i, outer-1)
				outer, room = outer-1, room/count
			}
			run *= count
		}
	}
	return outer
}

// divisorNear returns the least divisor of n from want up to twice that, or else the greatest below. None is over most.
func divisorNear(n, want, most int) int {
	for d := want; d <= min(2*want, most); d++ {
		if n%d == 0 {
			return d
		}
	}
	d := max(min(want, most), 1)
	for n%d != 0 {
		d--
	}
	return d
}
