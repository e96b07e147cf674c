package ddt

import (
	"slices"

	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/move"
)

// A Type says where bytes lie. It is an immutable description with no memory
// attached, and is safe for concurrent use.
//
// Constructors nest, so they return no error. A bad argument gives a Type that
// carries the error; every Type built on it carries it too, and [Type.Err],
// [Type.Commit] and [Bind] return it. Constructors copy their arguments.
type Type struct {
	_ [0]func() // not comparable
	description
}

// Contents is the constructor that made a Type and its arguments: what MPI
// calls the envelope and the contents.
type Contents struct {
	// Constructor is spelled as in the notation, such as "hvector". For an
	// element it is the element's name, and Types is empty.
	Constructor string
	// Ints, Lists and Types hold the int, []int and *Type arguments, each in
	// the order of the constructor's parameters.
	Ints  []int
	Lists [][]int
	Types []*Type

	Order         Order          // of "subarray" and "darray"
	Distributions []Distribution // of "darray"
	Name          string         // of "named"
}

// Err returns the error that t carries. A nil or zero Type carries one too.
func (t *Type) Err() error { return t.layout().Err() }

// Commit plans t now; otherwise the first [Bind] does.
func (t *Type) Commit() error { return move.Commit(t.layout()) }

// Size returns the bytes of data in one instance of t.
func (t *Type) Size() int { return t.layout().Size() }

// Extent returns the lower bound of t and the distance from one instance to the
// next. Where t holds explicit bounds, as [Resized] sets them, only those count.
// Otherwise they are the true bounds, with the extent rounded up to
// [Type.Alignment].
func (t *Type) Extent() (lb, extent int) { return t.layout().Extent() }

// TrueExtent returns the displacement of the lowest byte that t names, and the
// distance from there to just past the highest.
func (t *Type) TrueExtent() (lb, extent int) {
	lo, hi := t.layout().TrueBounds()
	return lo, hi - lo
}

// Alignment returns the largest alignment among the elements of t, which is the
// same on every architecture: an element's size, or half of it if complex.
// It is 1 for an empty Type and for a [PackedRecord].
func (t *Type) Alignment() int { return t.layout().Alignment() }

// Name returns the name that [Named] gave t, or an element's own name.
// Otherwise it is empty.
func (t *Type) Name() string { return t.layout().Name() }

// Contents returns a copy of the call that made t.
func (t *Type) Contents() Contents {
	code, call := t.layout().Call()
	if code < 0 {
		return Contents{Constructor: t.Name()}
	}
	return Contents{
		Constructor: layout.Constructors[code].Name(), Name: call.Name, Order: Order(call.Order),
		Ints: slices.Clone(call.Ints), Lists: convertAll(call.Lists, slices.Clone[[]int]), Types: convertAll(call.Types, typeOf),
		Distributions: convertAll(call.Distributions, func(d layout.Distribution) Distribution { return Distribution(d) }),
	}
}

// IsContiguous reports whether count instances of t are at most one segment:
// their stream is their memory, in order and without a gap. It is false on error.
func (t *Type) IsContiguous(count int) bool {
	n, err := t.NumSegments(count)
	return err == nil && n <= 1
}

// IsDisjoint reports whether count instances of t are proved to name no byte
// twice. The proof succeeds for every ordinary vector, subarray, transposition
// and index list without repeats; a contrived layout may be disjoint without
// one. It is false on error.
func (t *Type) IsDisjoint(count int) bool {
	return t.layout().CheckCount(count) == nil && t.layout().IsDisjoint(count)
}
