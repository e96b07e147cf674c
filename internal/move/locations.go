package move

import (
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/kernel/convert"
	"github.com/ddt/ddt/internal/number"
)

// A pairing is the two elements of a value and its index.
type pairing struct{ value, index elem.Elem }

// pairings yields the pairs of s in stream order.
func (s Stream) pairings(op elem.Op, visit func(pairing) error) error {
	r := runReader{rest: s.noEscape()}
	for n := 0; r.peek().size > 0; n += 2 {
		value := r.peek().elem
		r.skip(value.Size())
		index := r.peek()
		if index.size == 0 || !elem.Integers.Has(index.elem) {
			return errs.Errorf(errs.ErrMismatch, "%v takes pairs, but no integer index follows element %d", op, n)
		}
		r.skip(index.elem.Size())
		if err := visit(pairing{value, index.elem}); err != nil {
			return err
		}
	}
	return nil
}

// keepLocations is do for MinLoc and MaxLoc. Their elements need no check.
func (j *job) keepLocations() error {
	temporary, err := j.separate()
	defer temporary.release()
	if err != nil {
		return err
	}
	dst, src, op := j.dst, j.src, j.op
	var held, offered [24]byte
	off := 0
	return dst.pairings(op, func(p pairing) error {
		size := p.value.Size() + p.index.Size()
		place := dst.slice(off, size)
		if err := src.slice(off, size).move(kernel.Pack, elem.Replace, offered[:size], nil); err != nil {
			return err
		}
		off += size
		if err := place.move(kernel.Pack, elem.Replace, held[:size], nil); err != nil || !p.wins(op, offered[:], held[:]) {
			return err
		}
		return place.move(kernel.Unpack, elem.Replace, offered[:size], nil)
	})
}

// wins reports whether the packed pair a replaces b.
func (p pairing) wins(op elem.Op, a, b []byte) bool {
	value, index := convert.FormatOf(p.value), convert.FormatOf(p.index)
	x, y := value.Load(a), value.Load(b)
	if x.IsNaN() != y.IsNaN() {
		return x.IsNaN()
	}
	if order := number.Compare(x, y); order != 0 && !x.IsNaN() {
		return (order < 0) == (op == elem.MinLoc)
	}
	return number.Compare(index.Load(a[value.Size():]), index.Load(b[value.Size():])) < 0
}
