// Package nd slices, copies, converts and reduces arrays of any number of axes that lie in
// Go slices. It speaks in shapes and elements, and indexes as NumPy does.
//
// A call that fails to make an [Array] returns one that carries the error, so a chain of
// calls needs one check, at its end. Errors match the sentinels of package ddt. A call
// that fails has written nothing, and one whose sides share memory acts as if it read all
// of its source first.
package nd

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/ddt/ddt"
)

// An Array is a strided window on a Go slice, whose memory it shares. It is a small,
// immutable value that needs no allocation up to six axes. The zero Array carries an error.
//
// E may be any type without pointers. For any other the error is [ddt.ErrPointer].
type Array[E any] struct {
	data []E
	geometry
}

// New returns an array of zeros in row-major order. Past 1 TiB the error is [ddt.ErrLimit].
func New[E any](shape ...int) (a Array[E]) {
	a.setNew(reflect.TypeFor[E](), shape)
	if a.valid {
		a.data = make([]E, a.count())
	}
	return a
}

// Of lays a shape over the start of data in row-major order, so that the last axis is dense.
// data may be longer. One length may be -1, for the one that takes all of data, so a vector
// is Of(data, -1). With no shape the array has no axes, and data must have one element.
func Of[E any](data []E, shape ...int) (a Array[E]) {
	a.data = data
	if !plainlyHoldsNoPointer[E]() || !a.tryRowMajor(len(data), shape) {
		a.setRowMajor(reflect.TypeFor[E](), len(data), shape)
	}
	return a
}

// plainlyHoldsNoPointer may be false for a type that holds none.
func plainlyHoldsNoPointer[E any]() bool {
	var e *E
	if unsafe.Alignof(*e) < unsafe.Alignof(e) {
		return true
	}
	_, isFloat := any(e).(*float64)
	return isFloat || reflect.TypeFor[E]().Kind() <= reflect.Complex128
}

// Strided returns the array whose element (i, j, ...) is
// data[offset + i*strides[0] + j*strides[1] + ...]. A stride may be negative or zero.
// Where a destination names an element twice, it is written in row-major order.
func Strided[E any](data []E, offset int, shape, strides []int) (a Array[E]) {
	a.data = data
	a.setStrided(reflect.TypeFor[E](), len(data), offset, shape, strides)
	return a
}

// Index applies NumPy's basic indexing, such as "10:20, ::2, -1". It takes integers,
// slices, None and "...". A slice is cut to fit its axis, and an integer must lie in it.
func (a Array[E]) Index(expr string) Array[E] {
	a.index(expr)
	return a
}

// Window returns the box of sizes elements at starts, which must lie inside a.
func (a Array[E]) Window(starts, sizes []int) Array[E] {
	a.window(starts, sizes)
	return a
}

// Transpose makes axis axes[i] of a axis i, and moves no element. Negative numbers count
// from the last axis. With no arguments it reverses the axes.
func (a Array[E]) Transpose(axes ...int) Array[E] {
	a.transpose(axes)
	return a
}

// Reshape returns the same elements, in the same row-major order, in another shape. One
// length may be -1. It never copies: where no strides give that order, as when the axes of a
// transposed array are joined, the error is [ddt.ErrInvalid]. Of(a.Data(), shape...) does copy.
func (a Array[E]) Reshape(shape ...int) Array[E] {
	a.reshape(reflect.TypeFor[E](), shape)
	return a
}

// Broadcast repeats a to fill a shape, without copying, by NumPy's rule: the axes are
// matched from the last, and one that is missing or of length 1 is repeated.
func (a Array[E]) Broadcast(shape ...int) Array[E] {
	a.broadcast(reflect.TypeFor[E](), shape)
	return a
}

// At returns the element at an index, which has a position for each axis. Like a slice, it
// panics if one is negative or too large. It also panics if a carries an error.
func (a Array[E]) At(index ...int) E { return a.data[a.place(index)] }

// Set stores value at an index. It panics where [Array.At] does.
func (a Array[E]) Set(value E, index ...int) { a.data[a.place(index)] = value }

// Shape returns the length of each axis, in a new slice. It is nil if a carries an error.
func (a Array[E]) Shape() []int {
	if a.err() != nil {
		return nil
	}
	return a.shape()
}

// Err returns the error that every use of a gives.
func (a Array[E]) Err() error { return a.err() }

// Data returns the elements in row-major order. If they lie so, as those of [Of] do, it is
// a's own memory, and otherwise a copy, which writes do not pass through.
// It is nil if a carries an error, or repeats elements so often that the copy would be
// larger than both a's slice and 1 GiB. [Copy] such an array into a [New] one.
func (a Array[E]) Data() []E {
	if a.err() != nil {
		return nil
	}
	switch count := a.count(); {
	case count == 0:
		return []E{}
	case a.isDense():
		return slices.Clip(a.data[a.offset:][:count])
	case count > len(a.data) && count*sizeOf[E]() > maxRepeated:
		return nil
	}
	return a.clone().data
}

// maxRepeated is the most bytes that Data makes out of fewer. A few bytes can be broadcast
// to more than any memory holds, and a failed allocation ends a Go program.
const maxRepeated = 1 << 30

// View returns the elements in row-major order, as a stream that can be packed, converted,
// reduced or sent. As in [ddt.Of], the padding of a struct is no part of it.
func (a Array[E]) View() (ddt.View, error) {
	if err := a.err(); err != nil {
		return ddt.Bind(a.data, failedType(err), 0)
	}
	return a.bind(ddt.Of[E]())
}

// clone returns a row-major copy of a, which carries no error.
func (a *Array[E]) clone() Array[E] {
	c := Of(make([]E, a.count()), a.shape()...)
	_ = Copy(c, *a) // Equal shapes in separate memory cannot fail.
	return c
}

// snapshot returns the elements of a, which is not empty, in as little new memory as will do.
func (a *Array[E]) snapshot() Array[E] {
	lowest, highest := a.bounds()
	if highest-lowest >= a.count() {
		return a.clone()
	}
	saved := Array[E]{data: make([]E, highest-lowest+1)}
	copy(saved.data, a.data[lowest:])
	saved.offset = a.offset - lowest
	copy(saved.newAxes(int(a.rank)), a.axes())
	return saved
}

// span returns the least part of the slice that holds all elements of a, which is not empty.
func (a *Array[E]) span() []E {
	lowest, highest := a.bounds()
	return a.data[lowest : highest+1]
}
