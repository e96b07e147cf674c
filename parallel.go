package ddt

import (
	"runtime"
	"runtime/metrics"
	"sync/atomic"

	"github.com/ddt/ddt/internal/kernel"
)

const (
	// minParallel is the least work worth a goroutine's wake-up. The compiler
	// puts no local variable of this size on a stack.
	minParallel = 1 << 20
	// parallelPiece is small, so that a thread which loses its core holds
	// little back.
	parallelPiece = 128 << 10
)

// Parallel returns v with leave to use up to n goroutines, the caller's among
// them; the default is one. They serve only large transfers and copies, and
// write only to layouts that are proved disjoint.
func (v View) Parallel(n int) View {
	if v.form == nil || v.form.threads == max(n, 1) {
		return v
	}
	f := *v.form
	f.keep = v.base
	return View{window: window{v.base, &f, v.off, v.size}}.setThreads(max(n, 1))
}

// withThreads is Parallel for a View whose memory is already on the heap if n > 1.
func (v View) withThreads(n int) View {
	if n <= 1 || v.form == nil || v.form.threads == n {
		return v
	}
	f := *v.form
	return View{window: window{v.base, &f, v.off, v.size}}.setThreads(n)
}

func (v View) setThreads(n int) View {
	f := v.form
	f.threads, f.plain = n, f.engine != nil && f.one != nil && !f.converts && n == 1
	return v
}

func (w window) moveOnThreads(dir kernel.Direction, p []byte, pull *puller) error {
	if w.form.threads <= 1 || len(p) < minParallel || w.form.traverses || mayBeOnStack(p) {
		return w.move(dir, kernel.Replace, p, pull)
	}
	// Parallel has made w's memory escape, and p is on no stack.
	dst, src := w.onHeap(), bytesWindow(p).onHeap()
	if dir == kernel.Pack {
		dst, src = src, dst
	}
	return combineOnThreads(dst, src, kernel.Replace)
}

// mayBeOnStack catches what stays on the stack however large: an array passed or
// returned by value. It would lie above this frame, and end within the size of
// all stacks together. A stack can move, so no other goroutine may point into it.
func mayBeOnStack(p []byte) bool {
	var here [1]byte
	above := bytesWindow(here[:]).distanceTo(bytesWindow(p))
	stacks := []metrics.Sample{{Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(stacks)
	return above > 0 && uint64(above)+uint64(len(p)) <= stacks[0].Value.Uint64()
}

func combineOnThreads(dst, src window, op kernel.Op) error {
	threads := max(dst.form.threads, src.form.threads)
	if threads <= 1 || dst.size < minParallel || dst.form.traverses || src.form.traverses {
		return combineApart(dst, src, op)
	}
	threads = min(threads, runtime.GOMAXPROCS(0))
	// Parts may overlap each other, so they go one after another.
	dst.parts(func(part window, at int) bool {
		e := part.form.engine
		j := &job{dst: part.forPieces(), src: src.slice(at, part.size), op: op, step: part.size}
		// Otherwise the source may be packed into a buffer, which must stay in the caches.
		if _, ok := part.contiguous(); ok {
			j.src = j.src.forPieces()
		}
		if part.size >= minParallel && (e.many.Segments == 1 || part.form.typ.isDisjoint((part.off+part.size-1)/e.size+1)) {
			batch := max(j.dst.batch(), j.src.batch(), 1)
			j.step = max(parallelPiece/batch, 1) * batch
		}
		j.run(threads)
		return true
	})
	return nil
}

// forPieces returns w such that its slices keep its scale.
func (w window) forPieces() window {
	if scale := w.scale(); scale != w.form.scale {
		f := *w.form
		f.scale, w.form = scale, &f
	}
	return w
}

// A job hands out pieces of a copy from a shared counter.
type job struct {
	dst, src    window
	op          kernel.Op
	step        int
	taken, left atomic.Int64
	done        chan struct{}
}

// run waits for pieces and not for goroutines, so one that never gets a core
// costs nothing.
func (j *job) run(threads int) {
	pieces := (j.dst.size-1)/j.step + 1
	j.left.Store(int64(pieces))
	j.done = make(chan struct{})
	for range min(threads, pieces) - 1 {
		go j.work(pieces)
	}
	j.work(pieces)
	<-j.done
}

func (j *job) work(pieces int) {
	for i := int(j.taken.Add(1)) - 1; i < pieces; i = int(j.taken.Add(1)) - 1 {
		start, end := j.boundary(i), j.dst.size
		if i+1 < pieces {
			end = j.boundary(i + 1)
		}
		// Only a traversal can fail here, and those run on one thread.
		_ = combineApart(j.dst.slice(start, end-start), j.src.slice(start, end-start), j.op)
		if j.left.Add(-1) == 0 {
			close(j.done)
		}
	}
}

func (j *job) boundary(i int) int {
	_, before := j.dst.cutAt(i*j.step, j.op)
	return i*j.step - before
}
