package array

import (
	"errors"
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/tile"
)

// maxItem bounds an item that has to be in memory whole.
const maxItem = 4 << 20

func checkItemSize(d *dtype.DType) error {
	if d.Size() > maxItem {
		return errs.Markf(ddt.ErrLimit, "an item has %d bytes; one that is converted, joined or shown may have %d", d.Size(), maxItem)
	}
	return nil
}

// A conversion turns dense items of one dtype into another.
type conversion struct {
	to, from *dtype.DType
	scaling  scaling
	steps    []step
	hasGaps  bool // the steps leave bytes of an item out, which become zero
	mayFail  bool
}

func newConversion(to, from *dtype.DType, s scaling) (*conversion, error) {
	for _, d := range []*dtype.DType{to, from} {
		if err := checkItemSize(d); err != nil {
			return nil, err
		}
	}
	toLeaves, fromLeaves := to.Leaves(), from.Leaves()
	alike := func(a, b dtype.Leaf) bool { return a.Name == b.Name && slices.Equal(a.Shape, b.Shape) }
	if !slices.EqualFunc(toLeaves, fromLeaves, alike) {
		return nil, errs.Markf(ddt.ErrMismatch, "%.200s does not convert to %.200s: "+
			"a record converts to one whose fields have the same names and shapes", from.Name(), to.Name())
	}
	c := &conversion{to: to, from: from, scaling: s}
	written := 0
	for i := range toLeaves {
		st, err := newStep(toLeaves[i], fromLeaves[i], s.scales())
		if err != nil {
			return nil, err
		}
		c.steps, written = append(c.steps, st), written+st.to.layout.Size()
		c.mayFail = c.mayFail || st.mayFail(s)
	}
	switch {
	case s.scales() && !slices.ContainsFunc(c.steps, func(st step) bool { return st.arithmetic }):
		return nil, errs.Markf(ddt.ErrMismatch, "%.200s holds no numbers to scale or shift", from.Name())
	case from.Size() == 0:
		return nil, errs.Markf(ddt.ErrMismatch, "%.200s holds nothing to convert", from.Name())
	}
	c.hasGaps = written < to.Size()
	return c, nil
}

// run converts items of a box, the first of which is its first-th.
func (c *conversion) run(dst, src []byte, b tile.Box, first int) error {
	if c.hasGaps {
		clear(dst)
	}
	span := func(st step, lo, hi int) error {
		s := c.scaling
		if last := len(b.Sizes) - 1; last >= 0 {
			s = s.channels(b.Starts[last], b.Sizes[last], first+lo)
		}
		// ConvertWith takes whole periods, so a last part of one gets shorter lists.
		rest := (hi - lo) % s.period()
		if err := st.run(dst[lo*c.to.Size():], src[lo*c.from.Size():], hi-lo-rest, s); err != nil || rest == 0 {
			return err
		}
		return st.run(dst[(hi-rest)*c.to.Size():], src[(hi-rest)*c.from.Size():], rest, s.channels(0, rest, 0))
	}
	var earliest *RangeError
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
		what := st.describe(src[lo*c.from.Size():], c.scaling)
		earliest, end = &RangeError{item: lo, what: what, target: st.to.leaf.DType.Name()}, lo
	}
	if earliest != nil {
		return earliest
	}
	return nil
}
