package npy

import (
	"io"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/format/npyfile"
)

// A Header describes the array in a .npy file.
type Header struct {
	DType *DType
	Shape []int     // empty for a 0-d array
	Order ddt.Order // ColumnMajor is NumPy's fortran_order
}

// ReadHeader reads the header from the start of a .npy file, and not a byte more.
// dataOffset is its length, where the data begins.
func ReadHeader(r io.Reader) (h Header, dataOffset int64, err error) {
	stored, err := npyfile.ReadHeader(r)
	d, err := public(stored.DType, err)
	if err != nil {
		return Header{}, 0, err
	}
	return Header{d, stored.Shape, stored.Order}, stored.Offset, nil
}

// MarshalBinary returns the header as NumPy writes it, in the oldest version of
// the format that can hold it. The data belongs right after it.
func (h Header) MarshalBinary() ([]byte, error) {
	if _, err := h.Size(); err != nil {
		return nil, err
	}
	return npyfile.MarshalHeader(array.Header{DType: h.DType.inner(), Shape: h.Shape, Order: h.Order})
}
