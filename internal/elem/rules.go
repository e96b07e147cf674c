package elem

import (
	"math"

	"github.com/ddt/ddt/internal/errs"
)

// Rules say what a conversion does to values on their way. The root package's Conversion
// documents them.
type Rules struct {
	Scale, Offset []float64
	Saturate      bool
}

// Scales reports whether the rules call for any arithmetic.
func (r *Rules) Scales() bool { return len(r.Scale)+len(r.Offset) > 0 }

// CheckLengths fails unless the numbers of the scales and of the offsets divide count.
func (r *Rules) CheckLengths(count int) error {
	for i, length := range [...]int{len(r.Scale), len(r.Offset)} {
		if length > 1 && count%length != 0 {
			return errs.Errorf(errs.ErrInvalid, "%s has %d values, which do not divide the %d elements", listNames[i], length, count)
		}
	}
	return nil
}

var listNames = [...]string{"Scale", "Offset"}

// CheckValues fails unless the scales and the offsets are finite.
func (r *Rules) CheckValues() error {
	for list, values := range [...][]float64{r.Scale, r.Offset} {
		for i, x := range values {
			if math.IsNaN(x) || math.IsInf(x, 0) {
				return errs.Errorf(errs.ErrInvalid, "%s[%d] is %v, and must be finite", listNames[list], i, x)
			}
		}
	}
	return nil
}

// Bounds are all of some Rules that decides which elements convert, and whether a value
// can be out of range.
type Bounds struct {
	Scaled, Saturated bool
	// No scale and no offset is farther from zero than these.
	LargestScale, LargestOffset float64
	// No scale is nearer to zero than this.
	LeastScale float64
}

// Bounds returns those of r.
func (r *Rules) Bounds() Bounds {
	b := Bounds{Scaled: r.Scales(), Saturated: r.Saturate}
	b.LeastScale = math.Inf(1)
	if len(r.Scale) == 0 {
		b.LeastScale, b.LargestScale = 1, 1
	}
	for _, x := range r.Scale {
		b.LeastScale, b.LargestScale = min(b.LeastScale, math.Abs(x)), max(b.LargestScale, math.Abs(x))
	}
	for _, x := range r.Offset {
		b.LargestOffset = max(b.LargestOffset, math.Abs(x))
	}
	return b
}

// Converts reports whether the values of one element can be stored as another.
func Converts(to, from Elem) bool {
	pair := Set(1<<to | 1<<from)
	return to == from || pair&^Reals == 0 || pair&^Complexes == 0
}

// Arithmetic returns the element in which values are scaled: Float32 if that has every value
// of both elements exactly, and otherwise Float64.
func Arithmetic(to, from Elem) Elem {
	if to.fitsFloat32() && from.fitsFloat32() {
		return Float32
	}
	return Float64
}

func (e Elem) fitsFloat32() bool { return e.Size() < 4 || e == Float32 || e == Complex64 }

// CheckPair fails unless a pair of elements converts. index is where in the stream they meet.
func (b *Bounds) CheckPair(to, from Elem, index int) error {
	switch {
	case !Converts(to, from):
		return errs.Errorf(errs.ErrMismatch, "element %d is %v in the source, which does not convert to %v",
			index, from, to)
	case !b.Scaled:
	case !(Reals | Complexes).Has(from):
		return errs.Errorf(errs.ErrMismatch, "element %d is a %v, which cannot be scaled", index, from)
	case Arithmetic(to, from) == Float32 && math.IsInf(float64(float32(max(b.LargestScale, b.LargestOffset))), 0):
		return errs.Errorf(errs.ErrInvalid,
			"a Scale or an Offset is not finite as a float32, the arithmetic from %v to %v", from, to)
	}
	return nil
}

// ScalesByZero reports whether some scale is zero in the arithmetic of a pair.
func (b *Bounds) ScalesByZero(to, from Elem) bool {
	return b.Scaled && (b.LeastScale == 0 || float32(b.LeastScale) == 0 && Arithmetic(to, from) == Float32)
}

// MayFail reports whether some value could be out of range, for a pair that converts.
func (b *Bounds) MayFail(to, from Elem) bool {
	target, source := to.Format(), from.Format()
	switch {
	case b.Saturated:
		return false
	case !b.Scaled:
		return !target.Holds(source)
	case to == LongDouble || from == LongDouble || !target.IsSigned(),
		target.IsInteger() && !source.IsInteger(), source.HasInfinity() && !target.HasInfinity():
		return true
	}
	// Rounding keeps values in order, so no result is farther from zero than this.
	bound := float64(source.Bound()*b.LargestScale) + b.LargestOffset
	if Arithmetic(to, from) == Float32 {
		bound = float64(float32(float32(source.Bound())*float32(b.LargestScale)) + float32(b.LargestOffset))
	}
	if target.IsInteger() {
		return bound+1 >= target.Bound()
	}
	return bound > target.Bound()
}
