package ddt_test

import (
	"errors"
	"io"
	"math"
	"slices"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/typetest"
)

func typeSegmentsMatchModel(tr *trial) {
	t, count := tr.Layout()
	s := tr.bind(t, count, ddt.Native)
	all, off := s.places.Segments(), tr.Between(0, s.Size())
	if got, want := segmentsOf(t, count, off), s.places[off:].Segments(); !slices.Equal(got, want) {
		tr.Fatalf("from offset %d, got the segments %v, want %v", off, got, want)
	}
	check.Equal(tr, "NumSegments", check.Must(t.NumSegments(count))(tr), len(all))
	check.Equal(tr, "IsContiguous", t.IsContiguous(count), len(all) <= 1)
	for range 4 {
		n, held := tr.Between(0, len(all)+1), 0
		for _, segment := range all[:min(n, len(all))] {
			held += segment[1]
		}
		check.Equal(tr, "SegmentOffset", check.Must(t.SegmentOffset(count, n))(tr), held)
		for disp, length := range t.Segments(count, held) {
			check.Equal(tr, "the segment sought", pair(disp, length), all[n])
			break
		}
	}
}

func TestTypeSegmentsMatchModel(t *testing.T) { forSeeds(t, typeSegmentsMatchModel) }

// checkSegments checks that list is the memory of c's stream from off on, and
// returns the offset of each segment and of the end.
func (c composite) checkSegments(tr *trial, list [][]byte, off int) []int {
	starts := []int{off}
	for _, segment := range list {
		if len(segment) == 0 || cap(segment) > len(segment) {
			tr.Fatalf("the segment at offset %d has length %d and capacity %d", off, len(segment), cap(segment))
		}
		for i := range segment {
			if &segment[i] != &c.memory[c.origin+c.places[off+i].Disp] || c.runs[off+i] != c.runs[off] {
				tr.Fatalf("byte %d of the segment at offset %d is misplaced", i, off)
			}
		}
		off += len(segment)
		starts = append(starts, off)
	}
	return starts
}

func viewSegmentsMatchModel(tr *trial) {
	depth := tr.Between(0, 3)
	c := tr.smallRegion().composite(depth)
	if tr.OneIn(2) {
		off, n := tr.byteRange(c.Size())
		c = c.cut(tr, off, typetest.Pick(tr.Source, n, min(n, 9)))
	}
	list := slices.Collect(c.Segments())
	starts := c.checkSegments(tr, list, 0)
	check.Equal(tr, "bytes in segments", starts[len(list)], c.Size())
	check.Equal(tr, "NumSegments", c.NumSegments(), len(list))
	if depth == 0 && c.typ != nil {
		check.Equal(tr, "merged segments", len(list), len(c.places.Segments()))
	}
	stream, ok := c.Bytes()
	if check.Equal(tr, "is one slice", ok, len(list) <= 1); len(stream) > 0 {
		check.Equal(tr, "bytes in the slice", c.checkSegments(tr, [][]byte{stream}, 0)[1], c.Size())
	}

	cursor := c.Cursor()
	defer func() { check.OK(tr, cursor.Close()) }()
	for range 4 {
		n := tr.Between(0, len(list))
		check.Equal(tr, "SegmentOffset", c.SegmentOffset(n), starts[n])
		off := tr.Between(starts[n], max(starts[min(n+1, len(list))]-1, starts[n]))
		check.Must(cursor.Seek(int64(off), io.SeekStart))(tr)
		for batch := make([][]byte, tr.Between(1, 70)); ; {
			check.Equal(tr, "the cursor's segment", cursor.Segment(), n)
			got, err := cursor.NextSegments(batch)
			check.Equal(tr, "segments listed", got, min(len(batch), len(list)-n))
			if got == 0 {
				check.Error(tr, err, io.EOF)
				break
			}
			check.OK(tr, err)
			n, off = n+got, c.checkSegments(tr, batch[:got], off)[got]
			if check.Equal(tr, "offset after the list", off, starts[n]); tr.OneIn(3) {
				break
			}
		}
	}
	check.Equal(tr, "SegmentOffset past the end", c.SegmentOffset(math.MaxInt), c.Size())
}

func TestViewSegmentsMatchModel(t *testing.T) { forSeeds(t, viewSegmentsMatchModel) }

func TestSegmentsOfEncodedViews(t *testing.T) {
	v := check.Must(ddt.Bind(make([]int64, 4), ddt.Vector(2, 1, 2, ddt.Long), 1))(t).As(ddt.External32)
	var lengths []int
	for segment := range v.Segments() {
		lengths = append(lengths, len(segment))
	}
	check.Equal(t, "memory", [2]int(lengths), pair(8, 8))
	check.Equal(t, "offset", v.SegmentOffset(1), 4)
	_, ok := check.Must(v.Slice(0, 4))(t).Bytes()
	check.Equal(t, "is one slice", ok, false)
	check.Equal(t, "refused", errors.Is(check.ErrOf(v.Cursor().NextSegments(make([][]byte, 1))), ddt.ErrMismatch), true)
}

func TestSegmentsAreLazy(t *testing.T) {
	const n = math.MaxInt / 8
	huge := ddt.Vector(n, 1, 2, ddt.Int32)
	check.Equal(t, "segments", check.Must(huge.NumSegments(1))(t), n)
	check.Equal(t, "offset", check.Must(huge.SegmentOffset(1, n-1))(t), 4*(n-1))
	check.Equal(t, "last two", [2][2]int(segmentsOf(huge, 1, 4*n-5)), [2][2]int{{8*(n-2) + 3, 1}, {8 * (n - 1), 4}})
	check.Equal(t, "leaves", len(slices.Collect(huge.Leaves(1, 0))), 1)
}

func TestSegmentsOfBadArguments(t *testing.T) {
	for _, c := range []struct {
		typ        *ddt.Type
		count, off int
	}{
		{nil, 1, 0}, {new(ddt.Type), 1, 0}, {ddt.Contiguous(-1, ddt.Byte), 1, 0},
		{ddt.Int32, -1, 0}, {ddt.Int32, math.MaxInt, 0}, {ddt.Int32, 1, -1}, {ddt.Int32, 1, 4}, {ddt.Int32, 1, math.MaxInt},
	} {
		check.Equal(t, "segments", len(segmentsOf(c.typ, c.count, c.off)), 0)
		check.Equal(t, "leaves", len(slices.Collect(c.typ.TypedLeaves(c.count, c.off))), 0)
		check.Equal(t, "NumSegments fails", check.ErrOf(c.typ.NumSegments(c.count)) != nil, c.off == 0)
		check.Equal(t, "SegmentOffset fails", check.ErrOf(c.typ.SegmentOffset(c.count, -1)) != nil, c.off == 0)
	}
}

// leafPlaces expands a leaf, and checks that its blocks suit its kind.
func leafPlaces(tr *trial, leaf ddt.Leaf) typetest.Places {
	var places typetest.Places
	first, firstLength := leaf.Block(0)
	kind := leaf.Kind()
	check.Equal(tr, "is one block", leaf.Count() == 1, kind == ddt.LeafContiguous)
	for i := range leaf.Count() {
		disp, length := leaf.Block(i)
		if length <= 0 || kind != ddt.LeafRagged && length != firstLength || kind == ddt.LeafStrided && disp != first+i*leaf.Stride() {
			tr.Fatalf("block %d of a leaf of kind %d has %d bytes at %d", i, kind, length, disp)
		}
		for b := range length {
			places = append(places, typetest.Place{Disp: disp + b, IsBool: leaf.Element() == ddt.Bool})
		}
	}
	check.Equal(tr, "size of the leaf", leaf.Size(), len(places))
	check.Equal(tr, "block past the last", pair(leaf.Block(leaf.Count())), pair(0, 0))
	return places
}

func leavesMatchModel(tr *trial) {
	t, count := tr.Layout()
	s := tr.bind(t, count, ddt.Native)
	walk, elements := t.Leaves, []*ddt.Type(nil)
	if tr.OneIn(2) {
		walk = t.TypedLeaves
		for _, e := range typetest.MapOf(t, count).Entries {
			elements = append(elements, slices.Repeat([]*ddt.Type{e.Elem}, e.Elem.Size())...)
		}
	}
	// Each walk but the last stops at some byte, and the next resumes there.
	off := 0
	for stops := 3; stops >= 0; stops-- {
		for leaf := range walk(count, off) {
			check.Equal(tr, "offset", leaf.Offset(), off)
			places := leafPlaces(tr, leaf)
			if !slices.EqualFunc(places, s.places[off:off+len(places)], func(a, b typetest.Place) bool { return a.Disp == b.Disp }) {
				tr.Fatalf("the leaf at offset %d is misplaced", off)
			}
			if elements != nil && slices.ContainsFunc(elements[off:off+len(places)], func(e *ddt.Type) bool { return e != leaf.Element() }) {
				tr.Fatalf("the leaf at offset %d is not all %v", off, leaf.Element())
			}
			if stops > 0 && tr.OneIn(3) {
				off += tr.Between(0, len(places))
				break
			}
			off += len(places)
		}
	}
	check.Equal(tr, "bytes walked", off, s.Size())
}

func TestLeavesMatchModel(t *testing.T) { forSeeds(t, leavesMatchModel) }

func TestLeavesAreWhole(t *testing.T) {
	for text, kind := range map[string]ddt.LeafKind{
		"vector(9, 2, 2, int32)":                                ddt.LeafContiguous,
		"indexed_block(2, [0, 5, 10, 15], int32)":               ddt.LeafStrided,
		"indexed_block(2, [0, 5, 11, 19, 40], int32)":           ddt.LeafIndexed,
		"indexed([1, 2, 3, 1, 4], [0, 5, 11, 19, 40], float64)": ddt.LeafRagged,
	} {
		leaves := slices.Collect(check.Parse(t, text).Leaves(1, 0))
		check.Equal(t, text, len(leaves), 1)
		check.Equal(t, text, leaves[0].Kind(), kind)
	}
	var zero ddt.Leaf
	check.Equal(t, "zero Leaf", [...]int{zero.Size(), zero.Count(), zero.Stride(), zero.Offset(), int(zero.Kind())}, [5]int{})
	check.Equal(t, "zero Leaf's element", zero.Element(), ddt.Byte)
}
