package gpu

import (
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/gpu/internal/program"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/move"
)

// A View is a Type bound to device memory, and behaves as one flat stream of bytes,
// as a [ddt.View] does. It is an immutable value, and the zero View is empty.
type View struct {
	parts []part
	size  int
	// unbound is the same stream without memory, for the host's checks. Only the Views of callers have it.
	unbound move.Stream
	err     error
}

// A part is size stream bytes, from off on, of count instances. It is not empty.
type part struct {
	buffer        *Buffer
	cache         *typeCache
	typ           *ddt.Type
	origin, count int
	encoding      ddt.Encoding
	off, size     int
}

// Bind lays count instances of t over buf, with displacement 0 at its start. Only
// the bytes that the layout names must lie in buf; that is checked here, once.
func Bind(buf *Buffer, t *ddt.Type, count int) (View, error) { return BindAt(buf, 0, t, count) }

// BindAt is [Bind] with displacement 0 at a byte offset into buf, for layouts that
// reach backwards. The origin itself may lie outside buf.
func BindAt(buf *Buffer, byteOrigin int, t *ddt.Type, count int) (View, error) {
	if err := buf.check(); err != nil {
		return View{}, err
	}
	if err := layout.Of(t).CheckFits(count, byteOrigin, buf.size); err != nil || count == 0 || t.Size() == 0 {
		return View{}, err
	}
	whole := part{buffer: buf, cache: cacheOf(t), typ: t, origin: byteOrigin, count: count, size: count * t.Size()}
	v := whole.view()
	v.unbound = move.Unbound(layout.Of(t), count)
	return v, nil
}

// Concat returns the streams of the views one after another, as one View. Each part
// keeps its encoding, and all must lie on one device.
func Concat(views ...View) (View, error) {
	var all View
	for _, v := range views {
		switch {
		case v.err != nil:
			return View{}, v.err
		case v.size > math.MaxInt-all.size:
			return View{}, errorf(ddt.ErrOverflow, "streams of %d and %d bytes together", all.size, v.size)
		case v.size > 0 && all.size > 0 && v.parts[0].buffer.device != all.parts[0].buffer.device:
			return View{}, errorf(ddt.ErrMismatch, "parts on %v and on %v", all.parts[0].buffer.device, v.parts[0].buffer.device)
		}
		all.parts, all.size = append(all.parts, v.parts...), all.size+v.size
	}
	var err error
	all.unbound, err = move.Concat(len(views), func(i int) move.Stream { return views[i].unbound })
	return all, err
}

// Size returns the length of the stream.
func (v View) Size() int { return v.size }

// Err returns the error that every use of v gives, which only [View.As] can have
// left there.
func (v View) Err() error { return v.err }

// Slice returns n bytes of the stream, from offset off on, as a View. The range may
// start and end at any byte.
func (v View) Slice(off, n int) (View, error) {
	switch {
	case v.err != nil:
		return View{}, v.err
	case off < 0 || n < 0 || off > v.size-n:
		return View{}, errorf(ddt.ErrBounds, "%d bytes at offset %d of a stream of %d", n, off, v.size)
	}
	unbound, err := v.unbound.Slice(off, n)
	sliced := v.slice(off, n)
	sliced.unbound = unbound
	return sliced, err
}

func (v View) slice(off, n int) View {
	out := View{size: n}
	for _, p := range v.parts {
		if n == 0 {
			break
		}
		if off < p.size {
			taken := min(n, p.size-off)
			out.parts, n = append(out.parts, p.slice(off, taken)), n-taken
		}
		off = max(0, off-p.size)
	}
	return out
}

// As returns v with its stream in the given encoding; the last call wins. Where a
// [View.Slice] has cut an element, every use of the result fails with
// [ddt.ErrSplit]. Devices only swap bytes, so External32 of a long or a long double
// fails with [errors.ErrUnsupported]: encode the host's side instead.
func (v View) As(e ddt.Encoding) View {
	if v.err != nil {
		return v
	}
	if err := layout.Encoding(e).Check(); err != nil {
		return View{err: err}
	}
	v.parts = slices.Clone(v.parts)
	for i, p := range v.parts {
		if p.encoding == e {
			continue
		}
		if _, err := p.elements(); err != nil {
			return View{err: err}
		}
		v.parts[i].encoding = e
		if e == ddt.External32 && p.elems()&(1<<elem.Long|1<<elem.UnsignedLong|1<<elem.LongDouble) != 0 {
			return View{err: errorf(errors.ErrUnsupported, "a device does not convert long or long_double to %v", e)}
		}
	}
	return v
}

// pairs cuts two streams of one size wherever a part of either ends.
func pairs(dst, src View) iter.Seq2[part, part] {
	return func(yield func(to, from part) bool) {
		i, j, toOff, fromOff := 0, 0, 0, 0
		for i < len(dst.parts) {
			to, from := dst.parts[i], src.parts[j]
			n := min(to.size-toOff, from.size-fromOff)
			if !yield(to.slice(toOff, n), from.slice(fromOff, n)) {
				return
			}
			if toOff += n; toOff == to.size {
				i, toOff = i+1, 0
			}
			if fromOff += n; fromOff == from.size {
				j, fromOff = j+1, 0
			}
		}
	}
}

func (p part) view() View { return View{parts: []part{p}, size: p.size} }

func (p part) slice(off, n int) part {
	p.off, p.size = p.off+off, n
	return p
}

// isSwapped reports whether p's stream is big-endian, as no device's memory is.
func (p part) isSwapped() bool { return p.encoding >= ddt.BigEndian }

func (p part) program(flavor layout.Flavor) *program.Program { return p.cache.program(p.typ, flavor) }

// encoded returns p for a copy, in its encoding.
func (p part) encoded() program.Operand {
	if p.isSwapped() {
		return p.operand(layout.Flavor(ddt.BigEndian))
	}
	return p.operand(layout.Flavor(ddt.Native))
}

func (p part) operand(flavor layout.Flavor) program.Operand {
	_, extent := p.typ.Extent()
	offset := p.buffer.memory.Offset
	return program.Operand{
		Program: p.program(flavor), Count: p.count, Extent: extent,
		Origin: offset + p.origin, First: p.off, Limit: offset + p.buffer.room,
	}
}
