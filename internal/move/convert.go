package move

import (
	"slices"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/mem"
)

// Convert stores each element of src in dst as the kind of element that dst has there,
// and returns the size of dst.
func Convert(dst, src Stream, rules elem.Rules) (int, error) {
	done, empty := false, (*pair)(nil)
	if len(rules.Scale)|len(rules.Offset) < maxKeptFactors {
		done, empty = runPair(dst, src, kindOf(&rules), mem.OnStack(&rules))
	}
	if done {
		return dst.size, nil
	}
	j := job{pair: empty}
	if err := j.setConversion(dst, src, &rules); err != nil || j.count == 0 {
		return 0, err
	}
	return sizeUnless(mem.OnStack(&j).do(), dst.size)
}

func (j *job) setConversion(dst, src Stream, rules *elem.Rules) error {
	to, from, count, err := matchElements(dst.noEscape(), src.noEscape())
	if err == nil {
		err = rules.CheckLengths(count)
	}
	if err != nil {
		return err
	}
	j.dst, j.src, j.to, j.from, j.count = dst.noEscape(), src.noEscape(), to, from, count
	if alignPeriods(mem.OnStack(rules)) {
		j.pair = nil // It would read past the caller's list.
	}
	if err := j.conversion.SetRules(rules); err != nil || count == 0 {
		return err
	}
	if dst.backing.converts || src.backing.converts {
		return errs.Errorf(errs.ErrMismatch,
			"external32 gives longs and long doubles another format; Copy them to or from native ones in a step of its own")
	}
	return nil
}

// alignPeriods repeats short lists of scales and of offsets until one length divides the other, as the
// axes of a Problem need. It reports whether it has.
func alignPeriods(r *elem.Rules) bool {
	const maxLength = 1 << 10
	scales, offsets := len(r.Scale), len(r.Offset)
	if min(scales, offsets) > 1 && max(scales, offsets) <= maxLength && max(scales, offsets)%min(scales, offsets) != 0 {
		r.Scale = slices.Repeat(r.Scale, offsets/arith.GCD(scales, offsets))
	}
	return len(r.Scale) > scales
}
