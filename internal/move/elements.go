package move

import (
	"cmp"
	"math/bits"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/plan"
)

// An elementRun is size bytes of a stream that hold one kind of element.
type elementRun struct {
	elem elem.Elem
	size int
}

// A runReader reads the element sequence of a Stream whose elements have their sizes in memory.
type runReader struct {
	rest    Stream
	storage [64]elementRun
	next, n int
}

// peek returns the current run, whose size is 0 at the end.
func (r *runReader) peek() elementRun {
	if r.next == r.n {
		r.refill()
	}
	if r.n == 0 {
		return elementRun{}
	}
	return r.storage[r.next]
}

func (r *runReader) skip(size int) {
	r.storage[r.next].size -= size
	if r.storage[r.next].size == 0 {
		r.next++
	}
}

func (r *runReader) refill() {
	r.next, r.n = 0, 0
	taken := 0
	add := func(e elem.Elem, size int) bool {
		r.storage[r.n] = elementRun{e, size}
		r.n, taken = r.n+1, taken+size
		return r.n < len(r.storage)
	}
	r.rest.borrowParts(func(part Stream, _ int) bool {
		if e, uniform := part.backing.elems.Only(); uniform {
			return add(e, part.size)
		}
		return plan.Walk(typedPlan(part.backing.typ).root(part.off+part.size), 0, part.off, part.size, func(p plan.Piece) bool { return uniformPieces(p, add) })
	})
	r.rest = r.rest.slice(taken, r.rest.size-taken)
}

func uniformPieces(p plan.Piece, yield func(e elem.Elem, size int) bool) bool {
	if p.Node.Elem != elem.Mixed {
		return yield(p.Node.Elem, p.Size())
	}
	for i := range p.Count {
		if !uniformPieces(p.Item(i), yield) {
			return false
		}
	}
	return true
}

// pairRuns walks two element sequences of one length in step, in stretches where both
// keep to one kind, until they end or visit fails. They are not empty.
func pairRuns(a, b Stream, visit func(a, b elem.Elem, index, count int) error) error {
	if p, uniform := a.backing.elems.Only(); uniform {
		if q, uniform := b.backing.elems.Only(); uniform {
			return visit(p, q, 0, a.size/p.Size())
		}
	}
	x, y := runReader{rest: a.noEscape()}, runReader{rest: b.noEscape()}
	for index := 0; ; {
		p, q := x.peek(), y.peek()
		count := min(p.size/p.elem.Size(), q.size/q.elem.Size())
		if count == 0 {
			return nil
		}
		if err := visit(p.elem, q.elem, index, count); err != nil {
			return err
		}
		x.skip(count * p.elem.Size())
		y.skip(count * q.elem.Size())
		index += count
	}
}

// cheaplyWhole reports whether some offsets, ORed together, all lie between elements. It
// spares short calls a division, and so is false if e's size is no power of two.
func cheaplyWhole(e elem.Elem, offsets int) bool { return (offsets|e.Size())&(e.Size()-1) == 0 }

// wholeElements returns s as a native Stream, and counts its elements.
func (s Stream) wholeElements() (native Stream, count int, err error) {
	if s = s.As(layout.Native); s.size == 0 {
		return s, 0, s.Err()
	}
	if e, uniform := s.backing.elems.Only(); uniform && s.backing.typ != nil {
		switch size := e.Size(); {
		case cheaplyWhole(e, s.off|s.size):
			return s, s.size >> bits.TrailingZeros(uint(size)), nil
		case s.off%size == 0 && s.size%size == 0:
			return s, s.size / size, nil
		}
	}
	s.borrowParts(func(part Stream, _ int) bool {
		t := part.backing.typ
		if t == nil {
			count += part.size
			return true
		}
		start, startCut := t.Prefix(part.off, layout.Native.StreamSize)
		end, endCut := t.Prefix(part.off+part.size, layout.Native.StreamSize)
		if count += end.Elements - start.Elements; startCut > 0 || endCut > 0 {
			err = errs.Errorf(errs.ErrSplit, "bytes %d to %d of %s cut an element", part.off, part.off+part.size, t.Label())
		}
		return err == nil
	})
	return s, count, err
}

// partBefore returns the part of s that holds a stream offset, up to that offset.
func (s Stream) partBefore(off int) Stream {
	for s.size = off; s.backing.concat != nil; {
		c, end := s.backing.concat, s.off+s.size
		i := c.locate(end)
		start := max(s.off, c.starts[i])
		s = c.parts[i].slice(start-c.starts[i], end-start)
	}
	return s
}

// elementAt returns the size of the element that holds a stream offset of s, and the
// bytes of it before that offset. Both are 0 if op can store it in parts, or if
// a Slice has cut off its start.
func (s Stream) elementAt(off int, op elem.Op) (size, before int) {
	if off == s.size || op == elem.Replace && !s.backing.converts {
		return 0, 0
	}
	part := s.partBefore(off)
	if part.backing.plan == nil {
		return 0, 0
	}
	block, rest := part.backing.planFor(op).root(part.off + part.size + 1).BlockAt(part.off + part.size)
	size = block.Elem.Size()
	if op == elem.Replace && !block.Elem.IsConverted() || rest%size > part.size {
		return 0, 0
	}
	return size, rest % size
}

// matchElements returns both sides as native Streams, and their common number of elements.
func matchElements(dst, src Stream) (to, from Stream, count int, err error) {
	to, count, dstErr := dst.wholeElements()
	from, srcCount, srcErr := src.wholeElements()
	if err = cmp.Or(dstErr, srcErr); err == nil && count != srcCount {
		err = errs.Errorf(errs.ErrMismatch, "the destination has %d elements, and the source %d", count, srcCount)
	}
	return to, from, count, err
}
