//go:build mpi

package mpi

import (
	"fmt"
	"slices"

	"github.com/ddt/ddt"
)

// NewRedistribution returns the Exchange that moves an array from one decomposition
// to another, such as from slabs to pencils. src is this rank's share of from, and
// dst receives its share of to. They may be the same memory, and where the two
// orders differ the array is transposed on the way.
//
// Every rank of c makes the call with the same decompositions and tag, and runs the
// Exchange as often as it likes. Only ranks that share data exchange a message, and
// the buffers are at most as large as the two shares.
func NewRedistribution[E any](c *Comm, dst []E, to Decomposition, src []E, from Decomposition, tag int) (*Exchange, error) {
	switch {
	case c == nil:
		return nil, invalid("the Comm is not open")
	case !slices.Equal(to.Sizes, from.Sizes):
		return nil, fmt.Errorf("mpi: %w: an array of sizes %v cannot become one of %v", ddt.ErrMismatch, from.Sizes, to.Sizes)
	case tag < 0 || tag > c.maxTag:
		return nil, invalid("the tag is %d, and tags run from 0 to %d", tag, c.maxTag)
	}
	if err := checkShare(c, "src", src, from); err != nil {
		return nil, err
	}
	if err := checkShare(c, "dst", dst, to); err != nil {
		return nil, err
	}
	sends, err := messages(c, src, from, to, to.Order, tag)
	if err != nil {
		return nil, err
	}
	receives, err := messages(c, dst, to, from, to.Order, tag)
	if err != nil {
		return nil, err
	}
	// What stays here is copied, unless it must wait in a buffer like the rest.
	var keptSrc, keptDst ddt.View
	if len(sends) > 0 && sends[0].Rank == c.rank && !overlap(dst, src) {
		keptSrc, keptDst = sends[0].View, receives[0].View
		sends, receives = sends[1:], receives[1:]
	}
	e, err := c.NewExchange(sends, receives)
	if err != nil {
		return nil, err
	}
	e.keptSrc, e.keptDst, e.exact = keptSrc, keptDst, true
	return e, nil
}

func checkShare[E any](c *Comm, name string, memory []E, d Decomposition) error {
	if err := d.check(c.rank); err != nil {
		return err
	}
	if d.procs() > c.size {
		return invalid("the grid %v of %s needs %d ranks, and there are %d", d.Grid, name, d.procs(), c.size)
	}
	if need := d.Type(c.rank, ddt.Byte).Size(); len(memory) < need {
		return fmt.Errorf("mpi: %w: %s has %d elements, and the share of rank %d has %d", ddt.ErrBounds, name, len(memory), c.rank, need)
	}
	return ddt.Of[E]().Err()
}

// messages lists the parts of a share from this rank's own on, so that the ranks
// do not all turn to rank 0 first.
func messages[E any](c *Comm, memory []E, ours, theirs Decomposition, order ddt.Order, tag int) ([]Message, error) {
	var list []Message
	lower := 0
	for peer, t := range intersections(ours, c.rank, theirs, order, ddt.Of[E]()) {
		v, err := ddt.Bind(memory, t, 1)
		if err != nil {
			return nil, err
		}
		if list = append(list, Message{v, peer, tag}); peer < c.rank {
			lower++
		}
	}
	return slices.Concat(list[lower:], list[:lower]), nil
}
