package number

import (
	"encoding/binary"
	"math"
)

// Limits returns the least and the greatest number of an integer format.
func (f Format) Limits() (least int64, most uint64) {
	most = math.MaxUint64 >> (64 - f.magnitudeBits())
	if f.IsSigned() {
		least = ^int64(most)
	}
	return least, most
}

// Bound returns a float64 that no finite number of f passes in magnitude: for floats, the
// largest. f has at most eight bytes.
func (f Format) Bound() float64 {
	top := uint64(f.magnitudeBits()+Float64.Bias()) << 52
	switch {
	case f.IsInteger():
		return math.Float64frombits(top)
	case f.specials == lastIsNaN:
		return math.Float64frombits(top - 2<<(53-f.precision))
	}
	return math.Float64frombits(top - 1<<(53-f.precision))
}

// Largest returns the bits of the largest finite number of a floating-point format of at
// most eight bytes.
func (f Format) Largest() uint64 {
	switch f.specials {
	case lastIsNaN:
		return f.topBit() - 2
	case unsignedZero:
		return f.topBit() - 1
	}
	return f.infinity() - 1
}

// Saturate is Store, but a number that does not fit becomes the nearest finite one that
// does, and a NaN the integer 0.
func (f Format) Saturate(b []byte, v Value) bool {
	if f.Store(b, v) {
		return true
	}
	switch {
	case f == X87:
		binary.LittleEndian.PutUint64(b, math.MaxUint64)
		b[8]-- // the exponent below that of the infinity
	case f.IsInteger():
		f.SetBits(b, f.nearestInteger(v))
	case f.size > 1:
		f.SetBits(b, f.Bits(b)-1) // the pattern below that of the infinity
	case !f.IsSigned() && (v.negative || v.class == zero):
		b[0] = 0
	case v.negative:
		f.SetBits(b, f.topBit()|f.Largest())
	default:
		f.SetBits(b, f.Largest())
	}
	return false
}

// Clamp stores the largest finite number that has the sign of v, or for E8M0FNU the nearest.
func (f Format) Clamp(b []byte, v Value) {
	f.Saturate(b, Value{class: finite, negative: v.negative, hi: 1 << 63, exp: 1 << 20})
}

// NotFinite returns the infinities and the NaNs of a floating-point format of at most eight bytes.
func (f Format) NotFinite() Set {
	first := f.Largest() + 1
	span := max(f.topBit()-1, first) - first
	return Set{{first, span}, {f.topBit() | first, span}}
}

// IsInfinity reports whether a pattern is one, in a format of at most eight bytes.
func (f Format) IsInfinity(bits uint64) bool {
	return f.HasInfinity() && bits&^f.topBit() == f.infinity()
}

// nearestInteger takes a value that is out of range.
func (f Format) nearestInteger(v Value) uint64 {
	least, most := f.Limits()
	switch {
	case v.IsNaN():
		return 0
	case v.negative:
		return uint64(least)
	}
	return most
}

// A Range is the bit patterns from First to First+Span.
type Range struct{ First, Span uint64 }

// A Set is the bit patterns in two Ranges, which may be the same. Assembly reads it.
type Set [2]Range

// Has reports whether s holds a pattern.
func (s *Set) Has(bits uint64) bool {
	return bits-s[0].First <= s[0].Span || bits-s[1].First <= s[1].Span
}

func (f Format) topBit() uint64   { return 1 << (8*f.size - 1) }
func (f Format) infinity() uint64 { return uint64(f.allOnes()) << (f.precision - 1) }

// Misfits returns a Set with all the numbers of g that Store refuses, which means nothing if f
// holds g. It has others too only for E8M0FNU, whose misfits lie in three ranges. overflows
// also has the infinities. Both formats have at most eight bytes.
func (f Format) Misfits(g Format) (misfits, overflows Set) {
	fits := func(bits uint64) bool {
		var in, out [8]byte
		g.SetBits(in[:], bits)
		return f.Store(out[:], g.Load(in[:]))
	}
	halves := g.orderedHalves(f)
	if f.specials == powersOfTwo {
		last := g.topBit()<<1 - 1
		first := halves[1].First
		if r, ok := failingEnd(1, halves[0].Span, fits); ok {
			first = r.First
		}
		misfits = Set{{0, 0}, {first, last - first}}
		return misfits, misfits
	}
	var found []Range
	for i, half := range halves {
		overflows[i] = Range{half.First + half.Span + 1, 0}
		if r, ok := failingEnd(half.First, half.First+half.Span, fits); ok {
			found, overflows[i] = append(found, r), Range{r.First, r.Span + 1}
		}
	}
	if len(found) > 0 {
		misfits = Set{found[0], found[len(found)-1]}
	}
	if !f.HasInfinity() || !g.HasInfinity() {
		overflows = misfits
	}
	return misfits, overflows
}

// orderedHalves returns two ranges of f's patterns, in each of which those that do not fit
// the target lie at one end. They leave out the infinities and NaNs that the target has too.
func (f Format) orderedHalves(target Format) Set {
	top := f.topBit()
	span := top - 1
	switch {
	case f.specials == unsignedZero && target.IsInteger():
		return Set{{0, top}, {top + 1, span - 1}}
	case f.IsInteger() || target.IsInteger():
	case f.specials == unsignedZero:
		return Set{{0, span}, {top + 1, span - 1}}
	case f.specials == powersOfTwo:
		return Set{{0, span}, {top, span - 1}}
	case f.HasInfinity() && !target.HasInfinity():
		span = f.infinity()
	default:
		span = f.Largest()
	}
	return Set{{0, span}, {top, span}}
}

// failingEnd returns the patterns from first to last that fail a test, whose result
// changes at most once between them.
func failingEnd(first, last uint64, passes func(uint64) bool) (r Range, found bool) {
	atFirst := passes(first)
	if atFirst == passes(last) {
		return Range{first, last - first}, !atFirst
	}
	lo, hi := first, last
	for hi-lo > 1 {
		if middle := lo + (hi-lo)/2; passes(middle) == atFirst {
			lo = middle
		} else {
			hi = middle
		}
	}
	if atFirst {
		return Range{hi, last - hi}, true
	}
	return Range{first, lo - first}, true
}
