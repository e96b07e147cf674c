package move

import (
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/errs"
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

// maxPlainCopy bounds one call of copy, which holds off the collector while it runs.
// The kernels cut longer blocks into steps.
const maxPlainCopy = 64 << 10

func (t *traversal) move(dir engine.Direction, op engine.Operation, p []byte, off int, paused *iterator) error {
	if paused == nil {
		paused = new(iterator)
		defer paused.stop()
	}
	stream := bytesStream(p)
	for done := 0; done < len(p); {
		block, err := paused.take(t, off+done, len(p)-done)
		if err != nil {
			return err
		}
		part, s := p[done:done+len(block)], bytesStream(block)
		switch at := stream.distanceTo(s); {
		case -len(block) < at && at < len(p):
			return errs.Errorf(errs.ErrOverlap, "a cursor's buffer shares memory with the traversal that it streams")
		case op.Op != elem.Replace || len(block) > maxPlainCopy:
			s.runKernel(s.backing.planFor(op.Op), dir, op, bytesStream(part))
		case dir == engine.Pack:
			copy(part, block)
		default:
			copy(block, part)
		}
		done += len(block)
	}
	return nil
}

// againstSlice does a move whose elements match and that is not empty, if one side is a plain slice and the two
// lie apart. That is mostly so, and needs no job.
func againstSlice(dst, src Stream, op engine.Operation) bool {
	switch d, s := dst.backing, src.backing; {
	case !d.plain || !s.plain || !d.dense && !s.dense || !boundsApart(dst, src):
		return false
	case s.dense:
		dst.runKernel(d.planFor(op.Op), engine.Unpack, op, bytesStream(src.memory(src.off, src.size)))
	case op.Op == elem.Replace && d.elems.Has(elem.Bool):
		return false // Packing would not make them 0 or 1.
	default:
		src.runKernel(s.planFor(op.Op), engine.Pack, op, bytesStream(dst.memory(dst.off, dst.size)))
	}
	return true
}
