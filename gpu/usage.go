package gpu

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/ddt/ddt/gpu/internal/driver"
)

// A queue is the part of a Stream that other goroutines may wait for.
type queue struct {
	handle driver.Queue
	// waiting keeps the handle valid while another goroutine waits for it.
	waiting sync.RWMutex
	retired atomic.Bool
}

// wait returns when the work on q is done.
func (q *queue) wait(d driver.Device) error {
	q.waiting.RLock()
	defer q.waiting.RUnlock()
	if q.retired.Load() {
		return nil
	}
	return d.Wait(q.handle)
}

// retire says that the work on q is done for good. When it returns, nothing uses the handle.
func (q *queue) retire() {
	q.waiting.Lock()
	defer q.waiting.Unlock()
	q.retired.Store(true)
}

// usage tracks the queues that may have work on a Buffer, so that freeing it waits for no others.
type usage struct {
	mu        sync.Mutex
	queues    []*queue
	launching sync.WaitGroup
	ended     atomic.Bool
	// lent says that another library has the memory's handle, and may use it on any queue.
	lent atomic.Bool
}

// begin reports whether a launch on q may use the memory. If so, launching.Done must follow.
func (u *usage) begin(q *queue) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.ended.Load() {
		return false
	}
	if !slices.Contains(u.queues, q) {
		u.queues = append(slices.DeleteFunc(u.queues, func(old *queue) bool { return old.retired.Load() }), q)
	}
	u.launching.Add(1)
	return true
}

// end refuses new launches, and returns when those that have begun are queued. It reports
// whether this was the first call.
func (u *usage) end() bool {
	u.mu.Lock()
	again := u.ended.Swap(true)
	u.mu.Unlock()
	u.launching.Wait()
	return !again
}

// wait returns when the work on the memory is done. It comes after end, and holds no lock
// that a transfer needs.
func (u *usage) wait(d driver.Device) (err error) {
	if u.lent.Load() {
		return d.WaitAll()
	}
	for _, q := range u.queues {
		err = errors.Join(err, q.wait(d))
	}
	return err
}
