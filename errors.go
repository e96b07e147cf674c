package ddt

import (
	"errors"
	"fmt"
)

// Every error of this package matches one of these, or one of package io's,
// through [errors.Is].
var (
	// ErrInvalid is an argument that makes no sense, such as a negative count.
	ErrInvalid = errors.New("invalid argument")
	// ErrOverflow is a size or a displacement that does not fit in an int.
	ErrOverflow = errors.New("size overflows int")
	// ErrLimit is a description past one of the documented limits.
	ErrLimit = errors.New("limit exceeded")
	// ErrSyntax is text or a binary description that cannot be read.
	ErrSyntax = errors.New("malformed description")
	// ErrBounds is a layout or a range that reaches outside its memory.
	ErrBounds = errors.New("out of bounds")
	// ErrPointer is a layout that would treat a Go pointer as bytes.
	ErrPointer = errors.New("layout covers a Go pointer")
	// ErrOverlap is a source and a destination that may share more memory than
	// a temporary can hold.
	ErrOverlap = errors.New("source and destination overlap")
	// ErrMismatch is two sides, or an operation and its elements, that do not
	// suit each other.
	ErrMismatch = errors.New("mismatch")
	// ErrRange is a value that does not fit the element it is to be stored in.
	ErrRange = errors.New("value out of range")
	// ErrSplit is a byte range that cuts an element which must stay whole.
	ErrSplit = errors.New("range cuts an element")
	// ErrChanged is a traversal that no longer has the size it was measured at.
	ErrChanged = errors.New("traversal changed size")
)

// A failure reads as its own message, and matches its sentinel.
type failure struct {
	sentinel error
	message  string
}

func (f *failure) Error() string { return "ddt: " + f.message }
func (f *failure) Unwrap() error { return f.sentinel }

func errorf(sentinel error, format string, args ...any) error {
	return &failure{sentinel, fmt.Sprintf(format, args...)}
}

// locate puts a place before the message of one of this package's errors.
func locate(place string, err error) error {
	var f *failure
	if errors.As(err, &f) {
		return &failure{f.sentinel, place + ": " + f.message}
	}
	return err
}
