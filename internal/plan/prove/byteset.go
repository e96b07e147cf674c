package prove

import (
	"sort"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/plan"
)

// chunkSize is the bytes that one chunk of a ByteSet stands for.
const chunkSize = 4096

type chunk [chunkSize / 64]uint64

// A ByteSet decides exactly whether pieces share a byte, where a Prover has given
// up. It visits every block, and takes a bit for each byte of the pages that it
// holds, so it suits only jobs that are about to visit them anyway.
// The zero ByteSet is empty.
type ByteSet struct {
	chunks map[uint]*chunk
	// The last lookup is kept, since neighbours come one after another.
	lastKey uint
	last    *chunk
}

// Add puts the bytes that p names into s.
func (s *ByteSet) Add(p plan.Piece) {
	if s.chunks == nil {
		s.chunks = map[uint]*chunk{}
	}
	eachRun(p, func(lo, hi int) bool { return s.visit(uint(lo), uint(hi-lo), true) })
}

// Meets reports whether p names a byte of s.
func (s *ByteSet) Meets(p plan.Piece) bool {
	return !eachRun(p, func(lo, hi int) bool { return s.visit(uint(lo), uint(hi-lo), false) })
}

// visit adds a run, or else reports whether s misses it. Like addresses,
// displacements may wrap around.
func (s *ByteSet) visit(at, size uint, add bool) bool {
	for size > 0 {
		n := min(size, chunkSize-at%chunkSize)
		if c := s.chunkAt(at/chunkSize, add); c != nil {
			for bit, end := at%chunkSize, at%chunkSize+n; bit < end; bit += 64 - bit%64 {
				mask := ^uint64(0) >> (64 - min(end-bit, 64)) << (bit % 64)
				if add {
					c[bit/64] |= mask
				} else if c[bit/64]&mask != 0 {
					return false
				}
			}
		}
		at, size = at+n, size-n
	}
	return true
}

func (s *ByteSet) chunkAt(key uint, create bool) *chunk {
	if s.last == nil || s.lastKey != key {
		if s.lastKey, s.last = key, s.chunks[key]; s.last == nil && create {
			s.last = new(chunk)
			s.chunks[key] = s.last
		}
	}
	return s.last
}

// eachRun yields runs that cover p, in any order. It sorts nested loops by their
// strides, which walks memory forwards and fuses a transposition's rows again.
func eachRun(p plan.Piece, yield func(lo, hi int) bool) bool {
	p = p.Innermost()
	switch n := p.Node; {
	case n.Segments == 1:
		return yield(p.Bounds())
	case n.Kind == plan.Loop:
		var storage [8]plan.Axis
		axes, core := n.Nest(storage[:0])
		axes[0].Count = p.Count
		sort.SliceStable(axes, func(i, j int) bool { return arith.Abs(axes[i].Stride) > arith.Abs(axes[j].Stride) })
		return eachInNest(axes, core, p.Disp+n.Offset(p.First), yield)
	}
	for i := range p.Count {
		if !eachRun(p.Item(i), yield) {
			return false
		}
	}
	return true
}

func eachInNest(axes []plan.Axis, core *plan.Node, disp int, yield func(lo, hi int) bool) bool {
	if len(axes) == 0 || axes[0].Stride == 0 {
		return eachRun(core.Whole(disp), yield)
	}
	a := axes[0]
	if last := (a.Count - 1) * a.Stride; len(axes) == 1 && core.Segments == 1 && arith.Abs(a.Stride) <= core.Hi {
		return yield(disp+min(last, 0), disp+max(last, 0)+core.Hi)
	}
	for i := range a.Count {
		if !eachInNest(axes[1:], core, disp+i*a.Stride, yield) {
			return false
		}
	}
	return true
}
