package ddt

import (
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/move"
)

// Convert stores each element of src in its place in dst as the kind of element
// that dst has there, and returns the size of dst's stream. Both sides must have
// the same number of elements.
//
// Values are rounded to the nearest, and to even on a tie, also from floating
// point to integers. NaN and the infinities carry over between floating-point
// kinds. A value outside the target's range fails with [ErrRange], and nothing is
// written. Complex numbers convert only to complex numbers, and [Bool] and [Byte]
// only to themselves.
//
// A View with an encoding holds its elements in that byte order: wire bytes
// As([BigEndian]) are read as big-endian numbers in a source, and written so in a
// destination. The elements that [External32] gives another format are refused.
func Convert(dst, src View) (int, error) { return ConvertWith(dst, src, Conversion{}) }

// A Conversion says what [ConvertWith] does to values on their way. The zero
// Conversion is [Convert].
type Conversion struct {
	// Each element becomes x*Scale + Offset. Several values repeat along the stream, one
	// for each channel, so their number must divide that of the elements, and the channel
	// must be the last axis of both Views. A step whose slice is empty is left out. All
	// values must be finite.
	//
	// The product and the sum are each rounded, never fused, so that every CPU gives the
	// same bits. The arithmetic is float32 if a float32 holds every value of both
	// elements, and float64 otherwise.
	Scale, Offset []float64
	// Saturate gives a value that is out of range the nearest finite one. NaN and the infinities
	// stay where the target has them, and NaN becomes the integer 0. No value is then an error,
	// which spares the pass that looks for one.
	Saturate bool
}

// ConvertWith is [Convert] with a scale and an offset for each channel, or with
// saturation. [Bool] and [Byte] cannot be scaled.
func ConvertWith(dst, src View, c Conversion) (int, error) {
	return move.Convert(dst.unwrap(), src.unwrap(), elem.Rules(c))
}
