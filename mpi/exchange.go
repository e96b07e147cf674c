//go:build mpi

package mpi

// #include "bridge.h"
import "C"

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/ddt/ddt"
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

// An Exchange is a set of sends and receives that run at once, and can run again
// and again without allocating. It keeps its Views' memory alive until it is
// closed. One goroutine uses it at a time.
type Exchange struct {
	comm      *Comm
	transfers []transfer // the sends, and then the receives
	numSends  int
	shared    []C.ddt_transfer // their halves in C memory
	pinner    runtime.Pinner
	spans     []span // scratch for prepare
	state     state  // guarded by the library's lock

	// A redistribution copies the part that stays on its rank, and takes a short
	// message for an error.
	keptDst, keptSrc ddt.View
	exact            bool
}

type state int

const (
	idle    state = iota
	busy          // a call is at work on it, outside the lock
	started       // between Start and Wait
	closed
)

var stateNames = [...]string{idle: "has not been started", busy: "is in use by another goroutine", started: "is in flight", closed: "is closed"}

// NewExchange prepares to send and receive the messages. Messages between two
// ranks with one tag pair up in the order given.
//
// Sends and receives may share memory: what is sent is what the memory held at
// the start. Where two receives name the same byte, either may win.
func (c *Comm) NewExchange(sends, receives []Message) (*Exchange, error) {
	if err := c.enter(); err != nil {
		return nil, err
	}
	e := c.newExchange(len(sends) + len(receives))
	e.state, e.numSends = busy, len(sends)
	leave()

	for i := range e.transfers {
		if t := &e.transfers[i]; i < len(sends) {
			t.action, t.Message = C.DDT_SEND, sends[i]
		} else {
			t.action, t.Message = C.DDT_RECEIVE, receives[i-len(sends)]
		}
	}
	err := e.prepare()

	lock()
	defer library.Unlock()
	if err != nil {
		e.close()
		return nil, err
	}
	e.state, e.spans = idle, nil
	return e, nil
}

// Run is [Exchange.Start] and then [Exchange.Wait].
func (e *Exchange) Run() error {
	if err := e.claim(idle); err != nil {
		return err
	}
	defer e.release()
	return e.run()
}

// Start sets the messages going and returns. Until [Exchange.Wait] returns, the
// memory of the sends must not be written, and that of the receives not touched.
// If a View cannot be packed, nothing is sent.
func (e *Exchange) Start() error {
	if err := e.claim(idle); err != nil {
		return err
	}
	defer e.release()
	if err := e.start(); err != nil {
		return err
	}
	e.set(started)
	return nil
}

// Wait returns once every message has been sent or received. A message that
// fails does not stop the others, and e can run again.
func (e *Exchange) Wait() error {
	if err := e.claim(started); err != nil {
		return err
	}
	defer e.release()
	return e.wait()
}

// Status describes what receives[i] got in the last run. If there is no such
// receive, or its rank is [NoRank], so is that of the Status.
func (e *Exchange) Status(i int) Status {
	if e == nil || i < 0 || i >= len(e.transfers)-e.numSends {
		return noMessage
	}
	return e.transfers[e.numSends+i].status
}

var noMessage = Status{Rank: NoRank, Tag: AnyTag}

// Close frees the buffers of e and unpins its memory. It fails between Start and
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
	if err := enter(); err != nil {
		return err
	}
	defer leave()
	e.close()
	return nil
}

// claim makes e busy if it is in the given state. The goroutine then stays on its
// thread, so that MPI's thread level allows all of a call or none of it.
func (e *Exchange) claim(want state) error {
	lock()
	defer library.Unlock()
	switch {
	case e == nil || e.comm == nil:
		return invalid("the Exchange did not come from NewExchange")
	case e.state != want:
		return invalid("the Exchange %s", stateNames[e.state])
	}
	e.state = busy
	runtime.LockOSThread()
	return nil
}

func (e *Exchange) release() {
	runtime.UnlockOSThread()
	lock()
	defer library.Unlock()
	if e.state == busy {
		e.state = idle
	}
}

func (e *Exchange) set(s state) {
	lock()
	defer library.Unlock()
	e.state = s
}

func (e *Exchange) run() error {
	if err := e.start(); err != nil {
		return err
	}
	return e.wait()
}

func (e *Exchange) start() error {
	for i := range e.transfers {
		if t := &e.transfers[i]; t.action == C.DDT_SEND && t.packed {
			if _, err := t.View.Pack(t.buffer); err != nil {
				return fmt.Errorf("mpi: %v: %w", t, err)
			}
		}
	}
	if err := enter(); err != nil {
		return err
	}
	defer leave()
	C.ddt_start(first(e.shared), C.int(len(e.shared)))
	return nil
}

func (e *Exchange) wait() error {
	// The copy is made while the messages travel.
	_, failures := ddt.Copy(e.keptDst, e.keptSrc)
	if err := e.complete(); err != nil {
		e.set(started)
		return err
	}
	// Unpacking comes last, since it may overwrite what MPI was sending in place.
	for i := range e.transfers {
		if err := e.transfers[i].deliver(e.exact); err != nil {
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

// complete polls, so that the lock is never held for long.
func (e *Exchange) complete() error {
	for {
		if err := enter(); err != nil {
			return err
		}
		if C.ddt_poll(first(e.shared), C.int(len(e.shared))) != 0 {
			break
		}
		if leave(); library.queued.Load() > 0 {
			runtime.Gosched()
		}
	}
	defer leave()
	for i := range e.transfers {
		e.transfers[i].collect(&e.shared[i])
	}
	return nil
}

// A transfer is one message of an Exchange.
type transfer struct {
	Message
	action C.ddt_action
	// packed says that the stream passes through buffer.
	packed bool
	buffer []byte
	status Status
	err    error
}

func (t *transfer) String() string {
	rank, tag := fmt.Sprint("rank ", t.Rank), fmt.Sprint("tag ", t.Tag)
	if t.Rank == AnySource {
		rank = "any rank"
	}
	if t.Tag == AnyTag {
		tag = "any tag"
	}
	switch t.action {
	case C.DDT_SEND:
		return "send to " + rank + " with " + tag
	case C.DDT_RECEIVE:
		return "receive from " + rank + " with " + tag
	}
	return "barrier"
}

func (t *transfer) check(c *Comm) error {
	receives := t.action == C.DDT_RECEIVE
	switch {
	case t.View.Err() != nil:
		return fmt.Errorf("mpi: %v: %w", t, t.View.Err())
	case (t.Rank < 0 || t.Rank >= c.peers) && t.Rank != NoRank && (t.Rank != AnySource || !receives):
		return invalid("%v: ranks run from 0 to %d", t, c.peers-1)
	case (t.Tag < 0 || t.Tag > c.maxTag) && (t.Tag != AnyTag || !receives):
		return invalid("%v: tags run from 0 to %d", t, c.maxTag)
	}
	return nil
}

// address fills in the envelope, in the library's own constants.
func (t *transfer) address(shared *C.ddt_transfer, c *Comm) {
	shared.action, shared.comm, shared.peer, shared.tag = t.action, c.comm, C.int(t.Rank), C.int(t.Tag)
	shared.size = C.int64_t(t.View.Size())
	switch t.Rank {
	case NoRank:
		shared.action = C.DDT_NOTHING
	case AnySource:
		shared.peer = C.MPI_ANY_SOURCE
	}
	if t.Tag == AnyTag {
		shared.tag = C.MPI_ANY_TAG
	}
}

// collect takes the outcome. The caller has entered the library.
func (t *transfer) collect(shared *C.ddt_transfer) {
	t.status, t.err = noMessage, nil
	switch {
	case shared.error != C.MPI_SUCCESS:
		t.err = check(t.String(), shared.error)
	case shared.action == C.DDT_RECEIVE:
		t.status = Status{Rank: int(shared.source), Tag: int(shared.received_tag), Size: int(shared.received)}
		if shared.received > shared.size {
			t.err = fmt.Errorf("%w: rank %d sent %d bytes with tag %d, and the View holds %d",
				ErrTooLong, shared.source, shared.received, shared.received_tag, shared.size)
		}
	}
}

// deliver unpacks what was received.
func (t *transfer) deliver(exact bool) error {
	switch {
	case t.err != nil || t.action != C.DDT_RECEIVE:
		return t.err
	case exact && t.status.Size != t.View.Size():
		return fmt.Errorf("mpi: %w: rank %d sent %d bytes, not %d; the ranks disagree about the array",
			ddt.ErrMismatch, t.Rank, t.status.Size, t.View.Size())
	case t.packed:
		if _, err := t.View.WriteAt(t.buffer[:t.status.Size], 0); err != nil {
			return fmt.Errorf("mpi: %v: %w", t, err)
		}
	}
	return nil
}
