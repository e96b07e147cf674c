package array

// Invariant of unsafe in this file: bytes are seen as values only of a type without pointers
// or padding, and only where they are aligned for it.

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"reflect"
	"slices"
	"unsafe"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/tile"
	"github.com/ddt/ddt/nd"
)

// Of returns an array in memory, which it shares.
func Of[E any](a nd.Array[E]) Array {
	g, err := dtype.OfGo[E]()
	if err = cmp.Or(a.Err(), err); err != nil {
		return Failed(err)
	}
	f := form{g.DType, append(a.Shape(), g.Shape...)}
	if _, err := f.dtype.ArraySize(f.shape); err != nil {
		return Failed(err)
	}
	v, err := viewOf(g, a)
	if err != nil {
		return Failed(err)
	}
	const name = "an array in memory"
	return Array{name: name}.with(dense(name, viewed{v}, f))
}

// viewOf returns the stream of g's dtype in a. If a is not dense and g leaves fields out,
// it is that of a copy.
func viewOf[E any](g *dtype.GoType, a nd.Array[E]) (ddt.View, error) {
	if !g.Omits {
		return a.View()
	}
	data := a.Data()
	return ddt.Bind(data, g.Layout, len(data)*tile.Count(g.Shape))
}

// viewed is the stream of a View, as a Medium.
type viewed struct{ view ddt.View }

func (v viewed) IsPipe() bool { return false }

func (v viewed) Open(context.Context) (io.ReaderAt, int64, error) { return v.view, 0, nil }

func (l *laid) isAll(v viewed) bool {
	_, ok := l.contiguous()
	return ok && l.form().size() == v.view.Size()
}

func (v viewed) writeTo(ctx context.Context, w io.Writer, progress func(n int)) error {
	size := v.view.Size()
	for done := 0; done < size && ctx.Err() == nil; {
		part, _ := v.view.Slice(done, min(copyChunk, size-done)) // A View carries the error of its Slice.
		if _, err := part.WriteTo(w); err != nil {
			return err
		}
		done += part.Size()
		progress(part.Size())
	}
	return ctx.Err()
}

// Func returns the array of numbers whose boxes fill computes. dst is dense, and holds any values.
func Func[E any](shape []int, fill func(ctx context.Context, dst nd.Array[E], starts []int) error) Array {
	g, err := dtype.OfGo[E]()
	if err != nil {
		return Failed(err)
	}
	return Computed(g.DType, shape, func(ctx context.Context, dst []byte, starts, sizes []int) error {
		if values, ok := valuesIn[E](g, dst); ok {
			return fill(ctx, nd.Of(values, sizes...), starts)
		}
		box := nd.New[E](sizes...)
		if err := fill(ctx, box, starts); err != nil {
			return err
		}
		v, _ := viewOf(g, box) // A View carries the error of its Bind.
		_, err := v.Pack(dst)
		return err
	})
}

// valuesIn returns the memory of p as values, if it can hold them as it holds items.
func valuesIn[E any](g *dtype.GoType, p []byte) ([]E, bool) {
	var e *E
	first := unsafe.Pointer(unsafe.SliceData(p))
	if !g.IsPlain || uintptr(first)%unsafe.Alignof(*e) != 0 {
		return nil, false
	}
	return unsafe.Slice((*E)(first), len(p)/int(unsafe.Sizeof(*e))), true
}

// A fitted Array has the dtype of E, and these axes before those of E itself.
type fitted struct {
	Array
	goType *dtype.GoType
	outer  []int
}

// fit converts a to the dtype of E, which must hold every value exactly.
func fit[E any](a Array) (fitted, error) {
	g, err := dtype.OfGo[E]()
	if err = cmp.Or(a.Err(), err); err != nil {
		return fitted{}, err
	}
	seen, shape, err := g.Reading(a.DType(), a.shape)
	if err != nil {
		return fitted{}, errs.Markf(ddt.ErrMismatch, "%s: %v cannot hold the dtype %.200s: %w",
			a.name, reflect.TypeFor[E](), a.DType(), err)
	}
	if len(shape) > len(a.shape) {
		a = a.splitItems(seen, shape)
	} else if seen != a.DType() {
		a = a.View(seen)
	}
	a = a.As(g.DType, ddt.Conversion{})
	if a.node == nil {
		return fitted{}, a.err
	}
	outer := shape[:len(shape)-len(g.Shape)]
	_, err = dtype.ArraySize(outer, int(reflect.TypeFor[E]().Size()))
	return fitted{a, g, outer}, err
}

// splitItems makes the bytes of each item one more axis.
func (a Array) splitItems(byteType *dtype.DType, shape []int) Array {
	l, ok := a.node.(*laid)
	if !ok || l.pick != nil {
		return a.relaid(byteType, shape)
	}
	split := l.withItems(l.items.Nest(0, rowMajor(form{byteType, shape[len(shape)-1:]})))
	split.dtype, split.itemSize = byteType, 1
	return a.with(split)
}

// Read fills dst, which must have a's shape.
func Read[E any](ctx context.Context, dst nd.Array[E], a Array) error {
	f, err := fit[E](a)
	if err = cmp.Or(dst.Err(), err); err != nil {
		return err
	}
	if !slices.Equal(dst.Shape(), f.outer) {
		return errs.Markf(ddt.ErrMismatch, "%s has the shape %v, and the destination %v", a.name, f.outer, dst.Shape())
	}
	if f.reads(dst.View()) {
		copied, err := load[E](ctx, f)
		if err != nil {
			return err
		}
		f.Array = Of(copied)
	}
	if !f.goType.Omits {
		return fill(ctx, dst, f)
	}
	// The fields that are left out keep their values.
	dense := nd.Of(dst.Data(), f.outer...)
	if err := fill(ctx, dense, f); err != nil {
		return err
	}
	return nd.Copy(dst, dense)
}

// Boxes reads parts of an array into values of E, on the caller's goroutine.
type Boxes[E any] struct{ fitted Array }

// BoxesOf takes an array whose values E holds exactly. E is a number.
func BoxesOf[E any](a Array) Boxes[E] {
	f, err := fit[E](a)
	if err != nil {
		return Boxes[E]{Failed(err)}
	}
	return Boxes[E]{f.Array}
}

// Read fills dst with a box that lies in the array and is not empty. It is safe for concurrent use.
func (b Boxes[E]) Read(ctx context.Context, dst []E, starts, sizes []int) error {
	if err := b.fitted.Err(); err != nil {
		return err
	}
	w := newWorker(ctx)
	defer w.release()
	items := unsafe.Slice((*byte)(unsafe.Pointer(&dst[0])), len(dst)*int(unsafe.Sizeof(dst[0])))
	return b.fitted.node.read(w, items, tile.Box{Starts: starts, Sizes: sizes})
}

// reads reports whether f may read the memory of v.
func (f fitted) reads(v ddt.View, _ error) bool {
	to, toDense := v.Bytes()
	return !walk(f.node, func(n node) bool {
		l, ok := n.(*laid)
		if !ok {
			return true
		}
		source, ok := l.medium.(viewed)
		if !ok {
			return true
		}
		from, fromDense := source.view.Bytes()
		return toDense && fromDense && !overlap(to, from)
	})
}

func overlap(a, b []byte) bool {
	p, q := uintptr(unsafe.Pointer(unsafe.SliceData(a))), uintptr(unsafe.Pointer(unsafe.SliceData(b)))
	return p < q+uintptr(len(b)) && q < p+uintptr(len(a))
}

func fill[E any](ctx context.Context, dst nd.Array[E], f fitted) error {
	v, err := viewOf(f.goType, dst)
	if err != nil {
		return err
	}
	if p, ok := v.Bytes(); ok && f.goType.IsPlain {
		return f.readBytes(ctx, p)
	}
	// In order, since dst may name an element twice.
	cursor := v.Cursor()
	return cmp.Or(f.Stream(ctx, cursor, file.Options{}), cursor.Close())
}

// Load reads all of a into new memory.
func Load[E any](ctx context.Context, a Array) (nd.Array[E], error) {
	a, err := a.arrived(ctx)
	if err != nil {
		return nd.Array[E]{}, err
	}
	f, err := fit[E](a)
	if err != nil {
		return nd.Array[E]{}, err
	}
	return load[E](ctx, f)
}

func load[E any](ctx context.Context, f fitted) (nd.Array[E], error) {
	if isPiped(f.node) {
		return loadGrowing[E](ctx, f)
	}
	// Memory is taken only for bytes that are known to be there.
	if err := f.Keep(ctx); err != nil {
		return nd.Array[E]{}, err
	}
	dst := nd.New[E](f.outer...)
	if err := cmp.Or(dst.Err(), fill(ctx, dst, f)); err != nil {
		return nd.Array[E]{}, err
	}
	return dst, nil
}

// arrived reads a pipe whose axes are out of order into memory, so that it takes no temporary file.
func (a Array) arrived(ctx context.Context) (Array, error) {
	l, ok := a.node.(*laid)
	if !ok || !l.medium.IsPipe() || isRowMajor(l) || l.dtype.IsPacked() {
		return a, nil
	}
	order := l.storage().order
	stored := a.Transpose(order)
	var items bytes.Buffer
	if err := stored.Stream(ctx, &items, file.Options{}); err != nil {
		return a, err
	}
	v, err := ddt.Bind(items.Bytes(), ddt.Byte, items.Len())
	back := make([]int, len(order))
	for i, axis := range order {
		back[axis] = i
	}
	return a.with(dense(a.name, viewed{v}, stored.node.form())).Transpose(back), err
}

// loadGrowing takes memory as the items arrive, since the header of a pipe may claim any size.
func loadGrowing[E any](ctx context.Context, f fitted) (nd.Array[E], error) {
	var data []E
	g, done := f.goType, 0
	count, itemsInE := tile.Count(f.outer), tile.Count(g.Shape)
	err := f.EachBatch(ctx, file.Options{}, func(items []byte) error {
		n := len(items) / g.DType.Size()
		need := (done+n-1)/itemsInE + 1
		if need > len(data) {
			// Large steps copy little, and the system maps no page before it is used.
			grown := make([]E, min(4*need, count))
			copy(grown, data)
			data = grown
		}
		_, extent := g.Layout.Extent()
		v, _ := ddt.BindAt(data, done*extent, g.Layout, n) // A View carries the error of its Bind.
		done += n
		_, err := v.Unpack(items)
		return err
	})
	if err != nil {
		return nd.Array[E]{}, err
	}
	return nd.Of(data, f.outer...), nil
}
