package move

import (
	"io"
	"runtime/metrics"
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/layout"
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
	return Stream{kernel.NoEscape(s.base), (*backing)(kernel.NoEscape(unsafe.Pointer(s.backing))), s.off, s.size}
}

// noEscape hides any other pointer, on the same terms.
func noEscape[T any](p *T) *T { return (*T)(kernel.NoEscape(unsafe.Pointer(p))) }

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

// Pack packs all of a Stream into p. One hot instance that lies clear of p goes straight to its
// kernel, since for a small layout each call on the way is a large part of the time.
//
//go:nosplit
func Pack(h Handle, p []byte) (int, error) {
	if b := noEscape(h.s.backing); b != nil && h.s.off == 0 && len(p) >= h.s.size {
		stream, memory := kernel.NoEscape(unsafe.Pointer(unsafe.SliceData(p))), kernel.NoEscape(h.s.base)
		if whole := b.whole[kernel.Pack].Load(); whole.Suits(h.s.size, stream, memory) {
			if whole.Prebuilt == nil {
				whole.Run(stream, memory)
			} else {
				whole.Prebuilt(stream, memory, 0, whole.Count)
			}
			return h.s.size, nil
		}
	}
	return transferAll(h.s, p, kernel.Pack)
}

// Unpack is the reverse of Pack. The two are written out because a shared function would be a call.
//
//go:nosplit
func Unpack(h Handle, p []byte) (int, error) {
	if b := noEscape(h.s.backing); b != nil && h.s.off == 0 && len(p) >= h.s.size {
		stream, memory := kernel.NoEscape(unsafe.Pointer(unsafe.SliceData(p))), kernel.NoEscape(h.s.base)
		if whole := b.whole[kernel.Unpack].Load(); whole.Suits(h.s.size, stream, memory) {
			if whole.Prebuilt == nil {
				whole.Run(memory, stream)
			} else {
				whole.Prebuilt(memory, stream, 0, whole.Count)
			}
			return h.s.size, nil
		}
	}
	return transferAll(h.s, p, kernel.Unpack)
}

func transferAll(s Stream, p []byte, dir kernel.Direction) (int, error) {
	if len(p) < s.size {
		return 0, errs.Errorf(io.ErrShortBuffer, "the buffer has %d bytes, and the stream %d", len(p), s.size)
	}
	if b := noEscape(s.backing); s.size > 0 && b.plain && s.size == b.plan.size && b.whole[dir].Load() == nil {
		if whole := b.plan.Shortcut(dir); whole != nil {
			b.whole[dir].Store(whole)
		}
	}
	return s.transfer(dir, p[:s.size], nil)
}
