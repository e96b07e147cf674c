package kernel

import (
	"math"
	"unsafe"

	"github.com/ddt/ddt/internal/number"
	"github.com/ddt/ddt/internal/plan"
)

var formats = [plan.NumTyped]number.Format{
	plan.Byte: number.Uint(1), plan.Bool: number.Uint(1),
	plan.Int8: number.Int(1), plan.Int16: number.Int(2), plan.Int32: number.Int(4), plan.Int64: number.Int(8),
	plan.Uint8: number.Uint(1), plan.Uint16: number.Uint(2), plan.Uint32: number.Uint(4), plan.Uint64: number.Uint(8),
	plan.Long: number.Int(8), plan.UnsignedLong: number.Uint(8), plan.LongDouble: number.X87,
	plan.Float16: number.Float16, plan.BFloat16: number.BFloat16, plan.Float32: number.Float32, plan.Float64: number.Float64,
}

// FormatOf returns how e, or each half of a complex e, is stored.
func FormatOf(e plan.Elem) number.Format { return formats[e.Scalar()] }

// Convert stores the elements of src in dst as elements of another kind, rounded
// to the nearest. It returns the index of the first that does not fit, or -1.
func Convert(dst []byte, to plan.Elem, src []byte, from plan.Elem) int {
	if to == from {
		copy(dst, src)
		return -1
	}
	in, out := FormatOf(from), FormatOf(to)
	count := len(src) / in.Size()
	if fast := conversionsByCPU[from.Scalar()][to.Scalar()]; fast != nil && count > 0 {
		fast(unsafe.Pointer(&dst[:count*out.Size()][0]), unsafe.Pointer(&src[0]), count)
		if AlwaysFits(to, from) || !holdsInfinity(dst[:count*out.Size()], to.Scalar()) {
			return -1
		}
	}
	for i := range count {
		if !out.Store(dst[i*out.Size():], in.Load(src[i*in.Size():])) {
			return i * in.Size() / from.Size()
		}
	}
	return -1
}

// AlwaysFits reports whether no element of one kind is out of another's range.
func AlwaysFits(to, from plan.Elem) bool { return FormatOf(to).Holds(FormatOf(from)) }

type conversion = func(dst, src unsafe.Pointer, count int)

// conversionsByCPU holds, by source and target, the conversions to floating
// point that need no software. One that overflows stores an infinity.
var conversionsByCPU = func() (all [plan.NumTyped][plan.NumTyped]conversion) {
	toFloats[int8](&all[plan.Int8])
	toFloats[int16](&all[plan.Int16])
	toFloats[int32](&all[plan.Int32])
	toFloats[uint8](&all[plan.Uint8])
	toFloats[uint16](&all[plan.Uint16])
	toFloats[float32](&all[plan.Float32])
	toFloats[float64](&all[plan.Float64])
	for e, format := range map[plan.Elem]number.Format{plan.Float16: number.Float16, plan.BFloat16: number.BFloat16} {
		all[plan.Float32][e], all[plan.Float64][e] = toHalves[float32](format), toHalves[float64](format)
		all[e][plan.Float32], all[e][plan.Float64] = fromHalves[float32](format), fromHalves[float64](format)
	}
	return all
}()

func toFloats[S ordered](targets *[plan.NumTyped]conversion) {
	targets[plan.Float32], targets[plan.Float64] = onSlices(cast[float32, S]), onSlices(cast[float64, S])
}

func cast[D, S ordered](dst []D, src []S) {
	for i, x := range src {
		dst[i] = D(x)
	}
}

func toHalves[S float32 | float64](format number.Format) conversion {
	return onSlices(func(dst []uint16, src []S) {
		for i, x := range src {
			dst[i] = format.Narrow(float64(x))
		}
	})
}

func fromHalves[D float32 | float64](format number.Format) conversion {
	return onSlices(func(dst []D, src []uint16) {
		for i, x := range src {
			dst[i] = D(format.Widen(x))
		}
	})
}

func holdsInfinity(data []byte, e plan.Elem) bool {
	switch e {
	case plan.Float32:
		return holds(data, math.MaxInt32, math.Float32bits(float32(math.Inf(1))))
	default:
		return holds(data, math.MaxInt16, FormatOf(e).Narrow(math.Inf(1)))
	}
}

// holds reports whether any word of data, under the mask, is x.
func holds[T uint16 | uint32](data []byte, mask, x T) bool {
	size := int(unsafe.Sizeof(x))
	if !misalignedOK {
		return true
	}
	for _, w := range unsafe.Slice((*T)(unsafe.Pointer(&data[0])), len(data)/size) {
		if w&mask == x {
			return true
		}
	}
	return false
}
