package program

import (
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/number"
)

// The fields of an element's code, above the size of one of its numbers.
const (
	classShift    = 8
	fractionShift = 12
	specialsShift = 18
	complexShift  = 20
)

// swapped is the class, beyond those of package elem, of bytes that are reversed.
const swapped = elem.Complex + 1

// What a floating-point format has beside its finite numbers.
const (
	ieee         = iota // infinities and NaNs, in the highest exponent
	lastIsNaN           // the highest magnitude is NaN
	unsignedZero        // NaN has the place of -0
	powersOfTwo         // no sign, zero or fraction, and the highest exponent is NaN
)

// elementCode is all that the kernels know of e. They have no list of elements.
func elementCode(e elem.Elem) uint64 {
	scalar := e.Scalar()
	class := scalar.Class()
	if isSwap(e) {
		class = swapped
	}
	code := flag(scalar != e)<<complexShift | uint64(class)<<classShift | uint64(scalar.Size())
	if class == elem.Float {
		code |= uint64(e.Format().Precision()-1)<<fractionShift | specials(e.Format())<<specialsShift
	}
	return code
}

func specials(f number.Format) uint64 {
	switch {
	case f.HasInfinity():
		return ieee
	case !f.IsSigned():
		return powersOfTwo
	case f.Largest() == 1<<(8*f.Size()-1)-1:
		return unsignedZero
	}
	return lastIsNaN
}

func isSwap(e elem.Elem) bool { return e.IsSwap() || e == elem.Swap3 }

// defineClasses tells a kernel how to read the class from an element's code.
func (s *source) defineClasses() {
	s.define("CLASS_SHIFT", classShift).define("BOOLEAN", int(elem.Boolean)).define("SWAPPED", int(swapped))
	s.define("SIGNED", int(elem.Signed)).define("UNSIGNED", int(elem.Unsigned))
}

// defineFormats tells it how to read the rest.
func (s *source) defineFormats() *source {
	s.define("FRACTION_SHIFT", fractionShift).define("SPECIALS_SHIFT", specialsShift)
	s.define("COMPLEX_SHIFT", complexShift).define("IEEE", ieee).define("LAST_IS_NAN", lastIsNaN)
	s.define("UNSIGNED_ZERO", unsignedZero).define("POWERS_OF_TWO", powersOfTwo)
	s.define("BFLOAT16", int(elementCode(elem.BFloat16))).define("FLOAT32", int(elementCode(elem.Float32)))
	return s.define("FLOAT64", int(elementCode(elem.Float64)))
}
