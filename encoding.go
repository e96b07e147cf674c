package ddt

import "github.com/ddt/ddt/internal/layout"

// An Encoding is the form that elements take in a stream. Memory is always native.
type Encoding int

// The encodings. The halves of a complex number swap apart.
const (
	Native Encoding = iota
	LittleEndian
	BigEndian
	// External32 is MPI's portable encoding: BigEndian, but for [Long] and
	// [UnsignedLong] in 4 bytes, and [LongDouble] as IEEE binary128.
	External32
)

// String returns a name such as "big-endian".
func (e Encoding) String() string { return layout.Encoding(e).String() }

// As returns v with its stream in the given encoding; the last call wins. On a
// [Concat] it sets every part. On a [View.Slice] that cuts an element it gives a
// View whose every use fails with [ErrSplit].
//
// In External32 a long that does not fit 32 bits, or a binary128 too large for a
// long double, fails with [ErrRange] before anything is written. Such elements
// can be read from any byte, but only a [Cursor] can write them in parts.
func (v View) As(e Encoding) View { return viewOf(v.unwrap().As(layout.Encoding(e))) }
