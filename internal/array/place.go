package array

import (
	"context"
	"io"
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/index"
	"github.com/ddt/ddt/internal/tile"
)

// A place is where items lie in a file, or in memory.
type place struct {
	offset   int64
	items    index.Selection
	itemSize int
	pick     *ddt.Type // the bytes of an item; nil if they lie side by side
}

// densePlace lays the items of a form in row-major order.
func densePlace(f form, offset int64) place {
	return place{offset: offset, items: rowMajor(f), itemSize: f.dtype.Size()}
}

// layout moves items as bytes, so that byte order and padding come through unchanged.
func (p place) layout() file.Layout {
	item := p.pick
	if item == nil {
		item = ddt.Contiguous(p.itemSize, ddt.Byte)
	}
	return file.Layout{Type: p.items.Type(item), Count: 1, Offset: p.offset}
}

func (p place) box(b tile.Box) place {
	p.items = p.items.Box(b.Starts, b.Sizes)
	return p
}

// contiguous reports whether one call can move the items, and its offset.
func (p place) contiguous() (offset int64, ok bool) {
	first, ok := p.items.Contiguous(p.itemSize)
	return p.offset + int64(first), ok && p.pick == nil
}

func (p place) read(ctx context.Context, items []byte, r io.ReaderAt) error {
	if offset, ok := p.contiguous(); ok {
		return readFull(r, items, offset)
	}
	v, _ := ddt.Bind(items, ddt.Byte, len(items)) // A View carries the error of its Bind.
	return file.Read(ctx, v, r, p.layout(), nil)
}

func readFull(r io.ReaderAt, p []byte, offset int64) error {
	n, err := r.ReadAt(p, offset)
	if n == len(p) {
		return nil
	}
	return err
}

// readExactly touches no item between those of p.
func (p place) readExactly(ctx context.Context, items []byte, r io.ReaderAt) error {
	b := tile.Whole(p.items.Shape())
	axis := slices.IndexFunc(b.Sizes, func(n int) bool { return n > 1 })
	if _, ok := p.contiguous(); ok || axis < 0 {
		return p.read(ctx, items, r)
	}
	size := len(items) / b.Sizes[axis]
	b.Sizes[axis] = 1
	for part := range slices.Chunk(items, size) {
		if err := p.box(b).readExactly(ctx, part, r); err != nil {
			return err
		}
		b.Starts[axis]++
	}
	return nil
}

func (p place) write(ctx context.Context, w io.WriterAt, items []byte) error {
	if offset, ok := p.contiguous(); ok {
		_, err := w.WriteAt(items, offset)
		return err
	}
	if m, ok := w.(memory); ok {
		l := p.layout()
		v, _ := ddt.BindAt(m, int(l.Offset), l.Type, l.Count)
		_, err := v.Unpack(items)
		return err
	}
	v, _ := ddt.Bind(items, ddt.Byte, len(items))
	return file.Write(ctx, w, p.layout(), v, nil)
}

// A memory is the bytes of a dense array, as a destination that tiles can be read straight into.
type memory []byte

func (m memory) WriteAt(p []byte, offset int64) (int, error) { return copy(m[offset:], p), nil }
