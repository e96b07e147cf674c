package move

import (
	"runtime/metrics"
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/mem"
)

// Invariant of unsafe in this file: a Stream's base is as Bind made it, and callers
// ask only for bytes that the Stream names.

var byteBacking = &cacheOf(layout.Element(elem.Byte)).native

// bytesStream is Bind of Byte, which cannot fail.
func bytesStream(p []byte) Stream {
	return Stream{unsafe.Pointer(unsafe.SliceData(p)), byteBacking, 0, len(p)}
}

// memory returns bytes that s names, by their distance from its base.
func (s Stream) memory(disp, length int) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(s.base, disp)), length)
}

// distanceTo subtracts two bases in one step, during which no stack can move.
func (s Stream) distanceTo(o Stream) int { return int(uintptr(o.base) - uintptr(s.base)) }

// address is for ordering memory that is on the heap, and so does not move.
func (s Stream) address(disp int) uintptr { return uintptr(s.base) + uintptr(disp) }

// noEscape hides the memory of s from escape analysis. The caller either keeps the result
// off the heap and to this goroutine, or knows that the memory is not on a stack.
func (s Stream) noEscape() Stream {
	return Stream{mem.NoEscape(s.base), (*backing)(mem.NoEscape(unsafe.Pointer(s.backing))), s.off, s.size}
}

// bounds returns those of the memory of a bound Type, from its base.
func (s Stream) bounds() (lo, hi int) {
	if s.backing.dense {
		return s.off, s.off + s.size
	}
	return s.backing.plan.boundsOfRange(s.off, s.size)
}

// liesClear reports whether size bytes at a distance miss those from lo to hi. Like
// addresses it wraps around, which on 32 bits the distance may have done.
func liesClear(at, size, lo, hi int) bool { return uint(at-lo+size-1) >= uint(hi-lo)+uint(size-1) }

// boundsApart reports whether the bounds of two bound Types do not meet.
func boundsApart(a, b Stream) bool {
	aLo, aHi := a.bounds()
	bLo, bHi := b.bounds()
	return liesClear(a.distanceTo(b)+bLo, bHi-bLo, aLo, aHi)
}

// mayBeOnStack reports whether the memory of s may lie on this goroutine's stack. A
// stack can move, so no other goroutine may point into it. Such memory would lie above
// this frame, and end within the size of all stacks together.
func (s Stream) mayBeOnStack() bool {
	if s.backing.plan == nil || s.backing.threads > 1 {
		return false // Concat and Parallel have made it escape.
	}
	var here [1]byte
	_, hi := s.bounds()
	end := bytesStream(here[:]).distanceTo(s) + hi
	stacks := []metrics.Sample{{Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(stacks)
	return end > 0 && uint64(end) <= stacks[0].Value.Uint64()
}
