package move

import (
	"io"
	"unsafe"

	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/mem"
)

// Invariant of unsafe in this file: a shortcut is given only the memory that it was made for.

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

// TransferAt packs or unpacks as much of p as s holds from off on.
func (s Stream) TransferAt(dir engine.Direction, p []byte, off int64) (int, error) {
	return s.transferAt(dir, p, off, nil)
}

func (s Stream) transferAt(dir engine.Direction, p []byte, off int64, paused *iterator) (int, error) {
	if off < 0 {
		return 0, errs.Errorf(errs.ErrInvalid, "the stream offset is negative: %d", off)
	}
	start := int(min(off, int64(s.size)))
	n := min(len(p), s.size-start)
	return s.slice(start, n).transfer(dir, p[:n], paused)
}

// transfer packs or unpacks all of s. p has its size.
func (s Stream) transfer(dir engine.Direction, p []byte, paused *iterator) (int, error) {
	if len(p) == 0 {
		return 0, s.Err()
	}
	bytes := bytesStream(p)
	// Most calls have nothing to check, to separate or to split.
	if b := s.backing; b.plain {
		if lo, hi := s.bounds(); liesClear(s.distanceTo(bytes), len(p), lo, hi) {
			s.runKernel(b.plan, dir, engine.Operation{}, bytes)
			return len(p), nil
		}
	}
	j := job{dst: bytes, src: s, paused: paused}
	if dir == engine.Unpack {
		j.dst, j.src = s, bytes
	}
	return sizeUnless(mem.OnStack(&j).do(), len(p))
}
