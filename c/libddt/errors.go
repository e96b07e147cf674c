//go:build linux && (amd64 || arm64)

// Libddt is the Go side of libddt.so, which c/Makefile builds. c/ddt.h documents it.
package main

// #cgo LDFLAGS: -Wl,--wrap=pthread_create
// #include "private.h"
//
// static void set_message(_GoString_ text) { ddt_set_message(_GoStringPtr(text), _GoStringLen(text)); }
import "C"

import (
	"errors"
	"fmt"
	"io"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/errs"
)

func main() {}

var errHandle = errors.New("ddt: bad handle")

var codes = []struct {
	err  error
	code C.int
}{
	{errHandle, C.DDT_ERR_HANDLE},
	{ddt.ErrSyntax, C.DDT_ERR_SYNTAX},
	{ddt.ErrInvalid, C.DDT_ERR_INVALID},
	{ddt.ErrOverflow, C.DDT_ERR_OVERFLOW},
	{ddt.ErrLimit, C.DDT_ERR_LIMIT},
	{ddt.ErrBounds, C.DDT_ERR_BOUNDS},
	{io.ErrShortBuffer, C.DDT_ERR_SHORT},
	{ddt.ErrOverlap, C.DDT_ERR_OVERLAP},
	{ddt.ErrMismatch, C.DDT_ERR_MISMATCH},
	{ddt.ErrRange, C.DDT_ERR_RANGE},
	{ddt.ErrSplit, C.DDT_ERR_SPLIT},
}

// status runs the body of a C function, and returns its code. A panic must not end the host.
func status(body func() error) (code C.int) {
	defer func() {
		if fault := recover(); fault != nil {
			code = report(fmt.Errorf("ddt: internal error: %v", fault))
		}
	}()
	if err := body(); err != nil {
		return report(err)
	}
	return C.DDT_OK
}

// report sets the message of the calling thread, to which a call from C stays bound.
func report(err error) C.int {
	C.set_message(err.Error())
	for _, c := range codes {
		if errors.Is(err, c.err) {
			return c.code
		}
	}
	return C.DDT_ERR_INTERNAL
}

func nullPointer(name string) error {
	return errs.Errorf(ddt.ErrInvalid, "the pointer to %s is null", name)
}
