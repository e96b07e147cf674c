package array

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/index"
	"github.com/ddt/ddt/internal/tile"
)

// A Header describes a dense array in a Medium.
type Header struct {
	DType  *dtype.DType
	Shape  []int
	Order  ddt.Order
	Offset int64
}

// Size returns the bytes of the data, or what is wrong with the shape.
func (h Header) Size() (int, error) { return h.DType.ArraySize(h.Shape) }

// A Medium holds the bytes of an array. It is safe for concurrent use.
type Medium interface {
	// Open makes whatever checks the bytes need, and returns where they are. It is called
	// for each tile, so it must be cheap after the first time.
	Open(ctx context.Context) (r io.ReaderAt, start int64, err error)
	// IsPipe reports whether Open would have to keep a copy of the bytes, which [Pipe.Pass] spares.
	IsPipe() bool
}

// A Pipe is a Medium that gives its bytes from first to last.
type Pipe interface {
	Medium
	// Pass has move, a call of package file, read a layout. It then makes the checks of Open.
	Pass(ctx context.Context, l file.Layout, move func(io.ReaderAt, file.Layout) error) error
}

// A laid node is some of the items of a dense array in a Medium.
type laid struct {
	place
	name   string
	medium Medium
	whole  *Header // nil if the Medium is no file, so that an index in it tells the user nothing
	dtype  *dtype.DType
	shape  []int
	listed bool // an axis may be a list of positions, which takes no further index
}

// Stored returns all of the array that a valid Header describes.
func Stored(name string, m Medium, h Header) Array {
	shape := h.DType.ItemShape(h.Shape)
	l := &laid{name: name, medium: m, whole: &h, dtype: h.DType, shape: shape}
	l.place = place{offset: h.Offset, items: index.Whole(shape, h.Order, h.DType.Size()), itemSize: h.DType.Size()}
	return Array{node: l, name: name, shape: h.Shape}
}

// dense lays a form over the start of a Medium.
func dense(name string, m Medium, f form) *laid {
	return &laid{place: densePlace(f, 0), name: name, medium: m, dtype: f.dtype, shape: f.shape}
}

func (l *laid) form() form { return form{l.dtype, l.shape} }

func (l *laid) storage() storage { return storage{l.items.StorageOrder(), l.shape, l.itemSize} }

func (l *laid) withItems(items index.Selection) *laid {
	selected := *l
	selected.items, selected.shape = items, items.Shape()
	return &selected
}

func (l *laid) read(w *worker, dst []byte, b tile.Box) error {
	r, start, err := l.medium.Open(w.ctx)
	if err != nil {
		return err
	}
	from := l.box(b)
	from.offset += start
	if l.hasCostlyGaps() {
		return from.readExactly(w.ctx, dst, r)
	}
	return l.blame(from.read(w.ctx, dst, r))
}

// hasCostlyGaps reports whether reading an item that is not wanted could fail.
func (l *laid) hasCostlyGaps() bool {
	f, ok := l.medium.(flattened)
	return ok && f.mayFail
}

// transfer has move, a call of package file, read all of the items.
func (l *laid) transfer(ctx context.Context, move func(io.ReaderAt, file.Layout) error) error {
	from := l.layout()
	if l.medium.IsPipe() {
		return l.medium.(Pipe).Pass(ctx, from, move)
	}
	r, start, err := l.medium.Open(ctx)
	if err != nil {
		return err
	}
	from.Offset += start
	err = move(r, from)
	// The destination of a transfer can be cut short too.
	if err != nil && from.Check(r) != nil {
		return l.blame(err)
	}
	return err
}

// blame explains the end of a file whose length has been checked.
func (l *laid) blame(err error) error {
	if l.whole != nil && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)) {
		return errs.Markf(io.ErrUnexpectedEOF, "%s shrank while it was read", l.name)
	}
	return err
}

// indexInFile returns the index, in the whole array, of the item at an index of l.
func (l *laid) indexInFile(at []int) []int {
	if l.whole == nil || l.whole.DType.IsPacked() {
		return at
	}
	n, shape := l.items.Offset(at)/l.whole.DType.Size(), slices.Clone(l.whole.Shape)
	if l.whole.Order == ddt.RowMajor {
		return index.Unravel(n, shape)
	}
	slices.Reverse(shape)
	at = index.Unravel(n, shape)
	slices.Reverse(at)
	return at
}
