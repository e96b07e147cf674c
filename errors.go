package ddt

import "github.com/ddt/ddt/internal/errs"

// Every error of this package matches one of these, or one of package io's,
// through [errors.Is].
var (
	// ErrInvalid is an argument that makes no sense, such as a negative count.
	ErrInvalid = errs.ErrInvalid
	// ErrOverflow is a size or a displacement that does not fit in an int.
	ErrOverflow = errs.ErrOverflow
	// ErrLimit is a description past one of the documented limits.
	ErrLimit = errs.ErrLimit
	// ErrSyntax is text or a binary description that cannot be read.
	ErrSyntax = errs.ErrSyntax
	// ErrBounds is a layout or a range that reaches outside its memory.
	ErrBounds = errs.ErrBounds
	// ErrPointer is a layout that would treat a Go pointer as bytes.
	ErrPointer = errs.ErrPointer
	// ErrOverlap is a source and a destination that share memory, and are larger
	// than a temporary can hold.
	ErrOverlap = errs.ErrOverlap
	// ErrMismatch is two sides, or an operation and its elements, that do not
	// suit each other.
	ErrMismatch = errs.ErrMismatch
	// ErrRange is a value that does not fit the element it is to be stored in.
	ErrRange = errs.ErrRange
	// ErrSplit is a byte range that cuts an element which must stay whole.
	ErrSplit = errs.ErrSplit
	// ErrChanged is a traversal that no longer has the size it was measured at.
	ErrChanged = errs.ErrChanged
)
