package move

import (
	"math"
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/ddt/ddt/internal/gotype"
	"github.com/ddt/ddt/internal/layout"
)

// Invariant of unsafe in this file: a Stream's base points at the first byte that
// its Type names, and is made only after every byte of count instances is known to
// lie in the slice and to hold no pointer.

type marker[E any] struct{}

func (*marker[E]) goType() reflect.Type { return reflect.TypeFor[E]() }

// Bind lays count instances of t over buf, with displacement 0 at a byte offset.
func Bind[E any](buf []E, origin int, t *layout.Type, count int) (Handle, error) {
	memory, length := unsafe.Pointer(unsafe.SliceData(buf)), len(buf)*int(unsafe.Sizeof(buf[0]))
	if t != nil {
		if c := (*typeCache)(atomic.LoadPointer(&t.Cache)); c != nil {
			if _, ok := c.binder.elem.(*marker[E]); ok && count == 1 && origin >= c.binder.leastOrigin && origin <= length-c.binder.reach {
				return Handle{Stream{unsafe.Add(memory, origin+c.plan.disp), &c.native, 0, c.plan.size}}, nil
			}
			for b := &c.binder; b != nil; b = b.next.Load() {
				if _, ok := b.elem.(*marker[E]); ok {
					return c.bind(b.guard, memory, length, origin, count)
				}
			}
		}
	}
	return bindFirst(t, (*marker[E])(nil), memory, length, origin, count)
}

// bindFirst is Bind for a Type that has not met this Go type before.
func bindFirst(t *layout.Type, elem interface{ goType() reflect.Type }, memory unsafe.Pointer, length, origin, count int) (Handle, error) {
	if err := t.Err(); err != nil {
		return failedHandle(err)
	}
	c, b := addBinder(t, elem)
	return c.bind(b.guard, memory, length, origin, count)
}

func failedHandle(err error) (Handle, error) {
	s, _ := failed(err)
	return Handle{s}, err
}

// addBinder puts a Type's first binder in its cache, if that is still to be made.
func addBinder(t *layout.Type, elem interface{ goType() reflect.Type }) (*typeCache, *binder) {
	if atomic.LoadPointer(&t.Cache) == nil {
		c := newTypeCache(t)
		if c.binder.fill(c, elem); atomic.CompareAndSwapPointer(&t.Cache, nil, unsafe.Pointer(c)) {
			return c, &c.binder
		}
	}
	c, b := cacheOf(t), new(binder)
	b.fill(c, elem)
	for last := &c.binder; !last.next.CompareAndSwap(nil, b); {
		last = last.next.Load()
	}
	return c, b
}

func (b *binder) fill(c *typeCache, elem interface{ goType() reflect.Type }) {
	t := c.native.typ
	b.elem, b.guard = elem, gotype.NewGuard(elem.goType(), t, c.plan.One)
	b.leastOrigin, b.reach = math.MaxInt, math.MaxInt
	if lo, hi := t.TrueBounds(); b.guard == nil && t.Size() > 0 && hi >= 0 && lo > math.MinInt {
		b.leastOrigin, b.reach = -lo, hi
	}
}

func (c *typeCache) bind(guard *gotype.Guard, memory unsafe.Pointer, length, origin, count int) (Handle, error) {
	t, p := c.native.typ, &c.plan
	switch {
	case uint(count) > 1 && uint(count) > uint(p.repeatedPlan().count):
		return failedHandle(t.CheckCount(count))
	case count == 0 || p.One == nil:
		return Handle{Stream{backing: &c.native}}, nil
	}
	first := origin + p.disp
	lo, hi := p.bounds(0, count-1)
	if (first > origin) != (p.disp > 0) || first < -lo || first > length-hi {
		return failedHandle(t.CheckFits(count, origin, length))
	}
	if guard != nil {
		if err := guard.Check(first, count); err != nil {
			return failedHandle(err)
		}
	}
	return Handle{Stream{unsafe.Add(memory, first), &c.native, 0, count * p.size}}, nil
}

// Unbound returns count instances of t, which can be measured, for arithmetic alone:
// the Stream has no memory.
func Unbound(t *layout.Type, count int) Stream {
	return Stream{backing: &cacheOf(t).native, size: count * t.Size()}
}
