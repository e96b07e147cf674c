//go:build mpi

//nolint:gocritic // It finds a 0 == 0 in the code that cgo generates for pointer arguments.
package mpi

// #include "bridge.h"
import "C"

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
)

// library is the state that MPI has once in a process. Its lock is held around
// every call of MPI, and guards the bookkeeping of all Comms.
var library = struct {
	sync.Mutex
	queued   atomic.Int32 // goroutines waiting for the lock
	comms    map[*Comm]bool
	handlers map[C.MPI_Comm]*loan
	// finalize stops MPI on the thread that started it. It is nil under a host.
	finalize func() C.int
}{comms: map[*Comm]bool{}, handlers: map[C.MPI_Comm]*loan{}}

func lock() {
	if !library.TryLock() {
		library.queued.Add(1)
		library.Lock()
		library.queued.Add(-1)
	}
}

// enter makes it legal for this goroutine to call MPI, until leave.
func enter() error {
	lock()
	runtime.LockOSThread()
	var err error
	switch C.ddt_ready() {
	case C.DDT_READY:
		return nil
	case C.DDT_NOT_STARTED:
		err = fmt.Errorf("%w: call Init first", ErrNotRunning)
	case C.DDT_STOPPED:
		err = fmt.Errorf("%w: it has been finalized", ErrNotRunning)
	default:
		err = fmt.Errorf("%w: below MPI_THREAD_SERIALIZED, only the thread that started MPI may call it; see runtime.LockOSThread", ErrThread)
	}
	leave()
	return err
}

func leave() {
	runtime.UnlockOSThread()
	library.Unlock()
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
	return newComm(C.ddt_world())
}

func start() error {
	lock()
	defer library.Unlock()
	switch C.ddt_ready() {
	case C.DDT_NOT_STARTED:
	case C.DDT_STOPPED:
		return fmt.Errorf("%w: it has been finalized, and cannot start again", ErrNotRunning)
	default:
		return invalid("MPI is already running; use Adopt")
	}
	// MPI must stop on the thread that started it, so one thread is kept for both.
	codes, stop := make(chan C.int), make(chan struct{})
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		codes <- C.ddt_init()
		<-stop
		codes <- C.ddt_finalize()
	}()
	if code := <-codes; code != C.MPI_SUCCESS {
		return &Error{Op: "init", Class: C.MPI_ERR_OTHER, Text: fmt.Sprint("error code ", code)}
	}
	library.finalize = func() C.int {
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
	for c := range library.comms {
		if err := c.checkIdle(); err != nil {
			return err
		}
	}
	var err error
	for c := range library.comms {
		err = errors.Join(err, c.close())
	}
	if code := library.finalize(); code != C.MPI_SUCCESS {
		return &Error{Op: "finalize", Class: C.MPI_ERR_OTHER, Text: fmt.Sprint("error code ", code)}
	}
	return err
}

// A loan is an error handler that is set aside, so that MPI returns its errors.
type loan struct {
	saved     C.MPI_Errhandler
	borrowers int
}

// borrowHandlers makes errors on the communicators come back as codes.
func borrowHandlers(comms ...C.MPI_Comm) error {
	for i, comm := range comms {
		if library.handlers[comm] == nil {
			l := new(loan)
			if err := check("set the error handler", C.ddt_borrow_handler(comm, &l.saved)); err != nil {
				return errors.Join(err, returnHandlers(comms[:i]...))
			}
			library.handlers[comm] = l
		}
		library.handlers[comm].borrowers++
	}
	return nil
}

func returnHandlers(comms ...C.MPI_Comm) (err error) {
	for _, comm := range comms {
		l := library.handlers[comm]
		if l.borrowers--; l.borrowers == 0 {
			delete(library.handlers, comm)
			err = errors.Join(err, check("restore the error handler", C.ddt_return_handler(comm, l.saved)))
		}
	}
	return err
}

// fallbackComms get the errors that belong to no communicator: the first up to
// MPI 3, and the second since.
func fallbackComms() []C.MPI_Comm { return []C.MPI_Comm{C.ddt_world(), C.ddt_self()} }

// withDatatypes runs calls that involve no communicator.
func withDatatypes(calls func() error) error {
	if err := enter(); err != nil {
		return err
	}
	defer leave()
	if err := borrowHandlers(fallbackComms()...); err != nil {
		return err
	}
	err := calls()
	return errors.Join(err, returnHandlers(fallbackComms()...))
}
