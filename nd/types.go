package nd

import (
	"unsafe"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/mem"
)

// Invariant of unsafe in this file: a ddt.Type is a struct around a layout.Type and nothing else,
// and pointers to elements are only compared.

func sizeOf[E any]() int {
	var e *E
	return int(unsafe.Sizeof(*e))
}

// overlap reports whether two arrays, which have some bytes, may have one in common.
func overlap[A, B any](a *Array[A], b *Array[B]) bool {
	return shareMemory(a.data, b.data) && shareMemory(a.span(), b.span())
}

// shareMemory takes slices that have some bytes.
func shareMemory[A, B any](a []A, b []B) bool {
	return mem.Overlaps(unsafe.Pointer(&a[0]), len(a)*sizeOf[A](), unsafe.Pointer(&b[0]), len(b)*sizeOf[B]())
}

func typeOf(t *layout.Type) *ddt.Type { return (*ddt.Type)(unsafe.Pointer(t)) }

func failedType(err error) *ddt.Type { return typeOf(layout.Failed(err)) }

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
	switch count := a.count(); {
	case count == 0:
		return ddt.Bind(a.data, item, 0)
	case a.isDense():
		return ddt.Bind(a.data[a.offset:], item, count)
	}
	return ddt.BindAt(a.data, a.offset*sizeOf[E](), stridedTypes.get(item, a.axes(), stridedType), 1)
}
