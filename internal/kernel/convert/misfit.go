package convert

import (
	"iter"
	"math"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/number"
)

// RulesFit reports whether the scales and offsets are finite in the run's arithmetic.
func (c *Converter) RulesFit(run Run) bool {
	return arithmeticOf(kindOf(run.To), kindOf(run.From)) == f64 || !math.IsInf(float64(float32(max(c.largestScale, c.largestOffset))), 0)
}

// MayFail reports whether FirstMisfit could find anything in a run.
func (c *Converter) MayFail(run Run) bool {
	to, from := kindOf(run.To), kindOf(run.From)
	switch {
	case c.Saturate:
		return false
	case !c.Scales():
		return !formats[to].Holds(formats[from])
	case to >= x87 || from >= x87 || formats[to].IsInteger() && !formats[from].IsInteger():
		return true
	}
	// Rounding keeps values in order, so no result is farther from zero than this.
	arithmetic, largest := arithmeticOf(to, from), formats[from].Bound()
	bound := math.Float64bits(scaled(largest, c.largestScale, c.largestOffset))
	if arithmetic == f32 {
		bound = uint64(math.Float32bits(scaled(float32(largest), float32(c.largestScale), float32(c.largestOffset))))
	}
	overflows, sign := &c.level.route(to, arithmetic).overflows, uint64(1)<<(8*arithmetic.size()-1)
	return overflows.Has(bound) || overflows.Has(sign|bound)
}

// FirstMisfit returns the index in src of the first element that is out of range, or -1.
// It takes a run that may fail.
func (c *Converter) FirstMisfit(src []byte, run Run) int {
	to, from := kindOf(run.To), kindOf(run.From)
	in := from.size()
	n := len(src) / in
	var discarded [16]byte
	if needsSoftware(to, from) {
		for i := range n {
			if !c.inSoftware(discarded[:], src[i*in:], run, i) {
				return i / run.parts()
			}
		}
		return -1
	}
	l := c.levelFor(n)
	if !c.Scales() {
		for at, end := range l.chunks(n, longChunk) {
			for i := range l.find(&l.route(to, from).misfits, src[at*in:end*in], from) {
				return (at + i) / run.parts()
			}
		}
		return -1
	}
	arithmetic := arithmeticOf(to, from)
	for at, end := range l.chunks(n, bufferSize/arithmetic.size()) {
		scaled := c.borrow().buffers[1][:(end-at)*arithmetic.size()]
		c.scale(l, scaled, src[at*in:end*in], run, at)
		// An infinity is no error if the source had one.
		for i := range l.find(&l.route(to, arithmetic).overflows, scaled, arithmetic) {
			if !c.inSoftware(discarded[:], src[(at+i)*in:], run, at+i) {
				return (at + i) / run.parts()
			}
		}
	}
	return -1
}

// Clamps reports whether a finite value could become an infinity, which Saturate must undo.
func (c *Converter) Clamps(run Run) bool {
	bounds := elem.Bounds{Scaled: c.Scales(), LargestScale: c.largestScale, LargestOffset: c.largestOffset}
	return c.Saturate && run.To.Format().HasInfinity() && bounds.MayFail(run.To, run.From)
}

// clamp gives the largest finite number to the results that have overflowed.
func (l *level) clamp(dst, src []byte, to, from kind) {
	infinities := formats[to].Infinities()
	for i := range l.find(&infinities, dst, to) {
		if formats[from].Load(src[i*from.size():]).IsFinite() {
			formats[to].Clamp(dst[i*to.size():], formats[to].Load(dst[i*to.size():]))
		}
	}
}

// find yields the indices of the numbers that are in a set. It is quick if there are none.
func (l *level) find(set *number.Set, numbers []byte, k kind) iter.Seq[int] {
	return func(yield func(int) bool) {
		size := k.size()
		n := len(numbers) / size
		if !l.scan[size](start(numbers), n, set) {
			return
		}
		for i := range n {
			if set.Has(formats[k].Bits(numbers[i*size:])) && !yield(i) {
				return
			}
		}
	}
}

// inSoftware converts number i of a run, which is at the start of src, and reports
// whether it fits.
func (c *Converter) inSoftware(dst, src []byte, run Run, i int) bool {
	x := FormatOf(run.From).Load(src)
	y := x
	if c.Scales() {
		position := run.First*run.parts() + i
		scale, offset := c.scaleAt(position, run.parts()), c.offsetAt(position, run.parts())
		if arithmeticOf(kindOf(run.To), kindOf(run.From)) == f32 {
			y = scaledValue[float32](x, scale, offset, c.leastScale)
		} else {
			y = scaledValue[float64](x, scale, offset, c.leastScale)
		}
	}
	if x.IsFinite() && !y.IsFinite() {
		FormatOf(run.To).Clamp(dst, y)
		return false
	}
	return FormatOf(run.To).Saturate(dst, y)
}

func scaledValue[F float](x number.Value, scale, offset, leastScale float64) number.Value {
	y := scaled(F(x.Float64()), F(scale), F(offset))
	if F(leastScale) == 0 {
		y = settled(y)
	}
	return number.ValueOf(float64(y))
}
