package mpi

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/nd"
)

// An Array is an N-dimensional array that is dealt out in blocks to the ranks of a Comm. Ranks
// of one machine map each other's shares, so data moves between them in one copy. Between
// machines it goes through MPI's messages and one-sided calls.
//
// [Array.Get], [Array.Put] and [Array.Add] are for any rank and any goroutine, at any time.
// All ranks make the other calls that return an error together, in one order, and from one
// goroutine at a time. Each of those first completes every earlier write, as [Array.Sync] does.
type Array[E any] struct {
	array
	shares map[int]*nearShare[E] // of the near ranks
	adder  adder
}

// A nearShare is a share with its ghost cells, and where those begin in the whole array.
type nearShare[E any] struct {
	nd.Array[E]
	starts []int
	lock   *addLock
}

// An array is all of an Array that does not depend on its elements.
type array struct {
	*partition
	*window
	parent      *Comm
	id          uint64 // the same on all ranks
	elementSize int

	// open is held for reading by calls that may run beside Close.
	open   sync.RWMutex
	closed atomic.Bool
	busy   atomic.Bool // a collective call is at work

	// These are 1 more than the parent's barriers were at the last Put or Add, and at the last to another's share.
	wrote, wroteAway atomic.Uint64

	remote  remoteBuffer
	halo    halo
	sources map[*array]*regrouping // the plans of CopyFrom
}

// NewArray returns an array of zeros, of which each rank of c holds one block. Every rank
// passes the same E and d. E holds no pointers, and no axis of d is cyclic.
//
// Where the ranks of a machine cannot have enough shared memory, they treat each other as
// being on different machines. DDT_MPI_SHARED=off in the environment has them always do so.
func NewArray[E any](c *Comm, d Decomposition) (*Array[E], error) {
	comm, err := c.Dup()
	if err != nil {
		return nil, err
	}
	a := new(Array[E])
	if err := a.init(c, comm, d, reflect.TypeFor[E](), ddt.Of[E]()); err != nil {
		return nil, errors.Join(err, comm.Close())
	}
	a.adder, a.shares = newAdder[E](), map[int]*nearShare[E]{}
	for rank, s := range a.segments {
		bounds := a.padded(rank)
		a.shares[rank] = &nearShare[E]{arrange[E](s.share, bounds.sizes, a.order), bounds.starts, &s.addLock}
	}
	return a, nil
}

func (a *array) init(parent, c *Comm, d Decomposition, element reflect.Type, layout *ddt.Type) error {
	a.parent, a.elementSize, a.sources = parent, int(element.Size()), map[*array]*regrouping{}
	a.halo.waitsForAll = true
	shares, err := mayShare()
	err = cmp.Or(err, layout.Err(), checkGrid(c, "the Array", d))
	if err == nil {
		a.partition, err = newPartition(d)
	}
	if err == nil {
		err = a.checkSizes()
	}
	var arguments uint64
	if err == nil {
		arguments = hashText(0, fmt.Sprint(*a.partition, a.elementSize, layout))
	}
	if err := c.agreeOn("NewArray", arguments, err); err != nil {
		return err
	}
	a.id, err = AllreduceValue(c, rand.Uint64(), ddt.Sum)
	if err != nil {
		return err
	}
	a.window, err = openWindow(c, shares, func(rank int) int { return a.padded(rank).volume() * a.elementSize })
	if err != nil {
		return err
	}
	lock()
	defer library.Unlock()
	library.arrays = append(library.arrays, a)
	return nil
}

// maxArrayAxes is the limit of package nd.
const maxArrayAxes = 64

// checkSizes sees to it that no number of bytes overflows.
func (a *array) checkSizes() error {
	switch {
	case a.elementSize == 0:
		return invalid("the elements of an Array cannot be empty")
	case len(a.cuts) > maxArrayAxes:
		return errorf(ddt.ErrLimit, "the Array has %d axes, and the limit is %d", len(a.cuts), maxArrayAxes)
	}
	size := a.elementSize
	for axis, length := range a.whole.sizes {
		padded := max(length+2*a.ghosts[axis], 1)
		if size > maxShare/padded {
			return errorf(ddt.ErrLimit, "there is no memory for an Array of %v with ghost cells of %v", a.whole.sizes, a.ghosts)
		}
		size *= padded
	}
	return nil
}

// arrange returns memory as a dense array.
func arrange[E any](memory []byte, shape []int, order ddt.Order) nd.Array[E] {
	if order == ddt.RowMajor {
		return nd.Of(elementsIn[E](memory), shape...)
	}
	reversed := slices.Clone(shape)
	slices.Reverse(reversed)
	return nd.Of(elementsIn[E](memory), reversed...).Transpose()
}

// block returns the share of a rank with its ghost cells.
func (a *array) block(rank int) block {
	return block{a.segments[rank].share, a.padded(rank), a.order, a.elementSize}
}

// Local returns this rank's share, with its ghost cells: on each axis it is as long as
// [Decomposition.Shape] says, and twice the ghosts' width more. It is the Array's own memory,
// dense in the Decomposition's Order, and must not be used after [Array.Close] or [Finalize].
func (a *Array[E]) Local() nd.Array[E] {
	if a.checkOpen() != nil {
		return nd.Array[E]{}
	}
	return a.shares[a.comm.rank].Array
}

// Starts returns where this rank's share, without its ghost cells, lies in the whole array.
func (a *Array[E]) Starts() []int {
	if a.checkOpen() != nil {
		return nil
	}
	return a.owned(a.comm.rank).starts
}

// Sync waits for all ranks. What any of them wrote before it, through [Array.Local] too,
// all see after it.
func (a *Array[E]) Sync() error {
	if err := a.begin(); err != nil {
		return err
	}
	defer a.end()
	return a.meetFor("Sync", 0, nil)
}

// Close frees the Array. [Finalize] closes those that are left. Closing again does nothing.
func (a *Array[E]) Close() error {
	if a == nil || a.window == nil {
		return a.checkOpen()
	}
	return a.close()
}

func (a *array) close() error {
	if a.closed.Load() {
		return nil
	}
	if err := a.claim(false); err != nil {
		return err
	}
	defer a.end()
	a.open.Lock()
	defer a.open.Unlock()
	if err := a.meetFor("Close", 0, nil); err != nil {
		return err
	}
	a.closed.Store(true)
	lock()
	library.arrays = slices.DeleteFunc(library.arrays, func(other *array) bool { return other == a })
	library.Unlock()
	a.halo, a.sources = halo{}, nil
	return errors.Join(a.window.close(), Free(a.remote.memory), a.comm.Close())
}

// closeArrays closes all Arrays, in an order that is the same on all ranks.
func closeArrays() (err error) {
	lock()
	open := slices.SortedFunc(slices.Values(library.arrays), func(a, b *array) int { return cmp.Compare(a.id, b.id) })
	library.Unlock()
	for _, a := range open {
		err = errors.Join(err, a.close())
	}
	return err
}

var errClosedArray = invalid("the Array is closed")

func (a *Array[E]) checkOpen() error {
	switch {
	case a == nil || a.window == nil:
		return invalid("the Array did not come from NewArray")
	case a.closed.Load():
		return errClosedArray
	}
	return nil
}

// begin starts a collective call, until end.
func (a *Array[E]) begin() error {
	if err := a.checkOpen(); err != nil {
		return err
	}
	return a.claim(false)
}

// claim is begin for a call that needs an update of the ghost cells to be in flight, or none.
func (a *array) claim(updating bool) (err error) {
	if !a.busy.CompareAndSwap(false, true) {
		return invalid("another goroutine is in a collective call on this Array")
	}
	switch {
	case a.closed.Load():
		err = errClosedArray
	case a.halo.inFlight && !updating:
		err = invalid("the ghost cells are being updated; call WaitGhosts first")
	case !a.halo.inFlight && updating:
		err = invalid("the ghost cells are not being updated; call StartGhosts first")
	default:
		return nil
	}
	a.end()
	return err
}

func (a *array) end() { a.busy.Store(false) }

// meetFor waits for all ranks. It fails on all if one has an error, or if their calls differ.
func (a *array) meetFor(call string, arguments uint64, own error) error {
	_, err := a.tally(call, a.comm.newVote(call, arguments, own), own)
	return err
}

func (a *array) tally(call string, v vote, own error) (vote, error) {
	a.parent.barriers.Add(1)
	a.halo.waitsForAll = true
	sum, err := a.meet(v)
	if err != nil {
		return sum, errors.Join(own, err)
	}
	return sum, a.comm.verdict(call, sum, own)
}
