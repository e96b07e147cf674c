package ddt

import "github.com/ddt/ddt/internal/plan"

// The elements. Byte is opaque: it is never converted or summed. A Bool takes a
// byte, and unpacking one stores 0 or 1. Float16 is IEEE binary16, and BFloat16
// the upper half of a float32.
var (
	Byte       = elements[plan.Byte]
	Bool       = elements[plan.Bool]
	Int8       = elements[plan.Int8]
	Int16      = elements[plan.Int16]
	Int32      = elements[plan.Int32]
	Int64      = elements[plan.Int64]
	Uint8      = elements[plan.Uint8]
	Uint16     = elements[plan.Uint16]
	Uint32     = elements[plan.Uint32]
	Uint64     = elements[plan.Uint64]
	Float16    = elements[plan.Float16]
	BFloat16   = elements[plan.BFloat16]
	Float32    = elements[plan.Float32]
	Float64    = elements[plan.Float64]
	Complex64  = elements[plan.Complex64]
	Complex128 = elements[plan.Complex128]
)

// C's elements as x86-64 Linux stores them, on every architecture. Long and
// UnsignedLong are 64-bit integers that take 4 bytes in [External32].
// LongDouble is the little-endian x87 format in 16 bytes, and IEEE binary128 in
// External32.
var (
	Long         = elements[plan.Long]
	UnsignedLong = elements[plan.UnsignedLong]
	LongDouble   = elements[plan.LongDouble]
)

var elements = func() (all [plan.NumTyped]*Type) {
	for e := range plan.Elem(plan.NumTyped) {
		size := e.Size()
		all[e] = &Type{description: description{
			made:     Contents{Constructor: e.String()},
			m:        measure{size: size, elements: 1, trueUB: size, align: e.Scalar().Size(), elems: 1 << e},
			extent:   size,
			lowerOne: func(l *lowering) plan.Plan { return l.element(e) },
		}}
		if e == plan.Long || e == plan.UnsignedLong {
			all[e].m.longs = 1
		}
	}
	return all
}()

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
	classes := [...][]*Type{
		ClassInt:     {Int8, Int16, Int32, Int64},
		ClassUint:    {Uint8, Uint16, Uint32, Uint64},
		ClassFloat:   {Float16, Float32, Float64, LongDouble},
		ClassComplex: {Complex64, Complex128},
	}
	if class < 0 || int(class) >= len(classes) {
		return failed(errorf(ErrInvalid, "there is no element class %d", class))
	}
	for _, t := range classes[class] {
		if t.Size() == size {
			return t
		}
	}
	return failed(errorf(ErrInvalid, "no element in the class of %v takes %d bytes", classes[class][0], size))
}

const (
	integerElems elemSet = 1<<plan.Int8 | 1<<plan.Int16 | 1<<plan.Int32 | 1<<plan.Int64 | 1<<plan.Long |
		1<<plan.Uint8 | 1<<plan.Uint16 | 1<<plan.Uint32 | 1<<plan.Uint64 | 1<<plan.UnsignedLong
	floatElems elemSet = 1<<plan.Float16 | 1<<plan.BFloat16 | 1<<plan.Float32 | 1<<plan.Float64 | 1<<plan.LongDouble
	// convertedElems change more than their byte order in External32.
	convertedElems elemSet = 1<<plan.Long | 1<<plan.UnsignedLong | 1<<plan.LongDouble
	complexElems   elemSet = 1<<plan.Complex64 | 1<<plan.Complex128
	orderedElems           = integerElems | floatElems
)
