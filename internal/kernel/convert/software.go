package convert

import (
	"math"
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/number"
)

// This file converts one number at a time, with package number.

// inSoftware stores number i of a run at dst, and reports whether it fits.
func (p *Pair) inSoftware(dst, src unsafe.Pointer, i int, r *Rules) bool {
	x := p.from.Format().Load(mem.Bytes(unsafe.Add(src, i*p.srcSize), p.srcSize))
	y := x
	switch {
	case !r.Scales:
	case p.Arithmetic == elem.Float32:
		y = scaledValue[float32](x, i, r)
	default:
		y = scaledValue[float64](x, i, r)
	}
	if x.IsFinite() && !y.IsFinite() {
		p.to.Format().Clamp(mem.Bytes(dst, p.dstSize), y)
		return false
	}
	return p.to.Format().Saturate(mem.Bytes(dst, p.dstSize), y)
}

var quietNaN = math.Float64frombits(0x7ff8 << 48)

func scaledValue[F float](x number.Value, i int, r *Rules) number.Value {
	at := func(f Factor) F {
		if f.List == nil {
			return F(f.Value)
		}
		return unsafe.Slice((*F)(f.List), i+1)[i]
	}
	held := x.Float64()
	if x.IsFinite() && at(r.Scale) == 0 {
		held = math.Copysign(1, held) // A long double may have become an infinity, which would give a NaN.
	}
	y := float64(scaled(F(held), at(r.Scale), at(r.Offset)))
	if r.SettlesNaNs && math.IsNaN(y) {
		y = quietNaN
	}
	return number.ValueOf(y)
}

// mend corrects the results that are not finite.
func (p *Pair) mend(dst, src unsafe.Pointer, n int, r *Rules) {
	to, from := p.to.Format(), p.from.Format()
	results, sources := mem.Bytes(dst, n*p.dstSize), mem.Bytes(src, n*p.srcSize)
	for i := range n {
		result, source := results[i*p.dstSize:], sources[i*p.srcSize:]
		switch bits := to.Bits(result); {
		case !p.notFinite.Has(bits):
		case to.IsInfinity(bits):
			if r.Clamps && !from.IsInfinity(from.Bits(source)) {
				to.SetBits(result, bits-1)
			}
		case r.SettlesNaNs:
			to.Store(result, number.ValueOf(quietNaN))
		case p.keepsSignalling && !r.Scales:
			to.Store(result, from.Load(source))
		}
	}
}
