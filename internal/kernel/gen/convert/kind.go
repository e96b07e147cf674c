package convert

import (
	"math"
	"strings"
)

// A kind is a format of numbers, named as in the package that is generated.
type kind struct {
	name               string
	size               int
	signed, float, odd bool
}

var (
	i8, u8   = integers("8", 1)
	i16, u16 = integers("16", 2)
	i24, u24 = integers("24", 3)
	i32, u32 = integers("32", 4)
	i64, u64 = integers("64", 8)
	f16      = kind{name: "f16", size: 2, float: true}
	bf16     = kind{name: "bf16", size: 2, float: true}
	f32      = kind{name: "f32", size: 4, float: true}
	f64      = kind{name: "f64", size: 8, float: true}
	oddF32   = kind{name: "oddF32", size: 4, float: true, odd: true}
	oddF64   = kind{name: "oddF64", size: 8, float: true, odd: true}

	kinds = []kind{i8, u8, i16, u16, i24, u24, i32, u32, i64, u64, f16, bf16, f32, f64}
)

func integers(bits string, size int) (signed, unsigned kind) {
	return kind{name: "i" + bits, size: size, signed: true}, kind{name: "u" + bits, size: size}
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
