package move

import (
	"runtime"
	"sync/atomic"

	"github.com/ddt/ddt/internal/engine"
)

const (
	// MinParallel is the least work worth a goroutine's wake-up.
	MinParallel = 1 << 20
	// parallelPiece is small, so that a thread which loses its core holds
	// little back.
	parallelPiece = 128 << 10
)

// Parallel returns s, allowed to use up to n goroutines. It is never inlined, so
// that the new backing, and the memory that it keeps, are on the heap.
//
//go:noinline
func (s Stream) Parallel(n int) Stream {
	if s.backing == nil || s.backing.threads == max(n, 1) {
		return s
	}
	s.backing = s.backing.withThreads(max(n, 1))
	s.backing.keep = s.base
	return s
}

// withThreads is Parallel for a Stream whose memory is already on the heap if n > 1.
func (s Stream) withThreads(n int) Stream {
	if n > 1 {
		s.backing = s.backing.withThreads(n)
	}
	return s
}

func (b *backing) withThreads(n int) *backing {
	c := b.clone()
	c.threads, c.plain = n, c.plan != nil && c.plan.One != nil && !c.converts && n == 1
	return c
}

// threads returns how many goroutines may share the job.
func (j *job) threads() int {
	d, s := j.dst.backing, j.src.backing
	n := max(d.threads, s.threads)
	if n <= 1 || max(j.dst.size, j.src.size) < MinParallel || d.traverses || s.traverses ||
		j.dst.mayBeOnStack() || j.src.mayBeOnStack() {
		return 1
	}
	return min(n, runtime.GOMAXPROCS(0))
}

// split runs the job in pieces on several goroutines, or reports false if it is for one. Only a traversal
// can fail, and those never come here. The parts of a concat may overlap each other, so they go one after another.
func (j *job) split(threads int) bool {
	if j.pairsElements() {
		return j.dst.isProvedDisjoint() && j.shareRecords(threads, (*job).route)
	}
	src, op := j.src.noEscape(), j.operation()
	return j.dst.noEscape().parts(func(part Stream, at int) bool {
		w := &sharedWork{dst: part.forPieces(), src: src.slice(at, part.size), op: op, step: part.size}
		// Otherwise the source may be packed into a buffer, which must stay in the caches.
		if _, ok := part.contiguous(); ok {
			w.src = w.src.forPieces()
		}
		if part.size >= MinParallel && part.isDisjoint() {
			batch := max(w.dst.batch(), w.src.batch(), 1)
			w.step = max(parallelPiece/batch, 1) * batch
		}
		w.run(threads)
		return true
	})
}

// shareRecords shares out a job that pairs elements. It reports whether the job has records, and whether
// work has succeeded on them all.
func (j *job) shareRecords(threads int, work func(*job) error) bool {
	unit, ok := j.recordSize()
	if !ok {
		return false
	}
	whole := &job{
		dst: j.dst.noEscape(), src: j.src.noEscape(), to: j.to.noEscape(), from: j.from.noEscape(),
		op: j.op, count: j.count, isCopied: j.isCopied, conversion: *j.conversion.shared(),
	}
	piece := max(min(j.dst.pieceSize()/unit.dst, j.src.pieceSize()/unit.src), 1)
	step := max(parallelPiece/max(unit.dst, unit.src)/piece, 1) * piece
	var failed atomic.Bool
	shareOut(threads, (j.count-1)/(step*unit.elements)+1, func(i int) {
		piece := whole.records(unit, i*step, step)
		if !failed.Load() && work(&piece) != nil {
			failed.Store(true)
		}
	})
	return !failed.Load()
}

// isDisjoint takes a bound Type.
func (s Stream) isDisjoint() bool {
	return s.root().Segments == 1 || s.backing.typ.IsDisjoint((s.off+s.size-1)/s.backing.plan.size+1)
}

// isProvedDisjoint takes any Stream but one with a traversal.
func (s Stream) isProvedDisjoint() bool {
	if s.backing.plan != nil {
		return s.isDisjoint()
	}
	parts := s.sortedParts()
	for i, part := range parts {
		if i > 0 && part.lo < parts[i-1].reach || !part.stream.isDisjoint() {
			return false
		}
	}
	return parts != nil
}

// forPieces returns s such that its slices get the kernels that suit all of it.
func (s Stream) forPieces() Stream {
	s.backing = s.backing.clone()
	s.backing.jobSize = s.size
	return s
}

// shareOut hands out pieces of work from a shared counter. It waits for pieces and not
// for goroutines, so one that never gets a core costs nothing.
func shareOut(threads, pieces int, do func(i int)) {
	var shared struct{ taken, finished atomic.Int64 }
	done := make(chan struct{})
	work := func() {
		for i := int(shared.taken.Add(1)) - 1; i < pieces; i = int(shared.taken.Add(1)) - 1 {
			if do(i); int(shared.finished.Add(1)) == pieces {
				close(done)
			}
		}
	}
	for range min(threads, pieces) - 1 {
		go work()
	}
	work()
	<-done
}

// sharedWork is a job whose sides are of one size, cut into steps.
type sharedWork struct {
	dst, src Stream
	op       engine.Operation
	step     int
}

func (w *sharedWork) run(threads int) {
	pieces := (w.dst.size-1)/w.step + 1
	shareOut(threads, pieces, func(i int) {
		start, end := w.boundary(i), w.dst.size
		if i+1 < pieces {
			end = w.boundary(i + 1)
		}
		piece := job{dst: w.dst.slice(start, end-start), src: w.src.slice(start, end-start), op: w.op.Op}
		piece.conversion.Arithmetic = w.op.Arithmetic
		_ = piece.route()
	})
}

func (w *sharedWork) boundary(i int) int {
	_, before := w.dst.elementAt(i*w.step, w.op.Op)
	return i*w.step - before
}
