package ddt

import (
	"iter"

	"github.com/ddt/ddt/internal/move"
)

// Bind lays count instances of t over buf, with displacement 0 at its start.
// Only the bytes that the layout names must lie in buf, not its padding; that is
// checked here, once. After the first call for a Type and an E it does not
// allocate.
//
// E may hold pointers if the layout provably avoids them, as [Of] with named
// fields and any index list over it do. Otherwise the error is [ErrPointer].
func Bind[E any](buf []E, t *Type, count int) (v View, err error) {
	v.stream, err = move.Bind(buf, 0, t.layout(), count)
	return
}

// BindAt is [Bind] with displacement 0 at a byte offset into buf, for layouts
// that reach backwards. The origin itself may lie outside buf.
func BindAt[E any](buf []E, byteOrigin int, t *Type, count int) (v View, err error) {
	v.stream, err = move.Bind(buf, byteOrigin, t.layout(), count)
	return
}

// BindSlice binds all of s, or the named fields of each element. It is
// Bind(s, Of[E](fields...), len(s)).
func BindSlice[E any](s []E, fields ...string) (View, error) {
	return Bind(s, Of[E](fields...), len(s))
}

// BindBuffers returns a View of [Byte] over the slices, one after another.
func BindBuffers(buffers [][]byte) (View, error) { return viewOrError(move.BindBuffers(buffers)) }

// BindSeq returns a View of [Byte] over the slices that blocks yields, for linked
// or ragged structures that no Type describes. It runs blocks once to measure it,
// and every use runs it again from the start, so it must yield the same memory
// each time, and never a scratch buffer that it refills. A [Cursor] keeps its
// place, and streams it in linear time.
//
// If the size changes, a call that reaches the end of the stream fails with
// [ErrChanged], and may have written part of its output. A traversal that was
// measured as empty is never run again.
func BindSeq(blocks iter.Seq[[]byte]) (View, error) { return viewOrError(move.BindSeq(blocks)) }

// Concat returns the streams of the views one after another, as one View. Each
// part keeps its encoding, and the whole takes the greatest [View.Parallel] among
// them. Slices of one View that follow each other become one part again.
func Concat(views ...View) (View, error) {
	return viewOrError(move.Concat(len(views), func(i int) move.Stream { return views[i].unwrap() }))
}
