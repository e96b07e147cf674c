package tile

import (
	"context"
	"errors"
	"sync"
)

// A Queue gives tasks to workers, numbered from 0, until one fails.
type Queue[T any] struct {
	mu             sync.Mutex
	next           func() (T, bool)
	number, failed int
	err            error
}

// Run calls work on so many goroutines, the caller's among them, and waits for them.
// If several tasks fail, the error is that of the earliest.
func Run[T any](workers int, next func() (T, bool), work func(*Queue[T])) error {
	q := &Queue[T]{next: next}
	var helpers sync.WaitGroup
	for range workers - 1 {
		helpers.Go(func() { work(q) })
	}
	work(q)
	helpers.Wait()
	return q.err
}

// Each is [Run] for n tasks that share nothing.
func Each(workers, n int, do func(i int) error) error {
	given := 0
	next := func() (struct{}, bool) {
		given++
		return struct{}{}, given <= n
	}
	return Run(min(workers, n), next, func(q *Queue[struct{}]) {
		for i := range q.Tasks {
			q.Finish(i, do(i))
		}
	})
}

// Tasks yields the tasks that fall to one worker.
func (q *Queue[T]) Tasks(yield func(number int, task T) bool) {
	for {
		number, task, ok := q.take()
		if !ok || !yield(number, task) {
			return
		}
	}
}

func (q *Queue[T]) take() (number int, task T, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.err != nil {
		return 0, task, false
	}
	task, ok = q.next()
	q.number++
	return q.number - 1, task, ok
}

// Finish records the outcome of a task. A cancellation does not replace the error that caused it.
func (q *Queue[T]) Finish(number int, err error) {
	if err == nil {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.err == nil || number < q.failed && !errors.Is(err, context.Canceled) {
		q.err, q.failed = err, number
	}
}

// Serial returns a report of progress whose calls never overlap. It is nil if report is.
func Serial(report func(n int)) func(n int) {
	if report == nil {
		return nil
	}
	var mu sync.Mutex
	return func(n int) {
		mu.Lock()
		defer mu.Unlock()
		report(n)
	}
}

// A Turnstile lets tasks pass one at a time, by their number. Every task must pass, also one
// that has failed, or the later ones wait for ever. A nil Turnstile holds nobody back.
type Turnstile struct {
	changed *sync.Cond
	turn    int
}

// NewTurnstile returns a Turnstile that waits for task 0.
func NewTurnstile() *Turnstile { return &Turnstile{changed: sync.NewCond(new(sync.Mutex))} }

// Enter waits for the turn of a task.
func (g *Turnstile) Enter(number int) {
	if g == nil {
		return
	}
	g.changed.L.Lock()
	defer g.changed.L.Unlock()
	for g.turn != number {
		g.changed.Wait()
	}
}

// Leave ends the turn of the task that has entered.
func (g *Turnstile) Leave() {
	if g == nil {
		return
	}
	g.changed.L.Lock()
	defer g.changed.L.Unlock()
	g.turn++
	g.changed.Broadcast()
}
