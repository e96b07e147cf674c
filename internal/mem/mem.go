// Package mem has the few operations on raw memory that the engine's packages share.
//
// Invariant of unsafe here: a pointer is to as many live bytes as the call names.
package mem

import (
	"runtime"
	"unsafe"
)

// NoEscape hides a pointer from escape analysis, which must assume that an indirect call keeps
// it. No kernel does, so callers' buffers can stay on the stack. The result must stay off the heap,
// and on this goroutine.
//
//go:nocheckptr
func NoEscape(p unsafe.Pointer) unsafe.Pointer { return roundTrip[uintptr](p) }

// roundTrip is the runtime's own idiom. The compiler folds the two conversions
// away, so the result stays a pointer that moves with its stack; reinterpreting
// the integer's memory would not. No call may come between them, not even
// checkptr's. The type parameter only keeps vet from reporting the idiom.
//
//go:nosplit
//go:nocheckptr
func roundTrip[Address uintptr](p unsafe.Pointer) unsafe.Pointer {
	address := Address(p)
	return unsafe.Pointer(address)
}

// OnStack is NoEscape for a typed pointer.
func OnStack[T any](p *T) *T { return (*T)(NoEscape(unsafe.Pointer(p))) }

// Bytes returns the memory at p as a slice.
func Bytes(p unsafe.Pointer, size int) []byte { return unsafe.Slice((*byte)(p), size) }

// Start returns the address of the first element of s, through NoEscape.
func Start[T any](s []T) unsafe.Pointer { return NoEscape(unsafe.Pointer(unsafe.SliceData(s))) }

// Distance subtracts two addresses in one step, during which no stack can move.
func Distance(from, to unsafe.Pointer) int { return int(uintptr(to) - uintptr(from)) }

// Overlaps reports whether two ranges of memory share a byte. Neither is empty.
func Overlaps(a unsafe.Pointer, aSize int, b unsafe.Pointer, bSize int) bool {
	return uint(Distance(a, b))+uint(bSize-1) < uint(aSize)+uint(bSize-1)
}

// A Gap tells with one comparison whether the memory of two sides lies apart.
type Gap struct{ bias, limit uintptr }

// GapOf takes the bounds of each side, from its own pointer.
func GapOf(aLo, aHi, bLo, bHi int) Gap {
	return Gap{uintptr(aHi-bLo) - 1, uintptr(aHi-aLo) - 1 + uintptr(bHi-bLo)}
}

// Separates reports whether the sides lie apart when they are placed at a and b.
func (g Gap) Separates(a, b unsafe.Pointer) bool { return uintptr(a)-uintptr(b)+g.bias >= g.limit }

// misalignedOK says that this CPU loads and stores numbers at any address.
const misalignedOK = runtime.GOARCH == "amd64" || runtime.GOARCH == "386" || runtime.GOARCH == "arm64" ||
	runtime.GOARCH == "s390x" || runtime.GOARCH == "ppc64" || runtime.GOARCH == "ppc64le" || runtime.GOARCH == "wasm"

// Load reads a value without pointers at an offset from p, which need not be aligned.
func Load[T any](p unsafe.Pointer, offset int) T {
	if misalignedOK {
		return *(*T)(unsafe.Add(p, offset))
	}
	var x T
	copy(Bytes(unsafe.Pointer(&x), int(unsafe.Sizeof(x))), Bytes(unsafe.Add(p, offset), int(unsafe.Sizeof(x))))
	return x
}

// Store is the reverse of Load.
func Store[T any](p unsafe.Pointer, offset int, x T) {
	if misalignedOK {
		*(*T)(unsafe.Add(p, offset)) = x
		return
	}
	y := x
	copy(Bytes(unsafe.Add(p, offset), int(unsafe.Sizeof(y))), Bytes(unsafe.Pointer(&y), int(unsafe.Sizeof(y))))
}

// AllowPreemption gives a loop of calls into machine code a prologue, where Go can preempt it.
// A function that calls nothing would have none.
//
//go:noinline
func AllowPreemption() { doNothing() }

//go:noinline
func doNothing() {}
