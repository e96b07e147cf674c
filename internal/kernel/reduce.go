package kernel

// Invariant of unsafe in this file: a blockFunc is given two blocks of size bytes,
// which hold whole elements.

import (
	"sync/atomic"
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel/convert"
	"github.com/ddt/ddt/internal/number"
)

// reductions leads to the Go code for every Op but Replace. That is a tenth of the engine, and
// this way only a program that calls EnableReductions links it.
var reductions atomic.Pointer[func(elem.Op, elem.Elem) blockFunc]

// EnableReductions must come before Programs run any Op but Replace.
func EnableReductions() {
	if reductions.Load() == nil {
		reductions.Store(new(reduction))
	}
}

// elementwise gives f the two blocks as slices of T.
func elementwise[T number.Numeric](f func(dst, src []T)) blockFunc {
	return func(dst, src unsafe.Pointer, size int) {
		step := int(unsafe.Sizeof(T(0)))
		if number.MisalignedOK {
			f(unsafe.Slice((*T)(dst), size/step), unsafe.Slice((*T)(src), size/step))
			return
		}
		d, s := make([]T, 1), make([]T, 1)
		to, from := bytesAt(unsafe.Pointer(&d[0]), step), bytesAt(unsafe.Pointer(&s[0]), step)
		for at := 0; at < size; at += step {
			copy(to, bytesAt(unsafe.Add(dst, at), step))
			copy(from, bytesAt(unsafe.Add(src, at), step))
			f(d, s)
			copy(bytesAt(unsafe.Add(dst, at), step), to)
		}
	}
}

func reduction(op elem.Op, e elem.Elem) blockFunc {
	switch e {
	case elem.Int8:
		return integerReduction[int8](op)
	case elem.Int16:
		return integerReduction[int16](op)
	case elem.Int24, elem.Uint24:
		return tripleReduction(op, e == elem.Int24)
	case elem.Int32:
		return integerReduction[int32](op)
	case elem.Int64, elem.Long:
		return integerReduction[int64](op)
	case elem.Uint8, elem.Byte, elem.Bool:
		return integerReduction[uint8](op)
	case elem.Uint16:
		return integerReduction[uint16](op)
	case elem.Uint32:
		return integerReduction[uint32](op)
	case elem.Uint64, elem.UnsignedLong:
		return integerReduction[uint64](op)
	case elem.Float32:
		return orderedReduction[float32](op)
	case elem.Float64:
		return orderedReduction[float64](op)
	case elem.Complex64:
		return arithmetic[complex64](op)
	case elem.Complex128:
		return arithmetic[complex128](op)
	default:
		return softReduction(op, convert.FormatOf(e))
	}
}

func arithmetic[T number.Numeric](op elem.Op) blockFunc {
	if op == elem.Prod {
		return elementwise(func(dst, src []T) {
			for i, x := range src {
				dst[i] *= x
			}
		})
	}
	return elementwise(func(dst, src []T) {
		for i, x := range src {
			dst[i] += x
		}
	})
}

func orderedReduction[T number.Real](op elem.Op) blockFunc {
	switch op {
	case elem.Min:
		return elementwise(func(dst, src []T) {
			for i, x := range src {
				dst[i] = min(dst[i], x)
			}
		})
	case elem.Max:
		return elementwise(func(dst, src []T) {
			for i, x := range src {
				dst[i] = max(dst[i], x)
			}
		})
	default:
		return arithmetic[T](op)
	}
}

func integerReduction[T number.Integer](op elem.Op) blockFunc {
	switch op {
	case elem.LogicalAnd, elem.LogicalOr, elem.LogicalXor:
		// The result, by how many operands are true.
		truth := [...][3]T{{0, 0, 1}, {0, 1, 1}, {0, 1, 0}}[op-elem.LogicalAnd]
		return elementwise(func(dst, src []T) {
			for i, x := range src {
				dst[i] = truth[min(uint64(dst[i]), 1)+min(uint64(x), 1)]
			}
		})
	case elem.BitAnd:
		return elementwise(func(dst, src []T) {
			for i, x := range src {
				dst[i] &= x
			}
		})
	case elem.BitOr:
		return elementwise(func(dst, src []T) {
			for i, x := range src {
				dst[i] |= x
			}
		})
	case elem.BitXor:
		return elementwise(func(dst, src []T) {
			for i, x := range src {
				dst[i] ^= x
			}
		})
	default:
		return orderedReduction[T](op)
	}
}

// tripleReduction widens three-byte integers to int32, a batch at a time. Cutting the
// results back to three bytes makes them wrap around as they should.
func tripleReduction(op elem.Op, signed bool) blockFunc {
	combine := integerReduction[int32](op)
	widen := func(p unsafe.Pointer, at int) int32 {
		x := int32(number.Load24((*[3]byte)(unsafe.Add(p, at))))
		if signed {
			return x << 8 >> 8
		}
		return x
	}
	return func(dst, src unsafe.Pointer, size int) {
		var held, offered [16]int32
		for at := 0; at < size; at += 3 * len(held) {
			n := min((size-at)/3, len(held))
			for i := range n {
				held[i], offered[i] = widen(dst, at+3*i), widen(src, at+3*i)
			}
			combine(NoEscape(unsafe.Pointer(&held)), NoEscape(unsafe.Pointer(&offered)), 4*n)
			for i, x := range held[:n] {
				number.Store24((*[3]byte)(unsafe.Add(dst, at+3*i)), uint32(x))
			}
		}
	}
}

// softReduction serves the floating-point formats that Go has no type for.
func softReduction(op elem.Op, format number.Format) blockFunc {
	combine := [...]func(a, b number.Value) number.Value{elem.Sum: number.Add, elem.Prod: number.Mul, elem.Min: number.Min, elem.Max: number.Max}[op]
	step := format.Size()
	return func(dst, src unsafe.Pointer, size int) {
		for at := 0; at < size; at += step {
			to := bytesAt(unsafe.Add(dst, at), step)
			format.Store(to, combine(format.Load(to), format.Load(bytesAt(unsafe.Add(src, at), step))))
		}
	}
}
