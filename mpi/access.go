package mpi

import (
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/nd"
)

// Get fills dst from the box of the whole array that begins at starts and has dst's shape.
// The owners make no call for it, though on other machines it may take until they are in any
// call of MPI. What they have written shows once both sides have passed [Array.Sync].
func (a *Array[E]) Get(dst nd.Array[E], starts []int) error { return a.access(get, dst, starts) }

// Put is the reverse of [Array.Get]. It is complete when it returns. Of two that write one
// element between two calls of [Array.Sync], either may win.
func (a *Array[E]) Put(src nd.Array[E], starts []int) error { return a.access(put, src, starts) }

// Add is [Array.Put], but adds src to the box, as [ddt.Sum] does. For each element it is atomic
// with every other Add, from any rank.
func (a *Array[E]) Add(src nd.Array[E], starts []int) error { return a.access(add, src, starts) }

type accessKind int

const (
	get accessKind = iota
	put
	add
)

// usualAxes is how many axes an access has room for on the stack.
const usualAxes = 6

func (a *Array[E]) access(kind accessKind, data nd.Array[E], starts []int) error {
	if err := a.checkOpen(); err != nil {
		return err
	}
	a.open.RLock()
	defer a.open.RUnlock()
	b := box{starts, data.Shape()}
	if err := a.checkAccess(kind, data.Err(), b); err != nil {
		return err
	}

	// data may be a window on this rank's own share. So a Get reads that share before it writes
	// any of data, and the others write it after they have read the rest.
	var scratch [4 * usualAxes]int
	n := len(starts)
	ints := slices.Grow(scratch[:0], 4*n)[:4*n]
	part, inData, inShare := box{ints[:n], ints[n : 2*n]}, ints[2*n:3*n], ints[3*n:]
	for _, ownTurn := range [...]bool{kind == get, kind != get} {
		for owner := range a.owners(b, part) {
			isAll := slices.Equal(part.sizes, b.sizes)
			if (owner == a.comm.rank) != ownTurn && !isAll {
				continue
			}
			piece := &data
			if !isAll {
				piece = new(data.Window(subtract(inData, part.starts, starts), part.sizes))
			}
			var err error
			if share := a.shares[owner]; share != nil {
				there := share.Window(subtract(inShare, part.starts, share.starts), part.sizes)
				err = a.accessNear(kind, piece, &there, share.lock)
			} else {
				err = a.accessFar(kind, *piece, owner, part.clone())
			}
			if kind != get {
				a.noteWrite(owner)
			}
			if err != nil || isAll {
				return err
			}
		}
	}
	return nil
}

// noteWrite stores only what has changed, since an atomic store costs as much as a small box.
func (a *array) noteWrite(owner int) {
	epoch := a.parent.barriers.Load() + 1
	if a.wrote.Load() != epoch {
		a.wrote.Store(epoch)
	}
	if owner != a.comm.rank && a.wroteAway.Load() != epoch {
		a.wroteAway.Store(epoch)
	}
}

func subtract(difference, a, b []int) []int {
	for i := range difference {
		difference[i] = a[i] - b[i]
	}
	return difference
}

func (a *Array[E]) checkAccess(kind accessKind, dataErr error, b box) error {
	switch axes := len(a.cuts); {
	case a.closed.Load():
		return errClosedArray
	case dataErr != nil:
		return dataErr
	case kind == add && a.adder.err != nil:
		return a.adder.err
	case len(b.sizes) != axes || len(b.starts) != axes:
		return errorf(ddt.ErrMismatch, "the Array has %d axes, and the box %d sizes and %d starts",
			axes, len(b.sizes), len(b.starts))
	}
	for axis, size := range a.whole.sizes {
		if b.starts[axis] < 0 || b.starts[axis] > size-b.sizes[axis] {
			return errorf(ddt.ErrBounds, "a box of %d at %d is outside axis %d, of length %d",
				b.sizes[axis], b.starts[axis], axis, size)
		}
	}
	if a.noAccess == nil {
		return nil
	}
	for owner := range a.owners(b, newBox(len(b.sizes))) {
		if !a.isNear(owner) {
			return a.noAccess
		}
	}
	return nil
}

func (a *Array[E]) accessNear(kind accessKind, data, there *nd.Array[E], lock *addLock) error {
	switch kind {
	case get:
		return nd.Copy(*data, *there)
	case put:
		return nd.Copy(*there, *data)
	default:
		a.lockNear(lock)
		defer lock.unlockNear()
		return nd.Accumulate(*there, *data, ddt.Sum)
	}
}
