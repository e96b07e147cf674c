package npy

import (
	"github.com/ddt/ddt"
	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/dtype"
)

// Size returns the bytes of the array's data, or what is wrong with h.
func (h Header) Size() (int, error) {
	if h.DType == nil || h.DType.Type() == nil {
		return 0, errorf(ddt.ErrInvalid, "the header has no dtype")
	}
	if h.Order != ddt.RowMajor && h.Order != ddt.ColumnMajor {
		return 0, errorf(ddt.ErrInvalid, "there is no order %d", h.Order)
	}
	return dtype.ArraySize(h.Shape, h.DType.Size())
}

// Strides returns the bytes from one index to the next on each axis, for
// [ddt.Strided]. It is nil if [Header.Size] fails.
func (h Header) Strides() []int {
	if _, err := h.Size(); err != nil {
		return nil
	}
	strides, stride := make([]int, len(h.Shape)), h.DType.Size()
	for i := range strides {
		if h.Order == ddt.RowMajor {
			i = len(strides) - 1 - i
		}
		strides[i], stride = stride, stride*max(h.Shape[i], 1)
	}
	return strides
}

// Layout returns the whole array, as [Header.Box] does a part.
func (h Header) Layout(dataOffset int64) file.Layout {
	return h.Box(dataOffset, h.Shape, make([]int, len(h.Shape)))
}

// Box returns the box of subsizes elements at starts, as [ddt.Subarray] takes
// them. Its stream is native numbers without padding, in row-major order whatever
// h.Order is. If an argument is wrong, the Type carries the error.
func (h Header) Box(dataOffset int64, subsizes, starts []int) file.Layout {
	box := file.Layout{Count: 1, Offset: dataOffset}
	if h.DType == nil {
		return box
	}
	item := h.DType.Type()
	box.Type, box.Encoding = ddt.Subarray(h.Shape, subsizes, starts, h.Order, item), h.DType.Encoding()
	if box.Type.Err() != nil || box.Type.Size() == 0 || h.Order == ddt.RowMajor {
		return box
	}
	strides, corner := h.Strides(), 0
	for i, stride := range strides {
		corner += starts[i] * stride
	}
	box.Type = ddt.HIndexedBlock(1, []int{corner}, ddt.Strided(subsizes, strides, item))
	return box
}
