package move

import (
	"io"
	"runtime/metrics"
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/errs"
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
	if b := mem.OnStack(h.s.backing); b != nil && h.s.off == 0 && len(p) >= h.s.size {
		stream, memory := mem.NoEscape(unsafe.Pointer(unsafe.SliceData(p))), mem.NoEscape(h.s.base)
		if whole := b.whole[engine.Pack].Load(); whole.suits(h.s.size, stream, memory) {
			if whole.Generated {
				whole.Code.Run(stream, memory)
			} else {
				whole.Run(engine.Operands{Dst: stream, Src: memory})
			}
			return h.s.size, nil
		}
	}
	return transferAll(h.s, p, engine.Pack)
}

// Unpack is the reverse of Pack. The two are written out because a shared function would be a call.
//
//go:nosplit
func Unpack(h Handle, p []byte) (int, error) {
	if b := mem.OnStack(h.s.backing); b != nil && h.s.off == 0 && len(p) >= h.s.size {
		stream, memory := mem.NoEscape(unsafe.Pointer(unsafe.SliceData(p))), mem.NoEscape(h.s.base)
		if whole := b.whole[engine.Unpack].Load(); whole.suits(h.s.size, stream, memory) {
			if whole.Generated {
				whole.Code.Run(memory, stream)
			} else {
				whole.Run(engine.Operands{Dst: memory, Src: stream})
			}
			return h.s.size, nil
		}
	}
	return transferAll(h.s, p, engine.Unpack)
}

// suits reports whether s, which may be nil, moves size bytes, and whether they lie clear of the instance's memory.
func (s *shortcut) suits(size int, stream, memory unsafe.Pointer) bool {
	return s != nil && size == s.size && s.gap.Separates(stream, memory)
}

func transferAll(s Stream, p []byte, dir engine.Direction) (int, error) {
	if len(p) < s.size {
		return 0, errs.Errorf(io.ErrShortBuffer, "the buffer has %d bytes, and the stream %d", len(p), s.size)
	}
	if b := mem.OnStack(s.backing); s.size > 0 && b.plain && s.size == b.plan.size && b.whole[dir].Load() == nil {
		var call engine.Shortcut
		if one := b.plan.One; b.plan.Shortcut(&call, dir) {
			b.whole[dir].Store(&shortcut{call, one.Size, mem.GapOf(0, one.Size, one.Lo, one.Hi)})
		}
	}
	return s.transfer(dir, p[:s.size], nil)
}
