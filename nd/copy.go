package nd

import (
	"cmp"
	"errors"
	"unsafe"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/kernel"
)

// Invariant of unsafe in this file: pointers are formed only to the elements of arrays that
// are valid and not empty, which lie in their slices and hold no pointers.

// Copy stores each element of src in its place in dst, which must have the same shape.
func Copy[E any](dst, src Array[E]) error {
	if !dst.valid || !src.valid {
		return cmp.Or(dst.err(), src.err())
	}
	to, from := dst.axes(), src.axes()
	count, same := sameCounts(to, from)
	switch {
	case !same:
		return mismatch(&dst.geometry, &src.geometry, 0)
	case count == 0 || sizeOf[E]() == 0:
		return nil
	}
	overlaps := shareMemory(dst.data, src.data) && shareMemory(dst.span(), src.span())
	if copySmall(dst.first(), src.first(), to, from, count, sizeOf[E](), overlaps) {
		return nil
	}
	return copyViews(&dst, &src)
}

// shareMemory takes slices that have some bytes.
func shareMemory[A, B any](a []A, b []B) bool {
	return kernel.Overlaps(unsafe.Pointer(&a[0]), len(a)*int(unsafe.Sizeof(a[0])), unsafe.Pointer(&b[0]), len(b)*int(unsafe.Sizeof(b[0])))
}

// span returns the least part of the slice that holds all elements of a, which is not empty.
func (a *Array[E]) span() []E {
	lowest, highest := a.offset, a.offset
	for _, x := range a.axes() {
		end := (x.count - 1) * x.stride
		lowest, highest = lowest+min(end, 0), highest+max(end, 0)
	}
	return a.data[lowest : highest+1]
}

func (a *Array[E]) first() unsafe.Pointer { return unsafe.Pointer(&a.data[a.offset]) }

// sameCounts reports whether two lists of axes have one shape, and of how many elements.
func sameCounts(a, b []axis) (count int, same bool) {
	if len(a) != len(b) {
		return 0, false
	}
	count = 1
	for i := range a {
		if a[i].count != b[i].count {
			return 0, false
		}
		count *= a[i].count
	}
	return count, true
}

// mismatch describes two shapes that differ from an axis on.
func mismatch(dst, src *geometry, firstAxis int) error {
	to, from := dst.shape(), src.shape()
	if len(to) != len(from) {
		return errs.Errorf(ddt.ErrMismatch, "the destination has the %d axes %v, and the source the %d axes %v", len(to), to, len(from), from)
	}
	i := firstAxis
	for to[i] == from[i] {
		i++
	}
	return errs.Errorf(ddt.ErrMismatch, "axis %d has length %d in the destination %v, and %d in the source %v", i, to[i], to, from[i], from)
}

// copyViews leaves a copy to the engine.
func copyViews[E any](dst, src *Array[E]) error {
	item := elementOf[E]().whole
	// A View carries the error of its Bind.
	to, _ := dst.bind(item)
	from, _ := src.bind(item)
	_, err := ddt.Copy(to, from)
	if errors.Is(err, ddt.ErrOverlap) {
		// The engine limits its temporary, and this package does not.
		return Copy(*dst, src.clone())
	}
	return err
}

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
