package jit

import (
	"slices"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/jit/step"
)

const (
	// An inner loop of up to so many fields and bytes becomes part of the item.
	maxFoldedFields = 64
	maxFoldedSize   = 256
	// unrolledCycles is the work beside which a loop's own instructions count for little.
	unrolledCycles = 4
	maxUnroll      = 8
	// How far ahead to prefetch: in bytes, and in entries of a list.
	prefetchDistance = 2048
	listDistance     = 32
)

// A Lowering is a move as steps.
type Lowering struct {
	Steps []step.Step
	// Method names the way in which most of the bytes are moved.
	Method string
	// Cost estimates the cycles for each turn of the first axis.
	Cost float32
}

// Lower returns the steps for m, unless it is past the limits.
func Lower(m *Move, t Target) (Lowering, bool) {
	fields, axes := m.Fields, m.Axes
	size, isListed := 0, m.Listed != [2]bool{}
	for _, f := range fields {
		size += f.Size
		if !t.ISA.reduces(f.Reduction) {
			return Lowering{}, false
		}
	}
	readsSome := slices.ContainsFunc(fields, func(f Field) bool { return f.reads() > 0 })
	if len(fields) > MaxFields || size > MaxItemSize || len(axes) > MaxAxes || !readsSome {
		return Lowering{}, false
	}
	mostFields, mostSize := maxFoldedFields, maxFoldedSize
	if isListed {
		mostFields, mostSize = MaxFields, MaxItemSize // A listed item has no loops.
	}
	for ; len(axes) > 1; axes = axes[:len(axes)-1] {
		inner := axes[len(axes)-1]
		if inner.Count > mostFields/len(fields) || inner.Count > mostSize/size {
			break
		}
		fields, size = repeatFields(fields, inner), size*inner.Count
	}
	if len(axes) > 1+step.MaxRepeats || isListed && len(axes) != 1 || !withinReach(fields, axes) {
		return Lowering{}, false
	}

	r := newRow(m, t, fields, size, axes)
	switch len(axes) {
	case 0:
		one := r.bestBody(1, 0)
		return Lowering{one.steps, one.method.String(), one.cost}, true
	case 1:
		return r.lowerAnyCount(), true
	}
	return r.lowerNest(axes), true
}

// withinReach reports whether no displacement in the steps can overflow, or be taken for
// that of another item of a list.
func withinReach(fields []Field, axes []Axis) bool {
	const reach = listPitch / 4
	near := func(n, limit int) bool { return -limit < n && n < limit }
	return !slices.ContainsFunc(fields, func(f Field) bool { return !near(f.Dst, reach) || !near(f.Src, reach) }) &&
		!slices.ContainsFunc(axes, func(a Axis) bool { return !near(a.Dst, reach/maxGroupSize) || !near(a.Src, reach/maxGroupSize) })
}

func newRow(m *Move, t Target, fields []Field, size int, axes []Axis) *row {
	r := &row{Move: m, features: t.ISA.features(), costs: t.Costs, fields: fields, size: size}
	r.Reduction, r.Widening = fields[0].Reduction, fields[0].Widening
	r.isMixed = slices.ContainsFunc(fields, func(f Field) bool {
		return f.Reduction != r.Reduction || f.Widening != r.Widening || f.Widening.ToDouble
	})
	r.hasTerms = slices.ContainsFunc(fields, func(f Field) bool { return f.Terms != nil })
	if m.Style == Narrow && t.ISA.HasNarrowStyle() {
		r.width /= 2
	}
	if len(axes) > 0 {
		inner := axes[len(axes)-1]
		r.stride = [2]int{step.Dst: inner.Dst, step.Src: inner.Src}
		for _, a := range axes[:len(axes)-1] {
			r.outer = [2]int{step.Dst: r.outer[step.Dst] | a.Dst, step.Src: r.outer[step.Src] | a.Src}
		}
	}
	for side, listed := range m.Listed {
		if listed {
			r.stride[side] = listPitch
		}
	}
	if m.Listed[step.Src] {
		r.readStep = m.ListStep
	} else if arith.Abs(r.stride[step.Src]) <= pageSize {
		r.readStep = r.stride[step.Src]
	}
	one := r.group(1)
	last := one.pieces[len(one.pieces)-1]
	r.dense = one.disjoint && last.Dst+last.Size-one.origin[step.Dst] == size && (len(axes) == 0 || r.stride[step.Dst] == size)
	return r
}

// spareItems is how many items after a group may be relied on.
func (r *row) spareItems() int { return min(arith.CeilDiv(r.width, r.size), maxListedGroup) }

func (b body) unroll() int {
	n := 1
	for n < maxUnroll && float32(n*b.items)*b.cost < unrolledCycles && 2*n*b.items <= maxGroupSize {
		n *= 2
	}
	return n
}

// lowerAnyCount makes a chain of loops. Each takes fewer items in a turn than the one
// before, and the last takes one item and touches nothing else.
func (r *row) lowerAnyCount() Lowering {
	main := r.bestBody(maxGroupSize, r.spareItems())
	var steps []step.Step
	add := func(b body, times int, ahead [2]int) {
		turn := r.repeated(b, times, ahead)
		items := times * b.items
		need := items + b.spare
		if r.Listed[0] && ahead[0] != 0 || r.Listed[1] && ahead[1] != 0 {
			need = max(need, items+listDistance)
		}
		turn = append(turn, r.advance(items))
		steps = append(steps, step.Step{Op: step.While, Loop: &step.Loop{Count: items, Need: need, Body: turn}})
	}
	unroll, ahead := main.unroll(), r.prefetchAhead(nil)
	if r.Listed != [2]bool{} {
		unroll = min(unroll, max(maxListedGroup/main.items, 1))
	}
	add(main, unroll, ahead)
	if unroll > 2 || ahead != [2]int{} && r.Listed != [2]bool{} {
		add(main, max(unroll/4, 1), [2]int{})
	}
	last, items := main, main.items*max(unroll/4, 1)
	if unroll == 2 {
		items *= 2
	}
	for ; items > 1 || last.spare > 0; add(last, 1, [2]int{}) {
		if items = max(items/4, 1); items == 1 {
			last = r.bodyOf(1, main, 0, 0)
		} else {
			last = r.bodyOf(items, main, 0, r.spareItems())
		}
	}
	return Lowering{steps, main.method.String(), main.cost}
}

// lowerNest makes the row a loop of known length, and wraps the other axes around it.
func (r *row) lowerNest(axes []Axis) Lowering {
	count := axes[len(axes)-1].Count
	main := r.bestBody(count, min(r.spareItems(), count/2))
	if main.items+main.spare > count {
		main = r.bestBody(count, 0)
	}
	unroll, ahead := main.unroll(), r.prefetchAhead(axes)
	groups := (count - main.spare) / main.items
	var steps []step.Step
	advanced, cost := 0, float32(groups*main.items)*main.cost
	if turns := groups / unroll; turns > 2 {
		turn := append(r.repeated(main, unroll, ahead), r.advance(unroll*main.items))
		steps = append(steps, step.Step{Op: step.Repeat, Loop: &step.Loop{Count: turns, Body: turn}})
		advanced, groups = turns*unroll*main.items, groups%unroll
	}
	steps = append(steps, r.repeated(main, groups, ahead)...)
	if done := advanced + groups*main.items; done < count {
		end := r.bodyOf(count-done, main, done, 0)
		steps = r.appendShifted(steps, r.repeated(end, 1, ahead), done-advanced)
		cost += float32(end.items) * end.cost
	}

	// Each loop takes back what those inside it have advanced.
	dst, src := advanced*r.stride[step.Dst], advanced*r.stride[step.Src]
	for i, a := range slices.Backward(axes[:len(axes)-1]) {
		steps = append(steps, step.Step{Op: step.Advance, Loop: &step.Loop{Dst: a.Dst - dst, Src: a.Src - src}})
		if cost++; i == 0 {
			steps = []step.Step{{Op: step.While, Loop: &step.Loop{Count: 1, Need: 1, Body: steps}}}
		} else {
			steps = []step.Step{{Op: step.Repeat, Loop: &step.Loop{Count: a.Count, Body: steps}}}
			dst, src, cost = a.Count*a.Dst, a.Count*a.Src, cost*float32(a.Count)
		}
	}
	return Lowering{steps, main.method.String(), cost}
}

func (r *row) advance(items int) step.Step {
	var by [2]int
	l := new(step.Loop)
	for side, listed := range r.Listed {
		if listed {
			l.Count = items
		} else {
			by[side] = items * r.stride[side]
		}
	}
	l.Dst, l.Src = by[step.Dst], by[step.Src]
	for i := 0; i < len(r.fields) && r.hasColumns(); i++ {
		l.Columns = append(l.Columns, items*r.fields[i].Size)
	}
	return step.Step{Op: step.Advance, Loop: l}
}

// appendShifted appends the steps of a group as they are for one that lies so many items on.
func (r *row) appendShifted(steps, group []step.Step, items int) []step.Step {
	for _, s := range group {
		if _, ok := s.Accesses(); ok && s.At.Listed {
			s.At.Entry += uint8(items)
		} else if ok && s.At.Column > 0 {
			s.At.Disp += items * r.fields[s.At.Column-1].Size
		} else if ok {
			s.At.Disp += items * r.stride[s.At.Side]
		}
		steps = append(steps, s)
	}
	return steps
}

// prefetchAhead returns how far ahead each side is prefetched, or 0. Short rows look
// along the axis around them.
func (r *row) prefetchAhead(axes []Axis) (ahead [2]int) {
	for side, stride := range r.stride {
		switch lines := max(min(arith.Abs(stride), r.size+cacheLine), 1); {
		case !r.Prefetch[side]:
		case r.Listed[side]:
			ahead[side] = listDistance
		case r.Columns[side]:
			ahead[side] = prefetchDistance / 2
		case len(axes) > 1 && axes[len(axes)-1].Count*lines < prefetchDistance:
			rows := arith.CeilDiv(prefetchDistance, axes[len(axes)-1].Count*lines+cacheLine)
			ahead[side] = rows * axes[len(axes)-2].stride(step.Side(side))
		default:
			ahead[side] = arith.CeilDiv(prefetchDistance, lines) * stride
		}
	}
	return ahead
}

// repeated returns a body so many times over, with a prefetch for each cache line that it
// touches on a side that looks ahead.
func (r *row) repeated(b body, times int, ahead [2]int) []step.Step {
	all := make([]step.Step, 0, times*len(b.steps)+1)
	for i := range times {
		all = r.appendShifted(all, b.steps, i*b.items)
	}
	if ahead == [2]int{} {
		return all
	}
	var steps []step.Step
	asked := map[step.Address]bool{}
	for _, s := range all {
		size, ok := s.Accesses()
		if ok && ahead[s.At.Side] != 0 {
			line, last := s.At, s.At.Disp+size-1
			for line.Disp &= -cacheLine; line.Disp <= last; line.Disp += cacheLine {
				if asked[line] {
					continue
				}
				far := line
				if asked[line] = true; far.Listed {
					far.Entry += listDistance
				} else {
					far.Disp += ahead[far.Side]
				}
				steps = append(steps, step.Step{Op: step.Prefetch, At: far})
			}
		}
		steps = append(steps, s)
	}
	return steps
}
