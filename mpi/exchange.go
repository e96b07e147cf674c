package mpi

import (
	"errors"

	"github.com/ddt/ddt"
)

// An Exchange is a set of sends and receives that run at once, and can run again
// and again without allocating. It keeps its Views' memory alive until it is
// closed. One goroutine uses it at a time.
type Exchange struct {
	comm      *Comm
	transfers []transfer // the sends, and then the receives
	numSends  int
	requests  requestList
	short     bool // every receive is short enough to be posted
	state     state
	policy    policy
	planner   planner
	schedule  schedule

	failures error // of the last run
	tested   bool  // Test has ended the run, so Wait has nothing left to do

	redistribution *redistribution // nil for other Exchanges
}

type state int

const (
	idle    state = iota
	busy          // a call is at work on it, and may have dropped the lock
	started       // between Start and Wait
	closed
)

var stateNames = [...]string{
	idle: "has not been started", busy: "is in use by another goroutine", started: "is in flight", closed: "is closed",
}

// NewExchange prepares to send and receive the messages. Messages between two
// ranks with one tag pair up in the order given.
//
// Sends and receives may share memory: what is sent is what the memory held at
// the start. Where two receives name the same byte, either may win.
func (c *Comm) NewExchange(sends, receives []Message) (*Exchange, error) {
	if err := c.enter(); err != nil {
		return nil, err
	}
	defer leave()
	e, err := c.newExchange(len(sends) + len(receives))
	if err != nil {
		return nil, err
	}
	e.numSends = len(sends)
	if err := e.bind(sends, receives); err != nil {
		e.close()
		return nil, err
	}
	return e, nil
}

// newExchange returns an Exchange of n blank transfers.
func (c *Comm) newExchange(n int) (*Exchange, error) {
	requests, err := newRequestList(n)
	if err != nil {
		return nil, err
	}
	e := &Exchange{comm: c, transfers: make([]transfer, n), requests: requests, policy: c.policy, schedule: schedule{start: firstTrial}}
	for i := range e.transfers {
		e.transfers[i].request = requests.at(i)
	}
	c.exchanges[e] = true
	return e, nil
}

// Rebind gives e other messages, as many of each kind as it was made with. With the
// same layouts in other memory, as when a solver swaps two grids, it does not
// allocate. Other ranks need not call it. After an error e is as it was.
//
// For an Exchange from [NewRedistribution], use [RebindRedistribution].
func (e *Exchange) Rebind(sends, receives []Message) error {
	if err := e.claim(idle); err != nil {
		return err
	}
	defer e.release()
	switch numReceives := len(e.transfers) - e.numSends; {
	case e.redistribution != nil:
		return invalid("the Exchange is a redistribution; use RebindRedistribution")
	case len(sends) != e.numSends || len(receives) != numReceives:
		return errorf(ddt.ErrMismatch, "the Exchange has %d sends and %d receives, not %d and %d", e.numSends, numReceives, len(sends), len(receives))
	}
	return e.bind(sends, receives)
}

// bind changes nothing unless all of the messages are good.
func (e *Exchange) bind(sends, receives []Message) error {
	if err := readiness().err(); err != nil {
		return err
	}
	message := func(i int) (action, *Message) {
		if i < len(sends) {
			return send, &sends[i]
		}
		return receive, &receives[i-len(sends)]
	}
	for i := range e.transfers {
		if err := e.comm.checkMessage(message(i)); err != nil {
			return err
		}
	}
	e.short = true
	for i := range e.transfers {
		a, m := message(i)
		e.transfers[i].set(e.comm, a, m)
		e.short = e.short && e.transfers[i].isShort()
	}
	e.planner.place(e.transfers, e.policy)
	return nil
}

// Run sends and receives the messages, as [Exchange.Start] and [Exchange.Wait] would.
// It can be faster, since it may receive in place.
func (e *Exchange) Run() error {
	if err := e.claim(idle); err != nil {
		return err
	}
	defer e.release()
	if e.policy.hasTrials {
		return e.runOnTrial()
	}
	return e.run()
}

// Start sets the messages going and returns. Until [Exchange.Wait] returns, the
// memory of the sends must not be written, and that of the receives not touched.
// If a View cannot be packed, nothing is sent.
//
// The receives are posted, so the messages also advance while this rank is in other
// MPI calls, from Go or from C. Long ones advance only then: see [Exchange.Test].
func (e *Exchange) Start() error {
	if err := e.claim(idle); err != nil {
		return err
	}
	defer e.release()
	if err := e.pack(); err != nil {
		return err
	}
	if err := e.requests.start(true).err(); err != nil {
		return err
	}
	e.state = started
	return nil
}

// Wait returns once every message has been sent or received. A message that
// fails does not stop the others, and e can run again.
//
// Of a message that is too long by more than 64 KiB, MPICH does not give the length.
// Its Status then has a lower bound.
func (e *Exchange) Wait() error {
	if ended, err := e.claimStarted(); ended || err != nil {
		return err
	}
	defer e.release()
	return e.wait()
}

// Test moves the messages on, unpacks those that have arrived, and returns at once. Call it
// now and then between [Exchange.Start] and [Exchange.Wait], so that they travel during the
// work. It reports whether all are done; the error is then that of Wait, which is not needed.
func (e *Exchange) Test() (done bool, err error) {
	if ended, err := e.claimStarted(); ended || err != nil {
		return ended, err
	}
	defer e.release()
	if e.requests.test() == ready {
		e.tested = true
		return true, e.wait()
	}
	// Unpacking may overwrite what MPI is sending in place.
	if !e.isSendingInPlace() {
		e.finishDone()
	}
	e.state = started
	return false, nil
}

func (e *Exchange) isSendingInPlace() bool {
	for i := range e.numSends {
		if r := e.transfers[i].request; r.memory != 0 && !r.isDone() {
			return true
		}
	}
	return false
}

// claimStarted is claim for Wait and Test. If Test has ended the run it claims nothing,
// and returns the outcome.
func (e *Exchange) claimStarted() (ended bool, err error) {
	lock()
	if e != nil && e.state == idle && e.tested {
		defer library.Unlock()
		return true, e.failures
	}
	library.Unlock()
	if err := e.claim(started); err != nil {
		return false, err
	}
	err = readiness().err()
	if err != nil {
		e.state = started
		e.release()
	}
	return false, err
}

// Status describes what receives[i] got in the last run. If there is no such
// receive, or its rank is [NoRank], so is that of the Status.
func (e *Exchange) Status(i int) Status {
	if e == nil || i < 0 || i >= len(e.transfers)-e.numSends {
		return noMessage
	}
	return e.transfers[e.numSends+i].status
}

// Close frees the buffers of e and lets go of its memory. It fails between Start and
// Wait. Closing again does nothing.
func (e *Exchange) Close() error {
	lock()
	done := e != nil && e.state == closed
	library.Unlock()
	if done {
		return nil
	}
	if err := e.claim(idle); err != nil {
		return err
	}
	defer e.release()
	if err := readiness().err(); err != nil {
		return err
	}
	e.close()
	return nil
}

func (e *Exchange) close() {
	for i := range e.transfers {
		t := &e.transfers[i]
		t.useBuffer()
		*t = transfer{status: t.status}
	}
	e.requests.free()
	delete(e.comm.exchanges, e)
	e.requests, e.planner, e.redistribution, e.state = requestList{}, planner{}, nil, closed
}

// claim holds the library and makes e busy until release, if e is in the given state.
func (e *Exchange) claim(want state) (err error) {
	hold()
	switch {
	case e == nil || e.comm == nil:
		err = invalid("the Exchange did not come from NewExchange")
	case e.state != want:
		err = invalid("the Exchange %s", stateNames[e.state])
	default:
		e.state = busy
		return nil
	}
	leave()
	return err
}

func (e *Exchange) release() {
	if e.state == busy {
		e.state = idle
	}
	leave()
}

// pack begins a run.
func (e *Exchange) pack() error {
	e.failures, e.tested = nil, false
	for i := range e.transfers {
		e.transfers[i].finished = false
		if err := e.transfers[i].pack(); err != nil {
			return err
		}
	}
	return nil
}

func (e *Exchange) run() error {
	if err := e.pack(); err != nil {
		return err
	}
	// Only where the library gives it does a posted receive learn any message's length.
	post := e.short && reportsFullLength
	if e.redistribution == nil {
		return e.finish(e.requests.startAndPoll(post))
	}
	if err := e.requests.start(post).err(); err != nil {
		return err
	}
	return e.wait()
}

func (e *Exchange) wait() error {
	if e.redistribution != nil {
		e.failures = errors.Join(e.failures, e.redistribution.copyLocal()) // while the messages travel
	}
	return e.finish(pending)
}

func (e *Exchange) finish(state libraryState) error {
	if err := e.requests.complete(state); err != nil {
		return err
	}
	e.finishDone()
	return e.failures
}

// finishDone takes the outcome of each transfer that has ended since the last call.
func (e *Exchange) finishDone() {
	for i := range e.transfers {
		t := &e.transfers[i]
		if t.finished || !t.request.isDone() {
			continue
		}
		t.finished = true
		if err := t.finish(e.redistribution != nil); err != nil {
			e.failures = errors.Join(e.failures, err)
		}
	}
}
