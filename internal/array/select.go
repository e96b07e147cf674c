package array

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/index"
	"github.com/ddt/ddt/internal/pyliteral"
	"github.com/ddt/ddt/internal/tile"
)

// A selector makes one selection of another.
type selector func(index.Selection) (index.Selection, error)

// Index applies an index as NumPy does.
func (a Array) Index(ix index.Index) Array {
	if a.node != nil && isListed(a.node) {
		a.node = flatten(a.name, a.node)
	}
	return a.selecting(!ix.IsBasic(), func(s index.Selection) (index.Selection, error) {
		s, err := ix.Apply(s)
		if err != nil {
			return s, errs.Markf(ddt.ErrBounds, "%w", err)
		}
		return s, nil
	})
}

func isListed(n node) bool {
	switch n := n.(type) {
	case *converted:
		return isListed(n.inner)
	case *laid:
		return n.listed
	}
	return false
}

// Transpose makes axis order[i] axis i.
func (a Array) Transpose(order []int) Array {
	return a.selecting(false, func(s index.Selection) (index.Selection, error) {
		s, err := s.Transpose(order)
		if err != nil {
			return s, errs.Markf(ddt.ErrInvalid, "%w", err)
		}
		return s, nil
	})
}

// InStorageOrder has the axes in the order that reads fastest.
func (a Array) InStorageOrder() Array {
	if a.IsRowMajor() || a.DType().IsPacked() {
		return a
	}
	return a.Transpose(a.node.storage().order)
}

// Select applies one of the methods of an index.Selection.
func (a Array) Select(part func(index.Selection) index.Selection) Array {
	return a.selecting(true, func(s index.Selection) (index.Selection, error) { return part(s), nil })
}

// Broadcast repeats a to fill a shape, by the rules of NumPy's assignment.
func (a Array) Broadcast(shape []int) Array {
	return a.selecting(false, func(s index.Selection) (index.Selection, error) {
		target := shape
		if !slices.Equal(s.Shape(), a.shape) {
			target = a.DType().ItemShape(shape)
		}
		s, ok := s.Broadcast(target)
		if !ok {
			return s, errs.Markf(ddt.ErrMismatch, "%s has the shape %s, which does not broadcast to the shape %s",
				a.name, pyliteral.FormatTuple(a.shape), pyliteral.FormatTuple(shape))
		}
		return s, nil
	})
}

// Window returns the box of sizes values at starts.
func (a Array) Window(starts, sizes []int) Array {
	if a.node == nil {
		return a
	}
	inside := len(starts) == len(a.shape) && len(sizes) == len(a.shape)
	for i, n := range a.shape {
		inside = inside && starts[i] >= 0 && sizes[i] >= 0 && sizes[i] <= n-starts[i]
	}
	switch d := a.DType(); {
	case !inside:
		return a.fail(errs.Markf(ddt.ErrBounds, "a window of %v at %v does not lie in the shape %v", sizes, starts, a.shape))
	case slices.Equal(sizes, a.shape):
		return a
	case !d.FillsRows(a.shape) || !d.FillsRows(starts) || !d.FillsRows(sizes):
		return a.failToCut()
	case d.IsPacked():
		starts, sizes = d.ItemShape(starts), d.ItemShape(sizes)
	}
	n, _ := selected(a.name, a.node, false, func(s index.Selection) (index.Selection, error) {
		return s.Box(starts, sizes), nil
	})
	return a.with(n)
}

func (a Array) failToCut() Array {
	return a.fail(errs.Markf(ddt.ErrInvalid, "values of %s share bytes, so they are copied only whole or by rows that fill their bytes",
		a.DType().Name()))
}

// selecting applies pick. lists says that it may make an axis a list of positions.
func (a Array) selecting(lists bool, pick selector) Array {
	if a.node == nil {
		return a
	}
	if a.DType().IsPacked() {
		return a.selectingRows(lists, pick)
	}
	n, err := selected(a.name, a.node, lists, pick)
	if err != nil {
		return Failed(err)
	}
	return a.with(n)
}

// selectingRows tries pick on the values of a packed array, to see that it leaves the last axis alone.
func (a Array) selectingRows(lists bool, pick selector) Array {
	values, err := pick(index.Whole(a.shape, ddt.RowMajor, 1))
	if err != nil {
		return Failed(err)
	}
	row := tile.Whole(values.Shape())
	if _, same := values.Contiguous(1); same && slices.Equal(row.Sizes, a.shape) || slices.Contains(row.Sizes, 0) {
		return a.relaid(a.DType(), row.Sizes)
	}
	last := len(row.Sizes) - 1
	if last < 0 || !a.DType().FillsRows(a.shape) || row.Sizes[last] != a.shape[len(a.shape)-1] {
		return a.failToCut()
	}
	want := slices.Clone(row.Sizes)
	for i := range last {
		row.Sizes[i] = 1
	}
	if _, whole := values.Box(row.Starts, row.Sizes).Contiguous(1); !whole {
		return a.failToCut()
	}
	n, err := selected(a.name, a.node, lists, pick)
	if err != nil || !slices.Equal(a.with(n).shape, want) {
		return a.failToCut()
	}
	return a.with(n)
}

// selected applies pick as near to the bytes as it can, so that only what it leaves is read and converted.
func selected(name string, n node, lists bool, pick selector) (node, error) {
	switch n := n.(type) {
	case *laid:
		items, err := pick(n.items)
		if err != nil {
			return nil, err
		}
		l := n.withItems(items)
		l.listed = l.listed || lists
		return l, nil
	case *converted:
		if n.scaling.period() == 1 {
			inner, err := selected(name, n.inner, lists, pick)
			return n.over(inner), err
		}
	}
	return selected(name, flatten(name, n), lists, pick)
}

// Reshape gives the values, in row-major order, another shape. One size may be -1.
func (a Array) Reshape(shape []int) Array {
	if a.node == nil {
		return a
	}
	filled, count := slices.Clone(shape), tile.Count(a.shape)
	open := slices.Index(filled, -1)
	if open >= 0 {
		filled[open] = 1
	}
	known, err := dtype.ArraySize(filled, 1)
	if err == nil && open >= 0 && known > 0 {
		filled[open] = count / known
	}
	if err != nil || tile.Count(filled) != count || open >= 0 && known == 0 {
		return a.fail(errs.Markf(ddt.ErrMismatch, "the %d values of the shape %v do not make the shape %v", count, a.shape, shape))
	}
	return a.relaid(a.DType(), filled)
}

// View reads the same bytes as another dtype. If the sizes differ, the last axis makes up for it.
func (a Array) View(to *dtype.DType) Array {
	if a.node == nil {
		return a
	}
	from := a.node.form()
	shape := slices.Clone(from.shape)
	if to.Size() == from.dtype.Size() && !to.IsPacked() {
		if l, ok := a.node.(*laid); ok {
			viewed := *l
			viewed.dtype = to
			return a.with(&viewed)
		}
		return a.relaid(to, shape)
	}
	if len(shape) == 0 {
		shape = []int{1}
	}
	row := shape[len(shape)-1] * from.dtype.Size()
	if to.Size() == 0 || row%to.Size() != 0 {
		return a.fail(errs.Markf(ddt.ErrMismatch, "its rows of %d bytes do not divide into items of %.200s", row, to.Name()))
	}
	shape[len(shape)-1] = row / to.Size()
	return a.relaid(to, to.ValueShape(shape))
}

// relaid lays a dtype and a shape over the start of a's bytes in row-major order.
func (a Array) relaid(d *dtype.DType, shape []int) Array {
	if _, err := d.ArraySize(shape); err != nil {
		return a.fail(err)
	}
	a.node, a.shape = relay(a.name, a.node, form{d, d.ItemShape(shape)}), shape
	return a
}

func relay(name string, n node, f form) node {
	switch n := n.(type) {
	case *laid:
		if offset, ok := n.contiguous(); ok {
			l := n.withItems(index.Selection{}.Nest(int(offset-n.offset), rowMajor(f)))
			l.dtype, l.itemSize, l.listed = f.dtype, f.dtype.Size(), false
			return l
		}
	case *converted:
		if n.scaling.period() == 1 && f.dtype == n.to {
			return n.over(relay(name, n.inner, form{n.from, f.shape}))
		}
	}
	return dense(name, flattened{n, mayFail(n)}, f)
}

// flattened is the items of a node in row-major order, as a Medium. Laying items over it
// selects from any node.
type flattened struct {
	node    node
	mayFail bool
}

func flatten(name string, n node) *laid { return dense(name, flattened{n, mayFail(n)}, n.form()) }

func (f flattened) IsPipe() bool { return false }

func (f flattened) Open(ctx context.Context) (io.ReaderAt, int64, error) {
	return flatReader{ctx, f.node}, 0, nil
}

type flatReader struct {
	ctx  context.Context
	node node
}

func (r flatReader) ReadAt(p []byte, offset int64) (int, error) {
	f := r.node.form()
	if offset < 0 || int64(len(p)) > int64(f.size())-offset {
		return 0, fmt.Errorf("%w: %d bytes at %d are not among the %d of an array", ddt.ErrBounds, len(p), offset, f.size())
	}
	w := newWorker(r.ctx)
	defer w.release()
	size := f.dtype.Size()
	skip := int(offset) % size
	count := (skip + len(p) + size - 1) / size
	items := p
	if count*size != len(p) {
		items = w.take(count * size)
		defer w.give(items)
		defer copy(p, items[skip:])
	}
	for _, b := range tile.Range(f.shape, int(offset)/size, count) {
		n := tile.Count(b.Sizes) * size
		if err := r.node.read(w, items[:n], b); err != nil {
			return 0, err
		}
		items = items[n:]
	}
	return len(p), nil
}
