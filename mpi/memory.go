package mpi

// Invariant of unsafe in this file: addresses are taken only of C memory and of the
// Go heap, neither of which moves.

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/ddt/ddt"
)

// A span is the memory from start up to end.
type span struct{ start, end uintptr }

func spanOf[E any](s []E) span {
	start := uintptr(unsafe.Pointer(unsafe.SliceData(s)))
	return span{start, start + uintptr(len(s))*unsafe.Sizeof(s[0])}
}

func (s span) overlaps(other span) bool { return s.start < other.end && other.start < s.end }

// allocations are the memory of Alloc and of Arrays, by address. The library's lock guards them.
var allocations []span

// findAllocation returns the index of the first allocation at or above an address.
func findAllocation(address uintptr) (i int, exact bool) {
	return slices.BinarySearchFunc(allocations, address, func(s span, address uintptr) int { return cmp.Compare(s.start, address) })
}

func addAllocation(s span) {
	i, _ := findAllocation(s.start)
	allocations = slices.Insert(allocations, i, s)
}

func removeAllocation(start uintptr) (found bool) {
	i, found := findAllocation(start)
	if found {
		allocations = slices.Delete(allocations, i, i+1)
	}
	return found
}

func isAllocated(s span) bool {
	i, exact := findAllocation(s.start)
	if !exact {
		i--
	}
	return i >= 0 && s.end <= allocations[i].end
}

// Alloc returns n zeroed elements of C memory, which a network may read and write
// with no copy. That is not safe for Go's own memory; see the package's
// documentation. E must hold no pointers.
//
// The slice is valid until [Free], also before [Init] and after [Finalize].
func Alloc[E any](n int) ([]E, error) {
	if err := ddt.Of[E]().Err(); err != nil {
		return nil, err
	}
	size := int(unsafe.Sizeof(*new(E)))
	lock()
	defer library.Unlock()
	switch {
	case readiness() == notBuilt:
		return nil, notBuilt.err()
	case n < 0:
		return nil, invalid("cannot allocate %d elements", n)
	case n == 0 || size == 0:
		return make([]E, n), nil
	}
	memory := calloc(n, size)
	if memory == nil {
		return nil, errorf(ddt.ErrLimit, "there is no memory for %d elements of %d bytes", n, size)
	}
	s := unsafe.Slice((*E)(memory), n)
	addAllocation(spanOf(s))
	return s, nil
}

// Free releases a slice that [Alloc] returned. Nothing may use the memory afterwards,
// so Views of it must be dropped, and Exchanges of those closed or rebound.
func Free[E any](s []E) error {
	whole := spanOf(s[:cap(s)])
	if whole.start == whole.end {
		return nil
	}
	lock()
	defer library.Unlock()
	if !removeAllocation(whole.start) {
		return invalid("the slice did not come from Alloc, or has been freed")
	}
	free(unsafe.Pointer(unsafe.SliceData(s)))
	return nil
}

// elementsIn returns C memory as elements, which hold no pointers. It is aligned for them.
func elementsIn[E any](memory []byte) []E {
	return unsafe.Slice((*E)(unsafe.Pointer(unsafe.SliceData(memory))), len(memory)/int(unsafe.Sizeof(*new(E))))
}

// bytesOf is the reverse of elementsIn, for any memory.
func bytesOf[E any](s []E) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(*new(E))))
}
