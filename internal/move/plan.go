package move

import (
	"math"
	"sync/atomic"

	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/plan"
)

// A typeCache is what moves derive from one Type. All that a native Pack or Unpack
// needs lies in it, so that the first Bind allocates only this and the plan's nodes.
type typeCache struct {
	// binder serves the first Go type that the Type was bound over, and lists the others.
	binder binder
	native backing
	plan   typePlan
	rare   atomic.Pointer[rareCache]
}

type rareCache struct {
	encoded [layout.NumEncodings]atomic.Pointer[backing]
	typed   atomic.Pointer[typePlan]
}

func newTypeCache(t *layout.Type) *typeCache {
	c := new(typeCache)
	c.plan.lower(t, layout.Flavor(layout.Native))
	c.native.bindTo(t, &c.plan, layout.Native, layout.Native)
	return c
}

// bindTo fills in a new backing. effective is the first encoding that does what e does.
func (b *backing) bindTo(t *layout.Type, p *typePlan, e, effective layout.Encoding) {
	b.typ, b.plan, b.encoding, b.threads = t, p, e, 1
	b.traits = traits{elems: t.Elems(), recodes: effective != layout.Native, converts: effective == layout.External32}
	b.plain = !b.converts && p.one != nil
}

// Commit does now what the first Bind of t would.
func Commit(t *layout.Type) error {
	err := t.Err()
	if err == nil {
		cacheOf(t)
	}
	return err
}

func (c *typeCache) rareCache() *rareCache {
	if r := c.rare.Load(); r != nil {
		return r
	}
	return layout.Cached(&c.rare, func() *rareCache { return new(rareCache) })
}

// backing returns what the Streams of the Type in an encoding share.
func (c *typeCache) backing(e layout.Encoding) *backing {
	if e == layout.Native {
		return &c.native
	}
	slot := &c.rareCache().encoded[e]
	if b := slot.Load(); b != nil {
		return b
	}
	return layout.Cached(slot, func() *backing {
		t, b := c.native.typ, new(backing)
		if effective := e.Effective(t.Elems()); effective == e {
			b.bindTo(t, newTypePlan(t, layout.Flavor(e)), e, e)
		} else {
			b.bindTo(t, c.backing(effective).plan, e, effective)
		}
		return b
	})
}

// typedPlan returns the plan that keeps unlike elements apart.
func typedPlan(t *layout.Type) *typePlan {
	return layout.Cached(&cacheOf(t).rareCache().typed, func() *typePlan { return newTypePlan(t, layout.Typed) })
}

// planFor returns the plan that op runs on. Arithmetic needs the typed one.
func (b *backing) planFor(op kernel.Op) *typePlan {
	if op == kernel.Replace {
		return b.plan
	}
	return typedPlan(b.typ)
}

// A typePlan is one plan of a Type, for any count, and the programs that run it.
type typePlan struct {
	one    *plan.Node // one instance, or nil if the Type is empty
	size   int        // stream bytes of one instance
	lo, hi int        // bounds of one instance, from its first stream byte
	disp   int        // of the first stream byte
	extent int

	numNodes int // with the one that a repetition may add
	repeated atomic.Pointer[repetition]
	// transfers packs and unpacks. The programs for anything else are made when needed.
	transfers [kernel.Mirror]kernel.Program
	others    atomic.Pointer[[kernel.NumOps][kernel.NumDirections]kernel.Program]
	// pairs serves moves into this plan from others, which it knows by their numbers.
	pairs  kernel.Pairs
	number atomic.Uint64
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
	one, numNodes := t.Lower(1, flavor)
	p.one, p.disp, p.numNodes = one.Root, one.Disp, numNodes+1
	if _, p.extent = t.Extent(); p.one != nil {
		p.size, p.lo, p.hi = p.one.Size, p.one.Lo, p.one.Hi
	}
	for dir := range kernel.Mirror {
		p.transfers[dir].Init(dir, kernel.Replace, p.one, p.numNodes)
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
		if p.one == nil {
			return &repetition{nil, math.MaxInt}
		}
		root, count := plan.Endless(p.one, p.extent, p.numNodes-1)
		return &repetition{root, count}
	})
}

// root returns a node whose stream reaches the given offset.
func (p *typePlan) root(end int) *plan.Node {
	if end <= p.size {
		return p.one
	}
	return p.repeatedPlan().root
}

func (p *typePlan) program(dir kernel.Direction, op kernel.Op) *kernel.Program {
	if op == kernel.Replace && dir != kernel.Mirror {
		return &p.transfers[dir&1]
	}
	return p.otherProgram(dir, op)
}

func (p *typePlan) otherProgram(dir kernel.Direction, op kernel.Op) *kernel.Program {
	type programs = [kernel.NumOps][kernel.NumDirections]kernel.Program
	return &layout.Cached(&p.others, func() *programs {
		all := new(programs)
		for op := range kernel.Op(kernel.NumOps) {
			for dir := range kernel.Direction(kernel.NumDirections) {
				all[op][dir].Init(dir, op, p.one, p.numNodes)
			}
		}
		return all
	})[op][dir]
}

var plansNumbered atomic.Uint64

// identity returns a number that no other plan has.
func (p *typePlan) identity() uint64 {
	if p.number.Load() == 0 {
		p.number.CompareAndSwap(0, plansNumbered.Add(1))
	}
	return p.number.Load()
}

// bounds returns those of the instances from first to last, from the first stream byte.
func (p *typePlan) bounds(first, last int) (lo, hi int) {
	a, b := first*p.extent, last*p.extent
	return p.lo + min(a, b), p.hi + max(a, b)
}

// root returns a node whose stream holds all of s, a bound Type.
func (s Stream) root() *plan.Node { return s.backing.plan.root(s.off + s.size) }

func (s Stream) holdsWholeInstances() bool {
	each := s.backing.plan.size
	return s.off%each == 0 && s.size%each == 0
}

// PlanOf returns a plan of t whose stream reaches the given offset, which some count
// of instances that can be measured does. It is native, or else typed.
func PlanOf(t *layout.Type, end int, typed bool) plan.Plan {
	p := &cacheOf(t).plan
	if typed {
		p = typedPlan(t)
	}
	return plan.Plan{Disp: p.disp, Root: p.root(end)}
}
