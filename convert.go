package ddt

import "github.com/ddt/ddt/internal/move"

// Convert stores each element of src in its place in dst as the kind of element
// that dst has there, and returns the size of dst's stream. Both sides must have
// the same number of elements.
//
// Values are rounded to the nearest, and to even on a tie, also from floating
// point to integers. NaN and the infinities carry over between floating-point
// kinds. A value outside the target's range fails with [ErrRange], and nothing is
// written. Complex numbers convert only to complex numbers, and [Bool] and [Byte]
// only to themselves. Convert works on the values in memory, so a View whose
// encoding changes bytes is refused.
func Convert(dst, src View) (int, error) { return move.Convert(dst.unwrap(), src.unwrap()) }
