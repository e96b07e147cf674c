package move

import (
	"math"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/plan"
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
	if (a == 1 || b == 1) && a|b <= math.MaxInt32/32 {
		return a * b // which spares most calls the divisions
	}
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

// firstLevelPiece leaves room in the first cache level for the other side's piece. It
// holds whole vectors of any element, also of three channels.
const firstLevelPiece = 12 << 10

// recordsInPiece returns how many records to pack or unpack at once. That is whole rows where they fit, and
// more than the first cache level holds if a transposition needs it.
func (j *job) recordsInPiece(unit recordSize) int {
	if max(j.dst.size, j.src.size) <= firstLevelPiece {
		return firstLevelPiece
	}
	most := bufferSize / max(unit.dst, unit.src)
	records, multiple, least := most, 1, 1
	for i, s := range [...]Stream{j.dst, j.src} {
		size := [...]int{unit.dst, unit.src}[i]
		if s.backing.dense {
			continue
		}
		records, least = min(records, firstLevelPiece/size), max(least, s.batch()/size)
		if row := s.rowSize(); 0 < row && row <= bufferSize {
			multiple = max(multiple, row/arith.GCD(row, size))
		}
	}
	records = min(max(records, least), most)
	if multiple <= records {
		records -= records % multiple
	}
	return max(records, 1)
}

// rowSize returns that of the largest repeated part of s that is worth keeping whole in a piece, or 0.
func (s Stream) rowSize() int {
	if s.backing.plan == nil {
		return 0
	}
	n, limit := s.root(), max(s.batch(), firstLevelPiece)
	for n.Kind == plan.Loop && n.Size >= limit {
		n = n.Child
	}
	return n.Size
}
