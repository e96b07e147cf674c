package number

import "math"

// Limits returns the least and the greatest number of an integer format.
func (f Format) Limits() (least int64, most uint64) {
	most = math.MaxUint64 >> (64 - f.magnitudeBits())
	if f.signed {
		least = ^int64(most)
	}
	return least, most
}

// Bound returns a float64 that no finite number of f passes in magnitude. f has at most
// eight bytes.
func (f Format) Bound() float64 {
	if f.IsInteger() {
		return math.Float64frombits(uint64(f.magnitudeBits()+Float64.bias()) << 52)
	}
	return math.Float64frombits(uint64(f.bias()+Float64.bias()+1)<<52 - 1<<(53-f.precision))
}

// Saturate is Store, but an integer that does not fit becomes the nearest that does,
// and a NaN the integer 0.
func (f Format) Saturate(b []byte, v Value) bool {
	fits := f.Store(b, v)
	if fits || !f.IsInteger() {
		return fits
	}
	switch least, most := f.Limits(); {
	case v.IsNaN():
		f.storeWord(b, 0)
	case v.negative:
		f.storeWord(b, uint64(least))
	default:
		f.storeWord(b, most)
	}
	return false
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

// SignallingNaNs returns those of a floating-point format of at most eight bytes.
func (f Format) SignallingNaNs() Set {
	first, span := f.infinity()+1, uint64(1)<<(f.precision-2)-2
	return Set{{first, span}, {f.topBit() | first, span}}
}

// Misfits returns the numbers of g that Store refuses, which means nothing if f holds g.
// overflows has those and the infinities. Both formats have at most eight bytes.
func (f Format) Misfits(g Format) (misfits, overflows Set) {
	fits := func(bits uint64) bool {
		var in, out [8]byte
		g.storeWord(in[:], bits)
		return f.Store(out[:], g.Load(in[:]))
	}
	// The patterns with one top bit are in order of value, so the misfits lie at one end.
	bothFloat, span := !f.IsInteger() && !g.IsInteger(), g.topBit()-1
	if bothFloat {
		span = g.infinity() - 1
	}
	var found []Range
	for i, first := range []uint64{0, g.topBit()} {
		r, ok := failingEnd(first, first+span, fits)
		if overflows[i] = (Range{first + span + 1, 0}); ok {
			found, overflows[i] = append(found, r), Range{r.First, r.Span + 1}
		}
	}
	if len(found) > 0 {
		misfits = Set{found[0], found[len(found)-1]}
	}
	if !bothFloat {
		overflows = misfits
	}
	return misfits, overflows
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
