package gpu

import (
	"errors"
	"math"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/gpu/internal/program"
	"github.com/ddt/ddt/internal/elem"
)

func isScaled(c ddt.Conversion) bool { return len(c.Scale)+len(c.Offset) > 0 }

// largestOf checks a Scale or an Offset for count elements, and returns its largest
// magnitude, or the given one if it is empty.
func largestOf(name string, values []float64, count int, ifEmpty float64) (largest float64, err error) {
	if len(values) == 0 {
		return ifEmpty, nil
	}
	if count%len(values) != 0 {
		return 0, errorf(ddt.ErrInvalid, "%s has %d values, which do not divide the %d elements", name, len(values), count)
	}
	for i, x := range values {
		if math.IsNaN(x) || math.IsInf(x, 0) {
			return 0, errorf(ddt.ErrInvalid, "%s[%d] is %v, and must be finite", name, i, x)
		}
		largest = max(largest, math.Abs(x))
	}
	return largest, nil
}

// checkConverts checks c and the kinds of element, and reports whether a value could be
// out of range.
func (d *Device) checkConverts(dst, src []elementRange, count int, c ddt.Conversion) (mayFail bool, err error) {
	scale, scaleErr := largestOf("Scale", c.Scale, count, 1)
	offset, offsetErr := largestOf("Offset", c.Offset, count, 0)
	if err := errors.Join(scaleErr, offsetErr); err != nil {
		return false, err
	}
	for to, from := range pairRanges(dst, src) {
		if err := pairElements(to, from, func(a, b elem.Elem) error {
			switch {
			case !areNumbers(a, b) && a != b:
				return errorf(ddt.ErrMismatch, "a %v does not convert to %v", b, a)
			case !areNumbers(a, b) && isScaled(c):
				return errorf(ddt.ErrMismatch, "a %v cannot be scaled", b)
			}
			return nil
		}); err != nil {
			return false, err
		}
		if (to.elems() | from.elems()).Has(elem.LongDouble) {
			return false, errorf(errors.ErrUnsupported, "a device does not convert a Type that holds a long_double")
		}
		// Finding which kinds really meet could take a walk over all of both sides.
		for a := range to.elems().All {
			for b := range from.elems().All {
				switch single := program.ScalesAsFloat32(a, b); {
				case !areNumbers(a, b):
				case !isScaled(c):
					mayFail = mayFail || !program.Format(a).Holds(program.Format(b))
				case single && math.IsInf(float64(float32(max(scale, offset))), 0):
					return false, errorf(ddt.ErrInvalid, "a Scale or an Offset is not finite as a float32, the arithmetic from %v to %v", b, a)
				case !single && !d.driver.Info().Float64:
					return false, errorf(errors.ErrUnsupported, "%v has no float64, the arithmetic from %v to %v", d, b, a)
				default:
					mayFail = mayFail || !scaledAlwaysFits(a, b, scale, offset)
				}
			}
		}
	}
	return mayFail && !c.Saturate, nil
}

func areNumbers(a, b elem.Elem) bool {
	pair := elem.Set(1<<a | 1<<b)
	return pair&^elem.Reals == 0 || pair&^elem.Complexes == 0
}

// scaledAlwaysFits recognizes integers that become floats, as pixels and samples do.
func scaledAlwaysFits(to, from elem.Elem, scale, offset float64) bool {
	// Both limits lie below the largest finite number by more than rounding adds.
	limit := 1e38
	if to == elem.Float16 {
		limit = 65000
	}
	return elem.Floats.Has(to) && elem.Integers.Has(from) && math.Ldexp(scale, 8*from.Size())+offset < limit
}
