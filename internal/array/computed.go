package array

import (
	"context"
	"slices"

	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/tile"
)

// A Fill puts the items of a box in dst, in row-major order. It may be called concurrently.
type Fill func(ctx context.Context, dst []byte, starts, sizes []int) error

// Computed returns the array whose boxes fill gives. It serves formats that keep an array in
// chunks, as well as arithmetic. The dtype must not be packed.
func Computed(d *dtype.DType, shape []int, fill Fill) Array {
	if _, err := d.ArraySize(shape); err != nil {
		return Failed(err)
	}
	if err := checkItemSize(d); err != nil {
		return Failed(err)
	}
	return Array{name: "a computed array"}.with(&computed{form{d, slices.Clone(shape)}, fill})
}

type computed struct {
	items form
	fill  Fill
}

func (c *computed) form() form { return c.items }

func (c *computed) storage() storage { return densePlace(c.items, 0).storage() }

func (c *computed) read(w *worker, dst []byte, b tile.Box) error {
	return c.fill(w.ctx, dst, slices.Clone(b.Starts), slices.Clone(b.Sizes))
}
