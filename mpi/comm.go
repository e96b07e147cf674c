package mpi

import (
	"errors"
	"math"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/ddt/ddt"
)

// A Comm is an MPI communicator. It is safe for concurrent use, within the rules
// for threads in the package's documentation.
type Comm struct {
	comm handle
	commInfo
	policy policy
	owned  bool // Close frees the communicator

	// exchanges are all that hold C memory, and nil once c is closed. They also
	// keep the collector from finding a forgotten Pinner, which would panic.
	exchanges map[*Exchange]bool
	spare     []*Exchange // of one request each, for all calls that are not an Exchange's

	barriers     atomic.Uint64 // calls begun that no rank leaves before all have entered
	inCollective bool
	reductions   reductions
}

type commInfo struct {
	rank, size, maxTag int
	fortran            int  // what MPI_Comm_c2f returns
	inter              bool // it joins two groups
	peers              int  // the ranks that messages can go to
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
	comm := findComm(handle)
	if comm == 0 {
		return nil, invalid("%d is not the handle of a communicator", handle)
	}
	return adopt(comm)
}

func adopt(comm handle) (*Comm, error) {
	p, err := policyFromEnvironment()
	if err != nil {
		return nil, err
	}
	return open(&Comm{comm: comm, policy: p})
}

func open(c *Comm) (*Comm, error) {
	if err := borrowHandlers(append(fallbackComms(), c.comm)...); err != nil {
		return nil, err
	}
	info, code := describeComm(c.comm)
	if err := check("adopt", code); err != nil {
		return nil, errors.Join(err, c.close())
	}
	c.commInfo, c.exchanges = info, map[*Exchange]bool{}
	library.comms = append(library.comms, c)
	return c, nil
}

// Rank returns the number of this process in c, from 0.
func (c *Comm) Rank() int { return c.rank }

// Size returns the number of processes in c.
func (c *Comm) Size() int { return c.size }

// Handle returns the integer that MPI_Comm_f2c turns into the communicator, for
// the parts of MPI that this package leaves out.
func (c *Comm) Handle() int { return c.fortran }

// Split divides c into a new Comm for each color, in which the ranks are numbered by
// their keys, and on a tie by their ranks in c. A color is not negative, except that
// [NoRank] leaves this rank out, with a nil Comm.
//
// Every rank of c calls Split, or MPI_Comm_split. MPI has no way to do it without
// blocking, so below MPI_THREAD_MULTIPLE other goroutines' calls wait until it returns.
func (c *Comm) Split(color, key int) (*Comm, error) {
	var bad error
	switch {
	case color < 0 && color != NoRank || color > math.MaxInt32:
		bad = invalid("split: the color is %d, and colors run from 0 to %d", color, math.MaxInt32)
	case key < math.MinInt32 || key > math.MaxInt32:
		bad = invalid("split: the key %d does not fit a C int", key)
	}
	if bad != nil {
		color = NoRank // it still takes part, or the other ranks would wait for ever
	}
	part, err := c.derive("split", func() (handle, code) { return splitComm(c.comm, color, key) })
	return part, errors.Join(bad, err)
}

// Dup returns a new Comm of the same ranks, whose messages and collectives never mix
// with those of c. Every rank of c calls it, or MPI_Comm_dup. It blocks as
// [Comm.Split] does.
func (c *Comm) Dup() (*Comm, error) {
	return c.derive("dup", func() (handle, code) { return dupComm(c.comm) })
}

// derive opens the communicator that create makes of c, if this rank is in it.
func (c *Comm) derive(op string, create func() (handle, code)) (*Comm, error) {
	e, err := c.borrowForCollective(op)
	if err != nil {
		return nil, err
	}
	defer c.endCollective(e)
	comm, code := create()
	if err := check(op, code); err != nil || comm == 0 {
		return nil, err
	}
	return open(&Comm{comm: comm, policy: c.policy, owned: true})
}

// enter is the package's enter, for an open Comm.
func (c *Comm) enter() error {
	if err := enter(); err != nil {
		return err
	}
	err := c.checkOpen()
	if err != nil {
		leave()
	}
	return err
}

func (c *Comm) checkOpen() error {
	if c != nil && c.exchanges != nil {
		return nil
	}
	if err := readiness().err(); err != nil {
		return err
	}
	return invalid("the Comm is not open")
}

// Close closes the Exchanges of c and puts the error handlers back. It frees a
// communicator that [Comm.Split] or [Comm.Dup] made, and no other. It fails if a
// message is in flight.
func (c *Comm) Close() error {
	if err := c.enter(); err != nil {
		return err
	}
	defer leave()
	if err := c.checkIdle(); err != nil {
		return err
	}
	if c.owned && library.handlers[c.comm].users > 1 {
		return invalid("another Comm has adopted the communicator; close that one first")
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
	c.reductions.free()
	c.exchanges, c.spare = nil, nil
	library.comms = slices.DeleteFunc(library.comms, func(other *Comm) bool { return other == c })
	err := returnHandlers(c.comm)
	if c.owned {
		err = errors.Join(err, check("close", freeComm(c.comm)))
	}
	return errors.Join(err, returnHandlers(fallbackComms()...))
}

const abortTimeout = 2 * time.Second

// Abort ends every rank of c with an exit status. It is the way out after an
// error that would leave the others waiting. It does not return.
func (c *Comm) Abort(status int) {
	// Another goroutine may be blocked in MPI for good, with the lock. The launcher
	// also ends a job whose rank exits without finalizing.
	time.AfterFunc(abortTimeout, func() { os.Exit(status) })
	if c.enter() == nil {
		abort(c.comm, status)
	}
	os.Exit(status)
}

// maxSpareBuffer bounds the buffer that is kept from one call for the next.
const maxSpareBuffer = 64 << 20

// borrow holds the library and returns an Exchange of one request, until giveBack.
// It leaves asking whether MPI is ready to the request, which saves a call into C.
func (c *Comm) borrow() (e *Exchange, err error) {
	hold()
	if err = c.checkOpen(); err == nil {
		if n := len(c.spare); n > 0 {
			e, c.spare = c.spare[n-1], c.spare[:n-1]
		} else {
			e, err = c.newExchange(1)
		}
	}
	if err != nil {
		leave()
		return nil, err
	}
	e.state = busy
	return e, nil
}

func (c *Comm) giveBack(e *Exchange) {
	t := &e.transfers[0]
	t.View = ddt.View{}
	t.request.datatype = 0 // a collective's, which is not e's to free
	if t.request.memory != 0 {
		t.useBuffer()
	}
	if t.request.capacity > maxSpareBuffer {
		t.request.release()
	}
	e.state, c.spare = idle, append(c.spare, e)
	leave()
}

// borrowForCollective is borrow for a collective, until endCollective. Two at once on
// one Comm could pair up wrongly between the ranks.
func (c *Comm) borrowForCollective(op string) (*Exchange, error) {
	e, err := c.borrow()
	if err != nil {
		return nil, err
	}
	err = readiness().err()
	if err == nil && c.inCollective {
		err = invalid("%s: another goroutine is in a collective on this Comm; give each its own, from Dup", op)
	}
	if err != nil {
		c.giveBack(e)
		return nil, err
	}
	c.inCollective = true
	return e, nil
}

func (c *Comm) endCollective(e *Exchange) {
	c.inCollective = false
	c.giveBack(e)
}
