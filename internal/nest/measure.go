package nest

import (
	"github.com/ddt/ddt/internal/arith"
)

// Turns returns how often some axes run what they are around.
func Turns(axes []Axis) int {
	turns := 1
	for i := range axes {
		turns *= axes[i].Count
	}
	return turns
}

// ItemSize returns the bytes of all fields on one side.
func (p *Problem) ItemSize(s Side) (size int) {
	for i := range p.Fields {
		size += p.Fields[i].Size(s)
	}
	return size
}

// ItemBounds returns those of the fields on one side.
func (p *Problem) ItemBounds(s Side) (lo, hi int) {
	lo = p.Fields[0].On(s)
	hi = lo
	for i := range p.Fields {
		f := &p.Fields[i]
		lo, hi = min(lo, f.On(s)), max(hi, f.On(s)+f.Size(s))
	}
	return lo, hi
}

// Bounds returns those of one side that is not listed, from the pointer of a call.
func (p *Problem) Bounds(s Side) (lo, hi int) {
	lo, hi = p.ItemBounds(s)
	for i := range p.Axes {
		end := (p.Axes[i].Count - 1) * p.Axes[i].On(s)
		lo, hi = lo+min(end, 0), hi+max(end, 0)
	}
	return lo + p.Origin.On(s), hi + p.Origin.On(s)
}

// Past returns the distance from a field to where it would go on.
func (p *Problem) Past(f *Field) Distance {
	if p.Has(Checks) {
		return Distance{Dst: f.Size(Src), Src: f.Size(Src)}
	}
	return Distance{Dst: f.Size(Dst), Src: f.Size(Src)}
}

// IsDense reports whether p is one run of elements on both sides.
func (p *Problem) IsDense() bool {
	past, a := p.Past(&p.Fields[0]), &p.Axes[0]
	return len(p.Axes) == 1 && len(p.Fields) == 1 && a.Dst == past.Dst && a.Src == past.Src
}

// IsUniform reports whether all fields have one pair of elements.
func (p *Problem) IsUniform() bool {
	for i := 1; i < len(p.Fields); i++ {
		if p.Fields[i].To != p.Fields[0].To || p.Fields[i].From != p.Fields[0].From {
			return false
		}
	}
	return true
}

// Fills reports whether one side has no gap, and ascends in the order of the axes and the fields.
func (p *Problem) Fills(s Side) bool {
	size := 0
	for i := range p.Fields {
		if p.Fields[i].On(s) != p.Fields[0].On(s)+size {
			return false
		}
		size += p.Fields[i].Size(s)
	}
	for i := len(p.Axes) - 1; i >= 0; i-- {
		if p.Axes[i].On(s) != size && p.Axes[i].Count > 1 {
			return false
		}
		size *= p.Axes[i].Count
	}
	return true
}

// Finest returns the axis with the least stride on one side, other than 0, or -1 if there is none.
func (p *Problem) Finest(s Side) int {
	finest, least := -1, 0
	for i := range p.Axes {
		if stride := arith.Abs(p.Axes[i].On(s)); stride != 0 && p.Axes[i].Count > 1 && (finest < 0 || stride <= least) {
			finest, least = i, stride
		}
	}
	return finest
}

// Repeats returns the number of axes along which the destination stands still.
func (p *Problem) Repeats() (n int) {
	for i := range p.Axes {
		if p.Axes[i].Dst == 0 && p.Axes[i].Count > 1 {
			n++
		}
	}
	return n
}

// IsDisjoint reports whether a cheap proof shows that no byte of the destination is named twice, but
// along the axes that Repeats counts. If those keep their order, all else may then run in any.
func (p *Problem) IsDisjoint() bool {
	if p.Has(Checks | ColumnsDst) {
		return true
	}
	if p.Has(ListedDst) {
		return false
	}
	if len(p.Fields) == 1 {
		return p.spanAround(p.Fields[0].Size(Dst)) > 0
	}
	lo, hi := p.ItemBounds(Dst)
	if p.spanAround(hi-lo) > 0 {
		return p.FieldsApart(0)
	}
	// The fields may be arrays that lie side by side.
	longest := 0
	for i := range p.Fields {
		longest = max(longest, p.Fields[i].Size(Dst))
	}
	span := p.spanAround(longest)
	return span > 0 && p.FieldsApart(span)
}

// spanAround returns what the axes cover in the destination around a core of some bytes, if each
// steps over all that the finer ones cover, and otherwise 0.
func (p *Problem) spanAround(core int) int {
	span := core
	for i := range p.Axes {
		a := &p.Axes[i]
		if a.Dst == 0 || a.Count == 1 {
			continue
		}
		stride, inside := arith.Abs(a.Dst), core
		for k := range p.Axes {
			if finer := arith.Abs(p.Axes[k].Dst); k != i && finer <= stride {
				inside += finer * (p.Axes[k].Count - 1)
			}
		}
		if stride < inside {
			return 0
		}
		span += stride * (a.Count - 1)
	}
	return span
}

// FieldsApart reports whether the fields of an item share no byte of the destination, even if each
// reached over a span.
func (p *Problem) FieldsApart(span int) bool {
	end := 0
	for i := range p.Fields {
		f := &p.Fields[i]
		reach := f.Dst + max(f.Size(Dst), span)
		// Most fields lie past all earlier ones. Among very many, the search would cost too much.
		if i > MaxFields && f.Dst < end {
			return false
		}
		for k := 0; k < i && f.Dst < end; k++ {
			if g := &p.Fields[k]; g.Dst < reach && f.Dst < g.Dst+max(g.Size(Dst), span) {
				return false
			}
		}
		if i == 0 || reach > end {
			end = reach
		}
	}
	return true
}
