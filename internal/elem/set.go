package elem

import "math/bits"

// A Set has a bit for each element of a typed plan.
type Set uint32

// The families of elements.
const (
	Integers Set = 1<<Int8 | 1<<Int16 | 1<<Int24 | 1<<Int32 | 1<<Int64 | 1<<Long |
		1<<Uint8 | 1<<Uint16 | 1<<Uint24 | 1<<Uint32 | 1<<Uint64 | 1<<UnsignedLong
	Floats    Set = 1<<Float16 | 1<<BFloat16 | 1<<Float32 | 1<<Float64 | 1<<LongDouble
	Complexes Set = 1<<Complex64 | 1<<Complex128
	Reals         = Integers | Floats
)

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
