// Package errs holds the sentinel errors that the root package exports and
// documents, so that the packages below it can return them.
package errs

import (
	"errors"
	"fmt"
)

// The sentinels.
var (
	ErrInvalid  = errors.New("invalid argument")
	ErrOverflow = errors.New("size overflows int")
	ErrLimit    = errors.New("limit exceeded")
	ErrSyntax   = errors.New("malformed description")
	ErrBounds   = errors.New("out of bounds")
	ErrPointer  = errors.New("layout covers a Go pointer")
	ErrOverlap  = errors.New("source and destination overlap")
	ErrMismatch = errors.New("mismatch")
	ErrRange    = errors.New("value out of range")
	ErrSplit    = errors.New("range cuts an element")
	ErrChanged  = errors.New("traversal changed size")
)

// A failure reads as its own message, and matches its sentinel.
type failure struct {
	sentinel error
	message  string
}

func (f *failure) Error() string { return "ddt: " + f.message }
func (f *failure) Unwrap() error { return f.sentinel }

// Errorf returns an error that matches sentinel without repeating its text.
func Errorf(sentinel error, format string, args ...any) error {
	return &failure{sentinel, fmt.Sprintf(format, args...)}
}

// At puts a place before the message of an error that Errorf made.
func At(place string, err error) error {
	if f, ok := errors.AsType[*failure](err); ok {
		return &failure{f.sentinel, place + ": " + f.message}
	}
	return err
}

// Quote quotes a user's text for a message, and cuts it short if it is long.
func Quote(text string) string { return fmt.Sprintf("%.40q", text) }
