package ndfile

import (
	"context"
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/index"
	"github.com/ddt/ddt/nd"
)

// An Array says where values come from. It is immutable, and safe for concurrent use.
//
// Its methods chain, so they return no error. A bad argument gives an Array that carries the
// error, and so does every Array made from it.
type Array struct{ a array.Array }

// Of returns an array in memory, which it shares. A struct is a record, as in npy.Save.
func Of[E any](a nd.Array[E]) Array { return Array{array.Of(a)} }

// Concat joins arrays of one dtype along an axis, as NumPy's concatenate does. A negative axis
// counts from the last.
func Concat(axis int, arrays ...Array) Array {
	parts := make([]array.Array, len(arrays))
	for i, a := range arrays {
		parts[i] = a.a
	}
	return Array{array.Concat(axis, parts)}
}

// Index is a[expr] in NumPy: integers, slices, "...", None, and a list of positions on one axis.
func (a Array) Index(expr string) Array {
	ix, err := index.Parse(expr)
	if err != nil && a.Err() == nil {
		return Array{array.Failed(errs.Markf(ddt.ErrSyntax, "the index %.100q: %w", expr, err))}
	}
	return Array{a.a.Index(ix)}
}

// Transpose makes axis axes[i] axis i. Without arguments it reverses the axes.
func (a Array) Transpose(axes ...int) Array {
	if len(axes) == 0 {
		for i := range slices.Backward(a.Shape()) {
			axes = append(axes, i)
		}
	}
	return Array{a.a.Transpose(axes)}
}

// Reshape gives the values, in row-major order, another shape. One size may be -1.
func (a Array) Reshape(shape ...int) Array { return Array{a.a.Reshape(shape)} }

// As converts to a dtype, such as "bfloat16" or ">i2", or to the byte order "native", "little" or
// "big". Values are rounded to the nearest. One that is out of range is [ddt.ErrRange] when it is read.
func (a Array) As(dtype string) Array { return a.AsWith(dtype, ddt.Conversion{}) }

// AsWith is [Array.As] with a scale, an offset or saturation. Several values in a list of c are
// one for each position of the last axis.
func (a Array) AsWith(dtype string, c ddt.Conversion) Array {
	if a.Err() != nil {
		return a
	}
	to, err := a.a.DType().Becoming(dtype)
	if err != nil {
		return Array{array.Failed(err)}
	}
	return Array{a.a.As(to, c)}
}

// Shape returns the length of each axis, or nil if a carries an error.
func (a Array) Shape() []int { return a.a.Shape() }

// DType returns the dtype as NumPy prints it, such as "bfloat16" or ">f4", or "" if a carries an error.
func (a Array) DType() string {
	if a.Err() != nil {
		return ""
	}
	return a.a.DType().Name()
}

// Err returns the error that a carries.
func (a Array) Err() error { return a.a.Err() }

// Load reads all of a into new memory, in row-major order. E must hold every value of the dtype
// exactly, as in npy.Load; to round, convert with [Array.As] first.
func Load[E any](ctx context.Context, a Array) (nd.Array[E], error) { return array.Load[E](ctx, a.a) }

// Read is [Load] into dst, which must have a's shape. It converts as it goes, and needs no copy of
// the array. After an error, dst may have been written in part.
func Read[E any](ctx context.Context, dst nd.Array[E], a Array) error {
	return array.Read(ctx, dst, a.a)
}
