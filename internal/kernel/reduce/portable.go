package reduce

import (
	"math"
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/number"
)

// loopOf returns the Loop in plain Go, and its cycles for an element.
func loopOf(op elem.Op, e elem.Elem) (Loop, float32) {
	const native, widened, software = 1.5, 15, 150
	float := float32(native)
	if op == elem.Min || op == elem.Max {
		float *= 2 // Go's functions heed NaNs and the sign of a zero.
	}
	switch e {
	case elem.Complex64:
		return arithmetic[complex64](op), 2 * native
	case elem.Complex128:
		return arithmetic[complex128](op), 2 * native
	}
	switch e.Number() {
	case elem.Int8:
		return integer[int8, uint8](op), native
	case elem.Int16:
		return integer[int16, uint16](op), native
	case elem.Int32:
		return integer[int32, uint32](op), native
	case elem.Int64:
		return integer[int64, uint64](op), native
	case elem.Uint8:
		return integer[uint8, uint8](op), native
	case elem.Uint16:
		return integer[uint16, uint16](op), native
	case elem.Uint32:
		return integer[uint32, uint32](op), native
	case elem.Uint64:
		return integer[uint64, uint64](op), native
	case elem.Float32:
		return ordered[float32](op), float
	case elem.Float64:
		return ordered[float64](op), float
	case elem.Int24, elem.Uint24:
		return triples(op, e == elem.Int24), widened
	case elem.Float16:
		return halves(op, number.FromFloat16, number.ToFloat16), widened
	case elem.BFloat16:
		return halves(op, number.FromBFloat16, number.ToBFloat16), widened
	}
	return inSoftware(op, e.Format()), software
}

func arithmetic[T number.Numeric](op elem.Op) Loop {
	if op == elem.Prod {
		return product[T]
	}
	return sum[T]
}

func ordered[T number.Real](op elem.Op) Loop {
	switch op {
	case elem.Min:
		return minimum[T]
	case elem.Max:
		return maximum[T]
	}
	return arithmetic[T](op)
}

// integer takes T's unsigned twin U, since only an order heeds the sign.
func integer[T, U number.Integer](op elem.Op) Loop {
	switch op {
	case elem.LogicalAnd, elem.LogicalOr, elem.LogicalXor:
		return logical([...][3]U{{0, 0, 1}, {0, 1, 1}, {0, 1, 0}}[op-elem.LogicalAnd])
	case elem.BitAnd:
		return bitwise[U](0, ^U(0))
	case elem.BitOr:
		return bitwise[U](^U(0), ^U(0))
	case elem.BitXor:
		return bitwise[U](^U(0), 0)
	case elem.Min:
		return minimum[T]
	case elem.Max:
		return maximum[T]
	}
	return arithmetic[U](op)
}

// Where the destination is one element, these four keep it in a register.

func sum[T number.Numeric](dst, src unsafe.Pointer, n, dstStep, srcStep int) {
	if dstStep == 0 {
		x := mem.Load[T](dst, 0)
		for s := 0; n > 0; s, n = s+srcStep, n-1 {
			x += mem.Load[T](src, s)
		}
		mem.Store(dst, 0, x)
	}
	d, s := 0, 0
	for ; n >= 2; d, s, n = d+2*dstStep, s+2*srcStep, n-2 {
		to, from := unsafe.Add(dst, d), unsafe.Add(src, s)
		mem.Store(to, 0, mem.Load[T](to, 0)+mem.Load[T](from, 0))
		mem.Store(to, dstStep, mem.Load[T](to, dstStep)+mem.Load[T](from, srcStep))
	}
	if n > 0 {
		mem.Store(dst, d, mem.Load[T](dst, d)+mem.Load[T](src, s))
	}
}

func product[T number.Numeric](dst, src unsafe.Pointer, n, dstStep, srcStep int) {
	if dstStep == 0 {
		x := mem.Load[T](dst, 0)
		for s := 0; n > 0; s, n = s+srcStep, n-1 {
			x *= mem.Load[T](src, s)
		}
		mem.Store(dst, 0, x)
	}
	for d, s := 0, 0; n > 0; d, s, n = d+dstStep, s+srcStep, n-1 {
		mem.Store(dst, d, mem.Load[T](dst, d)*mem.Load[T](src, s))
	}
}

func minimum[T number.Real](dst, src unsafe.Pointer, n, dstStep, srcStep int) {
	if dstStep == 0 {
		x := mem.Load[T](dst, 0)
		for s := 0; n > 0; s, n = s+srcStep, n-1 {
			y := mem.Load[T](src, s)
			if x < y {
				continue // which is mostly so, and spares the chain of steps
			}
			x = min(x, y)
		}
		mem.Store(dst, 0, x)
	}
	for d, s := 0, 0; n > 0; d, s, n = d+dstStep, s+srcStep, n-1 {
		mem.Store(dst, d, min(mem.Load[T](dst, d), mem.Load[T](src, s)))
	}
}

func maximum[T number.Real](dst, src unsafe.Pointer, n, dstStep, srcStep int) {
	if dstStep == 0 {
		x := mem.Load[T](dst, 0)
		for s := 0; n > 0; s, n = s+srcStep, n-1 {
			y := mem.Load[T](src, s)
			if x > y {
				continue
			}
			x = max(x, y)
		}
		mem.Store(dst, 0, x)
	}
	for d, s := 0, 0; n > 0; d, s, n = d+dstStep, s+srcStep, n-1 {
		mem.Store(dst, d, max(mem.Load[T](dst, d), mem.Load[T](src, s)))
	}
}

// The functions that return loops are not inlined, or else the calls in those would not be.

// logical takes the result by how many operands are true.
//
//go:noinline
func logical[T number.Integer](results [3]T) Loop {
	return func(dst, src unsafe.Pointer, n, dstStep, srcStep int) {
		for d, s := 0, 0; n > 0; d, s, n = d+dstStep, s+srcStep, n-1 {
			mem.Store(dst, d, results[min(uint64(mem.Load[T](dst, d)), 1)+min(uint64(mem.Load[T](src, s)), 1)])
		}
	}
}

// bitwise takes the result for the bits that one operand has, and for those that both have.
//
//go:noinline
func bitwise[T number.Integer](inOne, inBoth T) Loop {
	return func(dst, src unsafe.Pointer, n, dstStep, srcStep int) {
		for d, s := 0, 0; n > 0; d, s, n = d+dstStep, s+srcStep, n-1 {
			x, y := mem.Load[T](dst, d), mem.Load[T](src, s)
			mem.Store(dst, d, (x^y)&inOne|x&y&inBoth)
		}
	}
}

// triples computes in int32. Cutting the results back to three bytes makes them wrap around.
func triples(op elem.Op, signed bool) Loop {
	combine := integer[int32, uint32](op)
	widen := func(p *[3]byte) int32 {
		x := int32(number.Load24(p))
		if signed {
			return x << 8 >> 8
		}
		return x
	}
	return func(dst, src unsafe.Pointer, n, dstStep, srcStep int) {
		for i := range n {
			to := (*[3]byte)(unsafe.Add(dst, i*dstStep))
			both := [2]int32{widen(to), widen((*[3]byte)(unsafe.Add(src, i*srcStep)))}
			combine(mem.Start(both[:]), mem.Start(both[1:]), 1, 4, 4)
			number.Store24(to, uint32(both[0]))
		}
	}
}

// halves computes in float32.
func halves(op elem.Op, widen func(uint16) uint32, narrow func(uint32) uint16) Loop {
	return func(dst, src unsafe.Pointer, n, dstStep, srcStep int) {
		for d, s := 0, 0; n > 0; d, s, n = d+dstStep, s+srcStep, n-1 {
			x := math.Float32frombits(widen(mem.Load[uint16](dst, d)))
			y := math.Float32frombits(widen(mem.Load[uint16](src, s)))
			switch op {
			case elem.Sum:
				x += y
			case elem.Prod:
				x *= y
			case elem.Min:
				x = min(x, y)
			default:
				x = max(x, y)
			}
			mem.Store(dst, d, narrow(math.Float32bits(x)))
		}
	}
}

func inSoftware(op elem.Op, format number.Format) Loop {
	combine := [...]func(a, b number.Value) number.Value{
		elem.Sum: number.Add, elem.Prod: number.Mul, elem.Min: number.Min, elem.Max: number.Max,
	}[op]
	return func(dst, src unsafe.Pointer, n, dstStep, srcStep int) {
		for i := range n {
			to := mem.Bytes(unsafe.Add(dst, i*dstStep), format.Size())
			format.Store(to, combine(format.Load(to), format.Load(mem.Bytes(unsafe.Add(src, i*srcStep), format.Size()))))
		}
	}
}
