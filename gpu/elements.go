package gpu

import (
	"iter"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/gpu/internal/program"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/plan"
)

// An elementRange is count elements of a part's instances, from element first on.
type elementRange struct {
	part
	first, count int
	// packed says that the part's stream has been copied to its buffer, and is read there.
	packed bool
}

func (p part) elems() elem.Set { return layout.Of(p.typ).Elems() }

// elements fails if either end of p cuts one.
func (p part) elements() (elementRange, error) {
	t := layout.Of(p.typ)
	start, startCut := t.Prefix(p.off, layout.Native.StreamSize)
	end, endCut := t.Prefix(p.off+p.size, layout.Native.StreamSize)
	if startCut > 0 || endCut > 0 {
		return elementRange{}, errorf(ddt.ErrSplit, "bytes %d to %d of %s", p.off, p.off+p.size, t.Label())
	}
	return elementRange{part: p, first: start.Elements, count: end.Elements - start.Elements}, nil
}

// elements returns a range for each part of v, and their total.
func (v View) elements() (ranges []elementRange, count int, err error) {
	for _, p := range v.parts {
		r, err := p.elements()
		if err != nil {
			return nil, 0, err
		}
		ranges, count = append(ranges, r), count+r.count
	}
	return ranges, count, nil
}

// slice cannot fail, because the range lies in instances that have been measured.
func (r elementRange) slice(first, count int) elementRange {
	r.first, r.count = r.first+first, count
	start, _ := r.typ.SizeOfElements(r.first)
	end, _ := r.typ.SizeOfElements(r.first + count)
	r.off, r.size = start, end-start
	return r
}

func (r elementRange) elemAt(i int) elem.Elem {
	e, _ := runAt(r.program(layout.Typed).Plan.Root, r.slice(i, 1).off)
	return e
}

func (r elementRange) operand() program.Operand {
	_, extent := r.typ.Extent()
	if r.packed {
		extent = r.typ.Size()
	}
	return program.Operand{
		Program: r.cache.programByElement(r.typ, r.packed), Count: r.part.count, Extent: extent,
		Origin: r.buffer.memory.Offset + r.origin, First: r.first,
	}
}

// pairRanges cuts two sequences of one length wherever a range of either ends, and to
// what one launch converts.
func pairRanges(dst, src []elementRange) iter.Seq2[elementRange, elementRange] {
	return func(yield func(to, from elementRange) bool) {
		i, j, toDone, fromDone := 0, 0, 0, 0
		for i < len(dst) {
			n := min(dst[i].count-toDone, src[j].count-fromDone, program.MaxConverted)
			if !yield(dst[i].slice(toDone, n), src[j].slice(fromDone, n)) {
				return
			}
			if toDone += n; toDone == dst[i].count {
				i, toDone = i+1, 0
			}
			if fromDone += n; fromDone == src[j].count {
				j, fromDone = j+1, 0
			}
		}
	}
}

// pairElements walks two ranges of one count in step, in stretches where both keep to one
// kind. It stops once it has seen an instance of each side together: two periodic sequences
// that agree that far agree for ever.
func pairElements(to, from elementRange, visit func(a, b elem.Elem, index int) error) error {
	if a, uniform := to.elems().Only(); uniform {
		if b, uniform := from.elems().Only(); uniform {
			return visit(a, b, 0)
		}
	}
	a, b := to.program(layout.Typed).Plan.Root, from.program(layout.Typed).Plan.Root
	toOff, fromOff := to.off, from.off
	toPeriod, _, _ := to.typ.ElementsIn(a.Size)
	fromPeriod, _, _ := from.typ.ElementsIn(b.Size)
	for seen := 0; seen < to.count && seen-toPeriod < fromPeriod; {
		x, i := runAt(a, toOff)
		y, j := runAt(b, fromOff)
		if err := visit(x, y, seen); err != nil {
			return err
		}
		n := min(i, j, to.count-seen)
		seen, toOff, fromOff = seen+n, toOff+n*x.Size(), fromOff+n*y.Size()
	}
	return nil
}

// runAt returns the element at a stream offset of a typed plan's instances, and a number
// of them that follow each other from there.
func runAt(root *plan.Node, off int) (e elem.Elem, count int) {
	off %= root.Size
	plan.Walk(root, 0, off, root.Size-off, func(p plan.Piece) bool {
		for p.Node.Elem == elem.Mixed {
			p = p.Item(0)
		}
		e, count = p.Node.Elem, p.Size()/p.Node.Elem.Size()
		return false
	})
	return e, count
}
