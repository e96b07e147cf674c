package move

import (
	"cmp"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/layout"
)

// This file compares the elements of the two sides of a move.

// rawBytes are the elements that stand for the bytes of any others.
const rawBytes elem.Set = 1<<elem.Byte | 1<<elem.Uint8

// CheckCopy fails unless the stream of src may be copied to dst: they have one size, and either the
// same elements, or only raw bytes on one side. It looks at no memory.
func CheckCopy(dst, src Stream) error {
	switch err := cmp.Or(dst.Err(), src.Err()); {
	case err != nil:
		return err
	case dst.size != src.size:
		return errs.Errorf(errs.ErrMismatch, "the destination's stream has %d bytes, and the source's %d", dst.size, src.size)
	case dst.size == 0 || plainlyCopies(dst, src) || dst.holdsOnly(rawBytes) || src.holdsOnly(rawBytes):
		return nil
	}
	if !dst.backing.converts && !src.backing.converts {
		return checkSameElements(dst, src)
	}
	// External32 changes sizes, so these are compared as they lie in memory.
	to, from := dst.As(layout.Native), src.As(layout.Native)
	switch {
	case to.Err() == nil && from.Err() == nil:
		return checkSameElements(to, from)
	case dst.backing.elems == src.backing.elems && dst.off == src.off:
		return nil // Both cut the same element.
	}
	return cmp.Or(to.Err(), from.Err())
}

// plainlyCopies recognises the common cases of CheckCopy cheaply.
func plainlyCopies(dst, src Stream) bool {
	d, s := dst.backing.elems, src.backing.elems
	areAlike := dst.backing == src.backing && dst.backing.typ != nil && dst.off == src.off
	return areAlike || d == s && d&(d-1) == 0 || d&^rawBytes == 0 || s&^rawBytes == 0
}

// maxSearchedRuns bounds the search for the place of a difference that is known to exist.
const maxSearchedRuns = 1 << 16

// checkSameElements takes Streams whose elements have their sizes in memory.
func checkSameElements(dst, src Stream) error {
	same, known := sameTypes(dst, src)
	if same {
		return nil
	}
	const advice = "use Convert to change the values, or bind one side as Byte to keep the bytes"
	x, y := runReader{rest: dst.noEscape()}, runReader{rest: src.noEscape()}
	for index, runs := 0, 0; !known || runs < maxSearchedRuns; runs++ {
		p, q := x.peek(), y.peek()
		size := min(p.size, q.size)
		switch {
		case p.size == 0 && q.size == 0:
			return nil
		case size == 0:
			return errs.Errorf(errs.ErrMismatch, "one side ends after %d elements, and the other goes on", index)
		case p.elem != q.elem:
			return errs.Errorf(errs.ErrMismatch, "element %d is %v in the destination and %v in the source; %s",
				index, p.elem, q.elem, advice)
		}
		x.skip(size)
		y.skip(size)
		index += size / p.elem.Size()
	}
	return errs.Errorf(errs.ErrMismatch, "the two sides hold unlike elements; %s", advice)
}

// sameTypes compares two bound Types without a walk. known is false if only a walk can tell.
func sameTypes(dst, src Stream) (same, known bool) {
	a, b := dst.backing.typ, src.backing.typ
	if a == nil || b == nil || dst.size != src.size {
		return false, false
	}
	if _, uniform := a.Elems().Only(); uniform && a.Elems() == b.Elems() {
		return true, true
	}
	// Both sequences repeat after the greatest common divisor of their sizes, if they are the same.
	period := arith.GCD(a.Size(), b.Size())
	if (dst.off-src.off)%period != 0 {
		return false, false
	}
	if dst.holdsWholeInstances() && src.holdsWholeInstances() {
		return layout.SameElements(a, dst.size/a.Size(), b, src.size/b.Size()), true
	}
	same = layout.SameElements(a, b.Size()/period, b, a.Size()/period)
	return same, same
}

// holdsOnly reports whether all elements of s are in a set. A slice may leave out the others.
func (s Stream) holdsOnly(set elem.Set) bool {
	if b := s.backing; b.plan != nil && s.size >= b.plan.size {
		return b.elems&^set == 0
	}
	_, _, found := s.firstOutside(set)
	return !found
}

// firstOutside returns the first element of s that is not in a set, and its index.
func (s Stream) firstOutside(set elem.Set) (e elem.Elem, index int, found bool) {
	if s.backing.elems&^set == 0 {
		return 0, 0, false
	}
	if s.backing.converts {
		s = s.As(layout.Native)
	}
	if s.Err() != nil {
		return elem.Mixed, 0, true // It cuts an element that External32 converts.
	}
	r := runReader{rest: s.noEscape()}
	for run := r.peek(); run.size > 0; run = r.peek() {
		if !set.Has(run.elem) {
			return run.elem, index, true
		}
		r.skip(run.size)
		index += run.size / run.elem.Size()
	}
	return 0, 0, false
}

// ElementAt returns the element that holds a byte of the stream, as that lies in memory.
func (s Stream) ElementAt(offset int) (e elem.Elem, ok bool) {
	rest, err := s.As(layout.Native).Slice(offset, 1)
	if err != nil {
		return 0, false
	}
	e, _, ok = rest.firstOutside(0)
	return e, ok
}
