// Package array selects from, converts and joins arrays that lie in files, in bounded
// memory. Package ndfile is its public face.
//
// An Array is a tree of nodes, each of which gives any box of its items: items laid in a
// Medium, a conversion, a join, or a function. Nothing is read until a job (job.go) cuts the
// tree into tiles. Items that keep their bytes are left to package file, or to the system.
package array

import (
	"context"
	"fmt"
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/index"
	"github.com/ddt/ddt/internal/tile"
)

// An Array says where values come from. It is immutable, and its methods return new ones.
// One that could not be made carries the error, and hands it on.
type Array struct {
	node node // nil if there is an error
	name string
	// shape counts values. That of the node counts items, which in a packed dtype hold several.
	shape []int
	err   error
}

// A node gives any box of its items, to several goroutines at once.
type node interface {
	form() form
	storage() storage
	// read fills dst with the items of b in row-major order.
	read(w *worker, dst []byte, b tile.Box) error
}

// A form is a dtype and a valid shape of its items.
type form struct {
	dtype *dtype.DType
	shape []int
}

func (f form) size() int { return tile.Count(f.shape) * f.dtype.Size() }

// Failed returns an Array that carries err.
func Failed(err error) Array { return Array{err: err} }

// Err returns the error that every use of a gives.
func (a Array) Err() error {
	if a.node == nil && a.err == nil {
		return errs.Markf(ddt.ErrInvalid, "the Array is the zero value")
	}
	return a.err
}

// Name returns how messages name the array.
func (a Array) Name() string { return a.name }

// Named returns a under another name.
func (a Array) Named(name string) Array {
	a.name = name
	return a
}

// Shape returns the length of each axis, in a new slice. It is nil if a carries an error.
func (a Array) Shape() []int {
	if a.node == nil {
		return nil
	}
	return append([]int{}, a.shape...)
}

// DType returns the dtype in which the items are given. It is nil if a carries an error.
func (a Array) DType() *dtype.DType {
	if a.node == nil {
		return nil
	}
	return a.node.form().dtype
}

// Size returns the bytes of the items.
func (a Array) Size() int {
	if a.node == nil {
		return 0
	}
	return a.node.form().size()
}

// with returns an array of the same name, whose items are all that n has.
func (a Array) with(n node) Array {
	f := n.form()
	return Array{node: n, name: a.name, shape: f.dtype.ValueShape(f.shape)}
}

// fail returns an array that carries an error about a.
func (a Array) fail(err error) Array { return Failed(fmt.Errorf("%s: %w", a.name, err)) }

// IsRowMajor reports whether the items are stored in about the order of [Array.Stream].
func (a Array) IsRowMajor() bool { return a.node == nil || isRowMajor(a.node) }

func isRowMajor(n node) bool {
	if j, ok := n.(*joined); ok {
		return j.isEndToEnd() && !slices.ContainsFunc(j.parts, func(p Array) bool { return !isRowMajor(p.node) })
	}
	s := n.storage()
	return slices.IsSorted(slices.DeleteFunc(slices.Clone(s.order), func(axis int) bool { return s.shape[axis] == 1 }))
}

// walk calls visit with n and each node that n reads, until one call returns false.
func walk(n node, visit func(node) bool) bool {
	if !visit(n) {
		return false
	}
	switch n := n.(type) {
	case *converted:
		return walk(n.inner, visit)
	case *joined:
		return !slices.ContainsFunc(n.parts, func(p Array) bool { return !walk(p.node, visit) })
	case *laid:
		if f, ok := n.medium.(flattened); ok {
			return walk(f.node, visit)
		}
	}
	return true
}

// MayFail reports whether a value could be out of range for a's dtype.
func (a Array) MayFail() bool { return a.node != nil && mayFail(a.node) }

func mayFail(n node) bool {
	return !walk(n, func(n node) bool {
		c, ok := n.(*converted)
		return !ok || !c.mayFail
	})
}

// HasPipe reports whether some values are still to come through a pipe, so that the size
// of a is only a claim.
func (a Array) HasPipe() bool {
	return a.node != nil && !walk(a.node, func(n node) bool {
		l, ok := n.(*laid)
		return !ok || !l.medium.IsPipe()
	})
}

// Keep opens all that a reads, so that checksums are verified and pipes can be read again.
func (a Array) Keep(ctx context.Context) error {
	err := a.Err()
	if err != nil {
		return err
	}
	walk(a.node, func(n node) bool {
		if l, ok := n.(*laid); ok {
			_, _, err = l.medium.Open(ctx)
		}
		return err == nil
	})
	return err
}

func rowMajor(f form) index.Selection { return index.Whole(f.shape, ddt.RowMajor, f.dtype.Size()) }
