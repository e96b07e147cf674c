// Package array selects from, converts and joins arrays that lie in files, in
// bounded memory.
//
// Items that keep their bytes are moved by package file. Any other job is cut into
// tiles, which workers read, convert and write.
package array

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/index"
	"github.com/ddt/ddt/internal/input"
	"github.com/ddt/ddt/internal/mapped"
)

// A Header describes a dense array in a file.
type Header struct {
	DType  *dtype.DType
	Shape  []int
	Order  ddt.Order
	Offset int64
}

// Size returns the bytes of the data, or what is wrong with the shape.
func (h Header) Size() (int, error) { return dtype.ArraySize(h.Shape, h.DType.Size()) }

// A Source is an array that can be written somewhere. Progress is counted in bytes
// of its DType.
type Source interface {
	DType() *dtype.DType
	Shape() []int
	// IsRowMajor reports whether the items are stored in about the order of Stream.
	IsRowMajor() bool
	// Stream writes the items in row-major order.
	Stream(ctx context.Context, w io.Writer, opts file.Options) error
	// Save is Stream to a file from an offset on, in whatever order is fastest.
	Save(ctx context.Context, w io.WriterAt, offset int64, opts file.Options) error
}

// Size returns the bytes of a Source's items, which is known to fit.
func Size(s Source) int { return count(s.Shape()) * s.DType().Size() }

func count(shape []int) int { return dtype.Field{Shape: shape}.Count() }

// An Array is some of the items of an array in a file. Its methods return new ones.
type Array struct {
	name  string
	file  *input.File
	whole Header

	items index.Selection
	// stored is the dtype of an item once its bytes have been picked from the file.
	stored *dtype.DType
	pick   *ddt.Type // nil if they lie side by side
	// conversion is nil if the items keep their bytes.
	conversion *conversion
}

// New returns all of the array that a valid Header describes.
func New(name string, in *input.File, h Header) Array {
	return Array{name: name, file: in, whole: h, items: index.Whole(h.Shape, h.Order, h.DType.Size()), stored: h.DType}
}

// Name returns how messages name the array.
func (a Array) Name() string { return a.name }

// Shape returns the length of each axis.
func (a Array) Shape() []int { return a.items.Shape() }

// DType returns the dtype in which the items are given.
func (a Array) DType() *dtype.DType {
	if a.conversion != nil {
		return a.conversion.to
	}
	return a.stored
}

// Index applies an index to an Array that [New] returned.
func (a Array) Index(ix index.Index) (_ Array, err error) {
	a.items, err = ix.Apply(a.items)
	return a, err
}

// Transpose makes axis order[i] axis i.
func (a Array) Transpose(order []int) (_ Array, err error) {
	a.items, err = a.items.Transpose(order)
	return a, err
}

// Select applies one of the methods of an index.Selection.
func (a Array) Select(part func(index.Selection) index.Selection) Array {
	a.items = part(a.items)
	return a
}

// InStorageOrder has the axes in the order that reads fastest.
func (a Array) InStorageOrder() Array {
	a, _ = a.Transpose(a.items.StorageOrder()) // it is a permutation
	return a
}

// Broadcast repeats a to fill a shape, and reports whether it can.
func (a Array) Broadcast(shape []int) (_ Array, ok bool) {
	a.items, ok = a.items.Broadcast(shape)
	return a, ok
}

// End returns the offset in the file just past a's last byte.
func (a Array) End() int64 {
	_, end, _ := a.place().layout().Bounds() // it lies within a valid Header
	return end
}

// Keep reads a pipe as far as a reaches, so that a can be read more than once.
func (a Array) Keep() error {
	_, _, err := a.file.Reader(a.End())
	return err
}

func (a Array) place() place { return place{a.whole.Offset, a.items, a.stored.Size(), a.pick} }

// IsRowMajor implements [Source].
func (a Array) IsRowMajor() bool {
	shape := a.Shape()
	return slices.IsSorted(slices.DeleteFunc(a.items.StorageOrder(), func(axis int) bool { return shape[axis] == 1 }))
}

// Stream implements [Source].
func (a Array) Stream(ctx context.Context, w io.Writer, opts file.Options) error {
	if a.conversion == nil {
		return a.file.Transfer(a.place().layout(), func(r io.ReaderAt, from file.Layout) error {
			return file.Pack(ctx, w, r, from, &opts)
		})
	}
	var converted []byte
	unconverted, whole, done, report := a, wholeBox(a.Shape()), 0, opts.Progress
	unconverted.conversion, opts.Progress = nil, nil
	size := a.conversion.to.Size()
	batch := max(cachedTile/max(size, 1), 1) * a.stored.Size()
	return EachBatch(ctx, unconverted, opts, func(items []byte) error {
		for items := range slices.Chunk(items, batch) {
			n := len(items) / a.stored.Size()
			converted = sized(converted, n*size)
			if err := a.convert(converted, items, whole, done); err != nil {
				return err
			}
			if _, err := w.Write(converted); err != nil {
				return err
			}
			if done += n; report != nil {
				report(len(converted))
			}
		}
		return nil
	})
}

// Save implements [Source].
func (a Array) Save(ctx context.Context, w io.WriterAt, offset int64, opts file.Options) error {
	if a.conversion != nil && a.file.IsPipe() {
		return a.Stream(ctx, io.NewOffsetWriter(w, offset), opts)
	}
	return a.store(ctx, w, densePlace(a, offset), opts)
}

// Put is target[...] = a, where w writes target's file. They must have one shape
// and one dtype, and a pipe must have been kept.
func (a Array) Put(ctx context.Context, w io.WriterAt, target Array, opts file.Options) error {
	return a.store(ctx, w, target.place(), opts)
}

func (a Array) store(ctx context.Context, w io.WriterAt, to place, opts file.Options) error {
	if a.conversion != nil {
		return storeTiles(ctx, w, to, a, opts)
	}
	return a.file.Transfer(a.place().layout(), func(r io.ReaderAt, from file.Layout) error {
		return file.Copy(ctx, w, to.layout(), r, from, &opts)
	})
}

// MayFail reports whether a value could be out of range for a's dtype.
func (a Array) MayFail() bool { return a.conversion != nil && a.conversion.mayFail }

// Check converts every value and keeps none. A pipe must have been kept.
func (a Array) Check(ctx context.Context, opts file.Options) error {
	return eachTile(ctx, a, a.items.StorageOrder(), false, opts, func(context.Context, []byte, box) error { return nil })
}

func (a Array) storage() storage {
	return storage{order: a.items.StorageOrder(), shape: a.Shape(), itemSize: max(a.stored.Size(), a.DType().Size())}
}

func (a Array) read(ctx context.Context, dst []byte, b box, scratch *scratch) error {
	r, start, err := a.file.Reader(0)
	if err != nil {
		return err
	}
	from := a.place().box(b)
	from.offset += start
	stored := dst
	if a.conversion != nil {
		if a.convertInMapping(dst, b, r, from, scratch) {
			return nil
		}
		scratch.stored = sized(scratch.stored, count(b.sizes)*a.stored.Size())
		stored = scratch.stored
	}
	if err := from.read(ctx, stored, r); err != nil || a.conversion == nil {
		return a.file.Blame(err)
	}
	return a.convert(dst, stored, b, 0)
}

// convertInMapping spares a long box its copy into a buffer. After any failure the caller is to
// read the box, which names the cause.
func (a Array) convertInMapping(dst []byte, b box, r io.ReaderAt, from place, s *scratch) bool {
	size := count(b.sizes) * a.stored.Size()
	offset, ok := from.contiguous()
	if !ok || size < longRun || size > mapped.MaxWindow {
		return false
	}
	if s.mapped != a.file {
		s.mapping.Unmap()
		s.mapping, s.mapped = mapped.Source(r), a.file
	}
	if s.mapping.File == nil || s.mapping.Access(offset, size, func(items []byte) error { return a.conversion.run(dst, items, b, 0) }) != nil {
		return false
	}
	// No access fails in the last page of a mapped file, past a new end.
	n, _ := r.ReadAt(make([]byte, 1), offset+int64(size)-1)
	return n == 1
}

// convert converts items of a box, the first of which is its first-th.
func (a Array) convert(dst, src []byte, b box, first int) error {
	err := a.conversion.run(dst, src, b, first)
	bad, ok := errors.AsType[*rangeError](err)
	if !ok {
		return err
	}
	at := index.Unravel(first+bad.item, b.sizes)
	for i := range at {
		at[i] += b.starts[i]
	}
	inFile := a.indexInFile(at)
	where := index.Format(inFile)
	if len(at) > 0 && !slices.Equal(at, inFile) {
		where += ", which is " + index.Format(at) + " of the result,"
	}
	return fmt.Errorf("%s: %s at %s is out of range for %s; --saturate would clamp it", a.name, bad.what, where, bad.target)
}

// indexInFile returns the index, in the whole array, of the item at an index of a.
func (a Array) indexInFile(at []int) []int {
	n, shape := a.items.Offset(at)/a.whole.DType.Size(), slices.Clone(a.whole.Shape)
	if a.whole.Order == ddt.RowMajor {
		return index.Unravel(n, shape)
	}
	slices.Reverse(shape)
	at = index.Unravel(n, shape)
	slices.Reverse(at)
	return at
}

// sized returns a buffer of n bytes, which is buffer if that has the room.
func sized(buffer []byte, n int) []byte {
	if cap(buffer) < n {
		return make([]byte, n)
	}
	return buffer[:n]
}
