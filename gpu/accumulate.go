package gpu

import (
	"cmp"
	"errors"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/gpu/internal/program"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/layout"
)

// Accumulate queues the combination of each element of src into its place in dst, as
// [ddt.Accumulate] does on the host, and on the terms of [Stream.Copy]. Both sides
// must be the same sequence of elements. op is [ddt.Sum] or [ddt.Replace]; another,
// or a sum of long doubles, fails with [errors.ErrUnsupported].
func (s *Stream) Accumulate(dst, src View, op ddt.Op) (int, error) {
	if op != ddt.Sum && op != ddt.Replace {
		return 0, errorf(errors.ErrUnsupported, "a device accumulates with Sum or Replace, not %v", op)
	}
	return s.run(func() (int, error) {
		if dst.size != src.size {
			return 0, errorf(ddt.ErrMismatch, "the destination has %d bytes, and the source %d", dst.size, src.size)
		}
		if err := dst.checkWritable(); err != nil {
			return 0, err
		}
		for to, from := range pairs(dst, src) {
			if err := s.device.checkAccumulates(to, from, op); err != nil {
				return 0, err
			}
		}
		if op == ddt.Replace {
			return moved(dst.size, s.move(dst, src))
		}
		return moved(dst.size, s.sum(dst, src))
	}, dst, src)
}

// checkAccumulates checks that two parts of one size are the same whole elements, and
// that op suits them all.
func (d *Device) checkAccumulates(to, from part, op ddt.Op) error {
	a, toErr := to.elements()
	b, fromErr := from.elements()
	if err := cmp.Or(toErr, fromErr); err != nil {
		return err
	}
	suits, unsupported := elem.Op(op).Suits(), elem.Set(0)
	if op == ddt.Sum {
		unsupported = d.withoutArithmetic()
	}
	m, n := to.typ.Size(), from.typ.Size()
	whole := to.off%m == 0 && from.off%n == 0 && to.size%m == 0 && to.size%n == 0
	if to.elems()&(unsupported|^suits) == 0 &&
		(to.typ == from.typ && to.off%m == from.off%n || whole && ddt.SameElements(to.typ, to.size/m, from.typ, to.size/n)) {
		return nil
	}
	return pairElements(a, b, func(x, y elem.Elem, _ int) error {
		switch {
		case x != y:
			return errorf(ddt.ErrMismatch, "the destination has a %v where the source has a %v", x, y)
		case unsupported.Has(x):
			return errorf(errors.ErrUnsupported, "%v cannot add a %v", d, x)
		case !suits.Has(x):
			return errorf(ddt.ErrMismatch, "%v does not apply to a %v", op, x)
		}
		return nil
	})
}

// withoutArithmetic returns the floating-point elements that d cannot add or multiply.
func (d *Device) withoutArithmetic() elem.Set {
	if d.driver.Info().Float64 {
		return 1 << elem.LongDouble
	}
	return 1<<elem.LongDouble | 1<<elem.Float64 | 1<<elem.Complex128
}

func (s *Stream) sum(dst, src View) (err error) {
	if !apart(dst, src) {
		if src, err = s.setAside(src); err != nil {
			return err
		}
	}
	for to, from := range pairs(dst, src) {
		// The source has been checked, so it is read as mere bytes.
		a, b := to.operand(layout.Typed), from.operand(layout.Flavor(ddt.Native))
		l := program.Sum(a, b, to.size, to.elems(), to.isSwapped() != from.isSwapped(), to.needsOrder())
		if err := s.launch(l, to.buffer, from.buffer, a, b, to.size); err != nil {
			return err
		}
	}
	return nil
}
