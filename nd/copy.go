package nd

import (
	"errors"
	"slices"
	"unsafe"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/kernel"
)

// Invariant of unsafe in this file: pointers are formed only to the elements of arrays that
// are valid and not empty, which lie in their slices and hold no pointers.

// An operation is what [move] does to each element. The zero operation copies bytes.
type operation struct {
	op       ddt.Op
	converts bool // and then op is Replace
	saturate bool
	// Each is nil, or has the shape of the destination.
	scale, offset *Array[float64]
}

// move applies an operation to two valid arrays of one shape, which has count elements.
// D and S are the same type unless it converts.
func move[D, S any](dst *Array[D], src *Array[S], count int, o *operation) error {
	copies := !o.converts && o.op == ddt.Replace
	switch {
	case count == 0 || copies && sizeOf[D]() == 0:
		return nil
	case copies && copySmall(dst.first(), src.first(), dst.axes(), src.axes(), count, sizeOf[D](), overlap(dst, src)):
		return nil
	}
	dstItem, srcItem := elementOf[D]().typed, elementOf[S]().typed
	if copies {
		dstItem, srcItem = elementOf[D]().whole, elementOf[S]().whole
	}
	// A View carries the error of its Bind.
	to, _ := dst.bind(dstItem)
	from, _ := src.bind(srcItem)
	var err error
	switch {
	case copies:
		_, err = ddt.Copy(to, from)
	case o.converts:
		c := ddt.Conversion{Scale: period(o.scale, dstItem), Offset: period(o.offset, dstItem), Saturate: o.saturate}
		_, err = ddt.ConvertWith(to, from, c)
	default:
		_, err = ddt.Accumulate(to, from, o.op)
	}
	if errors.Is(err, ddt.ErrOverlap) {
		// The engine limits its temporary, and this package does not.
		saved := src.snapshot()
		return move(dst, &saved, count, o)
	}
	return err
}

// period returns the values of a, or nil, up to where they repeat, with one for each number in an item.
func period(a *Array[float64], item *ddt.Type) (values []float64) {
	if a == nil {
		return nil
	}
	numbers, _, _ := item.ElementsIn(item.Size())
	axes := a.axes()
	for len(axes) > 0 && (axes[0].stride == 0 || axes[0].count == 1) {
		axes = axes[1:]
	}
	inner := Array[float64]{data: a.data}
	inner.offset = a.offset
	copy(inner.newAxes(len(axes)), axes)
	for _, x := range inner.clone().data {
		values = append(values, slices.Repeat([]float64{x}, numbers)...)
	}
	return values
}

func (a *Array[E]) first() unsafe.Pointer { return unsafe.Pointer(&a.data[a.offset]) }

// copySmall copies count elements of a size with no Type, if they are few enough to gain by that.
func copySmall(dst, src unsafe.Pointer, to, from []axis, count, size int, overlaps bool) bool {
	total := count * size
	if total > kernel.MaxSmallSize || len(to) > inlineAxes {
		return false
	}
	var storage [inlineAxes]kernel.Loop
	loops, block, blocks := storage[:0], size, 1
	for i := len(to) - 1; i >= 0; i-- {
		switch l := (kernel.Loop{Count: to[i].count, Dst: to[i].stride * size, Src: from[i].stride * size}); {
		case l.Count == 1:
		case blocks == 1 && l.Dst == block && l.Src == block:
			block *= l.Count
		default:
			loops, blocks = append(loops, l), blocks*l.Count
		}
	}
	switch {
	case blocks > kernel.MaxSmallBlocks:
		return false
	case !overlaps:
		kernel.CopySmall(dst, src, loops, block)
	case total <= stackTemporary:
		copyThroughStack(dst, src, loops, block)
	default:
		return false
	}
	return true
}

// Up to stackTemporary bytes, copying twice costs less than proving the sides apart.
const stackTemporary = 1024

func copyThroughStack(dst, src unsafe.Pointer, loops []kernel.Loop, block int) {
	var temporary [stackTemporary]byte
	var in, out [inlineAxes]kernel.Loop
	stride := block
	for i, l := range loops {
		in[i], out[i] = kernel.Loop{Count: l.Count, Dst: stride, Src: l.Src}, kernel.Loop{Count: l.Count, Dst: l.Dst, Src: stride}
		stride *= l.Count
	}
	kernel.CopySmall(unsafe.Pointer(&temporary), src, in[:len(loops)], block)
	kernel.CopySmall(dst, unsafe.Pointer(&temporary), out[:len(loops)], block)
}
