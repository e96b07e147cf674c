package mpi

import (
	"errors"
	"fmt"
	"runtime"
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
	handlers map[handle]*savedHandler
	// finalize stops MPI on the thread that started it. It is nil under a host.
	finalize func() code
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
		return fmt.Errorf("%w: below MPI_THREAD_SERIALIZED, only the thread that started MPI may call it; see runtime.LockOSThread", ErrThread)
	case notBuilt:
		return fmt.Errorf("%w: this program was built without it; install Open MPI or MPICH, and build with CGO_ENABLED=1 go build -tags mpi", ErrNotRunning)
	}
	return nil
}

func lock() {
	if !library.TryLock() {
		library.queued.Add(1)
		library.Lock()
		library.queued.Add(-1)
	}
}

// hold takes the lock until leave. The goroutine stays on its thread, so that MPI's
// thread level allows all of a call or none of it.
func hold() {
	lock()
	runtime.LockOSThread()
}

// enter is hold, if this goroutine may call MPI.
func enter() error {
	hold()
	err := readiness().err()
	if err != nil {
		leave()
	}
	return err
}

func leave() {
	runtime.UnlockOSThread()
	library.Unlock()
}

// maxLockedCopy is the most bytes that are copied with the lock held. For so few,
// dropping the lock and taking it again would show.
const maxLockedCopy = 16 << 10

// unlockFor lets other goroutines into MPI during a long copy. It reports whether the
// caller must take the lock again.
func unlockFor(copySize int) bool {
	if copySize > maxLockedCopy {
		library.Unlock()
	}
	return copySize > maxLockedCopy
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
	// MPI must stop on the thread that started it, so one thread is kept for both.
	codes, stop := make(chan code), make(chan struct{})
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		codes <- initLibrary()
		<-stop
		codes <- finalizeLibrary()
	}()
	if c := <-codes; c != 0 {
		return &Error{Op: "init", Class: otherErrorClass, Text: fmt.Sprint("error code ", c)}
	}
	library.finalize = func() code {
		close(stop)
		return <-codes
	}
	return nil
}

// Finalize closes every Comm and stops MPI. All ranks must call it, with no
// message in flight. Each may then end whenever it likes, with any exit status.
// It refuses to stop an MPI that [Init] did not start.
func Finalize() error {
	if err := enter(); err != nil {
		return err
	}
	defer leave()
	if library.finalize == nil {
		return invalid("MPI was started by other code, which must also finalize it")
	}
	for _, c := range library.comms {
		if err := c.checkIdle(); err != nil {
			return err
		}
	}
	// Freeing a communicator is collective, so all ranks keep one order.
	var err error
	for _, c := range slices.Backward(slices.Clone(library.comms)) {
		err = errors.Join(err, c.close())
	}
	if c := library.finalize(); c != 0 {
		return &Error{Op: "finalize", Class: otherErrorClass, Text: fmt.Sprint("error code ", c)}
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
