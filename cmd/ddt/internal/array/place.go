package array

import (
	"context"
	"io"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/index"
)

// A place is where items lie in a file.
type place struct {
	offset   int64
	items    index.Selection
	itemSize int
	pick     *ddt.Type // the bytes of an item; nil if they lie side by side
}

// densePlace lays the items of s in row-major order.
func densePlace(s Source, offset int64) place {
	size := s.DType().Size()
	return place{offset, index.Whole(s.Shape(), ddt.RowMajor, size), size, nil}
}

// layout moves items as bytes, so that byte order and padding come through unchanged.
func (p place) layout() file.Layout {
	item := p.pick
	if item == nil {
		item = ddt.Contiguous(p.itemSize, ddt.Byte)
	}
	return file.Layout{Type: p.items.Type(item), Count: 1, Offset: p.offset}
}

func (p place) box(b box) place {
	p.items = p.items.Box(b.starts, b.sizes)
	return p
}

// contiguous reports whether one call can move the items, and its offset.
func (p place) contiguous() (offset int64, ok bool) {
	first, ok := p.items.Contiguous(p.itemSize)
	return p.offset + int64(first), ok && p.pick == nil
}

func (p place) read(ctx context.Context, items []byte, r io.ReaderAt) error {
	if offset, ok := p.contiguous(); ok {
		_, err := io.ReadFull(io.NewSectionReader(r, offset, int64(len(items))), items)
		return err
	}
	v, err := ddt.Bind(items, ddt.Byte, len(items))
	if err != nil {
		return err
	}
	return file.Read(ctx, v, r, p.layout(), nil)
}

func (p place) write(ctx context.Context, w io.WriterAt, items []byte) error {
	if offset, ok := p.contiguous(); ok {
		_, err := w.WriteAt(items, offset)
		return err
	}
	v, err := ddt.Bind(items, ddt.Byte, len(items))
	if err != nil {
		return err
	}
	return file.Write(ctx, w, p.layout(), v, nil)
}
