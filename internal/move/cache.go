package move

import (
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/gotype"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/plan"
)

// Invariant of unsafe in this file: a Type's Cache is nil or a *typeCache.

// A typeCache is what moves derive from one Type. All that a native Pack or Unpack
// needs lies in it, so that the first Bind of a simple Type allocates only this.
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

// A binder is what Bind needs to lay one Type over slices of one Go type.
type binder struct {
	// elem is a nil *marker[E]: asserting it is the cheapest test of E.
	elem interface{ goType() reflect.Type }
	// One instance fits at the origins from leastOrigin up to the slice's length
	// less reach. There are none where the bounds are not all there is to check.
	leastOrigin, reach int
	guard              *gotype.Guard
	next               atomic.Pointer[binder]
}

func newTypeCache(t *layout.Type) *typeCache {
	c := new(typeCache)
	c.plan.lower(t, layout.Flavor(layout.Native))
	c.native.bindTo(t, &c.plan, layout.Native, layout.Native)
	return c
}

// cacheOf takes a Type that carries no error.
func cacheOf(t *layout.Type) *typeCache {
	if atomic.LoadPointer(&t.Cache) == nil {
		atomic.CompareAndSwapPointer(&t.Cache, nil, unsafe.Pointer(newTypeCache(t)))
	}
	return (*typeCache)(atomic.LoadPointer(&t.Cache))
}

// bindTo fills in a new backing. effective is the first encoding that does what e does.
func (b *backing) bindTo(t *layout.Type, p *typePlan, e, effective layout.Encoding) {
	b.typ, b.plan, b.encoding, b.extras = t, p, e, &noExtras
	b.traits = traits{elems: t.Elems(), recodes: effective != layout.Native, converts: effective == layout.External32}
	b.plain = !b.converts && p.One != nil
	b.dense = b.plain && !b.recodes && p.One.Segments == 1 && p.extent == p.size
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
	slot := &cacheOf(t).rareCache().typed
	if p := slot.Load(); p != nil {
		return p
	}
	return layout.Cached(slot, func() *typePlan { return newTypePlan(t, layout.Typed) })
}

// planFor returns the plan that op runs on. Arithmetic needs the typed one.
func (b *backing) planFor(op elem.Op) *typePlan {
	if op == elem.Replace {
		return b.plan
	}
	return typedPlan(b.typ)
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
