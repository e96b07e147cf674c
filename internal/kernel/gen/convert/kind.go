package convert

import (
	"math"
	"strings"
)

// A kind is a format of numbers.
type kind struct {
	name, elem    string // here, and in the package that is generated
	size          int
	signed, float bool

	// These describe a float. Its precision counts the leading bit.
	precision, bias        int
	largest                float64
	infinite, unsignedZero bool
}

var (
	i8, u8   = integers("8", 1)
	i16, u16 = integers("16", 2)
	i24, u24 = integers("24", 3)
	i32, u32 = integers("32", 4)
	i64, u64 = integers("64", 8)

	e4m3fn   = float("e4m3fn", "elem.Float8E4M3FN", 1, kind{precision: 4, bias: 7, largest: 448})
	e5m2     = float("e5m2", "elem.Float8E5M2", 1, kind{precision: 3, bias: 15, largest: 57344, infinite: true})
	e4m3fnuz = float("e4m3fnuz", "elem.Float8E4M3FNUZ", 1, kind{precision: 4, bias: 8, largest: 240, unsignedZero: true})
	e5m2fnuz = float("e5m2fnuz", "elem.Float8E5M2FNUZ", 1, kind{precision: 3, bias: 16, largest: 57344, unsignedZero: true})
	e8m0     = float("e8m0", "elem.Float8E8M0FNU", 1, kind{largest: 0x1p127})
	f16      = float("f16", "elem.Float16", 2, kind{largest: 65504, infinite: true})
	bf16     = float("bf16", "elem.BFloat16", 2, kind{largest: 0x1.fep127, infinite: true})
	f32      = float("f32", "elem.Float32", 4, kind{largest: math.MaxFloat32, infinite: true})
	f64      = float("f64", "elem.Float64", 8, kind{largest: math.MaxFloat64, infinite: true})
	oddF32   = float("oddF32", "oddF32", 4, f32)
	oddF64   = float("oddF64", "oddF64", 8, f64)

	kinds = []kind{
		i8, u8, i16, u16, i24, u24, i32, u32, i64, u64, e4m3fn, e5m2, e4m3fnuz, e5m2fnuz, e8m0, f16, bf16, f32, f64,
	}
)

func integers(bits string, size int) (signed, unsigned kind) {
	return kind{name: "i" + bits, elem: "elem.Int" + bits, size: size, signed: true},
		kind{name: "u" + bits, elem: "elem.Uint" + bits, size: size}
}

func float(name, elem string, size int, k kind) kind {
	k.name, k.elem, k.size, k.float = name, elem, size, true
	return k
}

func (k kind) title() string { return strings.ToUpper(k.name[:1]) + k.name[1:] }

func (k kind) least() int64 {
	if k.signed {
		return ^int64(k.most())
	}
	return 0
}

func (k kind) most() uint64 {
	most := uint64(math.MaxUint64) >> (64 - 8*k.size)
	if k.signed {
		return most >> 1
	}
	return most
}

// floatBits returns x as a float that fills a lane.
func floatBits(lane int, x float64) uint64 {
	if lane == 4 {
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

// A vector is the bytes of a constant.
type vector []byte

// vectorOf returns size bytes in lanes that hold what value gives for their index.
func vectorOf(size, lane int, value func(i int) uint64) vector {
	v := make(vector, size)
	for at := range v {
		v[at] = byte(value(at/lane) >> (8 * (at % lane)))
	}
	return v
}

// unused makes a byte shuffle store 0.
const unused = 0x80

// spreadTriples returns the shuffle that moves four triples, which begin at byte first,
// into the tops of four lanes.
func spreadTriples(size, first int, reversed bool) vector {
	return vectorOf(size, 1, func(i int) uint64 {
		lane, b := i%16/4, i%4-1
		switch {
		case b < 0:
			return unused
		case reversed:
			b = 2 - b
		}
		return uint64(first + 3*lane + b)
	})
}

// gatherTriples gives the byte of a row of lanes that byte i of their triples comes from.
func gatherTriples(i int) uint64 { return uint64(i/3*4 + i%3) }
