package move

import (
	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/nest"
	"github.com/ddt/ddt/internal/plan"
)

// This file runs a job that has passed its checks, and is not one Problem as a whole.

// A flatSide is the one that can serve as the stream of the other.
type flatSide uint8

const (
	neitherSide flatSide = iota
	flatSource
	flatDestination
)

func (j *job) flatSide() flatSide {
	switch {
	case j.src.isContiguous():
		return flatSource
	case j.dst.isContiguous() && j.mayPack():
		return flatDestination
	}
	return neitherSide
}

// mayPack reports whether the source may be packed straight into the destination. That would not
// make its booleans 0 or 1, and arithmetic runs only on native elements.
func (j *job) mayPack() bool {
	return j.op == elem.Replace && !j.dst.backing.elems.Has(elem.Bool) || j.op != elem.Replace && !j.src.backing.recodes
}

// route takes the first way that fits, on this goroutine.
func (j *job) route() error {
	dst, src, op := j.dst, j.src, j.operation()
	if j.pairsElements() {
		return j.betweenStreams()
	}
	switch j.flatSide() {
	case flatSource:
		p, _ := src.contiguous()
		return dst.move(engine.Unpack, op, p, j.paused)
	case flatDestination:
		p, _ := dst.contiguous()
		return src.move(engine.Pack, op, p, j.paused)
	}
	mirrors, rest := j.mirrors(), *j
	if !mirrors {
		rest = j.afterNests()
	}
	if j.pair != nil && !j.isRecoded {
		j.pair.mirrors, j.pair.arithmetic = mirrors, op.Arithmetic
		j.pair.keep(rest.dst.size)
	}
	if mirrors {
		j.mirror()
		return nil
	}
	return rest.sideBySide()
}

func (j *job) mirror() {
	j.dst.runKernel(j.dst.backing.planFor(j.op), engine.Mirror, j.operation(), j.src)
}

// sideBySide runs each side on its own plan, against the stream.
func (j *job) sideBySide() error {
	dst, src, op := j.dst, j.src, j.operation()
	switch {
	case dst.size == 0:
		return nil
	case dst.backing.traverses || src.backing.traverses || dst.size < 2*longCopySegment || max(dst.batch(), src.batch()) > 0:
	case !dst.backing.converts && src.hasLongSegments():
		return bySegments(src, dst, engine.Unpack, op)
	case j.mayPack() && dst.hasLongSegments():
		return bySegments(dst, src, engine.Pack, op)
	}
	var paused *iterator
	if dst.backing.traverses {
		paused = new(iterator)
		defer paused.stop()
	}
	return j.throughBuffer(func(part Stream, p []byte) error { return part.move(engine.Unpack, op, p, paused) })
}

// mirrors reports whether both sides are the same range of equal plans.
func (j *job) mirrors() bool {
	dst, src := j.dst, j.src
	if !j.hasPlans() || dst.backing.recodes || src.backing.recodes || dst.off != src.off {
		return false
	}
	d, s := dst.backing.planFor(j.op), src.backing.planFor(j.op)
	// Comparing plans takes a pass over their lists, which a short slice cannot afford.
	return (d == s || dst.size >= d.size/2) && plan.Equal(d.root(dst.off+dst.size), s.root(src.off+src.size))
}

// afterNests runs the first few parts of a long job that are Problems, such as the rest of a row and then
// all whole rows. It returns what is left.
func (j *job) afterNests() job {
	const maxNests, leastSize = 6, 8 << 10
	rest := *j
	for i := 0; i < maxNests && rest.dst.size >= leastSize && j.hasPlans(); i++ {
		size := commonStart(rest.lead(rest.dst), rest.lead(rest.src))
		if size == 0 {
			break
		}
		var room nest.Room
		start := rest.piece(0, size, 0, size)
		n := start.bind()
		s, ok := start.state(&n, &room)
		if ok {
			engine.Run(&n.Problem, n.At, max(j.dst.size, j.dst.backing.jobSize), n.Arithmetic)
			j.pair.add(&n.Problem, n.Arithmetic)
			rest = rest.piece(size, rest.dst.size-size, size, rest.src.size-size)
		}
		s.release()
		if !ok {
			break
		}
	}
	return rest
}

// commonStart returns the most bytes that are whole items of two pieces.
func commonStart(dst, src plan.Piece) int {
	unit := func(p plan.Piece) int {
		if p.Node.Kind <= plan.Loop {
			return p.Node.Start(1)
		}
		return p.Size()
	}
	a, b, most := unit(dst), unit(src), min(dst.Size(), src.Size())
	if a/arith.GCD(a, b) > most/b {
		return 0
	}
	return most - most%(a/arith.GCD(a, b)*b)
}

// longCopySegment is the average length from which a side's segments are filled one by one,
// without a buffer.
const longCopySegment = 4 << 10

func (s Stream) hasLongSegments() bool {
	return !s.backing.recodes && s.size/longCopySegment >= s.NumSegments()
}

// bySegments uses each segment of long as the packed side of a range of other.
func bySegments(long, other Stream, dir engine.Direction, op engine.Operation) error {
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

// throughBuffer packs the source into a small buffer piece by piece, and gives each to
// deliver with its range of the destination. No piece ends inside an element that must
// be stored whole.
func (j *job) throughBuffer(deliver func(part Stream, p []byte) error) error {
	dst, src := j.dst, j.src
	step := min(max(stepSize, dst.batch(), src.batch()), bufferSize)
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
		if err := src.slice(done, len(p)).move(engine.Pack, engine.Operation{}, p, paused); err != nil {
			return err
		}
		if err := deliver(dst.slice(done, len(p)).noEscape(), p); err != nil {
			return err
		}
		done += len(p)
	}
	return nil
}
