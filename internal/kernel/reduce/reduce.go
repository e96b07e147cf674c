// Package reduce combines numbers of a source into those of a destination.
package reduce

// Invariant of unsafe in this package: a call is given pointers to as many elements as it names,
// and its two sides share no memory.

import (
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel/convert"
	"github.com/ddt/ddt/internal/mem"
)

// NewLevel returns the one with vectors, or else the one in plain Go.
func NewLevel(conversions *convert.Level, hasVectors bool) *Level {
	l := &Level{conversions: conversions, build: (*Level).newReduction}
	if hasVectors && len(vectorLevels) > 0 {
		l.step, l.kernels = vectorLevels[0].step, vectorLevels[0].kernels
	}
	return l
}

// Of returns the Reduction for an operation on single elements, other than Replace, that suits e.
func (l *Level) Of(op elem.Op, e elem.Elem) *Reduction {
	r := l.reductions[op][e].Load()
	if r == nil {
		r = l.build(l, op, e)
		l.reductions[op][e].Store(r)
	}
	return r
}

// leastPadded is the elements from which a short block is faster in a vector, with zeros after it.
const leastPadded = 20

func (l *Level) newReduction(op elem.Op, e elem.Elem) *Reduction {
	r, size := new(Reduction), e.Size()
	r.Loop, r.LoopCost = loopOf(op, e)
	r.DenseCost = r.LoopCost
	// A division would take as long as a short block, and multiplying is exact for one of whole elements.
	loop, reciprocal := r.Loop, 1<<32/uint64(size)+1
	r.Dense = func(dst, src unsafe.Pointer, bytes int) {
		loop(dst, src, int(uint64(bytes)*reciprocal>>32), size, size)
	}
	rest, vectors := r.Dense, l.kernels[op][e.Number()]
	switch {
	case vectors != nil && (e == e.Scalar() || op == elem.Sum):
		step := l.step
		r.DenseCost = 4 * float32(size) / float32(step)
		r.Dense = func(dst, src unsafe.Pointer, bytes int) {
			switch whole := bytes & -step; {
			case whole == bytes:
				vectors(dst, src, whole)
			case whole == 0 && bytes < leastPadded*size:
				loop(dst, src, int(uint64(bytes)*reciprocal>>32), size, size)
			case whole == 0:
				var held, offered [maxStep]byte
				copy(held[:], mem.Bytes(dst, bytes))
				copy(offered[:], mem.Bytes(src, bytes))
				vectors(mem.Start(held[:]), mem.Start(offered[:]), step)
				copy(mem.Bytes(dst, bytes), held[:])
			default:
				// The last step reaches back over elements that are done, so it works on their old values.
				var old [maxStep]byte
				last := mem.Bytes(unsafe.Add(dst, bytes-step), step)
				copy(old[:], last)
				vectors(dst, src, whole)
				vectors(mem.Start(old[:]), unsafe.Add(src, bytes-step), step)
				copy(last, old[:])
			}
		}
	case l.step == 0:
	case size == 3:
		r.Dense, r.DenseCost = l.widened(op, e, elem.Int32, rest), 1.5
	case size < 4 && elem.Floats.Has(e):
		r.Dense, r.DenseCost = l.widened(op, e, elem.Float32, rest), 1.5
	}
	return r
}

// widened computes in a wider element, a batch at a time. Float32 has enough bits that rounding twice
// does no harm. A batch with a result that is out of range is left to exact.
func (l *Level) widened(op elem.Op, e, wide elem.Elem, exact kernel) kernel {
	const batch, least = 256, 8
	widen, narrow, combine, size := l.conversions.Pair(wide, e), l.conversions.Pair(e, wide), l.Of(op, wide).Dense, e.Size()
	rules := new(convert.Rules)
	return func(dst, src unsafe.Pointer, bytes int) {
		if bytes < least*size {
			exact(dst, src, bytes)
			return
		}
		var room [2][batch]uint32
		held, offered := mem.Start(room[0][:]), mem.Start(room[1][:])
		for at := 0; at < bytes; at += batch * size {
			to, from, n := unsafe.Add(dst, at), unsafe.Add(src, at), min((bytes-at)/size, batch)
			widen.Convert(held, to, n, rules)
			widen.Convert(offered, from, n, rules)
			if combine(held, offered, 4*n); narrow.Fits(held, n, rules) {
				narrow.Convert(to, held, n, rules)
			} else {
				exact(to, from, n*size)
			}
		}
	}
}
