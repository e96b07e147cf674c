package nest

import (
	"github.com/ddt/ddt/internal/elem"
)

// This file has the passes that change the fields of a Problem.

// Elementwise makes a single field one element, with an axis for the rest.
func (p *Problem) Elementwise() {
	if f := &p.Fields[0]; f.Count > 1 {
		count := f.Count
		f.Count = 1
		p.Axes = append(p.Axes, Axis{count, p.Past(f)})
	}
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

// halve converts each complex number as two real ones. That would give both an offset, if there were any.
func (p *Problem) halve() {
	for i := range p.Fields {
		if f := &p.Fields[i]; f.To != f.To.Scalar() {
			f.Count, f.To, f.From = 2*f.Count, f.To.Scalar(), f.From.Scalar()
		}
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
