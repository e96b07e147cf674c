package ddt

import (
	"iter"

	"github.com/ddt/ddt/internal/move"
	"github.com/ddt/ddt/internal/plan"
)

// Segments yields the displacement and the length of each run of memory that
// count instances of t name, in stream order from stream offset off on. Touching
// neighbours are merged. It yields nothing if t carries an error, or if count or
// off is out of range.
func (t *Type) Segments(count, off int) iter.Seq2[int, int] {
	return func(yield func(disp, length int) bool) {
		if size := t.streamFrom(count, off); size > 0 {
			p := move.PlanOf(t.layout(), off+size, false)
			plan.Segments(p.Root, p.Disp, off, size, yield)
		}
	}
}

// streamFrom returns the bytes of count instances from off on, or 0 on error.
func (t *Type) streamFrom(count, off int) int {
	if t.layout().CheckCount(count) != nil || off < 0 {
		return 0
	}
	return max(count*t.Size()-off, 0)
}

// NumSegments returns how many segments count instances of t have, without
// listing them.
func (t *Type) NumSegments(count int) (int, error) {
	if err := t.layout().CheckCount(count); err != nil {
		return 0, err
	}
	return move.Unbound(t.layout(), count).NumSegments(), nil
}

// SegmentOffset returns the stream offset at which segment n of count instances
// begins, which is what the first n hold. Past the last it is the stream's size.
func (t *Type) SegmentOffset(count, n int) (int, error) {
	if err := t.layout().CheckCount(count); err != nil {
		return 0, err
	}
	return move.Unbound(t.layout(), count).SegmentOffset(n), nil
}

// Segments yields the memory behind v's stream, in stream order. Touching
// neighbours are merged within one bound Type, but not across the parts of a
// [Concat] or the blocks of a traversal. The slices are the memory itself, so
// they are native whatever v's encoding. A traversal that has changed its size
// goes unreported here; [Cursor.NextSegments] reports it.
func (v View) Segments() iter.Seq[[]byte] { return v.unwrap().Segments }

// NumSegments returns how many slices [View.Segments] yields. To ask it of a
// byte range, take a [View.Slice] first.
func (v View) NumSegments() int { return v.unwrap().NumSegments() }

// SegmentOffset returns the stream offset at which segment n begins, which is
// what the first n hold. Past the last it is v's size.
func (v View) SegmentOffset(n int) int { return v.unwrap().SegmentOffset(n) }

// Bytes returns the stream as a slice of v's own memory, if it is one: v has at
// most one segment, and its encoding changes no byte.
func (v View) Bytes() (stream []byte, ok bool) { return v.unwrap().Bytes() }
