package nest

import (
	"github.com/ddt/ddt/internal/arith"
)

// This file has the passes that change only the axes of a Problem.

// Reverse makes an axis run from its last turn.
func (p *Problem) Reverse(axis int) {
	a := &p.Axes[axis]
	p.Origin, a.Distance = p.Origin.Plus(a.Times(a.Count-1)), a.Times(-1)
}

// Sort orders the axes of a disjoint Problem by their strides on one side, the greatest first. Those
// along which the destination stands still keep their order.
func (p *Problem) Sort(s Side) {
	p.SortBy(len(p.Axes), func(a Axis) int { return arith.Abs(a.On(s)) })
}

// SortBy is Sort for the first so many axes, by any key.
func (p *Problem) SortBy(axes int, key func(Axis) int) {
	for i := 1; i < axes; i++ {
		a, k := p.Axes[i], i
		for ; k > 0 && key(p.Axes[k-1]) < key(a) && (a.Dst != 0 || p.Axes[k-1].Dst != 0); k-- {
			p.Axes[k] = p.Axes[k-1]
		}
		p.Axes[k] = a
	}
}

// MoveAxis takes an axis out, and puts it in at another place.
func (p *Problem) MoveAxis(from, to int) {
	a := p.Axes[from]
	if from < to {
		copy(p.Axes[from:to], p.Axes[from+1:])
	} else {
		copy(p.Axes[to+1:], p.Axes[to:from])
	}
	p.Axes[to] = a
}

// FuseAxes drops the axes that have one turn, and joins those that continue each other in every operand.
func (p *Problem) FuseAxes() {
	kept := 0
	if p.Has(Listed | Columns) {
		kept = 1
	}
	fixed := kept
	for i := kept; i < len(p.Axes); i++ {
		switch a := &p.Axes[i]; {
		case a.Count == 1:
		case kept > fixed && p.Axes[kept-1].Src == a.Src*a.Count && p.Axes[kept-1].equals(a.Times(a.Count)):
			p.Axes[kept-1] = Axis{p.Axes[kept-1].Count * a.Count, a.Distance}
		default:
			if kept < i {
				p.Axes[kept] = *a
			}
			kept++
		}
	}
	if p.Axes = p.Axes[:kept]; kept == 0 {
		p.Axes = append(p.Axes, Axis{Count: 1})
	}
}

// Split cuts an axis in two, of which the inner has a count that divides the whole.
func (p *Problem) Split(axis, count int) {
	a := p.Axes[axis]
	p.Axes = append(p.Axes, Axis{count, a.Distance})
	p.MoveAxis(len(p.Axes)-1, axis+1)
	p.Axes[axis] = Axis{a.Count / count, a.Times(count)}
}

// Cut returns the axis along which a disjoint Problem is best shared out, with the bytes that it
// covers on its tighter side. It is -1 if there is none.
func (p *Problem) Cut() (axis, span int) {
	axis = -1
	for i := range p.Axes {
		a := &p.Axes[i]
		tighter := arith.Abs(a.Dst)
		if a.Src != 0 {
			tighter = min(tighter, arith.Abs(a.Src))
		}
		if tighter*a.Count > span && a.Count > 1 {
			axis, span = i, tighter*a.Count
		}
	}
	return axis, span
}
