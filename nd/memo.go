package nd

import (
	"slices"
	"sync"
)

// A memo keeps the results of a function of an argument and some axes. They do not depend
// on where an array begins, so a window that moves finds its result again.
type memo[A comparable, V any] struct {
	mu    sync.RWMutex
	known map[memoKey[A]]V
}

type memoKey[A comparable] struct {
	arg  A
	rank int
	axes [inlineAxes]axis
}

// maxRemembered bounds a memo. One that is full starts again.
const maxRemembered = 1024

func (m *memo[A, V]) get(arg A, axes []axis, compute func(A, []axis) V) V {
	// The clones keep the caller's Array off the heap.
	if len(axes) > inlineAxes {
		return compute(arg, slices.Clone(axes))
	}
	key := memoKey[A]{arg: arg, rank: len(axes)}
	copy(key.axes[:], axes)
	m.mu.RLock()
	value, ok := m.known[key]
	m.mu.RUnlock()
	if ok {
		return value
	}
	value = compute(arg, slices.Clone(axes))
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.known == nil || len(m.known) == maxRemembered {
		m.known = map[memoKey[A]]V{}
	}
	m.known[key] = value
	return value
}
