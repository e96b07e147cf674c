// Package lazy makes a value when it is first needed.
package lazy

import (
	"sync"
	"sync/atomic"
)

// A Value is made once. Unlike [sync.OnceValues] it tries again after an error, since
// memory that was exhausted may have been freed.
type Value[T any] struct {
	mu    sync.Mutex
	made  atomic.Bool
	value T
}

// Get returns the value, and calls create if there is none yet. Other calls of Get wait
// for that.
func (v *Value[T]) Get(create func() (T, error)) (T, error) {
	if v.made.Load() {
		return v.value, nil
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	var err error
	if !v.made.Load() {
		v.value, err = create()
		v.made.Store(err == nil)
	}
	return v.value, err
}

// Peek returns the value if it has been made. It never waits.
func (v *Value[T]) Peek() (value T, ok bool) {
	if !v.made.Load() {
		return value, false
	}
	return v.value, true
}
