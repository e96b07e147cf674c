// Package convert turns dense runs of one kind of number into another.
package convert

// Invariant of unsafe in this file: a conversion is given the starts of two
// slices, and a count of numbers that both hold.

import (
	"math"
	"sync"
	"unsafe"

	"github.com/ddt/ddt/internal/number"
	"github.com/ddt/ddt/internal/plan"
)

var formats = [plan.NumTyped]number.Format{
	plan.Byte: number.Uint(1), plan.Bool: number.Uint(1),
	plan.Int8: number.Int(1), plan.Int16: number.Int(2), plan.Int32: number.Int(4), plan.Int64: number.Int(8),
	plan.Uint8: number.Uint(1), plan.Uint16: number.Uint(2), plan.Uint32: number.Uint(4), plan.Uint64: number.Uint(8),
	plan.Int24: number.Int(3), plan.Uint24: number.Uint(3),
	plan.Long: number.Int(8), plan.UnsignedLong: number.Uint(8), plan.LongDouble: number.X87,
	plan.Float16: number.Float16, plan.BFloat16: number.BFloat16, plan.Float32: number.Float32, plan.Float64: number.Float64,
}

// FormatOf returns how e, or each half of a complex e, is stored.
func FormatOf(e plan.Elem) number.Format { return formats[e.Scalar()] }

// Convert stores the elements of src in dst as elements of another kind, rounded
// to the nearest. It returns the index of the first that does not fit, or -1.
func Convert(dst []byte, to plan.Elem, src []byte, from plan.Elem) int {
	if to == from || len(src) == 0 {
		copy(dst, src)
		return -1
	}
	in, out := FormatOf(from), FormatOf(to)
	count := len(src) / in.Size()
	dst = dst[:count*out.Size()]
	stored := 0
	if fast := conversionsByCPU()[from.Scalar()][to.Scalar()]; fast != nil && number.MisalignedOK {
		stored = fast(unsafe.Pointer(&dst[0]), unsafe.Pointer(&src[0]), count)
	}
	for i := stored; i < count; i++ {
		if !out.Store(dst[i*out.Size():], in.Load(src[i*in.Size():])) {
			return i * in.Size() / from.Size()
		}
	}
	return -1
}

// AlwaysFits reports whether no element of one kind is out of another's range.
func AlwaysFits(to, from plan.Elem) bool { return FormatOf(to).Holds(FormatOf(from)) }

// A conversion stops at the first number that does not fit, and returns how many
// it has stored.
type conversion func(dst, src unsafe.Pointer, count int) int

type conversionsTo = [plan.NumTyped]conversion

func conversionOf[D, S number.Real](f func(dst []D, src []S) int) conversion {
	return func(dst, src unsafe.Pointer, count int) int {
		return f(unsafe.Slice((*D)(dst), count), unsafe.Slice((*S)(src), count))
	}
}

// conversionsByCPU holds, by source and target, the conversions that need no
// arithmetic in software.
var conversionsByCPU = sync.OnceValue(func() *[plan.NumTyped]conversionsTo {
	all := &[plan.NumTyped]conversionsTo{
		plan.Int8: conversionsFrom[int8](), plan.Int16: conversionsFrom[int16](),
		plan.Int32: conversionsFrom[int32](), plan.Int64: conversionsFrom[int64](),
		plan.Uint8: conversionsFrom[uint8](), plan.Uint16: conversionsFrom[uint16](),
		plan.Uint32: conversionsFrom[uint32](), plan.Uint64: conversionsFrom[uint64](),
		plan.Long: conversionsFrom[int64](), plan.UnsignedLong: conversionsFrom[uint64](),
		plan.Float32: conversionsFrom[float32](), plan.Float64: conversionsFrom[float64](),
	}
	for _, e := range []plan.Elem{plan.Float16, plan.BFloat16} {
		all[plan.Float32][e], all[plan.Float64][e] = toHalves[float32](formats[e]), toHalves[float64](formats[e])
		all[e][plan.Float32], all[e][plan.Float64] = fromHalves[float32](formats[e]), fromHalves[float64](formats[e])
	}
	return all
})

func conversionsFrom[S number.Real]() conversionsTo {
	return conversionsTo{
		plan.Int8: toIntegers[int8, S](), plan.Int16: toIntegers[int16, S](),
		plan.Int32: toIntegers[int32, S](), plan.Int64: toIntegers[int64, S](),
		plan.Uint8: toIntegers[uint8, S](), plan.Uint16: toIntegers[uint16, S](),
		plan.Uint32: toIntegers[uint32, S](), plan.Uint64: toIntegers[uint64, S](),
		plan.Long: toIntegers[int64, S](), plan.UnsignedLong: toIntegers[uint64, S](),
		plan.Float32: conversionOf(toFloats[float32, S]), plan.Float64: conversionOf(toFloats[float64, S]),
	}
}

func toFloats[D float32 | float64, S number.Real](dst []D, src []S) int {
	for i, x := range src {
		y := D(x)
		if unsafe.Sizeof(y) < unsafe.Sizeof(x) && math.IsInf(float64(y), 0) && !math.IsInf(float64(x), 0) {
			return i
		}
		dst[i] = y
	}
	return len(src)
}

func toIntegers[D number.Integer, S number.Real]() conversion {
	if isFloat := S(1)/2 != 0; isFloat {
		return conversionOf(roundFloats[D, S])
	}
	return conversionOf(func(dst []D, src []S) int {
		for i, x := range src {
			if dst[i] = D(x); S(dst[i]) != x || (dst[i] < 0) != (x < 0) {
				return i
			}
		}
		return len(src)
	})
}

func roundFloats[D number.Integer, S number.Real](dst []D, src []S) int {
	least, beyond := 0.0, math.Ldexp(1, 8*int(unsafe.Sizeof(D(0))))
	if isSigned := ^D(0) < 0; isSigned {
		least, beyond = -beyond/2, beyond/2
	}
	for i, x := range src {
		rounded := math.RoundToEven(float64(x))
		if fits := least <= rounded && rounded < beyond; !fits {
			return i
		}
		dst[i] = D(rounded)
	}
	return len(src)
}

func toHalves[S float32 | float64](format number.Format) conversion {
	infinity := format.Narrow(math.Inf(1))
	return conversionOf(func(dst []uint16, src []S) int {
		for i, x := range src {
			if dst[i] = format.Narrow(float64(x)); dst[i]&math.MaxInt16 == infinity && !math.IsInf(float64(x), 0) {
				return i
			}
		}
		return len(src)
	})
}

func fromHalves[D float32 | float64](format number.Format) conversion {
	return conversionOf(func(dst []D, src []uint16) int {
		for i, x := range src {
			dst[i] = D(format.Widen(x))
		}
		return len(src)
	})
}
