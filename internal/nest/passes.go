package nest

import (
	"math"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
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

// halve converts each complex number as two real ones. That would give both an offset, if there were any.
func (p *Problem) halve() {
	for i := range p.Fields {
		if f := &p.Fields[i]; f.To != f.To.Scalar() {
			f.Count, f.To, f.From = 2*f.Count, f.To.Scalar(), f.From.Scalar()
		}
	}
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

// Reverse makes an axis run from its last turn.
func (p *Problem) Reverse(axis int) {
	a := &p.Axes[axis]
	p.Origin, a.Distance = p.Origin.Plus(a.Times(a.Count-1)), a.Times(-1)
}

// Sort orders the axes of a disjoint Problem by their strides on one side, the greatest first. Those
// along which the destination stands still keep their order.
func (p *Problem) Sort(s Side) {
	p.SortBy(len(p.Axes), func(a Axis) int { return arith.Abs(a.On(s)) })
}

// SortBy is Sort for the first so many axes, by any key.
func (p *Problem) SortBy(axes int, key func(Axis) int) {
	for i := 1; i < axes; i++ {
		a, k := p.Axes[i], i
		for ; k > 0 && key(p.Axes[k-1]) < key(a) && (a.Dst != 0 || p.Axes[k-1].Dst != 0); k-- {
			p.Axes[k] = p.Axes[k-1]
		}
		p.Axes[k] = a
	}
}

// MoveAxis takes an axis out, and puts it in at another place.
func (p *Problem) MoveAxis(from, to int) {
	a := p.Axes[from]
	if from < to {
		copy(p.Axes[from:to], p.Axes[from+1:])
	} else {
		copy(p.Axes[to+1:], p.Axes[to:from])
	}
	p.Axes[to] = a
}

// FuseAxes drops the axes that have one turn, and joins those that continue each other in every operand.
func (p *Problem) FuseAxes() {
	kept := 0
	if p.Has(Listed | Columns) {
		kept = 1
	}
	fixed := kept
	for i := kept; i < len(p.Axes); i++ {
		switch a := &p.Axes[i]; {
		case a.Count == 1:
		case kept > fixed && p.Axes[kept-1].Src == a.Src*a.Count && p.Axes[kept-1].equals(a.Times(a.Count)):
			p.Axes[kept-1] = Axis{p.Axes[kept-1].Count * a.Count, a.Distance}
		default:
			if kept < i {
				p.Axes[kept] = *a
			}
			kept++
		}
	}
	if p.Axes = p.Axes[:kept]; kept == 0 {
		p.Axes = append(p.Axes, Axis{Count: 1})
	}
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

// Elementwise makes a single field one element, with an axis for the rest.
func (p *Problem) Elementwise() {
	if f := &p.Fields[0]; f.Count > 1 {
		count := f.Count
		f.Count = 1
		p.Axes = append(p.Axes, Axis{count, p.Past(f)})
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

// Split cuts an axis in two, of which the inner has a count that divides the whole.
func (p *Problem) Split(axis, count int) {
	a := p.Axes[axis]
	p.Axes = append(p.Axes, Axis{count, a.Distance})
	p.MoveAxis(len(p.Axes)-1, axis+1)
	p.Axes[axis] = Axis{a.Count / count, a.Times(count)}
}

// AddField appends a field, or lengthens the last if it continues that.
func (p *Problem) AddField(f Field) {
	if n := len(p.Fields); n > 0 && p.Op < elem.MinLoc && !p.Has(Columns) && f.Bits == (Bits{}) {
		last := &p.Fields[n-1]
		next := last.Plus(p.Past(last))
		if last.To == f.To && last.From == f.From && last.Bits == f.Bits && next.equals(f.Distance) {
			last.Count += f.Count
			return
		}
	}
	p.Fields = append(p.Fields, f)
}

// JoinFields makes one field of those that continue each other.
func (p *Problem) JoinFields() {
	fields := p.Fields
	p.Fields = p.Fields[:0]
	for _, f := range fields {
		p.AddField(f)
	}
}

// Roll is the reverse of Unrolled: it turns fields that repeat at a stride into axes, as far as it can.
func (p *Problem) Roll() {
	for rank := len(p.Axes); len(p.Fields) > 1; {
		a := Axis{2, p.Fields[1].Plus(p.Fields[0].Times(-1))}
		repeats := func(i int) bool {
			f := p.Fields[i-1]
			f.Distance = f.Plus(a.Distance)
			return f == p.Fields[i]
		}
		for a.Count < len(p.Fields) && repeats(a.Count) {
			a.Count++
		}
		for i := range p.Fields {
			if len(p.Fields)%a.Count != 0 || i%a.Count > 0 && !repeats(i) {
				return
			}
		}
		for i := range len(p.Fields) / a.Count {
			p.Fields[i] = p.Fields[i*a.Count]
		}
		p.Axes, p.Fields = append(p.Axes, a), p.Fields[:len(p.Fields)/a.Count]
		p.MoveAxis(len(p.Axes)-1, rank)
	}
}

// OnlyCheck makes a conversion one that Checks. Nothing is stored, so any order will do, and that of the source
// is the best.
func (p *Problem) OnlyCheck() {
	p.Flags, p.Origin.Dst = p.Flags&^(Overlaps|Backward|SwappedDst)|Checks, p.Origin.Src
	for i := range p.Fields {
		p.Fields[i].Dst = p.Fields[i].Src
	}
	for i := range p.Axes {
		a := &p.Axes[i]
		a.Dst = a.Src
		if a.Distance == (Distance{}) {
			a.Count = 1
		}
	}
	p.JoinFields()
}

// Unrolled returns p with so many axes, and the others written out as fields, unless that makes
// more than most. It leaves p as it is.
func (p *Problem) Unrolled(axes, most int) (q Problem, ok bool) {
	q = *p
	q.Axes = p.Axes[:axes:axes]
	for i := len(p.Axes) - 1; i >= axes; i-- {
		item, a := q.Fields, p.Axes[i]
		if a.Count > most/len(item) {
			return q, false
		}
		q.Fields = make([]Field, 0, a.Count*len(item))
		for turn := range a.Count {
			for _, f := range item {
				f.Distance = f.Plus(a.Times(turn))
				q.AddField(f)
			}
		}
	}
	return q, len(q.Fields) <= most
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

// Recode returns what moving the bytes of a number takes, if their order is to change or not.
func Recode(e elem.Elem, swaps bool) elem.Elem {
	size := e.Scalar().Size()
	if !swaps || size == 1 {
		return elem.Byte
	}
	return [...]elem.Elem{2: elem.Swap2, 3: elem.Swap3, 4: elem.Swap4, 8: elem.Swap8, 16: elem.Swap16}[size]
}

// DropConversion makes a conversion a plain move, if it keeps every element as it is.
func (p *Problem) DropConversion() {
	if p.Flags&(Converts|Scaled|Checks) != Converts {
		return
	}
	for i := range p.Fields {
		if p.Fields[i].To.Number() != p.Fields[i].From.Number() {
			return
		}
	}
	fields, swaps := p.Fields, p.Has(SwappedDst) != p.Has(SwappedSrc)
	p.Fields, p.Flags = p.Fields[:0], p.Flags&^(Converts|Swapped|Clamps)
	for _, f := range fields {
		p.AddField(f.AsMove(swaps))
	}
}

// AsMove returns a field that has one typed element on both sides, as one that only moves it.
func (f *Field) AsMove(swaps bool) Field {
	if f.To == elem.Bool {
		return Move(f.Dst, f.Src, f.Count, elem.Bool)
	}
	return Move(f.Dst, f.Src, f.Size(Dst), Recode(f.To, swaps))
}

// Cut returns the axis along which a disjoint Problem is best shared out, with the bytes that it
// covers on its tighter side. It is -1 if there is none.
func (p *Problem) Cut() (axis, span int) {
	axis = -1
	for i := range p.Axes {
		a := &p.Axes[i]
		tighter := arith.Abs(a.Dst)
		if a.Src != 0 {
			tighter = min(tighter, arith.Abs(a.Src))
		}
		if tighter*a.Count > span && a.Count > 1 {
			axis, span = i, tighter*a.Count
		}
	}
	return axis, span
}
