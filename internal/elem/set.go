package elem

import "math/bits"

// A Set has a bit for each element of a typed plan.
type Set uint32

// All is every typed element.
const All Set = 1<<NumTyped - 1

// The families of elements.
var (
	Integers  = setOf(Signed) | setOf(Unsigned)
	Floats    = setOf(Float)
	Complexes = setOf(Complex)
	Reals     = Integers | Floats
)

func setOf(class Class) (s Set) {
	for e := range All.All {
		if e.Class() == class {
			s |= 1 << e
		}
	}
	return s
}

// Has reports whether e is in s.
func (s Set) Has(e Elem) bool { return s&(1<<e) != 0 }

// Only returns the one element of s, if it has exactly one.
func (s Set) Only() (Elem, bool) {
	return Elem(bits.TrailingZeros32(uint32(s))), s != 0 && s&(s-1) == 0
}

// All yields the elements of s in order.
func (s Set) All(yield func(Elem) bool) {
	for ; s != 0; s &= s - 1 {
		if !yield(Elem(bits.TrailingZeros32(uint32(s)))) {
			return
		}
	}
}
