//go:build linux && (amd64 || arm64)

package main

// #include "private.h"
import "C"

import (
	"io"
	"slices"
	"unsafe"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/errs"
)

//export goParse
func goParse(text *C.char, handle *C.ddt_type) C.int {
	return status(func() error {
		if text == nil {
			return nullPointer("the text")
		}
		t, err := ddt.Parse(C.GoString(text))
		if err != nil {
			return err
		}
		return issue(t, handle)
	})
}

// withType is status for a function of one type.
func withType(handle C.ddt_type, body func(t *ddt.Type) error) C.int {
	return status(func() error {
		e, err := find(handle)
		if err != nil {
			return err
		}
		return body(e.typ)
	})
}

//export goFormat
func goFormat(handle C.ddt_type, text *C.char, capacity C.size_t, length *C.size_t) C.int {
	return withType(handle, func(t *ddt.Type) error {
		if length == nil {
			return nullPointer("the length")
		}
		buffer, err := array("the text", (*byte)(unsafe.Pointer(text)), capacity)
		if err != nil {
			return err
		}
		notation, err := t.MarshalText()
		if err != nil {
			return err
		}
		if text != nil {
			if len(buffer) <= len(notation) {
				return errs.Errorf(io.ErrShortBuffer, "the buffer has %d bytes, and the text needs %d", len(buffer), len(notation)+1)
			}
			buffer[copy(buffer, notation)] = 0
		}
		*length = C.size_t(len(notation))
		return nil
	})
}

var numLists = [...]int{
	C.DDT_INDEXED: 2, C.DDT_HINDEXED: 2, C.DDT_INDEXED_BLOCK: 1, C.DDT_HINDEXED_BLOCK: 1,
	C.DDT_STRUCT: 2, C.DDT_SUBARRAY: 3, C.DDT_DARRAY: 4, C.DDT_STRIDED: 2,
}

//export goConstruct
func goConstruct(call *C.ddt_call, handle *C.ddt_type) C.int {
	return status(func() error {
		var lists [len(call.lists)][]int
		for i := range numLists[call.constructor] {
			list, err := ints(call.lists[i], call.n)
			if err != nil {
				return err
			}
			lists[i] = list
		}
		members, err := membersOf(call)
		if err != nil {
			return err
		}
		return issue(construct(call, lists, members), handle)
	})
}

func membersOf(call *C.ddt_call) ([]*ddt.Type, error) {
	n := C.int64_t(1)
	if call.constructor == C.DDT_STRUCT {
		n = call.n
	}
	handles, err := array("the members", call.members, n)
	if err != nil {
		return nil, err
	}
	members := slices.Grow([]*ddt.Type(nil), len(handles))
	for _, handle := range handles {
		e, err := find(handle)
		if err != nil {
			return nil, err
		}
		members = append(members, e.typ)
	}
	return members, nil
}

func construct(call *C.ddt_call, lists [4][]int, members []*ddt.Type) *ddt.Type {
	if call.constructor == C.DDT_STRUCT {
		return ddt.Struct(lists[0], lists[1], members)
	}
	a, b, c, old := int(call.numbers[0]), int(call.numbers[1]), int(call.numbers[2]), members[0]
	switch call.constructor {
	case C.DDT_CONTIGUOUS:
		return ddt.Contiguous(a, old)
	case C.DDT_VECTOR:
		return ddt.Vector(a, b, c, old)
	case C.DDT_HVECTOR:
		return ddt.HVector(a, b, c, old)
	case C.DDT_INDEXED:
		return ddt.Indexed(lists[0], lists[1], old)
	case C.DDT_HINDEXED:
		return ddt.HIndexed(lists[0], lists[1], old)
	case C.DDT_INDEXED_BLOCK:
		return ddt.IndexedBlock(a, lists[0], old)
	case C.DDT_HINDEXED_BLOCK:
		return ddt.HIndexedBlock(a, lists[0], old)
	case C.DDT_SUBARRAY:
		return ddt.Subarray(lists[0], lists[1], lists[2], ddt.Order(a), old)
	case C.DDT_DARRAY:
		dists := make([]ddt.Distribution, len(lists[1]))
		for axis, d := range lists[1] {
			dists[axis] = ddt.Distribution(d)
		}
		return ddt.Darray(a, b, lists[0], dists, lists[2], lists[3], ddt.Order(c), old)
	case C.DDT_RESIZED:
		return ddt.Resized(a, b, old)
	default:
		return ddt.Strided(lists[0], lists[1], old)
	}
}

//export goBounds
func goBounds(handle C.ddt_type, bounds *C.ddt_bounds) C.int {
	return withType(handle, func(t *ddt.Type) error {
		if bounds == nil {
			return nullPointer("the bounds")
		}
		lb, extent := t.Extent()
		trueLB, trueExtent := t.TrueExtent()
		*bounds = C.ddt_bounds{
			size: C.int64_t(t.Size()), lb: C.int64_t(lb), extent: C.int64_t(extent),
			true_lb: C.int64_t(trueLB), true_extent: C.int64_t(trueExtent),
		}
		return nil
	})
}

//export goCountSegments
func goCountSegments(handle C.ddt_type, count C.int64_t, n *C.int64_t) C.int {
	return withType(handle, func(t *ddt.Type) error {
		if n == nil {
			return nullPointer("the number of segments")
		}
		found, err := t.NumSegments(int(count))
		if err == nil {
			*n = C.int64_t(found)
		}
		return err
	})
}

//export goSegments
func goSegments(handle C.ddt_type, count, offset C.int64_t, segments *C.ddt_segment, capacity C.int64_t, n *C.int64_t) C.int {
	return withType(handle, func(t *ddt.Type) error {
		if n == nil {
			return nullPointer("the number of segments")
		}
		list, err := array("the segments", segments, capacity)
		if err != nil {
			return err
		}
		if _, err := t.NumSegments(int(count)); err != nil {
			return err
		}
		if size := int(count) * t.Size(); offset < 0 || int(offset) > size {
			return errs.Errorf(ddt.ErrBounds, "the offset %d is outside a stream of %d bytes", offset, size)
		}
		*n = 0
		for displacement, length := range t.Segments(int(count), int(offset)) {
			if *n == capacity {
				break
			}
			list[*n] = C.ddt_segment{displacement: C.int64_t(displacement), length: C.int64_t(length)}
			*n++
		}
		return nil
	})
}
