package move

import (
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/plan"
)

// longCopySegment is the average length from which a side's segments are filled one by one,
// without a buffer.
const longCopySegment = 4 << 10

// route takes the most direct way between the two sides of a job that kernels can do.
func (j *job) route() error {
	dst, src, op := j.dst, j.src, j.op
	if p, ok := src.contiguous(); ok {
		return dst.move(kernel.Unpack, op, p, j.paused)
	}
	if p, ok := dst.contiguous(); ok && j.mayPack() {
		return src.move(kernel.Pack, op, p, j.paused)
	}
	pair := j.pair()
	if pair == nil {
		return j.withoutCode()
	}
	// Only a traversal can fail, and these are bound Types.
	pair.Run(dst.base, src.base, func(off, piece int) {
		if piece == 0 {
			_ = j.withoutCode()
		} else {
			_ = (&job{dst: dst.slice(off, dst.size-off), src: src.slice(off, src.size-off), op: j.op}).inTwoSteps(piece)
		}
	})
	return nil
}

// mayPack reports whether the source may be packed straight into the destination. That would not
// make its booleans 0 or 1, and arithmetic runs only on native elements.
func (j *job) mayPack() bool {
	return !j.dst.backing.elems.Has(elem.Bool) && (j.op == elem.Replace || !j.src.backing.recodes)
}

// pair returns the Pair of the two sides, if they are bound Types that have proved hot.
func (j *job) pair() *kernel.Pair {
	dst, src, op := j.dst, j.src, j.op
	// The pieces of a parallel job all differ, and arithmetic runs only on native elements.
	if dst.backing.plan == nil || src.backing.plan == nil || dst.backing.jobSize != 0 || op != elem.Replace && src.backing.recodes {
		return nil
	}
	d, s := dst.backing.planFor(op), src.backing.planFor(op)
	key, known := kernel.PairKey{Source: s.pairs().number, DstOff: dst.off, SrcOff: src.off, Size: dst.size, Op: op}, d.pairs()
	pair := known.Find(key)
	if pair == nil {
		pair = known.PlanIfHot(key, d.root(dst.off+dst.size), s.root(src.off+src.size))
	}
	if pair != nil && pair.Tiny != nil && op == elem.Replace && known.tiny.Load() == nil {
		known.tiny.Store(pair.Tiny)
	}
	return pair
}

// withoutCode is route for sides that are not contiguous.
func (j *job) withoutCode() error {
	dst, src, op := j.dst, j.src, j.op
	d, s := dst.backing, src.backing
	if d.plan != nil && s.plan != nil && moveDirectly(dst, src, op) {
		return nil
	}
	if !d.traverses && !s.traverses && max(dst.batch(), src.batch()) == 0 {
		switch {
		case !d.converts && src.hasLongSegments():
			return bySegments(src, dst, kernel.Unpack, op)
		case j.mayPack() && dst.hasLongSegments():
			return bySegments(dst, src, kernel.Pack, op)
		}
	}
	return j.inTwoSteps(j.pieceSize())
}

// inTwoSteps packs and then unpacks, a piece at a time.
func (j *job) inTwoSteps(piece int) error {
	var paused *iterator
	if j.dst.backing.traverses {
		paused = new(iterator)
		defer paused.stop()
	}
	return j.throughBuffer(piece, func(part Stream, p []byte) error { return part.move(kernel.Unpack, j.op, p, paused) })
}

// move packs or unpacks all of s with any operation, and checks nothing.
func (s Stream) move(dir kernel.Direction, op elem.Op, p []byte, paused *iterator) error {
	switch b := s.backing; {
	case b.plan != nil:
		s.runKernel(b.planFor(op), dir, op, bytesStream(p))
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
func (s Stream) runKernel(p *typePlan, dir kernel.Direction, op elem.Op, other Stream) {
	dst, src := s.base, other.base
	if dir == kernel.Pack {
		dst, src = src, dst
	}
	p.Run(dir, op, p.root(s.off+s.size), dst, src, s.off, s.size, s.backing.jobSize)
}

// moveDirectly moves between bound Types with no buffer, if their shapes allow it.
func moveDirectly(dst, src Stream, op elem.Op) bool {
	if dst.backing.recodes || src.backing.recodes {
		return false
	}
	d, s := dst.backing.planFor(op), src.backing.planFor(op)
	to, from := d.root(dst.off+dst.size), s.root(src.off+src.size)
	// Comparing plans takes a pass over their lists, which a short slice cannot afford.
	if dst.off == src.off && dst.batch() == 0 && (d == s || dst.size >= d.size/2) && plan.Equal(to, from) {
		dst.runKernel(d, kernel.Mirror, op, src)
		return true
	}
	return op == elem.Replace && kernel.CopyNests(
		kernel.Range{Root: to, Base: kernel.NoEscape(dst.base), Off: dst.off}, kernel.Range{Root: from, Base: kernel.NoEscape(src.base), Off: src.off}, dst.size, dst.backing.jobSize)
}

// batch returns the size below which ranges of s run markedly slower, or 0.
func (s Stream) batch() int {
	if s.backing.plan == nil {
		return 0
	}
	return kernel.Batch(s.root(), max(s.size, s.backing.jobSize))
}

func (s Stream) hasLongSegments() bool {
	return !s.backing.recodes && s.size/longCopySegment >= s.NumSegments()
}

// bySegments uses each segment of long as the packed side of a range of other.
func bySegments(long, other Stream, dir kernel.Direction, op elem.Op) error {
	var err error
	done := 0
	long.borrowParts(func(part Stream, _ int) bool {
		return part.boundSegments(func(segment []byte) bool {
			err = other.slice(done, len(segment)).move(dir, op, segment, nil)
			done += len(segment)
			return err == nil
		})
	})
	return err
}

// pieceSize returns how much of a job goes through a buffer at once.
func (j *job) pieceSize() int {
	return min(max(kernel.StepSize, j.dst.batch(), j.src.batch()), bufferSize)
}

// throughBuffer packs the source into a small buffer piece by piece, and gives each to
// deliver with its range of the destination. No piece ends inside an element that must
// be stored whole.
func (j *job) throughBuffer(step int, deliver func(part Stream, p []byte) error) error {
	dst, src := j.dst, j.src
	b := newBuffer(step)
	defer b.release()
	var paused *iterator
	if src.backing.traverses {
		paused = new(iterator)
		defer paused.stop()
	}
	for done := 0; done < dst.size; {
		end := done + min(step, dst.size-done)
		_, before := dst.elementAt(end, j.op)
		p := b.bytes[:end-before-done]
		if err := src.slice(done, len(p)).move(kernel.Pack, elem.Replace, p, paused); err != nil {
			return err
		}
		if err := deliver(dst.slice(done, len(p)).noEscape(), p); err != nil {
			return err
		}
		done += len(p)
	}
	return nil
}
