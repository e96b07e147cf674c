package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/index"
	"github.com/ddt/ddt/npy"
)

// A rawArray holds the flags that describe an array without a header.
type rawArray struct {
	dtype, shape string
	order        ddt.Order
	offset       int64
}

func (r *rawArray) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&r.dtype, "dtype", "", "NumPy `dtype` of a raw IN, such as float32 or '>i2'")
	flags.StringVar(&r.shape, "shape", "-1", "`sizes` of a raw IN's axes, such as 100,200; one may be -1 for as many as it holds")
	addChoice(cmd, &r.order, "order", map[string]ddt.Order{"c": ddt.RowMajor, "f": ddt.ColumnMajor, "fortran": ddt.ColumnMajor},
		"`order` of a raw IN's axes: c (the default) or fortran")
	flags.Var(number[int64]{&r.offset}, "offset", "bytes before the data of a raw IN")
}

// describe returns the array in in and the offset of its data, from its header or
// from the flags that were given. It checks that all of the data is there.
func (r *rawArray) describe(in *input, given func(flag string) bool) (npy.Header, int64, error) {
	h, dataOffset, err := npy.ReadHeader(io.NewSectionReader(in, 0, unlimited))
	isRaw := slices.ContainsFunc([]string{"dtype", "shape", "order", "offset"}, given)
	switch {
	case isRaw && err == nil && (!given("dtype") || !given("offset")):
		err = errors.New("it is a .npy file, which describes itself; --dtype, --shape, --order and --offset are for raw data")
	case isRaw && !given("dtype"):
		err = errors.New("raw data needs --dtype")
	case isRaw:
		h, err = r.header(in)
		dataOffset = r.offset
	case errors.Is(err, npy.ErrNotNPY):
		err = errors.New("it is not a .npy file; for raw data, give --dtype and --shape")
	}
	var want int
	if err == nil {
		want, err = h.Size()
	}
	if err != nil {
		return h, 0, fmt.Errorf("%s: %w", in.name, err)
	}

	size, err := in.length(dataOffset + min(int64(want), unlimited-dataOffset))
	switch held := size - dataOffset; {
	case err != nil:
	case held < int64(want):
		err = fmt.Errorf("%s is too short: it has %d bytes, and an array of shape %v and dtype %v takes %d from byte %d on",
			in.name, size, h.Shape, h.DType, want, dataOffset)
	case isRaw && held > int64(want):
		// A trailer is possible, but a mistake in the flags is likelier.
		fmt.Fprintf(os.Stderr, "ddt: warning: %s has %d bytes more than --shape and --dtype describe\n", in.name, held-int64(want))
	}
	return h, dataOffset, err
}

func (r *rawArray) header(in *input) (h npy.Header, err error) {
	h.Order = r.order
	if h.DType, err = npy.ParseDType(r.dtype); err != nil {
		return h, fmt.Errorf("--dtype: %w", err)
	}
	if h.Shape, err = index.Integers(r.shape); err != nil {
		return h, fmt.Errorf("--shape: %w", err)
	}
	open := slices.Index(h.Shape, -1)
	if open < 0 {
		return h, nil
	}
	if h.Shape[open] = 1; slices.Contains(h.Shape, -1) {
		return h, errors.New("--shape: only one size may be -1")
	}
	each, err := h.Size()
	if err != nil {
		return h, err
	}
	size, err := in.length(unlimited)
	if err != nil {
		return h, err
	}
	held := max(size-r.offset, 0)
	if each == 0 || held%int64(each) != 0 {
		return h, fmt.Errorf("its %d bytes of data do not divide into steps of %d along axis %d", held, each, open)
	}
	h.Shape[open], err = asInt(held/int64(each), nil)
	return h, err
}
