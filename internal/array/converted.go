package array

import (
	"errors"
	"io"
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/index"
	"github.com/ddt/ddt/internal/mapped"
	"github.com/ddt/ddt/internal/tile"
)

// As gives the items of a in another dtype. Records convert field by field. Several values
// in a list of c are one for each position of the last axis.
func (a Array) As(to *dtype.DType, c ddt.Conversion) Array {
	if a.node == nil {
		return a
	}
	s := scaling{slices.Clone(c.Scale), slices.Clone(c.Offset), c.Saturate}
	if err := s.check(to, a.shape); err != nil {
		return Failed(err)
	}
	return a.as(to, s)
}

func (a Array) as(to *dtype.DType, s scaling) Array {
	from := a.DType()
	if !s.scales() && (from == to || from.Size() == to.Size() && from.String() == to.String()) {
		return a
	}
	if _, err := to.ArraySize(a.shape); err != nil {
		return a.fail(err)
	}
	if j, ok := a.node.(*joined); ok && !from.IsPacked() {
		return j.as(a.name, to, s)
	}
	c, err := newConversion(to, from, s)
	if err != nil {
		return a.fail(err)
	}
	return a.with(&converted{c, a.node, a.name})
}

// A converted node has the items of another in a new dtype.
type converted struct {
	*conversion
	inner node
	name  string
}

func (c *converted) over(inner node) *converted { return &converted{c.conversion, inner, c.name} }

func (c *converted) form() form { return form{c.to, c.inner.form().shape} }

func (c *converted) storage() storage {
	s := c.inner.storage()
	s.itemSize = max(s.itemSize, c.to.Size())
	return s
}

func (c *converted) read(w *worker, dst []byte, b tile.Box) error {
	size := tile.Count(b.Sizes) * c.from.Size()
	if c.convertInMapping(w, dst, b, size) {
		return nil
	}
	items := w.take(size)
	defer w.give(items)
	if err := c.inner.read(w, items, b); err != nil {
		return err
	}
	return c.convert(dst, items, b, 0)
}

// minMapped is the length from which a box gains from a mapping.
const minMapped = 128 << 10

// convertInMapping spares a long box its copy into a buffer. After any failure the caller is to
// read the box, which names the cause.
func (c *converted) convertInMapping(w *worker, dst []byte, b tile.Box, size int) bool {
	l, ok := c.inner.(*laid)
	if !ok || !w.mayMap || size < minMapped || size > mapped.MaxWindow {
		return false
	}
	offset, ok := l.box(b).contiguous()
	if !ok {
		return false
	}
	r, start, err := l.medium.Open(w.ctx)
	if err != nil || !w.mapFile(r) {
		return false
	}
	offset += start
	if w.mapping.Access(offset, size, func(items []byte) error { return c.run(dst, items, b, 0) }) != nil {
		return false
	}
	// No access fails in the last page of a mapped file, past a new end.
	return readFull(r, make([]byte, 1), offset+int64(size)-1) == nil
}

// convert converts items of a box, the first of which is its first-th.
func (c *converted) convert(dst, src []byte, b tile.Box, first int) error {
	err := c.run(dst, src, b, first)
	bad, ok := errors.AsType[*RangeError](err)
	if !ok {
		return err
	}
	at := index.Unravel(first+bad.item, b.Sizes)
	for i := range at {
		at[i] += b.Starts[i]
	}
	inFile := at
	if l, ok := c.inner.(*laid); ok {
		inFile = l.indexInFile(at)
	}
	bad.array, bad.where = c.name, index.Format(inFile)
	if len(at) > 0 && !slices.Equal(at, inFile) {
		bad.where += ", which is " + index.Format(at) + " of the result,"
	}
	return bad
}

// writer returns what converts the row-major stream of the inner node on its way to w.
func (c *converted) writer(w io.Writer, progress func(n int)) func(items []byte) error {
	var result []byte
	whole, done := tile.Whole(c.inner.form().shape), 0
	batch := max(cachedTile/max(c.to.Size(), 1), 1) * c.from.Size()
	return func(items []byte) error {
		for items := range slices.Chunk(items, batch) {
			n := len(items) / c.from.Size()
			result = slices.Grow(result[:0], n*c.to.Size())[:n*c.to.Size()]
			if err := c.convert(result, items, whole, done); err != nil {
				return err
			}
			if _, err := w.Write(result); err != nil {
				return err
			}
			done += n
			progress(len(result))
		}
		return nil
	}
}
