package ddt

import (
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/ddt/ddt/internal/plan"
)

// maxDepth bounds the nesting of constructors, and so every recursion.
const maxDepth = 10_000

// A Type says where bytes lie. It is an immutable description with no memory
// attached, and is safe for concurrent use.
//
// Constructors nest, so they return no error. A bad argument gives a Type that
// carries the error; every Type built on it carries it too, and [Type.Err],
// [Type.Commit] and [Bind] return it. Constructors copy their arguments.
type Type struct {
	description

	// What follows is derived on demand.
	forms     [numEncodings]atomic.Pointer[form]
	typed     atomic.Pointer[engine]
	admitted  atomic.Pointer[admission]
	disjoint  atomic.Pointer[verdict]
	signature atomic.Pointer[signature]
}

// A description is what a constructor settles.
type description struct {
	err      error
	made     Contents
	displs   *plan.List // stands for made.Lists, where that would be a second copy
	m        measure
	lb       int
	extent   int
	depth    int
	lowerOne func(*lowering) plan.Plan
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

func failed(err error) *Type { return &Type{description: description{err: err}} }

// firstError returns the first error that the types carry.
func firstError(types ...*Type) error {
	for _, t := range types {
		if err := t.Err(); err != nil {
			return err
		}
	}
	return nil
}

// derive finishes every constructor.
func derive(made Contents, m measure, lower func(*lowering) plan.Plan) *Type {
	t := &Type{description: description{made: made, lowerOne: lower, depth: 1}}
	for _, member := range made.Types {
		t.depth = max(t.depth, member.depth+1)
	}
	t.lb, t.extent = m.bounds()
	m.sub(m.trueUB, m.trueLB)
	switch {
	case t.depth > maxDepth:
		return failed(errorf(ErrLimit, "%s: types nest more than %d levels deep", made.Constructor, maxDepth))
	case m.overflow:
		return failed(errorf(ErrOverflow, "%s: the size or the bounds overflow a %d-bit int", made.Constructor, strconv.IntSize))
	}
	t.m = m
	return t
}

// Err returns the error that t carries. A nil or zero Type carries one too.
func (t *Type) Err() error {
	switch {
	case t == nil:
		return errorf(ErrInvalid, "the Type is nil")
	case t.err == nil && t.lowerOne == nil:
		return errorf(ErrInvalid, "the Type was not made by a constructor")
	}
	return t.err
}

var emptyDescription description

// describe lets the measures of a nil Type read as zero, like those of any
// Type that carries an error.
func (t *Type) describe() *description {
	if t == nil {
		return &emptyDescription
	}
	return &t.description
}

// Commit compiles t now; otherwise the first [Bind] does.
func (t *Type) Commit() error {
	if err := t.Err(); err != nil {
		return err
	}
	t.form(Native)
	return nil
}

// Size returns the bytes of data in one instance of t.
func (t *Type) Size() int { return t.describe().m.size }

// Extent returns the lower bound of t and the distance from one instance to the
// next. Where t holds explicit bounds, as [Resized] sets them, only those count.
// Otherwise they are the true bounds, with the extent rounded up to
// [Type.Alignment].
func (t *Type) Extent() (lb, extent int) { return t.describe().lb, t.describe().extent }

// TrueExtent returns the displacement of the lowest byte that t names, and the
// distance from there to just past the highest.
func (t *Type) TrueExtent() (lb, extent int) {
	m := &t.describe().m
	return m.trueLB, m.trueUB - m.trueLB
}

// Alignment returns the largest alignment among the elements of t, which is the
// same on every architecture: an element's size, or half of it if complex.
// It is 1 for an empty Type and for a [PackedRecord].
func (t *Type) Alignment() int { return max(t.describe().m.align, 1) }

// Name returns the name that [Named] gave t, or an element's own name.
// Otherwise it is empty.
func (t *Type) Name() string {
	d := t.describe()
	if d.isElement() {
		return d.made.Constructor
	}
	return d.made.Name
}

// label names t in errors and dumps, briefly however large it is.
func (t *Type) label() string {
	switch {
	case t.made.Name != "":
		return quoteBriefly(t.made.Name)
	case t.isElement():
		return t.made.Constructor
	}
	return t.made.Constructor + "(...)"
}

func (d *description) isElement() bool { return d.err == nil && d.depth == 0 && d.m.size > 0 }

// Contents returns a copy of the call that made t.
func (t *Type) Contents() Contents {
	c := t.describe().call()
	c.Ints, c.Types, c.Distributions = slices.Clone(c.Ints), slices.Clone(c.Types), slices.Clone(c.Distributions)
	c.Lists = cloneLists(c.Lists...)
	return c
}

// call returns the arguments in full. They are not to be changed.
func (d *description) call() Contents {
	c := d.made
	if d.displs != nil {
		c.Lists = [][]int{d.displs.Displs()}
	}
	return c
}

func cloneLists(lists ...[]int) [][]int {
	clones := slices.Clone(lists)
	for i, list := range lists {
		clones[i] = slices.Clone(list)
	}
	return clones
}

// checkCount reports whether count instances of t can be measured.
func (t *Type) checkCount(count int) error {
	if err := t.Err(); err != nil {
		return err
	}
	if count < 0 {
		return errorf(ErrInvalid, "the count of %s is negative: %d", t.label(), count)
	}
	m := t.m.data().repeat(count, t.extent)
	if m.sub(m.trueUB, m.trueLB); m.overflow {
		return errorf(ErrOverflow, "%d instances of %s, of size %d and extent %d, overflow a %d-bit int",
			count, t.label(), t.m.size, t.extent, strconv.IntSize)
	}
	return nil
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
	return t.checkCount(count) == nil && t.isDisjoint(count)
}

// A verdict is the outcome of the last proof of disjointness.
type verdict struct {
	count    int
	disjoint bool
}

func (t *Type) isDisjoint(count int) bool {
	if count == 0 || t.m.size == 0 {
		return true
	}
	last := t.disjoint.Load()
	if last == nil || last.count != count && (count < last.count) != last.disjoint {
		last = &verdict{count, planOf(t, count, asBytes).Root.Disjoint()}
		t.disjoint.Store(last)
	}
	return last.disjoint
}
