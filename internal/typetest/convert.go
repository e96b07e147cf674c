package typetest

import (
	"bytes"
	"math"
	"slices"

	"github.com/ddt/ddt/internal/number"
)

// A Channel is the arithmetic that a conversion does on one number.
type Channel struct {
	Scale, Offset *float64 // nil where a step is left out
	// Rounded says that the number passes through the arithmetic's format.
	Rounded bool
}

var inFloat32 = []number.Format{
	number.Int(1), number.Int(2), number.Int(3), number.Uint(1), number.Uint(2), number.Uint(3), number.Float16, number.BFloat16,
	number.Float32, number.E4M3FN, number.E5M2, number.E4M3FNUZ, number.E5M2FNUZ, number.E8M0FNU,
}

// Convert converts one number in software, with saturation, and reports whether it fits.
// Where there is arithmetic, the bits of a NaN mean nothing.
func Convert(to, from number.Format, p []byte, c Channel) (result []byte, fits bool) {
	if to == from && !c.Rounded {
		return bytes.Clone(p), true
	}
	arithmetic := number.Float64
	if slices.Contains(inFloat32, to) && slices.Contains(inFloat32, from) {
		arithmetic = number.Float32
	}
	round := func(v number.Value) number.Value {
		var b [8]byte
		arithmetic.Store(b[:], v)
		return arithmetic.Load(b[:])
	}
	x := from.Load(p)
	y := x
	if c.Rounded && (c.Scale == nil || *c.Scale != 0) {
		y = round(y)
	}
	if c.Scale != nil {
		y = round(number.Mul(y, round(number.ValueOf(*c.Scale))))
	}
	if c.Offset != nil {
		y = round(number.Add(y, round(number.ValueOf(*c.Offset))))
	}
	// A NaN becomes quiet on its way to or from a float32, as the CPU makes it, but
	// for a long double.
	if y.IsNaN() && (to == number.Float32 || from == number.Float32) && to != number.X87 && from != number.X87 {
		y = number.ValueOf(math.Float64frombits(math.Float64bits(y.Float64()) | 1<<51))
	}
	result = make([]byte, to.Size())
	if x.IsFinite() && !y.IsFinite() {
		to.Clamp(result, y)
		return result, false
	}
	return result, to.Saturate(result, y)
}
