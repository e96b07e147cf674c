// Package prove answers questions about which bytes a plan names: whether it
// names one twice, whether two plans share one, and which bytes of an array's
// elements it touches. Like package plan, it never touches memory.
package prove

import (
	"math"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/plan"
)

// maxProvedSpan keeps the prover's sums of displacements from overflowing.
const maxProvedSpan = math.MaxInt / 4

// A Prover proves that pieces share no byte. It gives up when it has spent its
// Budget of steps, so false means only "not proved".
type Prover struct{ Budget int }

// Apart reports whether a and b are proved to share no byte.
func (pr *Prover) Apart(a, b plan.Piece) bool {
	aLo, aHi := a.Bounds()
	bLo, bHi := b.Bounds()
	if pr.Budget--; aHi <= bLo || bHi <= aLo {
		return true
	}
	if pr.Budget < 0 || aHi-aLo > maxProvedSpan || bHi-bLo > maxProvedSpan {
		return false
	}
	a, b = a.Innermost(), b.Innermost()
	if a.Node.Kind == plan.Loop && b.Node.Kind == plan.Loop {
		if loopsMiss(a, b) {
			return true
		}
		if arith.Abs(a.Node.Stride) == arith.Abs(b.Node.Stride) {
			return pr.apartInStep(a, b)
		}
	}
	if coarseness(a) < coarseness(b) {
		a, b = b, a
	}
	switch {
	case a.Node.Kind == plan.Block:
		return false // Two blocks whose bounds meet.
	case a.Node.Kind == plan.Loop || a.Node.Ascending:
		half := a.Count / 2
		return pr.Apart(a.Sub(0, half), b) && pr.Apart(a.Sub(half, a.Count-half), b)
	}
	for i := range a.Count {
		if pr.Budget < 0 || !pr.Apart(a.Item(i), b) {
			return false
		}
	}
	return true
}

// coarseness ranks pieces for splitting. The coarser goes first, which brings two
// subarrays of one grid to loops of the same stride.
func coarseness(p plan.Piece) int {
	switch p.Node.Kind {
	case plan.Block:
		return -1
	case plan.Loop:
		return arith.Abs(p.Node.Stride)
	default:
		lo, hi := p.Bounds()
		return hi - lo
	}
}

// lowest returns the iteration of a loop that lies first in memory.
func lowest(p plan.Piece) plan.Piece {
	if p.Node.Stride < 0 {
		return p.Item(p.Count - 1)
	}
	return p.Item(0)
}

// loopsMiss reports whether two loops keep to different residues of their
// strides' common divisor, as the even and the odd elements do.
func loopsMiss(a, b plan.Piece) bool {
	period := arith.GCD(a.Node.Stride, b.Node.Stride)
	aLo, aHi := lowest(a).Bounds()
	bLo, bHi := lowest(b).Bounds()
	start := arith.Mod(bLo-aLo, period)
	return aHi-aLo <= start && start+(bHi-bLo) <= period
}

// apartInStep compares loops of one stride. Only the difference of two
// iteration numbers matters, and few differences bring the bodies together.
func (pr *Prover) apartInStep(a, b plan.Piece) bool {
	stride := arith.Abs(a.Node.Stride)
	x, y := lowest(a), lowest(b)
	xLo, xHi := x.Bounds()
	yLo, yHi := y.Bounds()
	last := min(b.Count-1, arith.FloorDiv(xHi-yLo-1, stride))
	for k := max(1-a.Count, arith.FloorDiv(xLo-yHi, stride)+1); k <= last; k++ {
		if !pr.Apart(x, y.Node.Whole(y.Disp+k*stride)) {
			return false
		}
	}
	return true
}
