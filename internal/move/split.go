package move

import (
	"runtime"
	"sync/atomic"

	"github.com/ddt/ddt/internal/engine"
)

// This file shares out a job that is not one Problem.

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
	piece := j.recordsInPiece(unit)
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
