package nest

import (
	"math"
)

// Each pass changes a Problem in place, and leaves what it does to memory as it was.

// Normalise puts the axes in the order that suits memory, where the order does not matter, and fuses them.
func (p *Problem) Normalise() {
	if p.Flags&(Converts|Offsets) == Converts {
		p.halve()
	}
	if len(p.Axes) > 1 || len(p.Axes) == 1 && p.Axes[0].Dst < 0 {
		p.sortIfDisjoint()
	}
	p.Fuse()
}

func (p *Problem) sortIfDisjoint() {
	isSorted, side, outer := true, Dst, math.MaxInt
	for i := range p.Axes {
		if a := &p.Axes[i]; a.Count > 1 {
			if a.Dst == 0 {
				side = Src // A reduction reads more than it writes.
			}
			isSorted, outer = isSorted && 0 < a.Dst && a.Dst <= outer, a.Dst
		}
	}
	if isSorted || p.Has(Listed|Overlaps) || !p.IsDisjoint() {
		return
	}
	for i := range p.Axes {
		if a := &p.Axes[i]; a.Dst < 0 && a.Src < 0 {
			p.Reverse(i)
		}
	}
	p.Sort(side)
}

// Fuse is FuseAxes, after which a single field takes in the last axis if that continues it. The
// first axis always stays.
func (p *Problem) Fuse() {
	p.FuseAxes()
	if len(p.Fields) > 1 {
		return
	}
	f, last := &p.Fields[0], len(p.Axes)-1
	dense := p.Past(f)
	switch a := &p.Axes[last]; {
	case last > 0 && a.equals(dense):
		f.Count *= a.Count
		p.Axes = p.Axes[:last]
	case last == 0 && a.Count == 1 && !p.Has(Listed|Columns):
		a.Distance = dense
	}
}

// Invert makes a plain move go the other way.
func (p *Problem) Invert() {
	invert := func(d *Distance) { d.Dst, d.Src = d.Src, d.Dst }
	invert(&p.Origin)
	for i := range p.Axes {
		invert(&p.Axes[i].Distance)
	}
	for i := range p.Fields {
		invert(&p.Fields[i].Distance)
	}
}

// Separate takes a Problem whose source lies at a distance from its destination. It reports whether
// the one is the other shifted, and then leaves p such that it reads each byte before it overwrites it.
func (p *Problem) Separate(distance int) bool {
	offset := p.Fields[0].Src - p.Fields[0].Dst
	for i := range p.Fields {
		if f := &p.Fields[i]; f.Src-f.Dst != offset || f.To.Size() != f.From.Size() {
			return false
		}
	}
	for i := range p.Axes {
		if a := &p.Axes[i]; a.Count > 1 && (a.Dst != a.Src || a.Dst == 0) {
			return false
		}
	}
	lo, hi := p.ItemBounds(Dst)
	if p.Has(Listed|Columns) || p.spanAround(hi-lo) == 0 || !p.FieldsApart(0) {
		return false
	}
	// Two channels of one image are as disjoint together as each is alone.
	shift := distance + offset + p.Origin.Src - p.Origin.Dst
	p.Axes = append(p.Axes, Loop(2, shift, shift))
	areApart := shift != 0 && p.spanAround(hi-lo) > 0
	if p.Axes = p.Axes[:len(p.Axes)-1]; areApart {
		return true
	}
	for i := range p.Axes {
		if p.Axes[i].Dst < 0 {
			p.Reverse(i)
		}
	}
	p.Sort(Dst)
	if p.Flags |= Overlaps; shift < 0 {
		p.Flags |= Backward
	}
	return true
}
