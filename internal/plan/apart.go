package plan

import "math"

// maxProvedSpan keeps the prover's sums of displacements from overflowing.
const maxProvedSpan = math.MaxInt / 4

// A Prover proves that pieces share no byte. It gives up when it has spent its
// Budget of steps, so false means only "not proved".
type Prover struct{ Budget int }

// Apart reports whether a and b are proved to share no byte.
func (pr *Prover) Apart(a, b Piece) bool {
	aLo, aHi := a.Bounds()
	bLo, bHi := b.Bounds()
	if pr.Budget--; aHi <= bLo || bHi <= aLo {
		return true
	}
	if pr.Budget < 0 || aHi-aLo > maxProvedSpan || bHi-bLo > maxProvedSpan {
		return false
	}
	a, b = a.innermost(), b.innermost()
	if a.Node.Kind == Loop && b.Node.Kind == Loop {
		if loopsMiss(a, b) {
			return true
		}
		if abs(a.Node.Stride) == abs(b.Node.Stride) {
			return pr.apartInStep(a, b)
		}
	}
	if a.pitch() < b.pitch() {
		a, b = b, a
	}
	switch {
	case a.Node.Kind == Block:
		alo, ahi := a.Bounds()
		blo, bhi := b.Bounds()
		return ahi <= blo || bhi <= alo
	case a.Node.Kind == Loop || a.Node.Ascending:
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

// innermost strips the levels of p that name only the bytes of one item.
func (p Piece) innermost() Piece {
	for p.Node.Kind != Block && (p.Count == 1 || p.Node.Kind == Loop && p.Node.Stride == 0) {
		p = p.Item(0)
	}
	return p
}

// pitch ranks pieces for splitting. The coarser goes first, which brings two
// subarrays of one grid to loops of the same stride.
func (p Piece) pitch() int {
	switch p.Node.Kind {
	case Block:
		return -1
	case Loop:
		return abs(p.Node.Stride)
	default:
		lo, hi := p.Bounds()
		return hi - lo
	}
}

// lowest returns the iteration of a loop that lies first in memory.
func (p Piece) lowest() Piece {
	if p.Node.Stride < 0 {
		return p.Item(p.Count - 1)
	}
	return p.Item(0)
}

// loopsMiss reports whether two loops keep to different residues of their
// strides' common divisor, as the even and the odd elements do.
func loopsMiss(a, b Piece) bool {
	period := gcd(a.Node.Stride, b.Node.Stride)
	aLo, aHi := a.lowest().Bounds()
	bLo, bHi := b.lowest().Bounds()
	start := Mod(bLo-aLo, period)
	return aHi-aLo <= start && start+(bHi-bLo) <= period
}

// apartInStep compares loops of one stride. Only the difference of two
// iteration numbers matters, and few differences bring the bodies together.
func (pr *Prover) apartInStep(a, b Piece) bool {
	stride := abs(a.Node.Stride)
	x, y := a.lowest(), b.lowest()
	xLo, xHi := x.Bounds()
	yLo, yHi := y.Bounds()
	last := min(b.Count-1, floorDiv(xHi-yLo-1, stride))
	for k := max(1-a.Count, floorDiv(xLo-yHi, stride)+1); k <= last; k++ {
		if !pr.Apart(x, y.Node.Whole(y.Disp+k*stride)) {
			return false
		}
	}
	return true
}
