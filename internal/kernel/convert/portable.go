package convert

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/number"
)

// newPortable converts between all of Go's own types directly, since a second pass would cost
// as much as the first.
func newPortable() *Level {
	addIntegerSource[int8](elem.Int8)
	addIntegerSource[uint8](elem.Uint8)
	addIntegerSource[int16](elem.Int16)
	addIntegerSource[uint16](elem.Uint16)
	addIntegerSource[int32](elem.Int32)
	addIntegerSource[uint32](elem.Uint32)
	addIntegerSource[int64](elem.Int64)
	addIntegerSource[uint64](elem.Uint64)
	addFloatSource[float32](elem.Float32)
	addFloatSource[float64](elem.Float64)
	loops[elem.Int8][elem.Float32] = roundSingles[int8](math.MinInt8, math.MaxInt8)
	loops[elem.Uint8][elem.Float32] = roundSingles[uint8](0, math.MaxUint8)
	loops[elem.Int16][elem.Float32] = roundSingles[int16](math.MinInt16, math.MaxInt16)
	loops[elem.Uint16][elem.Float32] = roundSingles[uint16](0, math.MaxUint16)
	if bits.UintSize == 32 {
		// Go's runtime does these in software there, and rounds some, such as 2^47-1, wrongly.
		loops[elem.Float32][elem.Int64], loops[elem.Float32][elem.Uint64] = nil, nil
	}
	addShortElements()
	loops[oddF32][elem.Float64] = toOddFloat32
	loops[oddF64][elem.Int64], loops[oddF64][elem.Uint64] = toOddFloat64[int64], toOddFloat64[uint64]

	l := &Level{name: "portable", block: 1, swapTriples: swapTriples}
	l.scan = [...]scanKernel{1: scan[uint8], 2: scan[uint16], 3: scanTriples, 4: scan[uint32], 8: scan[uint64]}
	for to := range elem.Elem(numKinds) {
		for from := range elem.Elem(elem.NumTyped) {
			dstSize, srcSize := to.Size(), from.Size()
			if to >= oddF32 {
				dstSize = 4 << (to - oddF32)
			}
			if loop := loops[to][from]; loop != nil {
				l.direct[to][from] = func(dst, src unsafe.Pointer, n int) { loop(dst, src, n, dstSize, srcSize) }
			}
			if loop := scaledLoops[to][from]; loop != nil {
				l.scaled[to][from] = func(dst, src unsafe.Pointer, n int, scale, offset Factor) {
					loop(dst, src, n, dstSize, srcSize, scale, offset)
				}
			}
		}
	}
	return l
}

var goIntegers = [...]elem.Elem{
	elem.Int8, elem.Uint8, elem.Int16, elem.Uint16, elem.Int32, elem.Uint32, elem.Int64, elem.Uint64,
}

func addFloatTargets[S number.Real](from elem.Elem) {
	loops[elem.Float32][from], loops[elem.Float64][from] = cast[float32, S], cast[float64, S]
	scaledLoops[elem.Float32][from], scaledLoops[elem.Float64][from] = scale[float32, S], scale[float64, S]
}

// addIntegerSource has one loop for both targets of a size, since a store does not heed the sign.
func addIntegerSource[S number.Integer](from elem.Elem) {
	addFloatTargets[S](from)
	casts := [...]Loop{cast[uint8, S], cast[uint16, S], cast[uint32, S], cast[uint64, S]}
	clamps := [...]func(S, S) Loop{clamp[uint8, S], clamp[uint16, S], clamp[uint32, S], clamp[uint64, S]}
	for i, to := range goIntegers {
		loops[to][from] = casts[i/2]
		if least, most, holds := sharedLimits(to, from); !holds {
			loops[to][from] = clamps[i/2](S(least), S(most))
		}
	}
}

// sharedLimits returns the range of the integers that both elements have, and whether that is all of from's.
func sharedLimits(to, from elem.Elem) (least int64, most uint64, holds bool) {
	least, most = to.Format().Limits()
	sourceLeast, sourceMost := from.Format().Limits()
	return max(least, sourceLeast), min(most, sourceMost), least <= sourceLeast && sourceMost <= most
}

func addFloatSource[S float](from elem.Elem) {
	addFloatTargets[S](from)
	for i, loop := range [...]Loop{
		roundFloats[int8, S](math.MinInt8, math.MaxInt8), roundFloats[uint8, S](0, math.MaxUint8),
		roundFloats[int16, S](math.MinInt16, math.MaxInt16), roundFloats[uint16, S](0, math.MaxUint16),
		roundFloats[int32, S](math.MinInt32, math.MaxInt32), roundFloats[uint32, S](0, math.MaxUint32),
		roundFloats[int64, S](math.MinInt64, math.MaxInt64), roundFloats[uint64, S](0, math.MaxUint64),
	} {
		loops[goIntegers[i]][from] = loop
	}
}

func cast[D, S number.Real](dst, src unsafe.Pointer, n, dstStep, srcStep int) {
	d, s := 0, 0
	for ; n >= 2; d, s, n = d+2*dstStep, s+2*srcStep, n-2 {
		to, from := unsafe.Add(dst, d), unsafe.Add(src, s)
		mem.Store(to, 0, D(mem.Load[S](from, 0)))
		mem.Store(to, dstStep, D(mem.Load[S](from, srcStep)))
	}
	if n > 0 {
		mem.Store(dst, d, D(mem.Load[S](src, s)))
	}
}

func scale[F float, S number.Real](dst, src unsafe.Pointer, n, dstStep, srcStep int, scale, offset Factor) {
	a, b, i := F(scale.Value), F(offset.Value), 0
	if scale.List == nil && offset.List == nil {
		i = max(n-1, 0) &^ 3 // A number must follow, for the pointers to rest on.
		for to, from, left := dst, src, i; left > 0; left -= 4 {
			w, x := F(mem.Load[S](from, 0)), F(mem.Load[S](from, srcStep))
			y, z := F(mem.Load[S](from, 2*srcStep)), F(mem.Load[S](from, 3*srcStep))
			mem.Store(to, 0, scaled(w, a, b))
			mem.Store(to, dstStep, scaled(x, a, b))
			mem.Store(to, 2*dstStep, scaled(y, a, b))
			mem.Store(to, 3*dstStep, scaled(z, a, b))
			to, from = unsafe.Add(to, 4*dstStep), unsafe.Add(from, 4*srcStep)
		}
	}
	for ; i < n; i++ {
		if scale.List != nil {
			a = mem.Load[F](scale.List, i*int(unsafe.Sizeof(a)))
		}
		if offset.List != nil {
			b = mem.Load[F](offset.List, i*int(unsafe.Sizeof(b)))
		}
		mem.Store(dst, i*dstStep, scaled(F(mem.Load[S](src, i*srcStep)), a, b))
	}
}

// The functions that return kernels are not inlined, or else the calls in their
// loops would not be.

//go:noinline
func clamp[D, S number.Integer](least, most S) Loop {
	return func(dst, src unsafe.Pointer, n, dstStep, srcStep int) {
		for d, s := 0, 0; n > 0; d, s, n = d+dstStep, s+srcStep, n-1 {
			mem.Store(dst, d, D(min(max(mem.Load[S](src, s), least), most)))
		}
	}
}

// beyond returns the integer for a float that is out of range.
func beyond[D number.Integer, F float](x F, least, most D) D {
	switch {
	case x > 0:
		return most
	case x < 0:
		return least
	}
	return 0
}

// roundSingles is roundFloats for integers so narrow that float32 has room for its sum.
//
//go:noinline
func roundSingles[D number.Integer](least, most D) Loop {
	const shift = 0x1.8p23
	first, span := math.Float32bits(shift+float32(least)), uint32(most)-uint32(least)
	return func(dst, src unsafe.Pointer, n, dstStep, srcStep int) {
		first, span := first, span
		for d, s := 0, 0; n > 0; d, s, n = d+dstStep, s+srcStep, n-1 {
			// The last bits of the sum are the rounded integer.
			switch sum := mem.Load[float32](src, s) + shift; {
			case math.Float32bits(sum)-first <= span:
				mem.Store(dst, d, D(math.Float32bits(sum)))
			case sum > shift:
				mem.Store(dst, d, D(first+span))
			case sum < shift:
				mem.Store(dst, d, D(first))
			default:
				mem.Store(dst, d, D(0))
			}
		}
	}
}

//go:noinline
func roundFloats[D number.Integer, S float](least, most D) Loop {
	return func(dst, src unsafe.Pointer, n, dstStep, srcStep int) {
		// At 64 bits hi is rounded up, to the first float64 that does not fit.
		lo, hi := float64(least), float64(most)
		for d, s := 0, 0; n > 0; d, s, n = d+dstStep, s+srcStep, n-1 {
			switch x := float64(mem.Load[S](src, s)); {
			case !(lo <= x && x < hi):
				mem.Store(dst, d, beyond(x, least, most))
			case unsafe.Sizeof(least) <= 4:
				// The sum has no bits left for a fraction, so its last ones are the rounded integer.
				mem.Store(dst, d, D(math.Float64bits(x+0x1.8p52)))
			default:
				mem.Store(dst, d, D(math.RoundToEven(x)))
			}
		}
	}
}

// sticky clears the bits of a low mask, and sets the next one if any of them was set.
func sticky(x, mask uint64) uint64 { return (x | (x&mask + mask)) &^ mask }

// toOddFloat32 keeps 14 bits: enough for both 16-bit formats, and few enough to be exact
// as a subnormal float32 wherever a bfloat16 is not zero.
func toOddFloat32(dst, src unsafe.Pointer, n, dstStep, srcStep int) {
	for i := range n {
		x := sticky(mem.Load[uint64](src, i*srcStep), 1<<(53-14)-1)
		mem.Store(dst, i*dstStep, float32(math.Float64frombits(x)))
	}
}

func toOddFloat64[S int64 | uint64](dst, src unsafe.Pointer, n, dstStep, srcStep int) {
	for i := range n {
		x := mem.Load[S](src, i*srcStep)
		if top := x >> 53; top != 0 && top != ^S(0) {
			x = S(sticky(uint64(x), 1<<11-1))
		}
		mem.Store(dst, i*dstStep, float64(x))
	}
}

type pattern interface {
	uint8 | uint16 | uint32 | uint64
}

// countSmall returns a number of floats, from the first on, whose magnitudes are all below a limit. It looks at
// all those of a word at once: the others carry into their signs.
func countSmall[T pattern](src unsafe.Pointer, n int, limit T) int {
	size, ones := int(unsafe.Sizeof(limit)), math.MaxUint64/uint64(^T(0))
	signs := ones << (8*size - 1)
	bias, at := signs-ones*uint64(limit), 0
	for ; at+32 <= n*size; at += 32 {
		p := unsafe.Add(src, at)
		a, b := mem.Load[uint64](p, 0)&^signs+bias, mem.Load[uint64](p, 8)&^signs+bias
		c, d := mem.Load[uint64](p, 16)&^signs+bias, mem.Load[uint64](p, 24)&^signs+bias
		if (a|b|c|d)&signs != 0 {
			break
		}
	}
	return at / size
}

func scan[T pattern](src unsafe.Pointer, n int, set *number.Set) bool {
	a, aSpan, b, bSpan := T(set[0].First), T(set[0].Span), T(set[1].First), T(set[1].Span)
	first := 0
	if sign := ^(^T(0) >> 1); a < sign && b == a|sign && aSpan < sign-a && bSpan < sign-a {
		first = countSmall(src, n, a)
	}
	for i := first; i < n; i++ {
		if x := mem.Load[T](src, i*int(unsafe.Sizeof(a))); x-a <= aSpan || x-b <= bSpan {
			return true
		}
	}
	return false
}
