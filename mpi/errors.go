package mpi

import (
	"errors"
	"fmt"

	"github.com/ddt/ddt"
)

// Errors match one of these, or one of package ddt's, through [errors.Is], unless
// they come from the library as an [*Error].
var (
	// ErrNotRunning is a call before MPI has started, after it has stopped, or in a
	// program that was built without it.
	ErrNotRunning = errors.New("mpi: MPI is not running")
	// ErrThread is a call from a thread that MPI's thread level does not allow.
	ErrThread = errors.New("mpi: wrong thread")
	// ErrTooLong is a message longer than the View that was to receive it. The
	// message is dropped, and the View's memory is untouched.
	ErrTooLong = errors.New("mpi: message too long")
)

// An Error is a failure that the MPI library reported. One that blames an
// argument matches [ddt.ErrInvalid].
type Error struct {
	Op    string // what was being done
	Class int    // MPI's error class, such as MPI_ERR_TYPE
	Text  string // the library's own words
}

func (e *Error) Error() string { return "mpi: " + e.Op + ": " + e.Text }

// Is serves [errors.Is].
func (e *Error) Is(target error) bool { return target == ddt.ErrInvalid && blamesArgument(e.Class) }

// check turns a return code into an error. The caller has entered the library.
func check(op string, c code) error {
	if c == 0 {
		return nil
	}
	class, text := describeError(c)
	return &Error{Op: op, Class: class, Text: text}
}

// errorf returns an error that matches kind.
func errorf(kind error, format string, args ...any) error {
	return fmt.Errorf("mpi: %w: %s", kind, fmt.Sprintf(format, args...))
}

func invalid(format string, args ...any) error { return errorf(ddt.ErrInvalid, format, args...) }
