package move

import (
	"github.com/ddt/ddt/internal/engine"
)

// This file hands a Stream to the Tree of its plan, against a slice of bytes.

// move packs or unpacks all of s with any operation, and checks nothing.
func (s Stream) move(dir engine.Direction, op engine.Operation, p []byte, paused *iterator) error {
	switch b := s.backing; {
	case b.plan != nil:
		s.runKernel(b.planFor(op.Op), dir, op, bytesStream(p))
		return nil
	case b.traversal != nil:
		return b.traversal.move(dir, op, p, s.off, paused)
	default:
		var err error
		s.borrowParts(func(part Stream, at int) bool {
			err = part.move(dir, op, p[at:at+part.size], paused)
			return err == nil
		})
		return err
	}
}

// runKernel moves s, a bound Type, with one of that Type's plans.
func (s Stream) runKernel(p *typePlan, dir engine.Direction, op engine.Operation, other Stream) {
	dst, src := s.base, other.base
	if dir == engine.Pack {
		dst, src = src, dst
	}
	p.Run(dir, op, p.root(s.off+s.size), dst, src, s.off, s.size, s.backing.jobSize)
}

// batch returns the size below which ranges of s run markedly slower, or 0.
func (s Stream) batch() int {
	if s.backing.plan == nil {
		return 0
	}
	return engine.Batch(s.root(), max(s.size, s.backing.jobSize))
}
