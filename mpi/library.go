package mpi

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
)

// A handle is any handle of MPI, or 0 for none.
type handle uintptr

// library is the state that MPI has once in a process. Its lock is held around
// every call of MPI, and guards the bookkeeping of all Comms and Exchanges.
var library = struct {
	sync.Mutex
	queued   atomic.Int32 // goroutines waiting for the lock
	comms    []*Comm      // the open ones, oldest first
	arrays   []*array     // the open ones
	handlers map[handle]*savedHandler

	// mainThread is where Init started MPI, which must also stop there. It is nil under a host.
	mainThread thread
	funnels    bool // the library takes calls only from mainThread
}{handlers: map[handle]*savedHandler{}}

// A libraryState is the answer of a call into C. All but the last are ddt_state.
type libraryState int

const (
	ready libraryState = iota
	notStarted
	stopped
	wrongThread
	pending // ready, but the requests are not all done
	notBuilt
)

func (s libraryState) err() error {
	switch s {
	case notStarted:
		return fmt.Errorf("%w: call Init first", ErrNotRunning)
	case stopped:
		return fmt.Errorf("%w: it has been finalized, and cannot start again", ErrNotRunning)
	case wrongThread:
		return fmt.Errorf("%w: below MPI_THREAD_SERIALIZED, only the thread that started MPI may call it; "+
			"see runtime.LockOSThread", ErrThread)
	case notBuilt:
		return fmt.Errorf("%w: this program was built without it; install Open MPI or MPICH, "+
			"and build with CGO_ENABLED=1 go build -tags mpi", ErrNotRunning)
	}
	return nil
}

// Init starts MPI and returns the communicator of all ranks. It works once in a
// process. If other code has started MPI, use [Adopt].
func Init() (*Comm, error) {
	if err := start(); err != nil {
		return nil, err
	}
	if err := enter(); err != nil {
		return nil, err
	}
	defer leave()
	return adopt(worldComm())
}

func start() error {
	lock()
	defer library.Unlock()
	switch state := readiness(); state {
	case notStarted:
	case ready, wrongThread:
		return invalid("MPI is already running; use Adopt")
	default:
		return state.err()
	}
	t := newThread()
	if c := runOn(t, initLibrary); c != 0 {
		close(t)
		return &Error{Op: "init", Class: otherErrorClass, Text: fmt.Sprint("error code ", c)}
	}
	library.mainThread = t
	library.funnels = readiness() == wrongThread
	return nil
}

// Finalize closes every Array and Comm, and stops MPI. All ranks must call it, with no
// message in flight. Each may then end whenever it likes, with any exit status.
// It refuses to stop an MPI that [Init] did not start.
func Finalize() error {
	if err := enterToFinalize(); err != nil {
		return err
	}
	leave()
	if err := closeArrays(); err != nil {
		return err
	}
	if err := enterToFinalize(); err != nil {
		return err
	}
	defer leave()
	// Freeing a communicator is collective, so all ranks keep one order.
	var err error
	for _, c := range slices.Backward(slices.Clone(library.comms)) {
		err = errors.Join(err, c.close())
	}
	c := runOn(library.mainThread, finalizeLibrary)
	close(library.mainThread)
	library.mainThread, library.funnels = nil, false
	if c != 0 {
		return &Error{Op: "finalize", Class: otherErrorClass, Text: fmt.Sprint("error code ", c)}
	}
	return err
}

// enterToFinalize is enter, if MPI is this package's to stop and no message is in flight.
func enterToFinalize() error {
	err := enter()
	if err != nil {
		return err
	}
	if library.mainThread == nil {
		err = invalid("MPI was started by other code, which must also finalize it")
	}
	for _, c := range library.comms {
		err = cmp.Or(err, c.checkIdle())
	}
	if err != nil {
		leave()
	}
	return err
}

// A savedHandler is an error handler that is set aside, so that MPI returns its errors.
type savedHandler struct {
	handler handle
	users   int
}

// borrowHandlers makes errors on the communicators come back as codes.
func borrowHandlers(comms ...handle) error {
	for i, comm := range comms {
		if library.handlers[comm] == nil {
			handler, c := borrowHandler(comm)
			if err := check("set the error handler", c); err != nil {
				return errors.Join(err, returnHandlers(comms[:i]...))
			}
			library.handlers[comm] = &savedHandler{handler: handler}
		}
		library.handlers[comm].users++
	}
	return nil
}

func returnHandlers(comms ...handle) (err error) {
	for _, comm := range comms {
		saved := library.handlers[comm]
		if saved.users--; saved.users == 0 {
			delete(library.handlers, comm)
			err = errors.Join(err, check("restore the error handler", returnHandler(comm, saved.handler)))
		}
	}
	return err
}

// fallbackComms get the errors that belong to no communicator: the first up to
// MPI 3, and the second since.
func fallbackComms() []handle { return []handle{worldComm(), selfComm()} }
