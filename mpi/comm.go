//go:build mpi

//nolint:gocritic // It finds a 0 == 0 in the code that cgo generates for pointer arguments.
package mpi

// #include "bridge.h"
import "C"

import (
	"errors"
	"os"
	"runtime"
	"strconv"

	"github.com/ddt/ddt"
)

// Ranks and tags with a meaning of their own. The values are this package's, not
// the library's; -1 is left out, since it is what a faulty rank-1 gives.
const (
	AnySource = -2 // receive from any rank
	NoRank    = -3 // the neighbour past an edge: nothing is sent or received
	AnyTag    = -4 // receive a message with any tag
)

// defaultLongBlock is the mean length of blocks, in bytes, from which MPI is given
// them as they lie. Shorter ones are packed. longBlockVariable overrides it.
const (
	defaultLongBlock  = 4096
	longBlockVariable = "DDT_MPI_LONG_BLOCK"
)

// A Comm is an MPI communicator. It is safe for concurrent use, within the rules
// for threads in the package's documentation.
type Comm struct {
	comm              C.MPI_Comm
	handle            int
	rank, size, peers int
	maxTag            int
	longBlock         int

	// exchanges are all that hold C memory, and nil once c is closed. They also
	// keep the collector from finding a forgotten Pinner, which would panic.
	exchanges map[*Exchange]bool
	spare     []*Exchange // for Send, Recv and Barrier
}

// Adopt returns a Comm for a communicator that other code made, such as a C host
// program or another Go binding. handle is what MPI_Comm_c2f returns, which is an
// integer in every library. Messages travel on that very communicator.
//
// Until [Comm.Close], the communicator, MPI_COMM_WORLD and MPI_COMM_SELF have the
// error handler MPI_ERRORS_RETURN.
func Adopt(handle int) (*Comm, error) {
	if err := enter(); err != nil {
		return nil, err
	}
	defer leave()
	var comm C.MPI_Comm
	if int(C.MPI_Fint(handle)) != handle || C.ddt_find_comm(C.MPI_Fint(handle), &comm) == 0 {
		return nil, invalid("%d is not the handle of a communicator", handle)
	}
	return newComm(comm)
}

func newComm(comm C.MPI_Comm) (*Comm, error) {
	c := &Comm{comm: comm, longBlock: defaultLongBlock, exchanges: map[*Exchange]bool{}}
	if text := os.Getenv(longBlockVariable); text != "" {
		var err error
		if c.longBlock, err = strconv.Atoi(text); err != nil || c.longBlock < 1 {
			return nil, invalid("%s is %q, not a positive number of bytes", longBlockVariable, text)
		}
	}
	if err := borrowHandlers(append(fallbackComms(), comm)...); err != nil {
		return nil, err
	}
	var rank, size, peers, maxTag C.int
	if err := check("adopt", C.ddt_describe_comm(comm, &rank, &size, &peers, &maxTag)); err != nil {
		return nil, errors.Join(err, c.close())
	}
	c.rank, c.size, c.peers, c.maxTag = int(rank), int(size), int(peers), int(maxTag)
	c.handle = int(C.ddt_comm_handle(comm))
	library.comms[c] = true
	return c, nil
}

// Rank returns the number of this process in c, from 0.
func (c *Comm) Rank() int { return c.rank }

// Size returns the number of processes in c.
func (c *Comm) Size() int { return c.size }

// Handle returns the integer that MPI_Comm_f2c turns into the communicator, for
// the parts of MPI that this package leaves out.
func (c *Comm) Handle() int { return c.handle }

// enter is the package's enter, for an open Comm.
func (c *Comm) enter() error {
	if err := enter(); err != nil {
		return err
	}
	if c == nil || c.exchanges == nil {
		leave()
		return invalid("the Comm is not open")
	}
	return nil
}

// Close closes the Exchanges of c and puts the error handlers back. It does not
// free the communicator. It fails if a message is in flight.
func (c *Comm) Close() error {
	if err := c.enter(); err != nil {
		return err
	}
	defer leave()
	if err := c.checkIdle(); err != nil {
		return err
	}
	return c.close()
}

func (c *Comm) checkIdle() error {
	for e := range c.exchanges {
		if e.state != idle {
			return invalid("messages are still in flight; wait for them first")
		}
	}
	return nil
}

func (c *Comm) close() error {
	for e := range c.exchanges {
		e.close()
	}
	c.exchanges, c.spare = nil, nil
	delete(library.comms, c)
	return returnHandlers(append(fallbackComms(), c.comm)...)
}

// Send sends the stream of v to a rank, as one message. It returns once the memory
// may be changed, which can be only after the message is received.
func (c *Comm) Send(v ddt.View, rank, tag int) error {
	_, err := c.once(C.DDT_SEND, Message{v, rank, tag})
	return err
}

// Recv receives one message into v. A short message fills the start of v's stream.
// A long one fails with [ErrTooLong]. Either way the Status has its size.
func (c *Comm) Recv(v ddt.View, rank, tag int) (Status, error) {
	return c.once(C.DDT_RECEIVE, Message{v, rank, tag})
}

// Barrier returns once every rank of c has called it or MPI_Ibarrier.
func (c *Comm) Barrier() error {
	_, err := c.once(C.DDT_BARRIER, Message{})
	return err
}

// Abort ends every rank of c with an exit status. It is the way out after an
// error that would leave the others waiting. It does not return.
func (c *Comm) Abort(status int) {
	if c.enter() == nil {
		C.MPI_Abort(c.comm, C.int(status))
	}
	os.Exit(status)
}

// maxSpareBuffer bounds the buffer that is kept from one Send or Recv for the next.
const maxSpareBuffer = 16 << 20

// once runs an exchange of one transfer.
func (c *Comm) once(action C.ddt_action, m Message) (Status, error) {
	runtime.LockOSThread() // as in Exchange.claim
	defer runtime.UnlockOSThread()
	if err := c.enter(); err != nil {
		return Status{}, err
	}
	var e *Exchange
	if n := len(c.spare); n > 0 {
		e, c.spare = c.spare[n-1], c.spare[:n-1]
	} else {
		e = c.newExchange(1)
	}
	e.state = busy
	leave()

	t := &e.transfers[0]
	t.action, t.Message = action, m
	err := e.prepare()
	if err == nil {
		err = e.run()
	}
	status := t.status

	lock()
	defer library.Unlock()
	if e.state != started {
		e.unprepare()
		if t.Message = (Message{}); cap(t.buffer) > maxSpareBuffer {
			t.buffer = nil
		}
		e.state, c.spare = idle, append(c.spare, e)
	}
	return status, err
}
