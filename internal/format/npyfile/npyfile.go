// Package npyfile reads and writes NumPy's .npy files.
package npyfile

import (
	"bytes"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/input"
)

// Driver is the [format.Driver].
type Driver struct{}

// Format returns [format.NPY].
func (Driver) Format() format.Format { return format.NPY }

// Recognizes looks for the magic number.
func (Driver) Recognizes(_ string, head []byte) bool { return bytes.HasPrefix(head, []byte(magic)) }

// List reads the header.
func (Driver) List(in *input.File, opts format.Options) (*format.Catalog, error) {
	h, err := ReadHeader(in.From(0))
	if err != nil {
		return nil, format.WithName(in.Name, err)
	}
	m := format.Sole(in, h, opts)
	open := func(int) format.Member { return m }
	return &format.Catalog{Name: in.Name, Format: format.NPY, Names: []string{""}, Open: open}, m.Err()
}

// Create takes one array, and drops its name.
func (Driver) Create(r format.Request) ([]format.Output, error) {
	if len(r.Arrays) != 1 {
		return nil, errs.Markf(ddt.ErrInvalid, "a .npy file holds one array, not %d; write .npz or .safetensors", len(r.Arrays))
	}
	a := r.Arrays[0].Array
	header, err := HeaderOf(a)
	return []format.Output{format.Flat(r.Path, header, a)}, err
}

// HeaderOf returns what precedes the stream of a in a .npy file.
func HeaderOf(a array.Array) ([]byte, error) {
	header, err := MarshalHeader(array.Header{DType: a.DType(), Shape: a.Shape()})
	return header, format.WithName(a.Name(), err)
}
