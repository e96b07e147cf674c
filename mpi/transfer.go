package mpi

import (
	"fmt"

	"github.com/ddt/ddt"
)

// A transfer is one message of an Exchange.
type transfer struct {
	Message
	request  *request
	status   Status
	finished bool // in this run
	placement
}

func (t *transfer) String() string { return describe(t.request.action, &t.Message) }

// set takes a message that has been checked.
func (t *transfer) set(c *Comm, a action, m *Message) {
	t.Message, t.status = *m, noMessage
	r := t.request
	r.action, r.comm, r.peer, r.tag, r.size = a, c.comm, int64(m.Rank), int64(m.Tag), int64(m.View.Size())
}

// maxPostedReceive is the size up to which a call that waits for its receives posts
// them rather than probes for them. Posting saves latency, but it cannot go in place,
// and takes a buffer for the whole View.
const maxPostedReceive = 4096

func (t *transfer) isShort() bool {
	return t.request.action != receive || t.Rank == NoRank || t.request.size <= maxPostedReceive
}

// pack fills the buffer of a send that does not go in place.
func (t *transfer) pack() error {
	r := t.request
	if r.action != send || r.memory != 0 || t.Rank == NoRank {
		return nil
	}
	buffer, err := r.reserve(t.View.Size())
	if err == nil {
		err = packInto(buffer, t.View)
	}
	if err != nil {
		return fmt.Errorf("mpi: %v: %w", t, err)
	}
	return nil
}

// finish takes the outcome, and unpacks what was received into the buffer. With
// exact, a short message is an error.
func (t *transfer) finish(exact bool) error {
	r := t.request
	if r.code != 0 {
		t.status = noMessage
		return check(t.String(), code(r.code))
	}
	if r.action != receive && r.action != probe || t.Rank == NoRank {
		return nil
	}
	t.status = Status{Rank: int(r.source), Tag: int(r.receivedTag), Size: int(r.received)}
	switch {
	case r.action == probe:
		return nil
	case r.received > r.size:
		r.release() // it has grown to hold the message
		bound := ""
		if r.truncated != 0 {
			bound = "at least "
		}
		return fmt.Errorf("%w: rank %d sent %s%d bytes with tag %d, and the View holds %d",
			ErrTooLong, r.source, bound, r.received, r.receivedTag, r.size)
	case exact && r.received != r.size:
		return errorf(ddt.ErrMismatch, "rank %d sent %d bytes, not %d; the ranks disagree about the array", r.source, r.received, r.size)
	case r.inBuffer == 0:
		return nil
	}
	if err := t.unpack(); err != nil {
		return fmt.Errorf("mpi: %v: %w", t, err)
	}
	return nil
}

func (t *transfer) unpack() error {
	stream := t.request.bytes(t.status.Size)
	if len(stream) == t.View.Size() {
		return unpackFrom(stream, t.View)
	}
	if unlockFor(len(stream)) {
		defer lock()
	}
	_, err := t.View.WriteAt(stream, 0)
	return err
}

func packInto(stream []byte, v ddt.View) error {
	if unlockFor(v.Size()) {
		defer lock()
	}
	_, err := v.Pack(stream)
	return err
}

func unpackFrom(stream []byte, v ddt.View) error {
	if unlockFor(v.Size()) {
		defer lock()
	}
	_, err := v.Unpack(stream)
	return err
}
