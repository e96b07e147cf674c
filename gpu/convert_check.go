package gpu

import (
	"cmp"
	"errors"

	"github.com/ddt/ddt/internal/elem"
)

// checkConverts applies the host's rules to count elements, and the limits of d. It reports
// whether a value could be out of range.
func (d *Device) checkConverts(dst, src []elementRange, count int, rules *elem.Rules) (mayFail bool, err error) {
	if err := cmp.Or(rules.CheckLengths(count), rules.CheckValues()); err != nil {
		return false, err
	}
	bounds, first := rules.Bounds(), 0
	for to, from := range pairRanges(dst, src) {
		check := func(a, b elem.Elem, index int) error { return bounds.CheckPair(a, b, first+index) }
		if err := pairElements(to, from, check); err != nil {
			return false, err
		}
		first += to.count
		// Finding which kinds really meet could take a walk over all of both sides.
		for a := range to.elems().All {
			for b := range from.elems().All {
				if err := d.checkPair(a, b, &bounds); err != nil {
					return false, err
				}
				mayFail = mayFail || elem.Converts(a, b) && bounds.MayFail(a, b)
			}
		}
	}
	return mayFail, nil
}

// checkPair fails if d cannot convert a pair of elements that may meet.
func (d *Device) checkPair(to, from elem.Elem, bounds *elem.Bounds) error {
	switch {
	case to == elem.LongDouble || from == elem.LongDouble:
		return errorf(errors.ErrUnsupported, "a device does not convert a Type that holds a long_double")
	case !bounds.Scaled || !elem.Converts(to, from) || to.Class() <= elem.Boolean:
		return nil
	case d.withoutArithmetic().Has(elem.Arithmetic(to, from)):
		return errorf(errors.ErrUnsupported, "%v has no float64, the arithmetic from %v to %v", d, from, to)
	}
	return bounds.CheckPair(to, from, 0)
}
