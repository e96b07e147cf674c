//go:build linux && (amd64 || arm64)

package main

// #include "private.h"
import "C"

import (
	"math"
	"unsafe"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/errs"
)

// Invariant of unsafe in this package: the C caller vouches that a pointer which is not null
// leads to as many items as it says, for the length of the call. Nothing keeps them after it.

// Go's int holds every int64_t, or this does not compile.
const _ int = math.MaxInt64

// maxBytes is more than any address space holds, so a longer array is a wrong argument.
const maxBytes = 1 << 57

// array returns the n items at p.
func array[T any, N C.int64_t | C.size_t](name string, p *T, n N) ([]T, error) {
	switch {
	case uint64(n) > maxBytes/uint64(unsafe.Sizeof(*p)):
		return nil, errs.Errorf(ddt.ErrInvalid, "%s cannot have the length %d", name, n)
	case p == nil && n > 0:
		return nil, nullPointer(name)
	}
	return unsafe.Slice(p, n), nil
}

func ints(p *C.int64_t, n C.int64_t) ([]int, error) {
	return array("a list", (*int)(unsafe.Pointer(p)), n)
}

func bind(view *C.ddt_view) (ddt.View, *entry, error) {
	if view == nil {
		return ddt.View{}, nil, nullPointer("a view")
	}
	e, err := find(view._type)
	if err != nil {
		return ddt.View{}, nil, err
	}
	memory, err := array("a view's memory", (*byte)(view.memory), view.length)
	if err != nil {
		return ddt.View{}, nil, err
	}
	v, err := ddt.BindAt(memory, int(view.origin), e.typ, int(view.count))
	if err == nil && view.encoding != C.DDT_NATIVE {
		v = v.As(ddt.Encoding(view.encoding))
		err = v.Err()
	}
	return v, e, err
}
