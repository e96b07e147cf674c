package move

import (
	"cmp"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/nest"
)

// do checks, separates, splits and runs any job. Nothing is written before all checks have passed.
func (j *job) do() error {
	isApart := j.dst.backing.plain && j.src.backing.plain && boundsApart(j.dst, j.src) || j.apart()
	// Against a plain slice, the Tree of the other side has the Problems ready.
	if j.hasPlans() && (!isApart || j.pair != nil && j.dst.size <= tinyCopy || j.pairsElements() || j.flatSide() == neitherSide) {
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
	n.run(threads)
	if !looked {
		j.pair.add(&n)
		j.pair.keep(0)
	}
	return true, nil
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
	// A misfit that a thread has found may not be the first.
	if threads := j.threads(); threads > 1 && j.shareRecords(threads, (*job).findMisfit) {
		return nil
	}
	return j.findMisfit()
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

// Up to tinyCopy bytes, a buffer on the stack costs less than any other.
const tinyCopy = 256

// Copy moves the stream of src to dst, and returns its size.
func Copy(dst, src Stream) (int, error) {
	if dst.size == src.size && dst.size > 0 && dst.off|src.off == 0 && dst.backing.plain && src.backing.plain {
		to, from := mem.NoEscape(dst.base), mem.NoEscape(src.base)
		if d, s := dst.backing.plan.pairing.Load(), src.backing.plan.pairing.Load(); d != nil && s != nil {
			if c := d.latest.Load(); c != nil && c.source == s.number && c.size == dst.size && c.gap.Separates(to, from) {
				c.Run(to, from)
				return dst.size, nil
			}
		}
	}
	return copyAny(dst, src)
}

func copyAny(dst, src Stream) (int, error) {
	done, empty := runPair(dst, src, pairKind(elem.Replace))
	if done {
		return dst.size, nil
	}
	if err := CheckCopy(dst, src); err != nil || dst.size == 0 {
		return 0, err
	}
	if dst.size <= tinyCopy && empty == nil {
		return throughStack(dst, src)
	}
	j := job{dst: dst, src: src, pair: empty}
	if d := dst.backing; d.recodes && !d.converts && d.plan != nil && d.plan == src.backing.plan &&
		dst.off == src.off && dst.holdsWholeInstances() {
		// Each swap would only be undone.
		return Copy(dst.As(layout.Native), src.As(layout.Native))
	}
	return sizeUnless(mem.OnStack(&j).do(), dst.size)
}

func throughStack(dst, src Stream) (int, error) {
	var stream [tinyCopy]byte
	if _, err := Pack(Handle{src}, stream[:]); err != nil {
		return 0, err
	}
	return Unpack(Handle{dst}, stream[:])
}

func sizeUnless(err error, size int) (int, error) {
	if err != nil {
		return 0, err
	}
	return size, nil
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
