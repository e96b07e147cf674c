package ddt

// Invariant of unsafe in this file: a View's base points at the first byte that
// its Type names, and is made only after every byte of count instances is known
// to lie in the slice and to hold no pointer.

import (
	"math"
	"unsafe"

	"github.com/ddt/ddt/internal/kernel"
)

// Bind lays count instances of t over buf, with displacement 0 at its start.
// Only the bytes that the layout names must lie in buf, not its padding; that is
// checked here, once. After the first call for a Type and an E it does not
// allocate.
//
// E may hold pointers if the layout provably avoids them, as [Of] with named
// fields and any index list over it do. Otherwise the error is [ErrPointer].
func Bind[E any](buf []E, t *Type, count int) (View, error) {
	return BindAt(buf, 0, t, count)
}

// BindAt is [Bind] with displacement 0 at a byte offset into buf, for layouts
// that reach backwards. The origin itself may lie outside buf.
func BindAt[E any](buf []E, byteOrigin int, t *Type, count int) (View, error) {
	memory := unsafe.Pointer(unsafe.SliceData(buf))
	if t != nil {
		for a := t.admitted.Load(); a != nil; a = a.next {
			if _, ok := a.witness.(*witness[E]); !ok {
				continue
			}
			// One instance in a slice without pointers needs only two comparisons.
			length := len(buf) * a.elemSize
			if count == 1 && byteOrigin >= a.leastOrigin && byteOrigin <= length-a.reach {
				return View{window: window{unsafe.Add(memory, byteOrigin+a.disp), a.form, 0, a.size}}, nil
			}
			return a.bind(memory, length, byteOrigin, count)
		}
	}
	if err := t.Commit(); err != nil {
		return View{}, err
	}
	a := admit[E](t)
	return a.bind(memory, len(buf)*a.elemSize, byteOrigin, count)
}

func (a *admission) bind(memory unsafe.Pointer, length, origin, count int) (View, error) {
	f := a.form
	e := f.engine
	switch {
	case uint(count) > uint(e.maxCount):
		return View{}, f.typ.checkCount(count)
	case count == 0 || e.one == nil:
		return View{window: window{form: f}}, nil
	}
	first := origin + e.disp
	lo, hi := e.hull(0, count-1)
	if (first > origin) != (e.disp > 0) || first < -lo || first > length-hi {
		return View{}, outOfBounds(f.typ, count, origin, length)
	}
	if a.pointers != nil {
		if err := a.avoidsPointers(first, count); err != nil {
			return View{}, err
		}
	}
	return View{window: window{unsafe.Add(memory, first), f, 0, count * e.size}}, nil
}

func outOfBounds(t *Type, count, origin, length int) error {
	m := t.m.data().repeat(count, t.extent).shift(origin, 1)
	if m.overflow {
		return errorf(ErrOverflow, "%d × %s at origin %d reaches past ±%d", count, t.label(), origin, math.MaxInt)
	}
	return errorf(ErrBounds, "%d × %s needs bytes %d to %d, and the buffer has %d", count, t.label(), m.trueLB, m.trueUB, length)
}

// whole is Pack and Unpack. One instance that lies clear of p goes straight to its
// kernel, since for a small layout each call on the way would show.
func (w window) whole(dir kernel.Direction, p []byte) (int, error) {
	if f := w.form; f != nil && f.plain && w.size == f.instance.size && w.off == 0 && len(p) >= w.size {
		dst, src := kernel.NoEscape(unsafe.Pointer(unsafe.SliceData(p))), kernel.NoEscape(w.base)
		if at := int(uintptr(dst) - uintptr(src)); liesClear(at, w.size, f.instance.lo, f.instance.hi) {
			if dir != kernel.Pack {
				dst, src = src, dst
			}
			f.instance.shortcuts[dir&1].Run(dst, src)
			return w.size, nil
		}
	}
	return w.transferAll(dir, p)
}

// bytesWindow is Bind of Byte, which cannot fail.
func bytesWindow(p []byte) window {
	return window{unsafe.Pointer(unsafe.SliceData(p)), Byte.form(Native), 0, len(p)}
}

// memory returns bytes that w names, by their distance from its base.
func (w window) memory(disp, length int) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(w.base, disp)), length)
}

// distanceTo subtracts two bases in one step, during which no stack can move.
func (w window) distanceTo(o window) int { return int(uintptr(o.base) - uintptr(w.base)) }

// address is for ordering memory that is on the heap, and so does not move.
func (w window) address(disp int) uintptr { return uintptr(w.base) + uintptr(disp) }

// onHeap hides w's memory from escape analysis. The caller knows that it is not
// on a stack.
func (w window) onHeap() window {
	return window{kernel.NoEscape(w.base), (*form)(kernel.NoEscape(unsafe.Pointer(w.form))), w.off, w.size}
}
