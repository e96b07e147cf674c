package nd

import (
	"math"
	"strconv"

	"github.com/ddt/ddt/internal/elem"
)

// The floats that Go lacks, each as its bits. Every call of this module takes them as the
// elements of the same name in package ddt, and [Convert] makes them from other numbers.
// Go's own operators and conversions see only integers, so compute on the result of Float32.
type (
	// Float16 is IEEE 754's binary16.
	Float16 uint16
	// BFloat16 is the upper half of a float32.
	BFloat16 uint16
	// Float8E4M3FN has four bits of exponent, three of fraction, and no infinity.
	Float8E4M3FN uint8
	// Float8E5M2 is the upper half of a Float16.
	Float8E5M2 uint8
)

// Float32 returns the value of x, exactly.
func (x Float16) Float32() float32 { return float32(elem.Float16.Format().Widen(uint16(x))) }

// Float32 returns the value of x, exactly.
func (x BFloat16) Float32() float32 { return math.Float32frombits(uint32(x) << 16) }

// Float32 returns the value of x, exactly.
func (x Float8E4M3FN) Float32() float32 { return float32(elem.Float8E4M3FN.Format().Widen(uint16(x))) }

// Float32 returns the value of x, exactly.
func (x Float8E5M2) Float32() float32 { return float32(elem.Float8E5M2.Format().Widen(uint16(x))) }

// String prints x as the float32 of the same value prints.
func (x Float16) String() string { return formatFloat(x.Float32()) }

// String prints x as the float32 of the same value prints.
func (x BFloat16) String() string { return formatFloat(x.Float32()) }

// String prints x as the float32 of the same value prints.
func (x Float8E4M3FN) String() string { return formatFloat(x.Float32()) }

// String prints x as the float32 of the same value prints.
func (x Float8E5M2) String() string { return formatFloat(x.Float32()) }

func formatFloat(x float32) string { return strconv.FormatFloat(float64(x), 'g', -1, 32) }
