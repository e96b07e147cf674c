package ddt

import (
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/layout"
)

// The elements. Byte is opaque: it is never converted or summed. A Bool takes a
// byte, and unpacking one stores 0 or 1. Float16 is IEEE binary16, and BFloat16
// the upper half of a float32.
var (
	Byte       = element(elem.Byte)
	Bool       = element(elem.Bool)
	Int8       = element(elem.Int8)
	Int16      = element(elem.Int16)
	Int32      = element(elem.Int32)
	Int64      = element(elem.Int64)
	Uint8      = element(elem.Uint8)
	Uint16     = element(elem.Uint16)
	Uint32     = element(elem.Uint32)
	Uint64     = element(elem.Uint64)
	Float16    = element(elem.Float16)
	BFloat16   = element(elem.BFloat16)
	Float32    = element(elem.Float32)
	Float64    = element(elem.Float64)
	Complex64  = element(elem.Complex64)
	Complex128 = element(elem.Complex128)
)

// The 8-bit floats, named as in ml_dtypes and PyTorch for their bits of exponent and
// mantissa. Only Float8E5M2 has infinities. The FNUZ kinds have no -0, and Float8E8M0FNU
// holds only powers of two, from 2^-127 to 2^127.
var (
	Float8E4M3FN   = element(elem.Float8E4M3FN)
	Float8E5M2     = element(elem.Float8E5M2)
	Float8E4M3FNUZ = element(elem.Float8E4M3FNUZ)
	Float8E5M2FNUZ = element(elem.Float8E5M2FNUZ)
	Float8E8M0FNU  = element(elem.Float8E8M0FNU)
)

// Int24 and Uint24 are integers of three bytes with an alignment of 1, as in 24-bit
// audio. In memory they have the machine's byte order, like the other integers.
var (
	Int24  = element(elem.Int24)
	Uint24 = element(elem.Uint24)
)

// C's elements as x86-64 Linux stores them, on every architecture. Long and
// UnsignedLong are 64-bit integers that take 4 bytes in [External32].
// LongDouble is the little-endian x87 format in 16 bytes, and IEEE binary128 in
// External32.
var (
	Long         = element(elem.Long)
	UnsignedLong = element(elem.UnsignedLong)
	LongDouble   = element(elem.LongDouble)
)

func element(e elem.Elem) *Type { return typeOf(layout.Element(e)) }

// A Class is a family of elements that differ only in size.
type Class int

// The classes of [ElementOf].
const (
	ClassInt Class = iota
	ClassUint
	ClassFloat
	ClassComplex
)

// ElementOf returns the element of a class that takes size bytes, like
// MPI_Type_match_size. If there is none, the Type carries an error.
func ElementOf(class Class, size int) *Type {
	return typeOf(layout.ElementOf(layout.Class(class), size))
}

// Elements returns how many of each element one instance of t holds.
func (t *Type) Elements() map[*Type]int {
	counts := map[*Type]int{}
	for e, n := range t.layout().Census() {
		if n > 0 {
			counts[element(elem.Elem(e))] = n
		}
	}
	return counts
}

// ElementsIn returns how many whole elements the first n bytes of a native stream
// of t hold, over any number of instances, and the bytes left over. It is
// MPI_Get_elements.
func (t *Type) ElementsIn(n int) (elements, rest int, err error) { return t.layout().ElementsIn(n) }

// SizeOfElements returns the bytes that the first n elements of a native stream
// of t take, over any number of instances.
func (t *Type) SizeOfElements(n int) (int, error) { return t.layout().SizeOfElements(n) }

// SameElements reports whether countA instances of a and countB of b are the same
// sequence of elements, wherever those lie: MPI's rule for matching a send with
// a receive. It expands neither. It is false on error.
func SameElements(a *Type, countA int, b *Type, countB int) bool {
	return layout.SameElements(a.layout(), countA, b.layout(), countB)
}
