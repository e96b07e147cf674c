// Package nest states a move as one small value, a Problem: loops around an item of fields. It has
// the passes that bring a Problem to its normal form, and never touches the memory that one describes.
package nest

import (
	"slices"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/plan"
)

// A Problem is a move: for each turn of its axes, each of its fields goes from the source to the
// destination. Where the destination is named twice, the order is that of the axes and the fields.
type Problem struct {
	// Axes come outermost first. There is at least one, and none is empty. The count of the first
	// is only a bound for a Problem that is kept: each call brings its own.
	Axes   []Axis
	Fields []Field
	// Origin leads from the pointers of a call to its first turn.
	Origin Distance
	Op     elem.Op
	Flags  Flags
	// List, if it is set, tells about the offsets that a listed first axis follows in every call. If
	// it has Starts the list is ragged: each turn has a length of its own, of the one field.
	List *plan.Items
}

// A Distance is some bytes on each side, and some entries in the lists of scales and of offsets. Those are
// narrow so that an Axis fits the four words that the compiler keeps in registers.
type Distance struct {
	Dst, Src      int
	Scale, Offset int32
}

// Plus returns the sum of two distances.
func (d Distance) Plus(o Distance) Distance {
	return Distance{d.Dst + o.Dst, d.Src + o.Src, d.Scale + o.Scale, d.Offset + o.Offset}
}

// Times returns a multiple of d.
func (d Distance) Times(n int) Distance {
	return Distance{n * d.Dst, n * d.Src, int32(n) * d.Scale, int32(n) * d.Offset}
}

func (d Distance) equals(o Distance) bool {
	return d.Dst == o.Dst && d.Src == o.Src && d.Scale == o.Scale && d.Offset == o.Offset
}

// On returns the bytes on one side.
func (d Distance) On(s Side) int {
	if s == Dst {
		return d.Dst
	}
	return d.Src
}

// Set changes the bytes on one side.
func (d *Distance) Set(s Side, bytes int) {
	if s == Dst {
		d.Dst = bytes
	} else {
		d.Src = bytes
	}
}

// A Side is the destination or the source.
type Side uint8

// The sides.
const (
	Dst Side = iota
	Src
)

// Sides lists both.
var Sides = [...]Side{Dst, Src}

// An Axis is a loop, with its stride in each operand.
type Axis struct {
	Count int
	Distance
}

// Loop returns an axis that has no scales.
func Loop(count, dst, src int) Axis { return Axis{count, Distance{Dst: dst, Src: src}} }

// A Field is Count elements side by side, at a displacement in each operand. They share one scale
// and one offset.
//
// Without arithmetic, To and From are both what moving takes: Byte, Bool or a swap. Only External32
// has a converted element on the side of its stream.
type Field struct {
	Distance
	Count    int
	To, From elem.Elem
	Bits
}

// Bits say what a field of one byte takes from its source, in a Problem that Masks. The zero Bits take all.
type Bits struct {
	// The byte is shifted right, or left if Shift is negative. With a Test it becomes all ones instead,
	// if it has any of those bits. Then it loses the bits of Drop.
	Shift      int8
	Test, Drop uint8
	// Merges adds the bits to those of the field before, which has the same destination.
	Merges bool
}

// Zeros are the Bits of a field, of any length, that reads nothing.
var Zeros = Bits{Drop: 0xff}

// Move returns the field that moves size bytes as e says.
func Move(dst, src, size int, e elem.Elem) Field {
	if e != elem.Byte {
		size /= e.Size()
	}
	return Field{Distance{Dst: dst, Src: src}, size, e, e, Bits{}}
}

// Size returns the bytes of f on one side.
func (f *Field) Size(s Side) int {
	if s == Dst {
		return f.Count * f.To.Size()
	}
	return f.Count * f.From.Size()
}

// Flags say what else a Problem does.
type Flags uint16

// The flags. Each that a side can have comes in the order of the sides.
const (
	// On a listed side, the first axis has no stride, and follows a list of offsets that each call brings.
	ListedDst Flags = 1 << iota
	ListedSrc
	// On the side of the columns, each field is a dense array of its own. The list of a call has their addresses.
	ColumnsDst
	ColumnsSrc
	// On a swapped side, the numbers that arithmetic is done on have their bytes in the other order.
	SwappedDst
	SwappedSrc

	// Converts says that fields go from one typed element to another.
	Converts
	Scales
	Offsets
	// Clamps says that a finite number could overflow to an infinity, and must not.
	Clamps
	// ScalesByZero says that some scale is zero.
	ScalesByZero
	// Checks only looks for values that the destination cannot hold, and stores nothing. The
	// destination stands where the source does.
	Checks

	// Overlaps says that the destination is the source, shifted. Both ascend in the order of the axes,
	// and the move must run in that order, or in the reverse if it is Backward.
	Overlaps
	Backward
	// Masks says that some fields have Bits. There is one axis, and no two items share a byte.
	Masks

	Listed  = ListedDst | ListedSrc
	Columns = ColumnsDst | ColumnsSrc
	Swapped = SwappedDst | SwappedSrc
	Scaled  = Scales | Offsets
)

// Has reports whether p has any of some flags.
func (p *Problem) Has(flags Flags) bool { return p.Flags&flags != 0 }

// IsRagged reports whether the turns of the first axis have unlike lengths.
func (p *Problem) IsRagged() bool { return p.List != nil && p.List.Starts != nil }

// OnlyMoves reports whether p does no arithmetic, so that a part of it may be done twice.
func (p *Problem) OnlyMoves() bool { return p.Op == elem.Replace && !p.Has(Converts) }

// A Room holds the axes and the fields of a small Problem, so that it needs no allocation. A Problem
// that is made in a Room must be cloned if it is to outlive that, or to go to another goroutine.
type Room struct {
	axes   [6]Axis
	fields [2]Field
}

// Axes returns the room for those.
func (r *Room) Axes() []Axis { return mem.OnStack(r).axes[:0] }

// Fields returns the room for those.
func (r *Room) Fields() []Field { return mem.OnStack(r).fields[:0] }

// With returns p with axes of its own, of which the first has a count. It shares the fields.
func (r *Room) With(p *Problem, count int) Problem {
	q := *p
	q.Axes, q.Origin = append(r.Axes(), p.Axes...), Distance{}
	q.Axes[0].Count = count
	return q
}

// Own gives a Problem that shares its fields a copy of them.
func (r *Room) Own(p *Problem) { p.Fields = append(r.Fields(), p.Fields...) }

// Clone returns a copy of p on the heap.
func (p *Problem) Clone() *Problem {
	q := *p
	q.Axes, q.Fields = slices.Clone(p.Axes), slices.Clone(p.Fields)
	return &q
}

var once = []Axis{{Count: 1}}

// Turn returns what one turn of the first axis does. It shares the axes and the fields.
func (p *Problem) Turn() Problem {
	q := Problem{Axes: p.Axes[1:], Fields: p.Fields, Op: p.Op, Flags: p.Flags &^ Listed}
	if len(q.Axes) == 0 {
		q.Axes = once
	}
	return q
}

// SameShape reports whether two Problems differ only in their origin and their first count.
func (p *Problem) SameShape(q *Problem) bool {
	if p.Op != q.Op || p.Flags != q.Flags || p.List != q.List || len(p.Axes) != len(q.Axes) || len(p.Fields) != len(q.Fields) {
		return false
	}
	// The == operator would call the runtime for each.
	for i := range p.Axes {
		if a, b := &p.Axes[i], &q.Axes[i]; !a.equals(b.Distance) || a.Count != b.Count && i > 0 {
			return false
		}
	}
	for i := range p.Fields {
		if f, g := &p.Fields[i], &q.Fields[i]; !f.equals(g.Distance) || f.Count != g.Count || f.To != g.To || f.From != g.From {
			return false
		}
	}
	return true
}

// Hash is the same for Problems of the same shape.
func (p *Problem) Hash() uint64 {
	const odd = 0x9e3779b97f4a7c15
	h := uint64(p.Op)<<16 | uint64(p.Flags)
	for i := range p.Axes {
		a := &p.Axes[i]
		h = (h ^ uint64(min(i, 1)*a.Count)<<40 + uint64(a.Dst)<<20 + uint64(a.Src+3*int(a.Scale))) * odd
		h ^= h >> 32
	}
	for i := range p.Fields {
		f := &p.Fields[i]
		h = (h ^ uint64(f.Count)<<44 + uint64(f.To)<<38 + uint64(f.From)<<32 + uint64(f.Dst)<<16 + uint64(f.Src)) * odd
		h ^= h >> 32
	}
	return h
}
