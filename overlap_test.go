package ddt_test

import (
	"bytes"
	"io"
	"slices"
	"sync"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/move"
	"github.com/ddt/ddt/internal/typetest"
)

func copiesInSharedMemory(tr *trial) {
	r := tr.smallRegion().encoded()
	var dst, src subject
	switch tr.Between(0, 2) {
	case 0:
		src = r.layout()
		dst = r.place(src.typ, src.count)
	case 1:
		dst, src = tr.twoSides(r.layout)
	default:
		dst, src = tr.twoSides(func() subject { return r.anyView().subject })
	}
	checkCopyOfSlices(tr, dst, src)
}

func TestCopiesInSharedMemory(t *testing.T) { forSeedsAtEveryLevel(t, copiesInSharedMemory) }

// streamsInCoveredMemory packs into and unpacks from the View's own region.
func streamsInCoveredMemory(tr *trial) {
	r := tr.smallRegion().encoded()
	c := r.anyView()
	off, n := tr.byteRange(c.Size())
	n = min(n, len(r.memory), typetest.Pick(tr.Source, n, 12))
	at := tr.Between(0, len(r.memory)-n)
	if n > 0 && tr.OneIn(2) {
		// Near misses are what a proof gets wrong.
		near := c.places[typetest.Pick(tr.Source, off, off+n-1)].Disp + tr.Between(-8, 8) - typetest.Pick(tr.Source, 0, n)
		at = min(max(near, 0), len(r.memory)-n)
	}
	part, p := c.slice(tr, off, n), r.memory[at:at+n]
	want := slices.Concat(r.memory[:at], part.stream(), r.memory[at+n:])
	check.Must(part.Pack(p))(tr)
	check.Bytes(tr, "Pack", r.memory, want)

	tr.Fill(r.memory)
	want = part.after(bytes.Clone(p))
	check.Must(c.WriteAt(p, int64(off)))(tr)
	check.Bytes(tr, "WriteAt", r.memory, want)
}

func TestStreamsInCoveredMemory(t *testing.T) { forSeedsAtEveryLevel(t, streamsInCoveredMemory) }

// The stream's first bytes of a swapped element are its last in memory.
func TestOverlapWithPartOfASwappedElement(t *testing.T) {
	for _, encoding := range []ddt.Encoding{ddt.LittleEndian, ddt.BigEndian} {
		tr := &trial{Trial: &check.Trial{T: t, Source: typetest.NewSource(1)}}
		s := tr.bindOver(tr.Bytes(64), 0, ddt.Int64, 4, encoding, typetest.MapOf(ddt.Int64, 4)).slice(t, 0, 20)
		want := slices.Concat(s.memory[:20], s.stream(), s.memory[40:])
		check.Must(s.Pack(s.memory[20:]))(t)
		check.Bytes(t, "memory", s.memory, want)
	}
}

func proofsOfApartnessAreSound(tr *trial) {
	r := tr.region(typetest.Pick(tr.Source, 60, 300, 4000)).encoded()
	short := func() subject {
		c := r.composite(tr.Between(0, 1))
		off, n := tr.byteRange(c.Size())
		return c.slice(tr, off, min(n, typetest.Pick(tr.Source, n, 3, 20)))
	}
	a, b := short(), short()
	if a.Size() == 0 || b.Size() == 0 || !move.ProvedApart(move.Of(a.View), move.Of(b.View), false) {
		return
	}
	named := make([]bool, len(r.memory))
	for _, p := range a.places {
		named[p.Disp] = true
	}
	for _, p := range b.places {
		check.Equal(tr, "a byte of both", named[p.Disp], false)
	}
}

func TestProofsOfApartnessAreSound(t *testing.T) { forSeeds(t, proofsOfApartnessAreSound) }

var gridMemory = sync.OnceValue(func() []float32 { return make([]float32, 1<<24) })

func disjointSubarraysAreProvedApart(tr *trial) {
	rank := tr.Between(1, 4)
	sizes := tr.Ints(rank, 2, typetest.Pick(tr.Source, 8, []int{1: 4096, 4096, 256, 64}[rank]))
	split := tr.Between(0, rank-1)
	border, order := tr.Between(1, sizes[split]-1), typetest.Pick(tr.Source, ddt.RowMajor, ddt.ColumnMajor)
	box := func(lo, hi int) ddt.View {
		subsizes, starts := make([]int, rank), make([]int, rank)
		for axis, size := range sizes {
			first := 0
			if axis == split {
				first, size = lo, hi-lo
			}
			subsizes[axis] = typetest.Pick(tr.Source, 1, size, size, tr.Between(1, size))
			starts[axis] = first + tr.Between(0, size-subsizes[axis])
		}
		t := ddt.Subarray(sizes, subsizes, starts, order, ddt.Float32)
		tr.Note(t.String())
		return check.Must(ddt.Bind(gridMemory(), t, 1))(tr)
	}
	a, b := box(0, border), box(border, sizes[split])
	if a.Size() < b.Size() {
		a, b = b, a
	}
	check.Equal(tr, "proved apart", move.ProvedApart(move.Of(a), move.Of(b), false), true)
}

func TestDisjointSubarraysAreProvedApart(t *testing.T) { forSeeds(t, disjointSubarraysAreProvedApart) }

func TestMovesTakeNoFullSizeTemporary(t *testing.T) {
	const n, half = 128, 64
	grid, other := make([]float64, n*n*n), make([]float64, n*n*n)
	box := func(memory []float64, subsizes, starts []int) ddt.View {
		return check.Must(ddt.Bind(memory, ddt.Subarray([]int{n, n, n}, subsizes, starts, ddt.RowMajor, ddt.Float64), 1))(t)
	}
	left, right := box(grid, []int{n, n, half}, []int{0, 0, 0}), box(grid, []int{n, n, half}, []int{0, 0, half})
	quarter := func(y, z int) ddt.View { return box(grid, []int{n, half, half}, []int{0, y, z}) }
	every := func(start int) ddt.View {
		return check.Must(ddt.Bind(grid[start:], ddt.Vector(len(grid)/2, 1, 2, ddt.Float64), 1))(t)
	}
	rows := check.Must(ddt.BindSeq(left.Segments()))(t)
	for name, sides := range map[string][2]ddt.View{
		"halves of the rows": {left, right},
		"other shapes":       {box(grid, []int{n, half, 60}, []int{0, 3, 1}), box(grid, []int{half, n, 60}, []int{9, 0, 61})},
		"side by side in y":  {box(grid, []int{n, half, 100}, []int{0, 0, 3}), box(grid, []int{n, half, 100}, []int{0, half, 20})},
		"shifted":            {left, box(grid, []int{n, n, half}, []int{0, 0, 1})},
		"even and odd":       {every(0), every(1)},
		"swapped":            {left.As(ddt.BigEndian), right.As(ddt.LittleEndian)},
		"parts":              {check.Must(ddt.Concat(quarter(0, 0), quarter(half, half)))(t), check.Must(ddt.Concat(quarter(0, half), quarter(half, 0)))(t)},
		"slices":             {check.Must(left.Slice(1001, 6<<20))(t), check.Must(right.Slice(77, 6<<20))(t)},
		"transposed":         {check.Must(ddt.Bind(other, ddt.Strided([]int{1024, 1024}, []int{8, 8192}, ddt.Float64), 1))(t), left},
		"a traversal":        {box(other, []int{n, half, n}, []int{0, 0, 0}), rows},
	} {
		if used := check.BytesAllocated(func() { check.Must(ddt.Copy(sides[0], sides[1]))(t) }); used > sides[0].Size()/4 {
			t.Errorf("%s: copying %d bytes took %d", name, sides[0].Size(), used)
		}
	}
	if used := check.BytesAllocated(func() { check.Must(every(0).ReadFull(right.Cursor()))(t); check.Must(every(0).WriteTo(io.Discard))(t) }); used > 1<<20 {
		t.Errorf("streaming took %d bytes", used)
	}
	turned := check.Must(ddt.Bind(grid, ddt.Strided([]int{1024, 1024}, []int{8, 8192}, ddt.Float64), 1))(t)
	if used := check.BytesAllocated(func() { check.Must(ddt.Copy(left, turned))(t) }); used < left.Size() {
		t.Errorf("an overlapping copy of %d bytes took only %d", left.Size(), used)
	}
}

func TestOverlapPastTheLimitIsRefused(t *testing.T) {
	const limit, block = 256 << 20, 1 << 20
	memory := typetest.NewSource(1).Bytes(2 * block)
	before := bytes.Clone(memory)
	repeated := func(start int) ddt.View {
		return check.Must(ddt.Bind(memory[start:], ddt.HVector(limit/block+1, block, 0, ddt.Byte), 1))(t)
	}
	check.Error(t, check.ErrOf(ddt.Copy(repeated(1), repeated(0))), ddt.ErrOverlap, "268435456")
	check.Bytes(t, "after the refusal", memory, before)
	if testing.Short() {
		return
	}
	check.Must(ddt.Copy(repeated(block), repeated(0)))(t)
	check.Bytes(t, "after a disjoint copy", memory[block:], before[:block])

	// Its pages are never touched.
	wire := make([]byte, limit+2)
	v := check.Must(ddt.Bind(wire, ddt.Vector(2, limit/2+1, 1, ddt.Byte), 1))(t)
	check.Error(t, check.ErrOf(v.Pack(wire)), ddt.ErrOverlap)
	check.Error(t, check.ErrOf(v.Unpack(wire)), ddt.ErrOverlap)
}

// No cheap proof parts these, and they are too large for a temporary. Each repeats a
// little memory, which keeps the test quick.
func TestDisjointMemoryPastTheLimitIsCopied(t *testing.T) {
	if testing.Short() {
		t.Skip("it moves a gigabyte")
	}
	const size, block = 256<<20 + 1<<20, 512
	source := typetest.NewSource(1)
	repeated := func(memory []byte, typ *ddt.Type) ddt.View {
		return check.Must(ddt.Bind(memory, ddt.Resized(0, 0, typ), size/typ.Size()+1))(t)
	}
	const records = 1 << 13
	rows := source.Bytes(records * 2 * block)
	field := ddt.IndexedBlock(1, source.Perm(records), ddt.Resized(0, 2*block, ddt.Contiguous(block, ddt.Byte)))
	dst, src := repeated(rows, field), repeated(rows[block:], field)
	check.Equal(t, "proved apart", move.ProvedApart(move.Of(dst), move.Of(src), false), false)
	check.Must(ddt.Copy(dst, src))(t)
	for row := range slices.Chunk(rows, 2*block) {
		check.Bytes(t, "a row's first field", row[:block], row[block:])
	}
	check.Error(t, check.ErrOf(ddt.Copy(dst, repeated(rows[block-1:], field))), ddt.ErrOverlap)

	var evens, odds [][]byte
	for i := range 1<<20 + 1 {
		row := rows[i%records*2*block:]
		evens, odds = append(evens, row[:257]), append(odds, row[257:][:257])
	}
	check.Must(ddt.Copy(check.Must(ddt.BindBuffers(evens))(t), check.Must(ddt.BindBuffers(odds))(t)))(t)
	check.Bytes(t, "a slice", evens[5], odds[5])
}

// shiftsOfLists moves a list that is no nest over itself. It is too long for one step's temporary.
func shiftsOfLists(tr *trial) {
	e := typetest.Pick(tr.Source, ddt.Int32, ddt.Float64, ddt.PackedRecord(ddt.Int16, ddt.Float32))
	lengths, places := tr.Ints(70_000/e.Size(), 1, 4), []int{0}
	for _, n := range lengths[:len(lengths)-1] {
		places = append(places, places[len(places)-1]+n+tr.Between(0, 2))
	}
	list, origins := ddt.Indexed(lengths, places, e), []int{0, e.Size() * typetest.Pick(tr.Source, 0, 1, 3, 20_000)}
	if tr.OneIn(2) {
		slices.Reverse(origins)
	}
	m := typetest.MapOf(list, 1)
	_, span := m.TrueExtent()
	memory := tr.guarded(span + slices.Max(origins))
	dst, src := tr.bindOver(memory, origins[0], list, 1, ddt.Native, m), tr.bindOver(memory, origins[1], list, 1, ddt.Native, m)
	if tr.OneIn(2) {
		checkAccumulate(tr, ddt.Sum, dst, src, ddt.Native)
		return
	}
	src = tr.bindOver(memory, origins[1], list, 1, tr.byteOrder(), m)
	checkCopy(tr, dst, src)
}

func TestShiftsOfLists(t *testing.T) {
	check.ForFewerSeeds(t, 6, inArenas(newArenas(t), shiftsOfLists))
}

func TestScalingAListInPlace(t *testing.T) {
	const n = 30_000
	values, want, places := make([]float32, 3*n), make([]float32, 3*n), make([]int, n)
	for i := range values {
		values[i], want[i] = float32(i), float32(i)
	}
	for i := range places {
		places[i] = 3*i + i*i%7%3
		want[places[i]] *= float32(1 + i%3)
	}
	v := check.Must(ddt.Bind(values, ddt.IndexedBlock(1, places, ddt.Float32), 1))(t)
	check.OK(t, check.ErrOf(ddt.ConvertWith(v, v, ddt.Conversion{Scale: []float64{1, 2, 3}})))
	if !slices.Equal(values, want) {
		t.Error("the values are not those of a loop")
	}
}
