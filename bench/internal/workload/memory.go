package workload

import (
	"math/rand/v2"
	"os"
	"unsafe"
)

// The casts here are sound because they are only ever between bytes and types
// that hold no pointers, over memory that Alloc has aligned.

// Alloc returns size bytes that begin skew bytes into a page.
func Alloc(size, skew int) []byte {
	page := os.Getpagesize()
	buf := make([]byte, page+skew+size)
	start := int(-uintptr(unsafe.Pointer(&buf[0]))%uintptr(page)) + skew
	return buf[start : start+size : start+size]
}

// As returns the memory of p as a slice of T.
func As[T any](p []byte) []T {
	var element T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(p))), len(p)/int(unsafe.Sizeof(element)))
}

// Noise returns size seeded random bytes. Bit 6 of each is clear, so that no
// number made of them is a NaN, which a contender that moves values may change.
func Noise(size int, seed uint64) []byte {
	p := Alloc(size+7, 0)
	source := rand.NewPCG(seed, 0)
	words := As[uint64](p)
	for i := range words {
		words[i] = source.Uint64() &^ 0x4040404040404040
	}
	return p[:size]
}
