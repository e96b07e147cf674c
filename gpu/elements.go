package gpu

import (
	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/plan"
)

// An elementRange is count elements of a part's instances, from element first on.
type elementRange struct {
	part
	first, count int
}

func (p part) elems() plan.ElemSet { return layout.Of(p.typ).Elems() }

// elements fails if either end of p cuts one.
func (p part) elements() (elementRange, error) {
	t := layout.Of(p.typ)
	start, startCut := t.Prefix(p.off, layout.Native.StreamSize)
	end, endCut := t.Prefix(p.off+p.size, layout.Native.StreamSize)
	if startCut > 0 || endCut > 0 {
		return elementRange{}, errorf(ddt.ErrSplit, "bytes %d to %d of %s", p.off, p.off+p.size, t.Label())
	}
	return elementRange{p, start.Elements, end.Elements - start.Elements}, nil
}

// pairElements walks two ranges of one count in step, in stretches where both keep to one
// kind. It stops once it has seen an instance of each side together: two periodic sequences
// that agree that far agree for ever.
func pairElements(to, from elementRange, visit func(a, b plan.Elem) error) error {
	if a, uniform := to.elems().Only(); uniform {
		if b, uniform := from.elems().Only(); uniform {
			return visit(a, b)
		}
	}
	a, b := to.program(layout.Typed).Plan.Root, from.program(layout.Typed).Plan.Root
	toOff, fromOff := to.off, from.off
	toPeriod, _, _ := to.typ.ElementsIn(a.Size)
	fromPeriod, _, _ := from.typ.ElementsIn(b.Size)
	for seen := 0; seen < to.count && seen-toPeriod < fromPeriod; {
		x, i := a.BlockAt(toOff % a.Size)
		y, j := b.BlockAt(fromOff % b.Size)
		if err := visit(x.Elem, y.Elem); err != nil {
			return err
		}
		n := min((x.Size-i)/x.Elem.Size(), (y.Size-j)/y.Elem.Size(), to.count-seen)
		seen, toOff, fromOff = seen+n, toOff+n*x.Elem.Size(), fromOff+n*y.Elem.Size()
	}
	return nil
}
