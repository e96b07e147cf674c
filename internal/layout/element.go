package layout

import (
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/plan"
)

var elements [plan.NumTyped]Type

func init() {
	for e := range plan.Elem(plan.NumTyped) {
		t, size := &elements[e], e.Size()
		t.kind, t.extent = element, size
		t.m = measure{size: size, elements: 1, trueUB: size, align: uint8(e.Alignment()), elems: 1 << e}
		if e == plan.Long || e == plan.UnsignedLong {
			t.m.longs = 1
		}
	}
}

// Element returns the one Type that stands for e.
func Element(e plan.Elem) *Type { return &elements[e] }

// A Class is a family of elements that differ only in size.
type Class int

// The classes, numbered as in the root package.
const (
	ClassInt Class = iota
	ClassUint
	ClassFloat
	ClassComplex
)

var classes = [...][]plan.Elem{
	ClassInt:     {plan.Int8, plan.Int16, plan.Int24, plan.Int32, plan.Int64},
	ClassUint:    {plan.Uint8, plan.Uint16, plan.Uint24, plan.Uint32, plan.Uint64},
	ClassFloat:   {plan.Float16, plan.Float32, plan.Float64, plan.LongDouble},
	ClassComplex: {plan.Complex64, plan.Complex128},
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
