package dtype

import (
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/pyliteral"
)

// IsPacked is true of the dtypes whose values are smaller than a byte. An item of one is the
// fewest values that fill their bytes.
func (d *DType) IsPacked() bool { return d.values > 0 }

// ArraySize checks a shape that counts values, and returns the bytes of the array.
func (d *DType) ArraySize(shape []int) (int, error) {
	if !d.IsPacked() {
		return ArraySize(shape, d.size)
	}
	count, err := ArraySize(shape, 1)
	if err == nil && count%d.values != 0 {
		err = errorf(ddt.ErrInvalid, "the shape %s of %s ends inside a byte", pyliteral.FormatTuple(shape), d.code)
	}
	return count / d.values * d.size, err
}

// FillsRows reports whether the last axis of a shape is whole items.
func (d *DType) FillsRows(shape []int) bool {
	return !d.IsPacked() || len(shape) > 0 && shape[len(shape)-1]%d.values == 0
}

// ItemShape counts items where a valid shape counts values. If rows share items, it has one axis.
func (d *DType) ItemShape(shape []int) []int {
	if !d.IsPacked() {
		return shape
	}
	if !d.FillsRows(shape) {
		shape = []int{Field{Shape: shape}.Count()}
	}
	shape = slices.Clone(shape)
	shape[len(shape)-1] /= d.values
	return shape
}

// ValueShape is the inverse of ItemShape, for rows that are whole items.
func (d *DType) ValueShape(items []int) []int {
	if !d.IsPacked() || len(items) == 0 {
		return items
	}
	shape := slices.Clone(items)
	shape[len(shape)-1] *= d.values
	return shape
}
