package mpi

// This file decides who may call MPI, when, and on which thread.

import "runtime"

func lock() {
	if !library.TryLock() {
		library.queued.Add(1)
		library.Lock()
		library.queued.Add(-1)
	}
}

// hold takes the lock until leave. The goroutine stays on its thread, so that MPI's
// thread level allows all of a call or none of it.
func hold() {
	lock()
	runtime.LockOSThread()
}

// enter is hold, if this goroutine may call MPI.
func enter() error {
	hold()
	err := readiness().err()
	if err != nil {
		leave()
	}
	return err
}

func leave() {
	runtime.UnlockOSThread()
	library.Unlock()
}

// withLibrary makes calls of the bridge, and returns the code of the last as an error.
func withLibrary(op string, calls func() code) error {
	if err := enter(); err != nil {
		return err
	}
	defer leave()
	return check(op, calls())
}

// maxLockedCopy is the most bytes that are copied with the lock held. For so few,
// dropping the lock and taking it again would show.
const maxLockedCopy = 16 << 10

// unlockFor lets other goroutines into MPI during a long copy. It reports whether the
// caller must take the lock again.
func unlockFor(copySize int) bool {
	if copySize > maxLockedCopy {
		library.Unlock()
	}
	return copySize > maxLockedCopy
}

// blocking makes a call of MPI that waits for other ranks. They may be waiting for another
// goroutine of this rank, so it drops the lock meanwhile if the thread level allows.
func blocking(f func() code) code {
	if !allowsConcurrentCalls() {
		return funneled(f)
	}
	library.Unlock()
	defer lock()
	return f()
}

// A thread runs the functions that it is sent on one thread of the system, until it is closed.
type thread chan func()

func newThread() thread {
	t := make(thread)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		for f := range t {
			f()
		}
	}()
	return t
}

func runOn[T any](t thread, f func() T) T {
	result := make(chan T)
	t <- func() { result <- f() }
	return <-result
}

// funneled runs f, which calls MPI, on the thread that started MPI if no other may.
// The caller holds the lock.
func funneled[T any](f func() T) T {
	if !library.funnels {
		return f()
	}
	library.funnels = false // what f calls is on that thread already
	defer func() { library.funnels = true }()
	return runOn(library.mainThread, f)
}
