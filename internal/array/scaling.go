package array

import (
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/errs"
)

// A scaling says what happens to values on their way to another dtype. Several
// values in a list are one for each position of the last axis.
type scaling ddt.Conversion

func (s scaling) scales() bool { return len(s.Scale)+len(s.Offset) > 0 }

// period returns the number of items after which the lists repeat.
func (s scaling) period() int { return max(len(s.Scale), len(s.Offset), 1) }

func (s scaling) check(to *dtype.DType, shape []int) error {
	for _, list := range [][]float64{s.Scale, s.Offset} {
		switch n := len(list); {
		case n <= 1:
		case to.Kind() == dtype.Record:
			return errs.Markf(ddt.ErrMismatch, "records take one scale and one shift, for all of their numbers")
		case len(shape) == 0 || shape[len(shape)-1] != n:
			return errs.Markf(ddt.ErrMismatch, "a scale and a shift take one value, or one for each position of the last axis, not %d", n)
		}
	}
	return nil
}

// channels narrows the lists to n values from start on, and has them begin with
// the first-th of those.
func (s scaling) channels(start, n, first int) scaling {
	narrow := func(list []float64) []float64 {
		if len(list) <= 1 {
			return list
		}
		list = list[start:][:n]
		if first == 0 {
			return list
		}
		return slices.Concat(list[first%n:], list[:first%n])
	}
	return scaling{Scale: narrow(s.Scale), Offset: narrow(s.Offset), Saturate: s.Saturate}
}
