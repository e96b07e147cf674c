package mpi

import (
	"cmp"
	"errors"
	"slices"

	"github.com/ddt/ddt"
)

// CopyFrom sets every element of a to that of src, which has the same sizes and ranks, in any
// decomposition and order. It neither reads nor writes ghost cells. When it returns on one
// rank, it is complete on all.
func (a *Array[E]) CopyFrom(src *Array[E]) error {
	if err := a.begin(); err != nil {
		return err
	}
	defer a.end()
	if err := src.checkOpen(); err != nil {
		return a.meetFor("CopyFrom", 0, err)
	}
	return a.copyFrom(&src.array)
}

func (a *array) copyFrom(src *array) error {
	src.open.RLock()
	defer src.open.RUnlock()
	r, err := a.planCopy(src)
	if err := a.meetFor("CopyFrom", src.id, err); err != nil || src == a {
		return err
	}
	return a.meetFor("CopyFrom", 0, errors.Join(src.sync(), r.run()))
}

func (a *array) planCopy(src *array) (*regrouping, error) {
	switch r := a.sources[src]; {
	case src.closed.Load():
		return nil, errClosedArray
	case r != nil || src == a:
		return r, nil
	case !slices.Equal(a.whole.sizes, src.whole.sizes):
		return nil, errorf(ddt.ErrMismatch, "an Array of sizes %v cannot become one of %v", src.whole.sizes, a.whole.sizes)
	}
	if err := enter(); err != nil {
		return nil, err
	}
	same := haveSameRanks(a.comm.comm, src.comm.comm)
	leave()
	if !same {
		return nil, errorf(ddt.ErrMismatch, "the Arrays do not have the same ranks in the same order")
	}
	for old, r := range a.sources {
		if old.closed.Load() {
			delete(a.sources, old)
			if err := r.close(); err != nil {
				return nil, err
			}
		}
	}
	r, err := src.newRegrouping(a.comm, a.owned, a.block(a.comm.rank), fromShares)
	if err == nil {
		a.sources[src] = r
	}
	return r, err
}

// A regrouping moves elements between the shares of an array and one other box for each rank.
// The ranks meet before and after it.
type regrouping struct {
	copies   copyList  // between this rank's box and the near shares
	exchange *Exchange // with the far ranks, if there are any
}

type direction bool

const fromShares, toShares direction = false, true

// newRegrouping takes the box of each rank, and the block that holds this rank's.
func (a *array) newRegrouping(c *Comm, boxOf func(rank int) box, own block, d direction) (*regrouping, error) {
	r, views := new(regrouping), newViewer(own.order)
	var ofBox, ofShare []Message
	// Each rank begins with itself, so that they do not all turn to rank 0 first.
	mine, share := boxOf(c.rank), a.owned(c.rank)
	for i := range c.size {
		rank := (c.rank + i) % c.size
		switch part := mine.intersect(a.owned(rank)); {
		case part.isEmpty():
		case !a.isNear(rank):
			ofBox = append(ofBox, Message{views.view(own, part), rank, regroupTag})
		case d == fromShares:
			r.copies.add(views.view(own, part), views.view(a.block(rank), part))
		default:
			r.copies.add(views.view(a.block(rank), part), views.view(own, part))
		}
		if part := share.intersect(boxOf(rank)); !a.isNear(rank) && !part.isEmpty() {
			ofShare = append(ofShare, Message{views.view(a.block(c.rank), part), rank, regroupTag})
		}
	}
	var err error
	switch {
	case len(ofBox)+len(ofShare) == 0:
	case d == fromShares:
		r.exchange, err = c.NewExchange(ofShare, ofBox)
	default:
		r.exchange, err = c.NewExchange(ofBox, ofShare)
	}
	return r, err
}

// run sends first, since long messages stand still while either end copies.
func (r *regrouping) run() error {
	var err error
	if r.exchange != nil {
		err = r.exchange.Run()
	}
	return cmp.Or(err, r.copies.run())
}

func (r *regrouping) close() error {
	if r.exchange == nil {
		return nil
	}
	return r.exchange.Close()
}
