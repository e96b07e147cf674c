package move

import (
	"math"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/layout"
)

// This file cuts a job where the elements of both sides, and its scales and offsets, all begin again.

// A recordSize is the length of such a period: in elements, and in bytes of each stream.
type recordSize struct{ elements, dst, src int }

// period returns after how many elements and bytes those of a native Stream repeat. They are 0 if it is not known.
func (s Stream) period() (elements, size int) {
	if e, uniform := s.backing.elems.Only(); uniform {
		return 1, e.Size()
	}
	t := s.backing.typ
	if t == nil {
		return 0, 0 // A concat may never repeat.
	}
	n := typedPlan(t).One
	for n.Child != nil {
		n = n.Child
	}
	whole, _ := t.Prefix(n.Size, layout.Native.StreamSize)
	return whole.Elements, n.Size
}

// lcm returns the least common multiple, or 0 if it is too long to be of use.
func lcm(a, b int) int {
	if a == 0 || b == 0 || a/arith.GCD(a, b) > math.MaxInt32/32/b {
		return 0
	}
	return a / arith.GCD(a, b) * b
}

// channels returns after how many elements the factors of a job repeat, or its pairs of value and index.
func (j *job) channels() int {
	switch r := j.conversion.rules; {
	case j.op >= elem.MinLoc:
		return 2
	case r == nil:
		return 1
	default:
		return lcm(max(len(r.Scale), 1), max(len(r.Offset), 1))
	}
}

// recordSize returns that of a job which computes, if it has one.
func (j *job) recordSize() (unit recordSize, ok bool) {
	dstCount, dstSize := j.to.period()
	srcCount, srcSize := j.from.period()
	n := lcm(lcm(dstCount, srcCount), j.channels())
	if n == 0 {
		return unit, false
	}
	return recordSize{n, n / dstCount * dstSize, n / srcCount * srcSize}, true
}

// records returns the job for up to n records, from record first on. The last may be cut short.
func (j *job) records(unit recordSize, first, n int) job {
	dstOff, srcOff := first*unit.dst, first*unit.src
	piece := j.piece(dstOff, min(n*unit.dst, j.dst.size-dstOff), srcOff, min(n*unit.src, j.src.size-srcOff))
	piece.count, piece.conversion.first = min(n*unit.elements, j.count-first*unit.elements), j.conversion.first+first*unit.elements
	return piece
}
