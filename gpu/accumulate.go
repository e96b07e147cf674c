package gpu

import (
	"errors"
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/gpu/internal/program"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/plan"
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
		if err := checkTransfer(dst, dst.size, src.size); err != nil {
			return 0, err
		}
		for to, from := range pairs(dst, src) {
			if err := checkElements(to, from, func(e plan.Elem) error { return s.device.checkSuits(op, e) }); err != nil {
				return 0, err
			}
		}
		if op == ddt.Replace {
			return moved(dst.size, s.move(dst, src))
		}
		return moved(dst.size, s.sum(dst, src))
	}, dst, src)
}

func (d *Device) checkSuits(op ddt.Op, e plan.Elem) error {
	switch {
	case op == ddt.Replace:
		return nil
	case e == plan.LongDouble || e.Scalar() == plan.Float64 && !d.driver.Info().Float64:
		return errorf(errors.ErrUnsupported, "%v cannot add a %v", d, e)
	case !program.CanSum(e):
		return errorf(ddt.ErrMismatch, "%v does not apply to a %v", op, e)
	}
	return nil
}

// checkElements checks that two parts of one size are the same whole elements, and
// that all of those suit.
func checkElements(to, from part, suits func(plan.Elem) error) error {
	if err := errors.Join(to.checkWholeElements(), from.checkWholeElements()); err != nil {
		return err
	}
	a, b := to.program(layout.Typed), from.program(layout.Typed)
	m, n := a.Plan.Root.Size, b.Plan.Root.Size
	allSuit := !slices.ContainsFunc(a.Elems, func(e plan.Elem) bool { return suits(e) != nil })
	switch whole := to.off%m == 0 && from.off%n == 0 && to.size%m == 0 && to.size%n == 0; {
	case !allSuit:
	case len(a.Elems) == 1 && slices.Equal(a.Elems, b.Elems),
		a == b && to.off%m == from.off%n,
		whole && ddt.SameElements(to.typ, to.size/m, from.typ, to.size/n):
		return nil
	}
	// Sequences of periods m and n that agree on m+n bytes agree for ever.
	for at := 0; at < to.size && at-m < n; {
		x, i := a.Plan.Root.BlockAt((to.off + at) % m)
		y, j := b.Plan.Root.BlockAt((from.off + at) % n)
		if x.Elem != y.Elem {
			return errorf(ddt.ErrMismatch, "the destination has a %v where the source has a %v", x.Elem, y.Elem)
		}
		if err := suits(x.Elem); err != nil {
			return err
		}
		at += min(x.Size-i, y.Size-j, to.size-at)
	}
	return nil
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
		l := program.Sum(a, b, to.size, to.isSwapped() != from.isSwapped(), to.needsOrder())
		if err := s.launch(l, to.buffer, from.buffer, a.Program, b.Program); err != nil {
			return err
		}
	}
	return nil
}
