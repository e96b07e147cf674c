package mpi

import (
	"fmt"

	"github.com/ddt/ddt"
)

// Ranks and tags with a meaning of their own. The values are this package's, not
// the library's; -1 is left out, since it is what a faulty rank-1 gives.
const (
	AnySource = -2 // receive from any rank
	NoRank    = -3 // the neighbour past an edge: nothing is sent or received; see also [Comm.Split]
	AnyTag    = -4 // receive a message with any tag
)

// A Message is a View, the rank that it goes to or comes from, and a tag.
type Message struct {
	View ddt.View
	Rank int
	Tag  int
}

// A Status says where a message came from, and how long it was.
type Status struct {
	Rank int
	Tag  int
	Size int // in bytes of the stream
}

var noMessage = Status{Rank: NoRank, Tag: AnyTag}

// Send sends the stream of v to a rank, as one message. It returns once the memory
// may be changed, which can be only after the message is received.
func (c *Comm) Send(v ddt.View, rank, tag int) error {
	_, err := c.once(send, &Message{v, rank, tag})
	return err
}

// Recv receives one message into v. A short message fills the start of v's stream,
// at a cost that follows the message and not v. A long one fails with [ErrTooLong].
// Either way the Status has its size.
func (c *Comm) Recv(v ddt.View, rank, tag int) (Status, error) {
	return c.once(receive, &Message{v, rank, tag})
}

// Probe waits for a message and describes it, without receiving it. A [Comm.Recv]
// with the Status's rank and tag gets that message, unless another goroutine's
// receive takes it first.
func (c *Comm) Probe(rank, tag int) (Status, error) {
	return c.once(probe, &Message{Rank: rank, Tag: tag})
}

// Barrier returns once every rank of c has called it or MPI_Ibarrier.
func (c *Comm) Barrier() error {
	_, err := c.once(barrier, &Message{})
	return err
}

// once runs an Exchange of one transfer.
func (c *Comm) once(a action, m *Message) (Status, error) {
	e, err := c.borrow()
	if err != nil {
		return Status{}, err
	}
	defer c.giveBack(e)
	if err := c.checkMessage(a, m); err != nil {
		return noMessage, err
	}
	if a == barrier {
		c.barriers.Add(1)
	}
	t := &e.transfers[0]
	t.set(c, a, m)
	t.placeIfContiguous(c.policy)
	e.short = t.isShort()
	err = e.run()
	return t.status, err
}

func (c *Comm) checkMessage(a action, m *Message) error {
	switch {
	case m.View.Err() != nil:
		return fmt.Errorf("mpi: %s: %w", describe(a, m), m.View.Err())
	case (m.Rank < 0 || m.Rank >= c.peers) && m.Rank != NoRank && (m.Rank != AnySource || a == send):
		return invalid("%s: ranks run from 0 to %d", describe(a, m), c.peers-1)
	case (m.Tag < 0 || m.Tag > c.maxTag) && (m.Tag != AnyTag || a == send):
		return invalid("%s: tags run from 0 to %d", describe(a, m), c.maxTag)
	}
	return nil
}

func describe(a action, m *Message) string {
	rank, tag := fmt.Sprint("rank ", m.Rank), fmt.Sprint("tag ", m.Tag)
	if m.Rank == AnySource {
		rank = "any rank"
	}
	if m.Tag == AnyTag {
		tag = "any tag"
	}
	switch a {
	case send:
		return "send to " + rank + " with " + tag
	case receive, probe:
		return a.String() + " from " + rank + " with " + tag
	}
	return a.String()
}
