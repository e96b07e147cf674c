package convert

import (
	"math"
	"math/bits"
	"sync"
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/number"
)

// This file has the kernels in plain Go for the elements that Go has no type for.

func addShortElements() {
	const f32 = elem.Float32
	for e := range elem.Reals.All {
		switch {
		case e.Size() == 3:
			loops[elem.Int32][e], loops[f32][e] = fromTriples[int32](e), fromTriples[float32](e)
			loops[elem.Float64][e], loops[e][elem.Int32] = fromTriples[float64](e), toTriples(e)
		case e.Size() == 1 && elem.Floats.Has(e):
			loops[f32][e], loops[e][f32] = fromFloat8(e.Format()), toFloat8(e.Format())
		}
	}
	loops[f32][elem.Float16], loops[elem.Float16][f32] = fromFloat16, toFloat16
	loops[f32][elem.BFloat16], loops[elem.BFloat16][f32] = fromBFloat16, toBFloat16
}

//go:noinline
func fromTriples[D int32 | float](from elem.Elem) Loop {
	least, _ := from.Format().Limits()
	sign := int32(-least)
	return func(dst, src unsafe.Pointer, n, dstStep, srcStep int) {
		for d, s := 0, 0; n > 0; d, s, n = d+dstStep, s+srcStep, n-1 {
			mem.Store(dst, d, D(int32(number.Load24((*[3]byte)(unsafe.Add(src, s))))^sign-sign))
		}
	}
}

// TripleLoop returns the ScaledLoop that takes 24-bit integers, in either byte order, to float32. It takes no lists.
//
//go:noinline
func TripleLoop(from elem.Elem, swapped bool) ScaledLoop {
	least, _ := from.Format().Limits()
	return func(dst, src unsafe.Pointer, n, dstStep, srcStep int, scale, offset Factor) {
		a, b, sign, swapped := float32(scale.Value), float32(offset.Value), int32(-least), swapped
		for d, s := 0, 0; n > 0; d, s, n = d+dstStep, s+srcStep, n-1 {
			x := number.Load24((*[3]byte)(unsafe.Add(src, s)))
			if swapped {
				x = bits.ReverseBytes32(x) >> 8
			}
			mem.Store(dst, d, scaled(float32(int32(x)^sign-sign), a, b))
		}
	}
}

//go:noinline
func toTriples(to elem.Elem) Loop {
	least, most := to.Format().Limits()
	return func(dst, src unsafe.Pointer, n, dstStep, srcStep int) {
		for d, s := 0, 0; n > 0; d, s, n = d+dstStep, s+srcStep, n-1 {
			x := min(max(mem.Load[int32](src, s), int32(least)), int32(most))
			number.Store24((*[3]byte)(unsafe.Add(dst, d)), uint32(x))
		}
	}
}

func swapTriples(dst, src unsafe.Pointer, n int) {
	d, s := unsafe.Slice((*[3]byte)(dst), n), unsafe.Slice((*[3]byte)(src), n)
	for i := range d {
		d[i][0], d[i][1], d[i][2] = s[i][2], s[i][1], s[i][0]
	}
}

func scanTriples(src unsafe.Pointer, n int, set *number.Set) bool {
	s := unsafe.Slice((*[3]byte)(src), n)
	for i := range s {
		if set.Has(uint64(number.Load24(&s[i]))) {
			return true
		}
	}
	return false
}

func fromBFloat16(dst, src unsafe.Pointer, n, dstStep, srcStep int) {
	for d, s := 0, 0; n > 0; d, s, n = d+dstStep, s+srcStep, n-1 {
		mem.Store(dst, d, number.FromBFloat16(mem.Load[uint16](src, s)))
	}
}

func toBFloat16(dst, src unsafe.Pointer, n, dstStep, srcStep int) {
	for d, s := 0, 0; n > 0; d, s, n = d+dstStep, s+srcStep, n-1 {
		mem.Store(dst, d, number.ToBFloat16(mem.Load[uint32](src, s)))
	}
}

func fromFloat16(dst, src unsafe.Pointer, n, dstStep, srcStep int) {
	for d, s := 0, 0; n > 0; d, s, n = d+dstStep, s+srcStep, n-1 {
		mem.Store(dst, d, number.FromFloat16(mem.Load[uint16](src, s)))
	}
}

func toFloat16(dst, src unsafe.Pointer, n, dstStep, srcStep int) {
	for d, s := 0, 0; n > 0; d, s, n = d+dstStep, s+srcStep, n-1 {
		mem.Store(dst, d, number.ToFloat16(mem.Load[uint32](src, s)))
	}
}

//go:noinline
func fromFloat8(f number.Format) Loop {
	table := sync.OnceValue(func() *[256]uint32 {
		var singles [256]uint32
		for b := range singles {
			singles[b] = math.Float32bits(float32(f.Widen(uint16(b))))
		}
		return &singles
	})
	return func(dst, src unsafe.Pointer, n, dstStep, srcStep int) {
		singles := table()
		for d, s := 0, 0; n > 0; d, s, n = d+dstStep, s+srcStep, n-1 {
			mem.Store(dst, d, singles[mem.Load[byte](src, s)])
		}
	}
}

// toFloat8 adds a power of two so large that the last bit of the sum is the last that stays. It
// leaves to software what is out of range, and the one format that has no fraction.
//
//go:noinline
func toFloat8(f number.Format) Loop {
	const fractionBits, exponentMask = 23, 0xff << 23
	dropped, leastNormal := uint32(fractionBits+1-f.Precision()), uint32(128-f.Bias())<<fractionBits
	limit, keepsSignOfZero := math.Float32bits(float32(f.Bound())), f.Widen(0x80) == 0
	if !f.IsSigned() {
		limit = 0
	}
	return func(dst, src unsafe.Pointer, n, dstStep, srcStep int) {
		for d, s := 0, 0; n > 0; d, s, n = d+dstStep, s+srcStep, n-1 {
			x := mem.Load[uint32](src, s)
			magnitude := x << 1 >> 1
			if magnitude >= limit {
				f.Saturate(mem.Bytes(unsafe.Add(dst, d), 1), number.ValueOf(float64(math.Float32frombits(x))))
				continue
			}
			exponent := max(magnitude&exponentMask, leastNormal)
			large := exponent + dropped<<fractionBits
			code := math.Float32bits(math.Float32frombits(magnitude)+math.Float32frombits(large)) - large
			code += (exponent - leastNormal) >> dropped
			if code != 0 || keepsSignOfZero {
				code |= x >> 31 << 7
			}
			mem.Store(dst, d, byte(code))
		}
	}
}
