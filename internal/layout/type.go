// Package layout holds the description of a layout: the tree of constructor calls,
// its bounds and its elements, and how it lowers to a plan. The root package's
// Type wraps the Type here, and documents what each constructor means.
package layout

import (
	"math"
	"strconv"
	"sync/atomic"
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/plan"
	"github.com/ddt/ddt/internal/plan/prove"
)

// MaxDepth bounds the nesting of constructors, and so every recursion.
const MaxDepth = 10_000

// A Type is one constructor call, or an element, or an error. It is immutable, but
// for what is derived on demand. The measures of a nil Type read as zero, like those
// of any Type that carries an error.
type Type struct {
	// Cache belongs to package move, which keeps the Type's plans there. It is
	// untyped because that package imports this one.
	Cache unsafe.Pointer

	description
	derived atomic.Pointer[derived]
}

// A description is what a constructor settles. Simple calls fit in it whole, so
// that they take one allocation.
type description struct {
	m          measure
	lb, extent int
	ints       [3]int
	member     *Type        // of a constructor that has only one
	displs     *plan.List   // of an indexed block, in the form that plans share
	blocks     *plan.Blocks // likewise of most indexed elements
	*lists                  // of the constructors that have more arguments
	depth      int32
	kind       kind
	order      uint8
}

type lists struct {
	args    [3][]int
	members []*Type
	*extras // of the few that have yet more
}

type extras struct {
	distributions []Distribution
	darrayShares  []share
	name          string
	err           error
}

// memberDispls is the list that places the members of a struct. Records keep what
// they have worked out there too.
const memberDispls = 1

// derived holds what few Types ever need.
type derived struct {
	disjoint  atomic.Pointer[verdict]
	signature atomic.Pointer[signature]
	starts    atomic.Pointer[[]Tally]
	gpu       atomic.Value
}

// Failed returns a Type that carries err.
func Failed(err error) *Type {
	return &Type{description: description{lists: &lists{extras: &extras{err: err}}}}
}

// finish ends every constructor, once t has its arguments and its measure.
func (t *Type) finish() *Type {
	if t.member != nil {
		t.depth = t.member.depth
	} else {
		for _, member := range t.members {
			t.depth = max(t.depth, member.depth)
		}
	}
	t.lb, t.extent = t.m.bounds()
	t.m.sub(t.m.trueUB, t.m.trueLB)
	switch t.depth++; {
	case t.depth > MaxDepth:
		return t.kind.fail(errs.Errorf(errs.ErrLimit, "types nest more than %d levels deep", MaxDepth))
	case t.m.overflow:
		return t.kind.fail(errs.Errorf(errs.ErrOverflow, "the size or the bounds overflow a %d-bit int%s", strconv.IntSize, t.largestEntry()))
	}
	return t
}

func (t *Type) isValid() bool { return t != nil && t.kind != unmade }

// Err returns the error that t carries. A nil or zero Type carries one too.
func (t *Type) Err() error {
	if t.isValid() {
		return nil
	}
	return t.problem()
}

func (t *Type) problem() error {
	switch {
	case t == nil:
		return errs.Errorf(errs.ErrInvalid, "the Type is nil")
	case t.lists == nil:
		return errs.Errorf(errs.ErrInvalid, "the Type was not made by a constructor")
	}
	return t.err
}

// Become makes a zero Type describe what another does, for unmarshalling.
func (t *Type) Become(other *Type) error {
	if t == nil || t.lists != nil || t.kind != unmade {
		return errs.Errorf(errs.ErrInvalid, "a Type is immutable: unmarshal into a nil *Type field or a zero Type")
	}
	t.description = other.description
	return nil
}

var emptyDescription description

func (t *Type) describe() *description {
	if t == nil {
		return &emptyDescription
	}
	return &t.description
}

// Size returns the bytes of data in one instance.
func (t *Type) Size() int { return t.describe().m.size }

// Extent returns the lower bound and the distance from one instance to the next.
func (t *Type) Extent() (lb, extent int) { return t.describe().lb, t.describe().extent }

// TrueBounds returns the displacement of the lowest byte named, and that just past
// the highest.
func (t *Type) TrueBounds() (lo, hi int) { return t.describe().m.trueLB, t.describe().m.trueUB }

// Alignment returns the largest alignment among the elements, and at least 1.
func (t *Type) Alignment() int { return max(int(t.describe().m.align), 1) }

// Elems returns the kinds of element that t holds.
func (t *Type) Elems() elem.Set { return t.describe().m.elems }

// Elem returns the element that t is, if it is one.
func (t *Type) Elem() (elem.Elem, bool) {
	e, _ := t.Elems().Only()
	return e, t.describe().kind == element
}

// Name returns the name that Named gave t, or an element's own, or else "".
func (t *Type) Name() string {
	if e, ok := t.Elem(); ok {
		return e.String()
	}
	if t.describe().kind == named {
		return t.name
	}
	return ""
}

// Label names t in errors and dumps, briefly however large it is.
func (t *Type) Label() string {
	switch {
	case t.kind == element:
		return t.Name()
	case t.Name() != "":
		return errs.Quote(t.name)
	}
	return t.kind.String() + "(...)"
}

// CheckCount reports whether count instances of t can be measured.
func (t *Type) CheckCount(count int) error {
	if err := t.Err(); err != nil {
		return err
	}
	if count < 0 {
		return errs.Errorf(errs.ErrInvalid, "the count of %s is negative: %d", t.Label(), count)
	}
	m := t.instances(count)
	if m.sub(m.trueUB, m.trueLB); m.overflow {
		return errs.Errorf(errs.ErrOverflow, "%d instances of %s, of size %d and extent %d, overflow a %d-bit int",
			count, t.Label(), t.m.size, t.extent, strconv.IntSize)
	}
	return nil
}

func (t *Type) instances(count int) measure {
	m := t.m
	m.dropBounds()
	m.repeat(count, t.extent)
	return m
}

// CheckFits reports whether count instances of t, with displacement 0 at origin,
// name only bytes of a buffer of the given length.
func (t *Type) CheckFits(count, origin, length int) error {
	if err := t.CheckCount(count); err != nil {
		return err
	}
	m := t.instances(count)
	switch m.shift(origin, 1); {
	case m.overflow:
		return errs.Errorf(errs.ErrOverflow, "%d × %s at origin %d reaches past ±%d", count, t.Label(), origin, math.MaxInt)
	case m.trueLB < 0 || m.trueUB > length:
		return errs.Errorf(errs.ErrBounds, "%d × %s needs bytes %d to %d, and the buffer has %d%s",
			count, t.Label(), m.trueLB, m.trueUB, length, t.FarthestEntry(m.trueLB >= 0))
	}
	return nil
}

// A verdict is the outcome of the last proof of disjointness.
type verdict struct {
	count    int
	disjoint bool
}

// IsDisjoint reports whether count instances of t, which can be measured, are proved
// to name no byte twice.
func (t *Type) IsDisjoint(count int) bool {
	if count == 0 || t.m.size == 0 {
		return true
	}
	slot := &t.derive().disjoint
	last := slot.Load()
	// Fewer instances of a disjoint layout are disjoint, and more of any other are not.
	if last == nil || last.count != count && (count < last.count) != last.disjoint {
		p, _ := t.Lower(count, Bytes)
		last = &verdict{count, prove.Disjoint(p.Root)}
		slot.Store(last)
	}
	return last.disjoint
}

// GPUCache is where package gpu keeps its programs for t. Plans may point into t, so a
// table elsewhere would keep t alive.
func (t *Type) GPUCache() *atomic.Value { return &t.derive().gpu }

func (t *Type) derive() *derived { return Cached(&t.derived, func() *derived { return new(derived) }) }

// Cached fills a slot on first use. Racing callers may each derive a value,
// and all get the one that was stored first.
func Cached[T any](slot *atomic.Pointer[T], derive func() *T) *T {
	if slot.Load() == nil {
		slot.CompareAndSwap(nil, derive())
	}
	return slot.Load()
}
