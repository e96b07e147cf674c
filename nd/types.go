package nd

import (
	"reflect"
	"unsafe"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/gotype"
	"github.com/ddt/ddt/internal/layout"
)

// Invariant of unsafe in this file: a ddt.Type is a struct around a layout.Type and nothing else.

// An element holds the Types of one Go type.
type element struct {
	typed *ddt.Type
	// whole takes the padding along, which makes neighbours one block.
	whole *ddt.Type
}

var elements gotype.Cache[element]

func elementOf[E any]() *element {
	return elements.Get(reflect.TypeFor[E](), func() element {
		return element{ddt.Of[E](), ddt.Contiguous(sizeOf[E](), ddt.Byte)}
	})
}

func sizeOf[E any]() int {
	var e *E
	return int(unsafe.Sizeof(*e))
}

func failedType(err error) *ddt.Type { return (*ddt.Type)(unsafe.Pointer(layout.Failed(err))) }

// stridedTypes gives arrays of one shape one Type, which so lives long enough to get
// generated code.
var stridedTypes memo[*ddt.Type, *ddt.Type]

func stridedType(item *ddt.Type, axes []axis) *ddt.Type {
	_, size := item.Extent()
	shape, strides := unzip(axes, size)
	return ddt.Strided(shape, strides, item)
}

// bind lays item over each element of a, which carries no error.
func (a *Array[E]) bind(item *ddt.Type) (ddt.View, error) {
	count, dense := measure(a.axes())
	switch {
	case count == 0:
		return ddt.Bind(a.data, item, 0)
	case dense:
		return ddt.Bind(a.data[a.offset:], item, count)
	}
	return ddt.BindAt(a.data, a.offset*sizeOf[E](), stridedTypes.get(item, a.axes(), stridedType), 1)
}
