package move

import (
	"cmp"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/nest"
	"github.com/ddt/ddt/internal/plan"
)

// Fields pairs the elements of one instance of each of two Types: for a reduction, or for a conversion
// if op is Replace.
func Fields(dst, src *layout.Type, op elem.Op) ([]nest.Field, error) {
	var j job
	err := cmp.Or(dst.Err(), src.Err())
	switch {
	case err != nil:
	case op == elem.Replace:
		err = j.setConversion(Unbound(dst, 1), Unbound(src, 1), new(elem.Rules))
	default:
		err = j.setReduction(Unbound(dst, 1), Unbound(src, 1), op)
	}
	if err != nil || j.count == 0 {
		return nil, err
	}
	p := nest.Problem{Op: op, Flags: j.conversion.Flags}
	to, from := typedPlan(dst), typedPlan(src)
	p.JoinItems(plan.Plan{Disp: to.disp, Root: to.One}, plan.Plan{Disp: from.disp, Root: from.One})
	return p.Fields, nil
}
