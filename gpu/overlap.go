package gpu

import (
	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/plan"
	"github.com/ddt/ddt/internal/plan/prove"
)

const (
	// maxOrdered bounds what one thread writes in stream order, to a fraction of
	// a second: displays reset a GPU whose kernel runs much longer.
	maxOrdered = 256 << 10
	// maxTemporary is the host's limit.
	maxTemporary = 256 << 20
	// proofBudget bounds the steps spent on proving two Views apart.
	proofBudget = 1 << 16
)

// needsOrder reports whether p may name a byte twice.
func (p part) needsOrder() bool {
	if p.size == 1 || p.typ.IsDisjoint(p.count) {
		return false
	}
	// Instances that overlap each other can still be written one at a time.
	each := p.typ.Size()
	return !p.typ.IsDisjoint((p.off+p.size-1)/each - p.off/each + 1)
}

func (v View) checkWritable() error {
	for _, p := range v.parts {
		if p.size > maxOrdered && p.needsOrder() {
			return errorf(ddt.ErrLimit, "the destination may name a byte twice, so one thread must write it in stream order; "+
				"its %d bytes are more than the %d allowed for that", p.size, maxOrdered)
		}
	}
	return nil
}

// apart reports whether two Views are proved to share no byte.
func apart(a, b View) bool {
	prover := prove.Prover{Budget: proofBudget}
	for _, p := range a.parts {
		for _, q := range b.parts {
			if p.buffer.memory.Base != q.buffer.memory.Base {
				continue
			}
			if !p.pieces(func(x plan.Piece) bool {
				return q.pieces(func(y plan.Piece) bool { return prover.Apart(x, y) })
			}) {
				return false
			}
		}
	}
	return true
}

// pieces walks p, placed in its allocation.
func (p part) pieces(yield func(plan.Piece) bool) bool {
	all := p.cache.planOf(p.typ, p.count)
	return plan.Walk(all.Root, p.buffer.memory.Offset+p.origin+all.Disp, p.off, p.size, yield)
}

// setAside queues a copy of src's stream to scratch memory, and returns that.
func (s *Stream) setAside(src View) (View, error) {
	if src.size > maxTemporary {
		return View{}, errorf(ddt.ErrOverlap, "that takes a temporary of %d bytes, and the limit is %d", src.size, maxTemporary)
	}
	if err := s.reserve(&s.scratch, src.size); err != nil {
		return View{}, err
	}
	held := s.scratch.bytes(0, src.size).view()
	return held, s.copy(held, src)
}

// reserve makes one of s's own Buffers hold size bytes or more. Its contents may be lost.
func (s *Stream) reserve(b **Buffer, size int) error {
	if *b != nil && (*b).size >= size {
		return nil
	}
	err := (*b).Free()
	if *b = nil; err == nil {
		*b, err = s.device.Alloc(size)
	}
	return err
}
