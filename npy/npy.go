// Package npy reads and writes NumPy's .npy and .npz files. [Load] and [Save] move
// a whole array in one call. For a part of one, [ReadHeader] gives its dtype as a
// [ddt.Type], and package [file] moves the data.
//
// It covers versions 1 to 3 of the format, both byte orders, Fortran order, 0-d
// and empty arrays, and structured dtypes with padding, titles, nesting and
// subarrays. Strings, dates and extended floats are opaque bytes. Object arrays
// are refused.
//
// Headers need not be trusted. Time and memory are proportional to the bytes that
// are there, and a header may have up to 1 MiB.
package npy

import (
	"fmt"

	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/format/npyfile"
)

// Other errors match [io.ErrUnexpectedEOF] or a sentinel of package ddt, or come
// from the reader.
var (
	// ErrNotNPY is input that does not begin as a .npy file does.
	ErrNotNPY = npyfile.ErrNotNPY
	// ErrObject is a dtype that holds Python objects, which are stored as a
	// pickle and have no layout.
	ErrObject = dtype.ErrObject
)

func errorf(sentinel error, format string, args ...any) error {
	return fmt.Errorf("npy: %w: %s", sentinel, fmt.Sprintf(format, args...))
}
