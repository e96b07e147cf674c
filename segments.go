package ddt

import (
	"iter"
	"sort"

	"github.com/ddt/ddt/internal/plan"
)

// Segments yields the displacement and the length of each run of memory that
// count instances of t name, in stream order from stream offset off on. Touching
// neighbours are merged. It yields nothing if t carries an error, or if count or
// off is out of range.
func (t *Type) Segments(count, off int) iter.Seq2[int, int] {
	return func(yield func(disp, length int) bool) {
		if size := t.streamFrom(count, off); size > 0 {
			e := t.form(Native).engine
			plan.Segments(e.root(off+size), e.disp, off, size, yield)
		}
	}
}

// streamFrom returns the bytes of count instances from off on, or 0 on error.
func (t *Type) streamFrom(count, off int) int {
	if t.checkCount(count) != nil || off < 0 {
		return 0
	}
	return max(count*t.m.size-off, 0)
}

// NumSegments returns how many segments count instances of t have, without
// listing them.
func (t *Type) NumSegments(count int) (int, error) {
	if err := t.checkCount(count); err != nil {
		return 0, err
	}
	return t.unbound(count).numSegments(), nil
}

// SegmentOffset returns the stream offset at which segment n of count instances
// begins, which is what the first n hold. Past the last it is the stream's size.
func (t *Type) SegmentOffset(count, n int) (int, error) {
	if err := t.checkCount(count); err != nil {
		return 0, err
	}
	return t.unbound(count).segmentOffset(n), nil
}

// unbound is for arithmetic alone: it has no memory.
func (t *Type) unbound(count int) window {
	return window{form: t.form(Native), size: count * t.m.size}
}

// Segments yields the memory behind v's stream, in stream order. Touching
// neighbours are merged within one bound Type, but not across the parts of a
// [Concat] or the blocks of a traversal. The slices are the memory itself, so
// they are native whatever v's encoding. A traversal that has changed its size
// goes unreported here; [Cursor.NextSegments] reports it.
func (v View) Segments() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		v.boundParts(func(part window) bool { return part.segments(yield) })
	}
}

// segments takes a bound Type.
func (w window) segments(yield func([]byte) bool) bool {
	return plan.Segments(w.form.root(w.off+w.size), 0, w.off, w.size, func(disp, length int) bool {
		return yield(w.memory(disp, length))
	})
}

// NumSegments returns how many slices [View.Segments] yields. To ask it of a
// byte range, take a [View.Slice] first.
func (v View) NumSegments() int { return v.numSegments() }

// SegmentOffset returns the stream offset at which segment n begins, which is
// what the first n hold. Past the last it is v's size.
func (v View) SegmentOffset(n int) int { return v.segmentOffset(n) }

// Bytes returns the stream as a slice of v's own memory, if it is one: v has at
// most one segment, and its encoding changes no byte.
func (v View) Bytes() (stream []byte, ok bool) {
	if v.size == 0 {
		return nil, v.Err() == nil
	}
	if v.numSegments() > 1 {
		return nil, false
	}
	v.boundParts(func(part window) bool {
		stream, ok = part.contiguous()
		return false
	})
	return stream, ok && len(stream) == v.size
}

// contiguous is Bytes for a bound Type, and false for any other View.
func (w window) contiguous() (stream []byte, ok bool) {
	f := w.form
	if f.engine == nil || f.recodes {
		return nil, false
	}
	root := f.root(w.off + w.size)
	switch {
	case root.Segments == 1:
		return w.memory(w.off, w.size), true
	case w.size == root.Size || root.CountSegments(w.off, w.size) > 1:
		return nil, false
	}
	plan.Segments(root, 0, w.off, 1, func(disp, _ int) bool {
		stream = w.memory(disp, w.size)
		return false
	})
	return stream, true
}

func (w window) numSegments() int {
	if w.size == 0 {
		return 0
	}
	return w.segmentAt(w.size-1) + 1
}

// segmentAt returns the number of the segment that holds a stream offset.
func (w window) segmentAt(off int) int {
	segment := w.form.segmentAt(w.off + off)
	if w.off > 0 {
		segment -= w.form.segmentAt(w.off)
	}
	return segment
}

func (f *form) segmentAt(off int) int {
	switch {
	case f.concat != nil:
		return f.concat.segmentAt(off)
	case f.traversal != nil:
		return f.traversal.segmentAt(off)
	}
	return f.root(off + 1).SegmentAt(off)
}

func (w window) segmentOffset(n int) int {
	return sort.Search(w.size, func(off int) bool { return w.segmentAt(off) >= n })
}
