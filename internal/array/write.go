package array

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/tile"
)

// A Placement is an array that is to lie in row-major order from an offset on.
type Placement struct {
	Array  Array
	Offset int64
}

// Store writes arrays to a new file, in whatever order is fastest. Progress counts the bytes written.
func Store(ctx context.Context, w io.WriterAt, arrays []Placement, opts file.Options) error {
	opts, err := Settled(ctx, opts)
	if err != nil {
		return err
	}
	j := job{ctx: ctx, w: w, opts: opts}
	for _, p := range arrays {
		if p.Array.node == nil {
			return p.Array.Err()
		}
		j.add(p.Array.node, densePlace(p.Array.node.form(), p.Offset))
	}
	return j.run()
}

// ReadAt fills dst from an offset into the items in row-major order. It starts no goroutine.
func (a Array) ReadAt(ctx context.Context, dst []byte, offset int) error {
	if err := cmp.Or(a.Err(), ctx.Err()); err != nil {
		return err
	}
	return readFull(flatReader{ctx, a.node}, dst, int64(offset))
}

// readBytes fills dst with all of the items in row-major order.
func (a Array) readBytes(ctx context.Context, dst []byte) error {
	opts, err := Settled(ctx, file.Options{})
	if err = cmp.Or(a.Err(), err); err != nil {
		return err
	}
	switch {
	case len(dst) != a.Size():
		return errs.Markf(ddt.ErrMismatch, "%s has %d bytes, and the destination %d", a.name, a.Size(), len(dst))
	case len(dst) == 0:
		return nil
	case len(dst) > cachedTile || isPiped(a.node):
		return Store(ctx, memory(dst), []Placement{{a, 0}}, opts)
	}
	w := newWorker(ctx)
	defer w.release()
	return a.node.read(w, dst, tile.Whole(a.node.form().shape))
}

// Put is target[...] = a, where target is a selection from a stored array, and w writes its file.
// They must have one shape and one dtype.
func (a Array) Put(ctx context.Context, w io.WriterAt, target Array, opts file.Options) error {
	opts, err := Settled(ctx, opts)
	if err = cmp.Or(target.Err(), err, a.Keep(ctx)); err != nil {
		return err
	}
	to, ok := target.node.(*laid)
	if !ok || to.whole == nil {
		return errs.Markf(ddt.ErrInvalid, "this part of %s cannot be changed in place", target.name)
	}
	// Where a list names an item twice, the later value must win. Package file sees to that itself.
	if _, isLaid := a.node.(*laid); !isLaid && !to.layout().Type.IsDisjoint(1) {
		opts.Parallel = 1
	}
	j := job{ctx: ctx, w: w, opts: opts, inPlace: true}
	j.add(a.node, to.place)
	return j.run()
}

// Check converts every value and keeps none.
func (a Array) Check(ctx context.Context, opts file.Options) error {
	if err := a.Keep(ctx); err != nil {
		return err
	}
	opts, err := Settled(ctx, opts)
	if err != nil {
		return err
	}
	dst := storage{order: a.node.storage().order, shape: a.node.form().shape}
	return eachTile(ctx, a.node, dst, false, opts, func([]byte) error { return nil })
}

// AnyPipe reports whether [Array.HasPipe] is true of one of the arrays.
func AnyPipe(arrays []Placement) bool {
	return slices.ContainsFunc(arrays, func(p Placement) bool { return p.Array.HasPipe() })
}
