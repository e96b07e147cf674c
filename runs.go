package ddt

import (
	"math/bits"

	"github.com/ddt/ddt/internal/plan"
)

// An elementRun is count elements of one kind, one after another in a stream.
type elementRun struct {
	elem  plan.Elem
	count int
}

// A runReader reads the element sequence of a native View that cuts no element.
type runReader struct {
	rest    window
	storage [64]elementRun
	next, n int
}

// peek returns the current run, whose count is 0 at the end.
func (r *runReader) peek() elementRun {
	if r.next == r.n {
		r.refill()
	}
	if r.n == 0 {
		return elementRun{}
	}
	return r.storage[r.next]
}

func (r *runReader) skip(count int) {
	if r.storage[r.next].count -= count; r.storage[r.next].count == 0 {
		r.next++
	}
}

func (r *runReader) refill() {
	r.next, r.n = 0, 0
	taken := 0
	add := func(e plan.Elem, size int) bool {
		r.storage[r.n] = elementRun{e, size / e.Size()}
		r.n, taken = r.n+1, taken+size
		return r.n < len(r.storage)
	}
	r.rest.parts(func(part window, _ int) bool {
		if e, uniform := part.form.elems.only(); uniform {
			return add(e, part.size)
		}
		return plan.Walk(part.form.typ.typedEngine().many, 0, part.off, part.size, func(p plan.Piece) bool { return uniformPieces(p, add) })
	})
	r.rest = r.rest.slice(taken, r.rest.size-taken)
}

func uniformPieces(p plan.Piece, yield func(e plan.Elem, size int) bool) bool {
	if p.Node.Elem != plan.Mixed {
		return yield(p.Node.Elem, p.Size())
	}
	for i := range p.Count {
		if !uniformPieces(p.Item(i), yield) {
			return false
		}
	}
	return true
}

// pairRuns walks two element sequences in step, in stretches where both keep to
// one kind, until either ends or visit fails.
func pairRuns(a, b window, visit func(a, b plan.Elem, index, count int) error) error {
	x, y := runReader{rest: a}, runReader{rest: b}
	for index := 0; ; {
		p, q := x.peek(), y.peek()
		count := min(p.count, q.count)
		if count == 0 {
			return nil
		}
		if err := visit(p.elem, q.elem, index, count); err != nil {
			return err
		}
		x.skip(count)
		y.skip(count)
		index += count
	}
}

// wholeElements returns v as a native View, and counts its elements.
func (v View) wholeElements() (native window, count int, err error) {
	if v = v.As(Native); v.size == 0 {
		return v.window, 0, v.Err()
	}
	if e, uniform := v.form.elems.only(); uniform && v.form.typ != nil {
		// Sizes are powers of two, which spares short calls the divisions below.
		if size := e.Size(); (v.off|v.size)&(size-1) == 0 {
			return v.window, v.size >> bits.TrailingZeros(uint(size)), nil
		}
	}
	v.parts(func(part window, _ int) bool {
		t := part.form.typ
		if t == nil {
			count += part.size
			return true
		}
		start, startCut := t.prefix(part.off, Native.streamSize)
		end, endCut := t.prefix(part.off+part.size, Native.streamSize)
		if count += end.elements - start.elements; startCut > 0 || endCut > 0 {
			err = errorf(ErrSplit, "bytes %d to %d of %s cut an element", part.off, part.off+part.size, t.label())
		}
		return err == nil
	})
	return v.window, count, err
}
