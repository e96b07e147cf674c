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

var classes = [...]struct {
	class elem.Class
	name  string
}{
	ClassInt: {elem.Signed, "signed integer"}, ClassUint: {elem.Unsigned, "unsigned integer"},
	ClassFloat: {elem.Float, "standard float"}, ClassComplex: {elem.Complex, "complex number"},
}

// ElementOf returns the element of a class that takes size bytes.
func ElementOf(class Class, size int) *Type {
	if class < 0 || int(class) >= len(classes) {
		return Failed(errs.Errorf(errs.ErrInvalid, "there is no element class %d", class))
	}
	e, ok := elem.OfSize(classes[class].class, size)
	if !ok {
		return Failed(errs.Errorf(errs.ErrInvalid, "no %s takes %d bytes", classes[class].name, size))
	}
	return Element(e)
}
