// Package number reads, rounds and writes numbers in software, the same on
// every architecture, for the formats and conversions that Go lacks.
package number

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"strconv"
)

type class uint8

const (
	zero class = iota
	finite
	infinite
	nan
)

// A Value is a number from any Format, exactly. A finite one is
// 1.fraction × 2^exp, with the leading 1 in the top bit of hi. A NaN keeps its
// payload just below that bit.
type Value struct {
	class    class
	negative bool
	exp      int
	hi, lo   uint64
}

var quietNaN = Value{class: nan, hi: 1 << 62}

// scaled returns ±(hi, lo) × 2^exp.
func scaled(negative bool, hi, lo uint64, exp int) Value {
	if hi == 0 {
		hi, lo, exp = lo, 0, exp-64
	}
	if hi == 0 {
		return Value{negative: negative}
	}
	shift := bits.LeadingZeros64(hi)
	return Value{finite, negative, exp + 127 - shift, hi<<shift | lo>>(64-shift), lo << shift}
}

// rounded returns the top keep bits of v, for keep up to 64, rounded to the
// nearest and to even on a tie. carry is bit 64 of the result.
func (v Value) rounded(keep int) (result, carry uint64) {
	if keep < 0 {
		return 0, 0
	}
	result = v.hi >> (64 - keep)
	rest, sticky := v.hi<<keep|v.lo>>(64-keep), v.lo<<keep != 0
	if rest > 1<<63 || rest == 1<<63 && (sticky || result&1 == 1) {
		return bits.Add64(result, 1, 0)
	}
	return result, 0
}

// IsNaN reports whether v is not a number.
func (v Value) IsNaN() bool { return v.class == nan }

// IsFinite reports whether v is neither an infinity nor a NaN.
func (v Value) IsFinite() bool { return v.class <= finite }

// ValueOf returns x as a Value.
func ValueOf(x float64) Value { return Float64.decodeWord(math.Float64bits(x)) }

// Float64 rounds v to a float64.
func (v Value) Float64() float64 {
	var b [8]byte
	Float64.Store(b[:], v)
	return math.Float64frombits(Float64.Bits(b[:]))
}

// Compare orders two values that are not NaN. The two zeros are equal.
func Compare(a, b Value) int {
	sign := func(v Value) int {
		switch {
		case v.class == zero:
			return 0
		case v.negative:
			return -1
		}
		return 1
	}
	return cmp.Or(cmp.Compare(sign(a), sign(b)),
		sign(a)*cmp.Or(cmp.Compare(a.class, b.class), cmp.Compare(a.exp, b.exp), cmp.Compare(a.hi, b.hi), cmp.Compare(a.lo, b.lo)))
}

// Min is Go's min: a NaN wins, and -0 is less than +0.
func Min(a, b Value) Value { return extreme(a, b, -1) }

// Max is Go's max.
func Max(a, b Value) Value { return extreme(a, b, 1) }

func extreme(a, b Value, direction int) Value {
	order := Compare(b, a) * direction
	if !a.IsNaN() && (b.IsNaN() || order > 0 || order == 0 && b.negative == (direction < 0)) {
		return b
	}
	return a
}

// Mul multiplies two values of at most 64 significant bits, exactly.
func Mul(a, b Value) Value {
	negative := a.negative != b.negative
	switch {
	case a.IsNaN() || b.IsNaN(), min(a.class, b.class) == zero && max(a.class, b.class) == infinite:
		return quietNaN
	case a.class == infinite || b.class == infinite:
		return Value{class: infinite, negative: negative}
	}
	hi, lo := bits.Mul64(a.hi, b.hi)
	return scaled(negative, hi, lo, a.exp+b.exp-126)
}

// Add adds two values of at most 64 significant bits. The sum is exact enough to
// round correctly to as many.
func Add(a, b Value) Value {
	if a.class < b.class || a.class == b.class && (a.exp < b.exp || a.exp == b.exp && a.hi < b.hi) {
		a, b = b, a
	}
	switch {
	case a.IsNaN(), b.class == infinite && a.negative != b.negative:
		return quietNaN
	case a.class == zero:
		return Value{negative: a.negative && b.negative}
	case a.class == infinite || b.class == zero:
		return a
	}
	// Both move down a bit to leave room for a carry. What falls off the end of
	// the smaller leaves a mark in its last bit.
	var bHi, bLo uint64
	switch shift := min(a.exp-b.exp+1, 128); {
	case shift <= 64:
		bHi, bLo = b.hi>>shift, b.hi<<(64-shift)
	default:
		bLo = b.hi>>(shift-64) | min(b.hi<<(128-shift), 1)
	}
	combine := bits.Add64
	if a.negative != b.negative {
		combine = bits.Sub64
	}
	lo, carry := combine(a.hi<<63, bLo, 0)
	hi, _ := combine(a.hi>>1, bHi, carry)
	return scaled(a.negative && hi|lo != 0, hi, lo, a.exp-126)
}

// Text prints v for an error message: an integer in full, and any other number to ten digits.
func (v Value) Text() string {
	sign, mantissa := "", math.Ldexp(float64(v.hi), -63)
	if v.negative {
		sign = "-"
	}
	switch {
	case v.IsNaN():
		return "NaN"
	case v.class == infinite:
		return cmp.Or(sign, "+") + "Inf"
	case v.hi == 0:
		return sign + "0"
	case 0 <= v.exp && v.exp < 64 && v.hi<<(v.exp+1) == 0:
		return sign + strconv.FormatUint(v.hi>>(63-v.exp), 10)
	case -1000 < v.exp && v.exp < 1000:
		return sign + strconv.FormatFloat(math.Ldexp(mantissa, v.exp), 'g', 10, 64)
	}
	// It may be a long double that no float64 comes near.
	log := math.Log10(mantissa) + float64(v.exp)*(math.Ln2/math.Ln10)
	power := math.Floor(log + 1e-11)
	return fmt.Sprintf("%s%.10ge%+.0f", sign, math.Pow(10, log-power), power)
}
