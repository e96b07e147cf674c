package move

import (
	"math"
	"sync/atomic"

	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/plan"
)

// A typePlan is one plan of a Type, for any count, and the Tree that runs it.
type typePlan struct {
	// Its One is nil if the Type is empty, and NumNodes counts the node that a repetition may add.
	engine.Tree
	size   int // stream bytes of one instance
	disp   int // of the first stream byte
	extent int

	repeated atomic.Pointer[repetition]
	pairing  atomic.Pointer[pairs]
	unpaired atomic.Uint32
	node     [1]plan.Node
}

// A repetition is as many instances as can be measured. Any count is a prefix of it.
type repetition struct {
	root  *plan.Node
	count int
}

func newTypePlan(t *layout.Type, flavor layout.Flavor) *typePlan {
	p := new(typePlan)
	p.lower(t, flavor)
	return p
}

func (p *typePlan) lower(t *layout.Type, flavor layout.Flavor) {
	one, numNodes := t.LowerInto(p.node[:], 1, flavor)
	p.One, p.disp, p.NumNodes = one.Root, one.Disp, int32(numNodes+1)
	if _, p.extent = t.Extent(); p.One != nil {
		p.size = p.One.Size
	}
}

func (p *typePlan) repeatedPlan() *repetition {
	if e := p.repeated.Load(); e != nil {
		return e
	}
	return p.newRepeatedPlan()
}

func (p *typePlan) newRepeatedPlan() *repetition {
	return layout.Cached(&p.repeated, func() *repetition {
		if p.One == nil {
			return &repetition{nil, math.MaxInt}
		}
		root, count := plan.Endless(p.One, p.extent, int(p.NumNodes)-1)
		return &repetition{root, count}
	})
}

// root returns a node whose stream reaches the given offset.
func (p *typePlan) root(end int) *plan.Node {
	if end <= p.size {
		return p.One
	}
	return p.repeatedPlan().root
}

// bounds returns those of the instances from first to last, from the first stream byte.
func (p *typePlan) bounds(first, last int) (lo, hi int) {
	a, b := first*p.extent, last*p.extent
	return p.One.Lo + min(a, b), p.One.Hi + max(a, b)
}

func (p *typePlan) boundsOfRange(off, size int) (lo, hi int) {
	if off+size <= p.size {
		return p.One.Lo, p.One.Hi
	}
	return p.bounds(off/p.size, (off+size-1)/p.size)
}

// startPairing leaves a Type that serves only once or twice without the allocation.
func (p *typePlan) startPairing() {
	if p.pairing.Load() == nil && p.unpaired.Add(1) > 4 {
		p.pairing.CompareAndSwap(nil, &pairs{number: plansNumbered.Add(1)})
	}
}
