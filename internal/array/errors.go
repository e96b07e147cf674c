package array

import (
	"fmt"

	"github.com/ddt/ddt"
)

// A RangeError is a value that does not fit its new dtype.
type RangeError struct {
	array, what, where, target string
	item                       int // in the run that was converted
}

func (e *RangeError) Error() string {
	return fmt.Sprintf("%s: %s at %s is out of range for %s", e.array, e.what, e.where, e.target)
}

func (e *RangeError) Unwrap() error { return ddt.ErrRange }
