package layout

import (
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/errs"
)

var elements [elem.NumTyped]Type

func init() {
	for e := range elem.Elem(elem.NumTyped) {
		t, size := &elements[e], e.Size()
		t.kind, t.extent = element, size
		t.m = measure{size: size, elements: 1, trueUB: size, align: uint8(e.Alignment()), elems: 1 << e}
		if e == elem.Long || e == elem.UnsignedLong {
			t.m.longs = 1
		}
	}
}

// Element returns the one Type that stands for e.
func Element(e elem.Elem) *Type { return &elements[e] }

// A Class is a family of elements that differ only in size.
type Class int

// The classes, numbered as in the root package.
const (
	ClassInt Class = iota
	ClassUint
	ClassFloat
	ClassComplex
)

var classes = [...][]elem.Elem{
	ClassInt:     {elem.Int8, elem.Int16, elem.Int24, elem.Int32, elem.Int64},
	ClassUint:    {elem.Uint8, elem.Uint16, elem.Uint24, elem.Uint32, elem.Uint64},
	ClassFloat:   {elem.Float16, elem.Float32, elem.Float64, elem.LongDouble},
	ClassComplex: {elem.Complex64, elem.Complex128},
}

// ElementOf returns the element of a class that takes size bytes.
func ElementOf(class Class, size int) *Type {
	if class < 0 || int(class) >= len(classes) {
		return Failed(errs.Errorf(errs.ErrInvalid, "there is no element class %d", class))
	}
	for _, e := range classes[class] {
		if e.Size() == size {
			return Element(e)
		}
	}
	return Failed(errs.Errorf(errs.ErrInvalid, "no element in the class of %v takes %d bytes", classes[class][0], size))
}
