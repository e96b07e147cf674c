package move

import (
	"cmp"

	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/nest"
	"github.com/ddt/ddt/internal/plan"
	"github.com/ddt/ddt/internal/plan/prove"
)

// do checks, separates, splits and runs any job. Nothing is written before all checks have passed.
func (j *job) do() error {
	isApart := j.dst.backing.plain && j.src.backing.plain && boundsApart(j.dst, j.src) || j.apart()
	if j.hasPlans() && j.gainsAsNest(isApart) {
		if done, err := j.doAsNest(isApart); done {
			return err
		}
	}
	if err := j.check(); err != nil {
		return err
	}
	if !isApart {
		if unit, backward, ok := j.shift(); ok {
			return j.inSteps(unit, backward)
		}
		temporary, err := newTemporary(j.src.size)
		defer temporary.release()
		if err != nil {
			return err
		}
		if err := j.copySource(temporary); err != nil {
			return err
		}
	}
	if threads := j.threads(); threads > 1 && j.split(threads) {
		return nil
	}
	return j.route()
}

// gainsAsNest reports whether it is worth trying to state all of the job as one Problem.
func (j *job) gainsAsNest(isApart bool) bool {
	switch {
	case j.pairsElements():
		return true
	case !isApart:
		return j.src.size > shortTemporary
	}
	// Against a plain slice, the Tree of the other side has the Problems ready.
	return j.flatSide() == neitherSide || j.pair != nil && j.dst.size <= tinyCopy
}

// doAsNest is do for a job that is one Problem, and needs no temporary. It reports false for any other.
func (j *job) doAsNest(isApart bool) (done bool, err error) {
	var room nest.Room
	n := j.bind()
	s, ok := j.state(&n, &room)
	defer s.release()
	if !ok {
		return false, nil
	}
	threads := j.threads()
	looked, err := n.check(threads)
	if err != nil || !isApart && !n.separate() {
		return err != nil, err
	}
	// Which fields need a check depends on the scales, unless all are alike.
	keeps := j.pair != nil && (!n.Has(nest.Scaled) || n.IsUniform())
	if keeps {
		j.keepChecks(&n, looked)
	}
	n.run(threads)
	if keeps {
		j.pair.add(&n.Problem, n.Arithmetic)
		j.pair.keep(0)
	}
	return true, nil
}

// keepChecks gives the pair of a job those of its Nest, which has not run. looked says that they read its values.
func (j *job) keepChecks(n *Nest, looked bool) {
	j.pair.elements[0], j.pair.flags = n.Fields[0], n.Flags
	if looked {
		check := n.Clone()
		check.Fields = n.appendSuspects(nil)
		check.OnlyCheck()
		j.pair.check.set(check, n.Arithmetic)
	}
}

// check finds the values that the destination cannot hold.
func (j *job) check() error {
	if j.converts() {
		return j.checkConversion()
	}
	if err := j.src.checkExternal32(engine.Pack, nil); err != nil || !j.dst.backing.converts {
		return err
	}
	if p, ok := j.src.contiguous(); ok {
		return j.dst.checkExternal32(engine.Unpack, p)
	}
	return j.throughBuffer(func(part Stream, p []byte) error { return part.checkExternal32(engine.Unpack, p) })
}

func (j *job) checkConversion() error {
	to, dstIsUniform := j.to.backing.elems.Only()
	from, srcIsUniform := j.from.backing.elems.Only()
	if b := &j.conversion.bounds; dstIsUniform && srcIsUniform && b.CheckPair(to, from, 0) == nil && !b.MayFail(to, from) {
		return nil
	}
	// A misfit that a thread has found may not be the first.
	if threads := j.threads(); threads > 1 && j.shareRecords(threads, (*job).findMisfit) {
		return nil
	}
	return j.findMisfit()
}

// apart reports whether the two sides are known to share no byte. A failed proof
// costs only a temporary, unless the job is too large for one. Then the answer is exact.
func (j *job) apart() bool {
	// Looking at a traversal takes a pass over it, which a cursor cannot afford.
	// The traversal then checks each block as it comes.
	skipTraversals := j.paused != nil
	return ProvedApart(j.dst, j.src, skipTraversals) || j.src.size > MaxTemporary && exactlyApart(j.dst, j.src, skipTraversals)
}

// shift reports whether the source is the destination, moved or not, such that a walk through the records
// of the streams, forward or backward, reads each byte before it overwrites it.
func (j *job) shift() (unit recordSize, backward, ok bool) {
	dst, src := j.dst, j.src
	if !j.hasPlans() || dst.size <= stepSize || dst.size != src.size || dst.off != src.off {
		return unit, false, false
	}
	// A step must not cut an element that is swapped or computed on.
	whole := job{to: dst.As(layout.Native), from: src.As(layout.Native), op: j.op, conversion: j.conversion}
	if whole.to.Err() != nil || whole.from.Err() != nil {
		return unit, false, false
	}
	unit, ok = whole.recordSize()
	to, from := whole.to.root(), whole.from.root()
	if !ok || unit.dst != unit.src || unit.dst > MaxTemporary || !plan.Equal(to, from) {
		return unit, false, false
	}
	distance := dst.distanceTo(src)
	return unit, distance < 0, distance == 0 && dst.isDisjoint() || prove.Ascends(to)
}

// inSteps runs a job whose source is its destination, shifted. Each step has a short temporary.
func (j *job) inSteps(unit recordSize, backward bool) error {
	records := max(stepSize/unit.src, 1)
	steps := (j.src.size-1)/(records*unit.src) + 1
	temporary := newBuffer(records * unit.src)
	defer temporary.release()
	for i := range steps {
		if backward {
			i = steps - 1 - i
		}
		step := j.records(unit, i*records, records)
		temporary.bytes = temporary.bytes[:cap(temporary.bytes)][:step.src.size]
		if err := cmp.Or(step.copySource(temporary), step.route()); err != nil {
			return err
		}
	}
	return nil
}

func sizeUnless(err error, size int) (int, error) {
	if err != nil {
		return 0, err
	}
	return size, nil
}
