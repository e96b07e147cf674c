package array

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/dtype"
)

// As gives the items of a, which must not be converted yet, in another dtype.
// Records convert field by field.
func (a Array) As(to *dtype.DType, s Scaling) (Array, error) {
	if err := s.check(to, a.Shape()); err != nil {
		return a, err
	}
	return a.as(to, s)
}

func (a Array) as(to *dtype.DType, s Scaling) (Array, error) {
	if !s.scales() && a.stored.String() == to.String() {
		return a, nil
	}
	_, err := dtype.ArraySize(a.Shape(), to.Size())
	if err == nil {
		a.conversion, err = newConversion(to, a.stored, s)
	}
	if err != nil {
		return a, fmt.Errorf("%s: %w", a.name, err)
	}
	return a, nil
}

// A conversion turns dense items of one dtype into another.
type conversion struct {
	to, from *dtype.DType
	scaling  Scaling
	steps    []step
	hasGaps  bool // the steps leave bytes of an item out, which become zero
	mayFail  bool
}

func newConversion(to, from *dtype.DType, s Scaling) (*conversion, error) {
	for _, d := range []*dtype.DType{to, from} {
		if err := checkItemSize(d); err != nil {
			return nil, err
		}
	}
	toLeaves, fromLeaves := to.Leaves(), from.Leaves()
	if !slices.EqualFunc(toLeaves, fromLeaves, func(a, b dtype.Leaf) bool { return a.Name == b.Name && slices.Equal(a.Shape, b.Shape) }) {
		return nil, fmt.Errorf("%.200s does not convert to %.200s: a record converts to one whose fields have the same names and shapes", from.Name(), to.Name())
	}
	c := &conversion{to: to, from: from, scaling: s}
	written := 0
	for i := range toLeaves {
		st, err := newStep(toLeaves[i], fromLeaves[i], s.scales())
		if err != nil {
			return nil, err
		}
		c.steps, written = append(c.steps, st), written+st.to.layout.Size()
		c.mayFail = c.mayFail || st.arithmetic && !s.Saturate && (s.scales() || !alwaysFits(st.to.leaf.DType, st.from.leaf.DType))
	}
	switch {
	case s.scales() && !slices.ContainsFunc(c.steps, func(st step) bool { return st.arithmetic }):
		return nil, fmt.Errorf("%.200s holds no numbers to scale or shift", from.Name())
	case from.Size() == 0:
		return nil, fmt.Errorf("%.200s holds nothing to convert", from.Name())
	}
	c.hasGaps = written < to.Size()
	return c, nil
}

// A rangeError is a value that does not fit its new dtype.
type rangeError struct {
	item         int
	what, target string
}

func (e *rangeError) Error() string { return e.what + " is out of range for " + e.target }

// run converts items of a box, the first of which is its first-th.
func (c *conversion) run(dst, src []byte, b box, first int) error {
	if c.hasGaps {
		clear(dst)
	}
	span := func(st step, lo, hi int) error {
		s := c.scaling
		if last := len(b.sizes) - 1; last >= 0 {
			s = s.channels(b.starts[last], b.sizes[last], first+lo)
		}
		// ConvertWith takes whole periods, so a last part of one gets shorter lists.
		rest := (hi - lo) % s.period()
		if err := st.run(dst[lo*c.to.Size():], src[lo*c.from.Size():], hi-lo-rest, s); err != nil || rest == 0 {
			return err
		}
		return st.run(dst[(hi-rest)*c.to.Size():], src[(hi-rest)*c.from.Size():], rest, s.channels(0, rest, 0))
	}
	var earliest *rangeError
	end := len(src) / c.from.Size()
	for _, st := range c.steps {
		err := span(st, 0, end)
		if !errors.Is(err, ddt.ErrRange) {
			if err != nil {
				return err
			}
			continue
		}
		lo := 0
		for end-lo > 1 {
			if middle := (lo + end) / 2; span(st, lo, middle) != nil {
				end = middle
			} else {
				lo = middle
			}
		}
		// Later steps look only for an earlier item.
		earliest, end = &rangeError{lo, st.describe(src[lo*c.from.Size():], c.scaling), st.to.leaf.DType.Name()}, lo
	}
	if earliest != nil {
		return earliest
	}
	return nil
}
