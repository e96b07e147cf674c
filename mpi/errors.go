//go:build mpi

package mpi

// #include "bridge.h"
import "C"

import (
	"errors"

	"github.com/ddt/ddt"
)

// Errors match one of these, or one of package ddt's, through [errors.Is], unless
// they come from the library as an [*Error].
var (
	// ErrNotRunning is a call before MPI has started, or after it has stopped.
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
func (e *Error) Is(target error) bool {
	switch e.Class {
	case C.MPI_ERR_ARG, C.MPI_ERR_COMM, C.MPI_ERR_COUNT, C.MPI_ERR_RANK, C.MPI_ERR_TAG, C.MPI_ERR_TYPE:
		return target == ddt.ErrInvalid
	}
	return false
}

// check turns a return code into an error. The caller has entered the library.
func check(op string, code C.int) error {
	if code == C.MPI_SUCCESS {
		return nil
	}
	var class, length C.int
	var text [C.MPI_MAX_ERROR_STRING]C.char
	C.MPI_Error_class(code, &class)
	C.MPI_Error_string(code, &text[0], &length)
	return &Error{Op: op, Class: int(class), Text: C.GoStringN(&text[0], length)}
}
