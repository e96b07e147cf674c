package mpi

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/ddt/ddt"
)

// NewRedistribution returns the Exchange that moves an array from one decomposition
// to another, such as from slabs to pencils. src is this rank's share of from, and
// dst receives its share of to. They may be the same memory, and where the two
// orders differ the array is transposed on the way.
//
// Each slice has exactly the length of its share, with the ghost cells that
// [Decomposition.Ghosts] states. The slice of an empty share is not used.
//
// Every rank of c makes the call with the same decompositions and tag, and runs the
// Exchange as often as it likes. Only ranks that share data exchange a message, and
// the buffers are about as large as the two shares at most.
func NewRedistribution[E any](c *Comm, dst []E, to Decomposition, src []E, from Decomposition, tag int) (*Exchange, error) {
	if err := c.enter(); err != nil {
		return nil, err
	}
	leave()
	switch {
	case !slices.Equal(to.Sizes, from.Sizes):
		return nil, errorf(ddt.ErrMismatch, "an array of sizes %v cannot become one of %v", from.Sizes, to.Sizes)
	case tag < 0 || tag > c.maxTag:
		return nil, invalid("the tag is %d, and tags run from 0 to %d", tag, c.maxTag)
	}
	if err := cmp.Or(checkGrid(c, "src", from), checkGrid(c, "dst", to), ddt.Of[E]().Err()); err != nil {
		return nil, err
	}
	r := &redistribution{element: reflect.TypeFor[E](), src: newSide(c, "src", from), dst: newSide(c, "dst", to)}
	// The lengths come first, so that a share that fits no memory is not planned.
	if err := checkLengths(r, dst, src); err != nil {
		return nil, err
	}
	r.src.divide(c, from, to, to.Order, ddt.Of[E](), tag)
	r.dst.divide(c, to, from, to.Order, ddt.Of[E](), tag)
	localDst, localSrc, err := bindParts(r, dst, src)
	if err != nil {
		return nil, err
	}
	e, err := c.NewExchange(r.src.messages, r.dst.messages)
	if err != nil {
		return nil, err
	}
	e.redistribution, r.localDst, r.localSrc = r, localDst, localSrc
	return e, nil
}

// RebindRedistribution points an Exchange from [NewRedistribution] at other shares of
// the same decompositions and element, without allocating. Other ranks need not call
// it. After an error e is as it was.
func RebindRedistribution[E any](e *Exchange, dst, src []E) error {
	if err := e.claim(idle); err != nil {
		return err
	}
	defer e.release()
	r := e.redistribution
	switch {
	case r == nil:
		return invalid("the Exchange did not come from NewRedistribution")
	case r.element != reflect.TypeFor[E]():
		return errorf(ddt.ErrMismatch, "the redistribution moves %v, not %v", r.element, reflect.TypeFor[E]())
	}
	if err := checkLengths(r, dst, src); err != nil {
		return err
	}
	localDst, localSrc, err := bindParts(r, dst, src)
	if err == nil {
		err = e.bind(r.src.messages, r.dst.messages)
	}
	if err == nil {
		r.localDst, r.localSrc = localDst, localSrc
	}
	return err
}

func checkGrid(c *Comm, name string, d Decomposition) error {
	if err := d.check(c.rank); err != nil {
		return err
	}
	if d.procs() > c.size {
		return invalid("the grid %v of %s needs %d ranks, and there are %d", d.Grid, name, d.procs(), c.size)
	}
	return nil
}

// A redistribution is what an Exchange needs to move an array, beside its messages.
type redistribution struct {
	element  reflect.Type
	dst, src side
	// What stays on this rank is copied, unless it is a message like the rest.
	localDst, localSrc ddt.View
}

func (r *redistribution) copyLocal() error {
	if unlockFor(r.localSrc.Size()) {
		defer lock()
	}
	_, err := ddt.Copy(r.localDst, r.localSrc)
	return err
}

// A side is this rank's share of one decomposition, in a part for each rank that
// holds some of it in the other.
type side struct {
	name         string
	rank, length int // length is in elements, with the ghost cells
	parts        []*ddt.Type
	messages     []Message // one for each part
	hasLocal     bool      // the first part stays on this rank
}

func newSide(c *Comm, name string, d Decomposition) side {
	return side{name: name, rank: c.rank, length: d.storage(c.rank)}
}

// divide lists the parts from this rank's own on, so that the ranks do not all turn
// to rank 0 first.
func (s *side) divide(c *Comm, ours, theirs Decomposition, order ddt.Order, element *ddt.Type, tag int) {
	lower := 0
	for peer, t := range intersections(ours, c.rank, theirs, order, element) {
		s.parts, s.messages = append(s.parts, t), append(s.messages, Message{Rank: peer, Tag: tag})
		s.hasLocal = s.hasLocal || peer == c.rank
		if peer < c.rank {
			lower++
		}
	}
	s.parts, s.messages = slices.Concat(s.parts[lower:], s.parts[:lower]), slices.Concat(s.messages[lower:], s.messages[:lower])
}

func checkLengths[E any](r *redistribution, dst, src []E) error {
	return cmp.Or(r.src.checkLength(len(src)), r.dst.checkLength(len(dst)))
}

// checkLength refuses a long slice too, since it may have ghost cells that were not stated.
func (s *side) checkLength(length int) error {
	switch {
	case length < s.length:
		return errorf(ddt.ErrBounds, "%s has %d elements, and the share of rank %d has %d", s.name, length, s.rank, s.length)
	case length > s.length && s.length > 0:
		return errorf(ddt.ErrMismatch, "%s has %d elements, and the share of rank %d has %d; "+
			"cut the slice, or state its ghost cells in Ghosts", s.name, length, s.rank, s.length)
	}
	return nil
}

// bindParts lays the messages of both sides over memory. Where the sides lie apart, it
// takes what stays on this rank out of the messages, and returns it to be copied.
func bindParts[E any](r *redistribution, dst, src []E) (localDst, localSrc ddt.View, err error) {
	apart := !spanOf(dst).overlaps(spanOf(src))
	localDst, dstErr := bindSide(&r.dst, dst, apart)
	localSrc, srcErr := bindSide(&r.src, src, apart)
	return localDst, localSrc, cmp.Or(dstErr, srcErr)
}

func bindSide[E any](s *side, memory []E, copyLocal bool) (local ddt.View, err error) {
	for i, t := range s.parts {
		if s.messages[i].View, err = ddt.Bind(memory, t, 1); err != nil {
			return local, err
		}
	}
	if s.hasLocal {
		if s.messages[0].Rank = s.rank; copyLocal {
			local, s.messages[0].Rank = s.messages[0].View, NoRank
		}
	}
	return local, nil
}
