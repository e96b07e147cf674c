// Package reduce combines numbers of a source into those of a destination.
package reduce

// Invariant of unsafe in this package: a call is given pointers to as many elements as it names,
// and its two sides share no memory.

import (
	"sync/atomic"
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel/convert"
	"github.com/ddt/ddt/internal/mem"
)

// A kernel takes a positive number of bytes, a multiple of its level's step.
type kernel func(dst, src unsafe.Pointer, size int)

// A Level is the kernels for one kind of CPU.
type Level struct {
	name    string
	step    int
	kernels [elem.NumOps][elem.NumTyped]kernel

	reductions [elem.NumOps][elem.NumTyped]atomic.Pointer[Reduction]
}

var portable = Level{name: "portable"}

// LevelNamed returns the kernels for an instruction set. An architecture has one level with vectors.
func LevelNamed(name string) *Level {
	if name == portable.name {
		return &portable
	}
	return vectorLevels[0]
}

// A Loop combines n elements that lie a step apart on each side, in their order.
type Loop func(dst, src unsafe.Pointer, n, dstStep, srcStep int)

// A Reduction is one operation on one element.
type Reduction struct {
	// Dense takes size bytes of elements that lie side by side.
	Dense func(dst, src unsafe.Pointer, size int)
	Loop  Loop
	// DenseCost and LoopCost estimate the cycles for an element.
	DenseCost, LoopCost float32
}

// Of returns the Reduction for an operation on single elements, other than Replace, that suits e.
func (l *Level) Of(op elem.Op, e elem.Elem) *Reduction {
	r := l.reductions[op][e].Load()
	if r == nil {
		r = l.newReduction(op, e)
		l.reductions[op][e].Store(r)
	}
	return r
}

func (l *Level) newReduction(op elem.Op, e elem.Elem) *Reduction {
	r, size := new(Reduction), e.Size()
	r.Loop, r.LoopCost = loopOf(op, e)
	r.DenseCost = r.LoopCost
	r.Dense = func(dst, src unsafe.Pointer, bytes int) { r.Loop(dst, src, bytes/size, size, size) }
	rest, vectors := r.Dense, l.kernels[op][e.Number()]
	switch {
	case vectors != nil && (e == e.Scalar() || op == elem.Sum):
		step := l.step
		r.DenseCost = 4 * float32(size) / float32(step)
		r.Dense = func(dst, src unsafe.Pointer, bytes int) {
			whole := bytes & -step
			if whole > 0 {
				vectors(dst, src, whole)
			}
			if whole < bytes {
				rest(unsafe.Add(dst, whole), unsafe.Add(src, whole), bytes-whole)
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
	shorts, combine, size := convert.Shorts(), l.Of(op, wide).Dense, e.Size()
	widen, narrow := shorts.Widen[e], shorts.Narrow[e]
	misfits, _ := e.Format().Misfits(wide.Format())
	return func(dst, src unsafe.Pointer, bytes int) {
		if bytes < least*size {
			exact(dst, src, bytes)
			return
		}
		var room [2][batch]uint32
		var padded [3 * batch]byte
		held, offered := mem.Start(room[0][:]), mem.Start(room[1][:])
		for at := 0; at < bytes; at += batch * size {
			to, from, n := unsafe.Add(dst, at), unsafe.Add(src, at), min((bytes-at)/size, batch)
			whole := (n + shorts.Block - 1) & -shorts.Block
			result := to
			if whole == n {
				widen(held, to, n)
				widen(offered, from, n)
			} else {
				// The kernels take whole blocks, so the last numbers go through a copy.
				result = mem.Start(padded[:])
				copy(padded[:], mem.Bytes(to, n*size))
				widen(held, result, whole)
				copy(padded[:], mem.Bytes(from, n*size))
				widen(offered, result, whole)
			}
			combine(held, offered, 4*n)
			if shorts.Scan(held, whole, &misfits) {
				exact(to, from, n*size)
			} else if narrow(result, held, whole); whole != n {
				copy(mem.Bytes(to, n*size), mem.Bytes(result, n*size))
			}
		}
	}
}
