package ddt_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/typetest"
)

// A region is memory that any number of Views share, at displacements from its start.
type region struct {
	tr     *trial
	memory []byte
	// encodings are those that the Views take, and traversals allows BindSeq.
	encodings  []ddt.Encoding
	traversals bool
}

func (tr *trial) region(size int) *region {
	return &region{tr, tr.guarded(size), []ddt.Encoding{ddt.Native}, true}
}

// encoded lets the region's Views take any encoding.
func (r *region) encoded() *region {
	r.encodings = []ddt.Encoding{ddt.Native, ddt.Native, ddt.Native, ddt.LittleEndian, ddt.BigEndian, ddt.External32}
	return r
}

// A composite is a View of any kind in a region, and its model.
type composite struct {
	subject
	// runs numbers, for each stream byte, the bound Type or the block that it
	// came from. Segments merge only within one.
	runs []int
}

// place binds count instances of t anywhere in the region, which must hold them.
func (r *region) place(t *ddt.Type, count int) subject {
	m := typetest.MapOf(t, count)
	lb, span := m.TrueExtent()
	slack := len(r.memory) - span
	origin := typetest.Pick(r.tr.Source, 0, slack, r.tr.Between(0, min(slack, 16)), r.tr.Between(0, slack)) - lb
	s := r.tr.bindOver(r.memory, origin, t, count, typetest.Pick(r.tr.Source, r.encodings...), m)
	for i := range s.places {
		s.places[i].Disp += origin
	}
	s.origin = 0
	return s
}

// layout places a random layout.
func (r *region) layout() subject {
	for {
		t, count := r.tr.Layout()
		if _, span := ddt.Contiguous(count, t).TrueExtent(); span <= len(r.memory) && count*t.Size() <= 2*len(r.memory) {
			return r.place(t, count)
		}
	}
}

// blocks binds random slices, some of them empty, as a list or as a traversal.
func (r *region) blocks() composite {
	tr := r.tr
	c := composite{subject: subject{memory: r.memory}}
	list := make([][]byte, typetest.Pick(tr.Source, tr.Between(0, 4), tr.Between(0, 150)))
	longest := min(typetest.Pick(tr.Source, 3, 40, 6000/max(len(list)/8, 1)), len(r.memory))
	traverse := r.traversals && tr.OneIn(2)
	tr.Note(fmt.Sprint(len(list), " blocks, as a traversal: ", traverse))
	for i := range list {
		n := tr.Between(0, longest)
		at := tr.Between(0, len(r.memory)-n)
		list[i] = r.memory[at : at+n]
		for b := range n {
			c.places, c.runs = append(c.places, typetest.Place{Disp: at + b, Elem: ddt.Byte}), append(c.runs, r.run(i))
		}
	}
	if traverse {
		c.View = check.Must(ddt.BindSeq(slices.Values(list)))(tr)
	} else {
		c.View = check.Must(ddt.BindBuffers(list))(tr)
	}
	return c
}

// run returns a number for the i-th run of the View that was bound last.
func (r *region) run(i int) int { return r.tr.bound<<8 + i }

// composite nests Slice and Concat over Views of every kind.
func (r *region) composite(depth int) composite {
	tr := r.tr
	switch choice := tr.Between(0, 3); {
	case depth == 0 && choice == 0:
		return r.blocks()
	case depth == 0:
		s := r.layout()
		return composite{s, slices.Repeat([]int{r.run(0)}, len(s.places))}
	case choice == 0:
		c := r.composite(depth - 1)
		off, n := tr.byteRange(c.Size())
		return c.cut(tr, off, n)
	case choice == 1:
		// Many short slices make a Concat too long to be spliced into the next.
		whole, parts := r.composite(depth-1), make([]composite, tr.Between(2, 24))
		for i := range parts {
			off, n := tr.byteRange(whole.Size())
			parts[i] = whole.cut(tr, off, n/4)
		}
		return r.join(parts)
	}
	parts := make([]composite, tr.Between(0, 3))
	for i := range parts {
		parts[i] = r.composite(tr.Between(0, depth-1))
	}
	return r.join(parts)
}

func (r *region) anyView() composite { return r.composite(r.tr.Between(0, 3)) }

func (c composite) cut(tr *trial, off, n int) composite {
	return composite{c.slice(tr, off, n), c.runs[off : off+n]}
}

func (r *region) join(parts []composite) composite {
	c := composite{subject: subject{memory: r.memory}}
	var views []ddt.View
	for _, part := range parts {
		views, c.places, c.runs = append(views, part.View), append(c.places, part.places...), append(c.runs, part.runs...)
	}
	c.View = check.Must(ddt.Concat(views...))(r.tr)
	return c
}

func (tr *trial) smallRegion() *region { return tr.region(typetest.Pick(tr.Source, 300, 4000, 20_000)) }

func compositesMatchModel(tr *trial) { checkMoves(tr, tr.smallRegion().encoded().anyView().subject) }

func TestCompositesMatchModel(t *testing.T) { forSeedsAtEveryLevel(t, compositesMatchModel) }

func TestConcatToAnyDepth(t *testing.T) {
	const n = 20_000
	memory, want := typetest.NewSource(1).Bytes(2*n), make([]byte, n)
	var v ddt.View
	for i := range n {
		v = check.Must(ddt.Concat(v, check.Must(ddt.Bind(memory[2*i:], ddt.Byte, 1))(t)))(t)
		want[i] = memory[2*i]
	}
	check.Bytes(t, "stream", pack(t, v.As(ddt.BigEndian)), want)
	check.Equal(t, "segments", v.NumSegments(), n)
	check.Equal(t, "offset", v.SegmentOffset(7), 7)
}

func TestConcatSharesWhatItRepeats(t *testing.T) {
	v := check.Must(ddt.Bind([]uint16{0x0102, 0, 0x0304}, ddt.Vector(2, 1, 2, ddt.Uint16), 1))(t)
	for v.Size() <= math.MaxInt/2 {
		v = check.Must(ddt.Concat(v, v))(t)
	}
	check.Error(t, check.ErrOf(ddt.Concat(v, v)), ddt.ErrOverflow)
	check.Equal(t, "segments", v.NumSegments(), v.Size()/2)
	check.Equal(t, "offset", v.SegmentOffset(v.Size()/4), v.Size()/2)
	end := check.Must(v.As(ddt.BigEndian).Slice(v.Size()-6, 6))(t)
	check.Bytes(t, "end", pack(t, end), []byte{3, 4, 1, 2, 3, 4})
}

func TestSliceBounds(t *testing.T) {
	v := check.Must(ddt.Bind(make([]byte, 8), ddt.Byte, 8))(t)
	for _, r := range [][2]int{{-1, 1}, {0, -1}, {0, 9}, {9, 0}, {4, 5}, {1, math.MaxInt}, {math.MaxInt, math.MaxInt}, {math.MinInt, 0}} {
		check.Error(t, check.ErrOf(v.Slice(r[0], r[1])), ddt.ErrBounds, "stream of 8")
	}
	check.Equal(t, "size at the end", check.Must(v.Slice(8, 0))(t).Size(), 0)
}

func TestViewPrintsItsParts(t *testing.T) {
	numbers := check.Must(ddt.Bind(make([]int32, 8), ddt.Named("pair", ddt.Contiguous(2, ddt.Int32)), 4))(t)
	blocks := check.Must(ddt.BindSeq(slices.Values([][]byte{{1, 2}})))(t)
	v := check.Must(ddt.Concat(numbers.As(ddt.BigEndian), check.Must(numbers.Slice(3, 4))(t), blocks))(t)
	check.Equal(t, "text", v.String(), `38 bytes in parts:
  at 0: 32 bytes of 4 × "pair", big-endian
  at 32: 4 bytes of "pair" from offset 3
  at 36: 2 bytes of a traversal`)
	many := check.Must(ddt.BindBuffers(slices.Repeat([][]byte{{1}}, 1000)))(t).String()
	check.Equal(t, "last line", many[len(many)-25:], "at 32: and 968 more bytes")
}
