package ddt

import (
	"sync/atomic"

	"github.com/ddt/ddt/internal/plan"
)

// A lowering turns Types into plans, each shared subtree once.
type lowering struct {
	plan.Builder
	// recode gives the element that stands for e in this plan.
	recode  func(e plan.Elem) plan.Elem
	lowered map[*Type]plan.Plan
}

func newLowering(recode func(plan.Elem) plan.Elem) *lowering {
	return &lowering{recode: recode, lowered: map[*Type]plan.Plan{}}
}

func asTyped(e plan.Elem) plan.Elem { return e }
func asBytes(plan.Elem) plan.Elem   { return plan.Byte }

func (l *lowering) lower(t *Type) plan.Plan {
	if t.m.size == 0 {
		return plan.Plan{}
	}
	p, ok := l.lowered[t]
	if !ok {
		p = t.lowerOne(l)
		l.lowered[t] = p
	}
	return p
}

func (l *lowering) instances(count int, t *Type) plan.Plan {
	return l.Loop(count, t.extent, l.lower(t))
}

func (l *lowering) element(e plan.Elem) plan.Plan {
	to := l.recode(e)
	return l.Block(to, e.Size()/to.MemorySize(to.Size()))
}

// planOf returns the plan of count instances of t, which can be measured.
func planOf(t *Type, count int, recode func(plan.Elem) plan.Elem) plan.Plan {
	return newLowering(recode).instances(count, t)
}

// cached fills a slot on first use. Racing callers may each derive a value,
// and all get the one that was stored first.
func cached[T any](slot *atomic.Pointer[T], derive func() *T) *T {
	if slot.Load() == nil {
		slot.CompareAndSwap(nil, derive())
	}
	return slot.Load()
}
