package convert

import (
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/number"
)

// A kind is a format that kernels read or write.
type kind uint8

const (
	i8 kind = iota
	u8
	i16
	u16
	i24
	u24
	i32
	u32
	i64
	u64
	f16
	bf16
	f32
	f64
	// These two are f32 and f64 rounded to odd: a result that is not exact has its last
	// bit set. Rounding that to a much shorter format gives what rounding once would.
	oddF32
	oddF64
	x87
	e4m3
	e5m2
	e4m3uz
	e5m2uz
	e8m0

	numKinds = iota
)

type float interface{ float32 | float64 }

var kinds = [elem.NumTyped]kind{
	elem.Byte: u8, elem.Bool: u8,
	elem.Int8: i8, elem.Int16: i16, elem.Int24: i24, elem.Int32: i32, elem.Int64: i64, elem.Long: i64,
	elem.Uint8: u8, elem.Uint16: u16, elem.Uint24: u24, elem.Uint32: u32, elem.Uint64: u64, elem.UnsignedLong: u64,
	elem.Float16: f16, elem.BFloat16: bf16, elem.Float32: f32, elem.Float64: f64, elem.LongDouble: x87,
	elem.Float8E4M3FN: e4m3, elem.Float8E5M2: e5m2, elem.Float8E4M3FNUZ: e4m3uz, elem.Float8E5M2FNUZ: e5m2uz,
	elem.Float8E8M0FNU: e8m0,
	elem.Complex64:     f32, elem.Complex128: f64,
}

var formats = [numKinds]number.Format{
	i8: number.Int(1), i16: number.Int(2), i24: number.Int(3), i32: number.Int(4), i64: number.Int(8),
	u8: number.Uint(1), u16: number.Uint(2), u24: number.Uint(3), u32: number.Uint(4), u64: number.Uint(8),
	f16: number.Float16, bf16: number.BFloat16, f32: number.Float32, f64: number.Float64, x87: number.X87,
	e4m3: number.E4M3FN, e5m2: number.E5M2, e4m3uz: number.E4M3FNUZ, e5m2uz: number.E5M2FNUZ, e8m0: number.E8M0FNU,
}

func kindOf(e elem.Elem) kind { return kinds[e] }

// FormatOf returns how e, or each half of a complex e, is stored.
func FormatOf(e elem.Elem) number.Format { return formats[kinds[e]] }

func (k kind) size() int         { return formats[k].Size() }
func (k kind) isShortInt() bool  { return k <= u24 }
func (k kind) isHalf() bool      { return k == f16 || k == bf16 }
func (k kind) fitsFloat32() bool { return k.isShortInt() || k.isHalf() || k == f32 || k > x87 }

// arithmeticOf returns the format in which values are scaled.
func arithmeticOf(to, from kind) kind {
	if to.fitsFloat32() && from.fitsFloat32() {
		return f32
	}
	return f64
}

// parts returns how many numbers make one of the run's elements.
func (r Run) parts() int {
	if elem.Complexes.Has(r.From) {
		return 2
	}
	return 1
}
