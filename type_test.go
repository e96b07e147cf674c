package ddt_test

import (
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/typetest"
)

var everyElement = append(typetest.NewSource(0).Elements, ddt.Long, ddt.UnsignedLong, ddt.LongDouble, ddt.Int24, ddt.Uint24)

func skipOn32Bits(t *testing.T) {
	t.Helper()
	if strconv.IntSize < 64 {
		t.Skip("the sizes need a 64-bit int")
	}
}

func measuresMatchModel(tr *trial) {
	tr.Elements = everyElement
	typ, count := tr.Layout()
	tr.Note(strconv.Itoa(count) + " × " + typ.String())
	one := typetest.MapOf(typ, 1)
	check.Equal(tr, "size", typ.Size(), one.Size())
	check.Equal(tr, "extent", pair(typ.Extent()), pair(one.Extent()))
	check.Equal(tr, "true extent", pair(typ.TrueExtent()), pair(one.TrueExtent()))
	segments := typetest.MapOf(typ, count).Places(ddt.Native).Segments()
	check.Equal(tr, "segments", check.Must(typ.NumSegments(count))(tr), len(segments))
	check.Equal(tr, "contiguous", typ.IsContiguous(count), len(segments) <= 1)
}

func TestMeasuresMatchModel(t *testing.T) { forSeeds(t, measuresMatchModel) }

func TestMeasures(t *testing.T) {
	for text, want := range map[string][6]int{ // size, lb, extent, true lb, true extent, alignment
		"complex128":                                         {16, 0, 16, 0, 16, 8},
		"long_double":                                        {16, 0, 16, 0, 16, 16},
		"contiguous(0, float64)":                             {0, 0, 0, 0, 0, 1},
		"vector(3, 2, -5, int16)":                            {12, -20, 24, -20, 24, 2},
		"hvector(2, 1, 9, float64)":                          {16, 0, 24, 0, 17, 8},
		"indexed([0, 1], [-99, 2], int32)":                   {4, 8, 4, 8, 4, 4},
		"struct([1, 1], [0, 8], [float64, byte])":            {9, 0, 16, 0, 9, 8},
		"struct([1, 1], [0, 9], [resized(1, 2, byte), int])": {5, 1, 2, 0, 13, 4},
		"contiguous(3, resized(2, 4, contiguous(0, int)))":   {0, 2, 12, 0, 0, 1},
		"contiguous(3, resized(0, -4, int32))":               {12, -8, 4, -8, 12, 4},
		"subarray([4, 6], [2, 3], [1, 2], fortran, int16)":   {12, 0, 48, 18, 20, 2},
		"record(int8, float64, int16)":                       {11, 0, 24, 0, 18, 8},
		"packed_record(int8, float64, int16)":                {11, 0, 11, 0, 11, 1},
		"record(int8, packed_record(int8, int64))":           {10, 0, 10, 0, 10, 1},
		"record()":            {0, 0, 0, 0, 0, 1},
		"mpi_short_int":       {6, 0, 8, 0, 8, 4},
		"mpi_long_double_int": {20, 0, 32, 0, 20, 16},
	} {
		typ := check.Parse(t, text)
		lb, extent := typ.Extent()
		trueLB, trueExtent := typ.TrueExtent()
		check.Equal(t, text, [6]int{typ.Size(), lb, extent, trueLB, trueExtent, typ.Alignment()}, want)
	}
}

func TestOverflow(t *testing.T) {
	const most, least = math.MaxInt, math.MinInt
	one, two, wide := []int{1}, []int{1, 1}, ddt.Resized(0, most/2+1, ddt.Byte)
	for name, typ := range map[string]*ddt.Type{
		"size":             ddt.Contiguous(most/2+1, ddt.Int16),
		"size at stride 0": ddt.HVector(most, 1, 0, ddt.Int16),
		"size that wraps":  ddt.Contiguous(1<<(strconv.IntSize/2), ddt.Contiguous(1<<(strconv.IntSize/2), ddt.Byte)),
		"block":            ddt.Vector(1, most, 1, ddt.Int16),
		"stride":           ddt.Vector(2, 1, most/2+1, ddt.Int16),
		"least stride":     ddt.Vector(2, 1, least, ddt.Resized(0, -1, ddt.Byte)),
		"span":             ddt.HIndexedBlock(1, []int{least / 2, most / 2}, ddt.Byte),
		"displacement":     ddt.Indexed(one, []int{least/4 - 1}, ddt.Int32),
		"upper bound":      ddt.HIndexed(one, []int{most}, ddt.Byte),
		"padding":          ddt.Struct(two, []int{0, most - 1}, []*ddt.Type{ddt.Int16, ddt.Byte}),
		"sum of blocks":    ddt.HIndexed([]int{most, 1}, []int{0, 0}, ddt.Byte),
		"sum of members":   ddt.Struct([]int{most, 1}, []int{0, 0}, []*ddt.Type{ddt.Byte, ddt.Byte}),
		"explicit bound":   ddt.Resized(most, 1, ddt.Byte),
		"explicit extent":  ddt.Contiguous(2, wide),
		"record":           ddt.Record(wide, wide),
		"strided":          ddt.Strided([]int{2, 2}, []int{most / 2, most/2 + 1}, ddt.Byte),
		"whole array":      ddt.Subarray([]int{most, 2}, two, []int{0, 0}, ddt.RowMajor, ddt.Byte),
		"distributed":      ddt.Darray(2, 0, []int{most}, []ddt.Distribution{ddt.DistCyclic}, one, []int{2}, ddt.RowMajor, ddt.Int16),
	} {
		t.Run(name, func(t *testing.T) { check.Error(t, typ.Err(), ddt.ErrOverflow, "overflow") })
	}
	for name, typ := range map[string]*ddt.Type{
		"largest size":        ddt.Contiguous(most, ddt.Byte),
		"unused stride":       ddt.Vector(1, 1, most, ddt.Float64),
		"no blocks":           ddt.Vector(0, most, most, ddt.Float64),
		"empty blocks":        ddt.Vector(most, 0, most, ddt.Float64),
		"unused displacement": ddt.Indexed([]int{0, 1}, []int{most, 0}, ddt.Float64),
		"empty axis":          ddt.Strided([]int{most, most, 0}, []int{most, most, 1}, ddt.Float64),
		"lowest byte":         ddt.HIndexed(one, []int{least}, ddt.Byte),
	} {
		t.Run(name, func(t *testing.T) { check.OK(t, typ.Commit()) })
	}
}

func TestBadArguments(t *testing.T) {
	one, two := []int{1}, []int{1, 1}
	darray := func(procs, rank int, dist ddt.Distribution, blocklen, along int) *ddt.Type {
		return ddt.Darray(procs, rank, []int{9}, []ddt.Distribution{dist}, []int{blocklen}, []int{along}, ddt.RowMajor, ddt.Byte)
	}
	for message, typ := range map[string]*ddt.Type{
		"contiguous: count is negative: -1":     ddt.Contiguous(-1, ddt.Byte),
		"hvector: blocklen is negative: -2":     ddt.HVector(1, -2, 1, ddt.Byte),
		"blocklens has 1 entries":               ddt.Indexed(one, two, ddt.Byte),
		"blocklens[1] is negative: -3":          ddt.HIndexed([]int{1, -3}, two, ddt.Byte),
		"indexed_block: blocklen is negative":   ddt.IndexedBlock(-1, one, ddt.Byte),
		"types has 0":                           ddt.Struct(one, one, nil),
		"the Type is nil":                       ddt.Struct(one, one, []*ddt.Type{nil}),
		"not made by a constructor":             ddt.Dup(new(ddt.Type)),
		"shape[0] is negative":                  ddt.Strided([]int{-1}, one, ddt.Byte),
		"start 1 and subsize 1 pass the size 1": ddt.Subarray(one, one, one, ddt.RowMajor, ddt.Byte),
		"order 2":                               ddt.Subarray(one, one, []int{0}, 2, ddt.Byte),
		"rank 2 is not among 2":                 darray(2, 2, ddt.DistBlock, 0, 2),
		"the grid holds 2 processes, not 4":     darray(4, 0, ddt.DistBlock, 0, 2),
		"grid[0] is 0":                          darray(1, 0, ddt.DistBlock, 0, 0),
		"2 blocks of 4 do not cover":            darray(2, 0, ddt.DistBlock, 4, 2),
		"not distributed":                       darray(2, 0, ddt.DistNone, 0, 2),
		"no distribution 7":                     darray(2, 0, 7, 0, 2),
		"field 0 has the negative extent -1":    ddt.Record(ddt.Resized(0, -1, ddt.Byte)),
		"the value is complex64":                ddt.ValueIndex(ddt.Complex64, ddt.Int32),
		"the index is float32":                  ddt.ValueIndex(ddt.Int32, ddt.Float32),
		"no signed integer takes 5":             ddt.ElementOf(ddt.ClassInt, 5),
		"no element class -1":                   ddt.ElementOf(-1, 4),
	} {
		check.Error(t, typ.Err(), ddt.ErrInvalid, message)
		// The error reaches the top even through a count of zero.
		outer := ddt.Resized(0, 8, ddt.Vector(0, 1, 1, ddt.Record(ddt.Byte, typ)))
		check.Error(t, outer.Commit(), ddt.ErrInvalid, message)
		check.Error(t, check.ErrOf(ddt.Bind([]byte{0}, outer, 0)), ddt.ErrInvalid, message)
	}
}

func TestInvalidTypesAnswerEveryCall(t *testing.T) {
	for _, typ := range []*ddt.Type{nil, {}, ddt.Contiguous(-1, ddt.Byte)} {
		_, _, elementsIn := typ.ElementsIn(1)
		for _, err := range []error{
			typ.Err(), typ.Commit(), elementsIn, check.ErrOf(typ.SizeOfElements(1)), check.ErrOf(typ.NumSegments(1)),
			check.ErrOf(typ.MarshalBinary()), check.ErrOf(typ.MarshalText()), check.ErrOf(ddt.Bind([]byte{0}, typ, 1)),
		} {
			check.Error(t, err, ddt.ErrInvalid)
		}
		check.Error(t, check.ErrOf(ddt.Parse(typ.String())), ddt.ErrSyntax)
		check.Equal(t, "measures", [3][2]int{{typ.Size(), len(typ.Elements())}, pair(typ.Extent()), pair(typ.TrueExtent())}, [3][2]int{})
		check.Equal(t, "names", typ.Name()+typ.Contents().Constructor, "")
		check.Equal(t, "claims", typ.IsContiguous(1) || typ.IsDisjoint(1) || ddt.SameElements(typ, 1, typ, 1), false)
	}
}

func TestContents(t *testing.T) {
	sizes, dists, blocklens, grid := []int{8, 6}, []ddt.Distribution{ddt.DistBlock, ddt.DistCyclic}, []int{0, 2}, []int{2, 3}
	typ := ddt.Darray(6, 4, sizes, dists, blocklens, grid, ddt.ColumnMajor, ddt.Int16)
	want := ddt.Contents{
		Constructor: "darray", Ints: []int{6, 4}, Lists: [][]int{{8, 6}, {0, 2}, {2, 3}}, Types: []*ddt.Type{ddt.Int16},
		Order: ddt.ColumnMajor, Distributions: slices.Clone(dists),
	}
	// Neither the arguments nor an answer share memory with the Type.
	c := typ.Contents()
	sizes[0], dists[0], c.Ints[0], c.Lists[1][1], c.Types[0], c.Distributions[1] = 0, 0, 0, 0, nil, 0
	if got := typ.Contents(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	check.Equal(t, "element", ddt.Float16.Contents().Constructor+" "+ddt.Float16.Name(), "float16 float16")
	check.Equal(t, "names", ddt.Named("cell", typ).Name()+typ.Name(), "cell")
}

func TestListsAreCopiedBeforeTheyAreCompiled(t *testing.T) {
	lengths, displs, types := []int{1, 2}, []int{5, 0}, []*ddt.Type{ddt.Byte, ddt.Byte}
	built := []*ddt.Type{
		ddt.Indexed(lengths, displs, ddt.Byte), ddt.IndexedBlock(1, displs, ddt.Byte), ddt.Struct(lengths, displs, types),
		ddt.Strided(lengths, displs, ddt.Byte), ddt.Record(types...),
	}
	lengths[1], displs[0], types[0] = 9, 9, ddt.Int64
	for i, want := range [][]byte{{5, 0, 1}, {5, 0}, {5, 0, 1}, {0, 0}, {0, 1}} {
		check.Bytes(t, built[i].String(), pack(t, check.Must(ddt.Bind([]byte{0, 1, 2, 3, 4, 5}, built[i], 1))(t)), want)
	}
}

func TestElementOf(t *testing.T) {
	check.Equal(t, "int", ddt.ElementOf(ddt.ClassInt, 2), ddt.Int16)
	check.Equal(t, "uint", ddt.ElementOf(ddt.ClassUint, 8), ddt.Uint64)
	check.Equal(t, "half", ddt.ElementOf(ddt.ClassFloat, 2), ddt.Float16)
	check.Equal(t, "extended", ddt.ElementOf(ddt.ClassFloat, 16), ddt.LongDouble)
	check.Equal(t, "complex", ddt.ElementOf(ddt.ClassComplex, 16), ddt.Complex128)
}

func elementSequence(typ *ddt.Type, count int) []*ddt.Type {
	var sequence []*ddt.Type
	for _, e := range typetest.MapOf(typ, count).Entries {
		sequence = append(sequence, e.Elem)
	}
	return sequence
}

func talliesMatchModel(tr *trial) {
	tr.Elements = everyElement
	typ, _ := tr.Layout()
	tr.Note(typ.String())
	census := map[*ddt.Type]int{}
	for _, e := range elementSequence(typ, 1) {
		census[e]++
	}
	check.Equal(tr, "Elements", maps.Equal(typ.Elements(), census), true)

	sequence := elementSequence(typ, 2)
	if len(sequence) == 0 {
		check.Error(tr, check.ErrOf(typ.SizeOfElements(1)), ddt.ErrInvalid)
		return
	}
	n, size := tr.Between(0, len(sequence)-1), 0
	for _, e := range sequence[:n] {
		size += e.Size()
	}
	check.Equal(tr, "SizeOfElements", check.Must(typ.SizeOfElements(n))(tr), size)
	cut := tr.Between(0, sequence[n].Size()-1)
	whole, rest, err := typ.ElementsIn(size + cut)
	check.OK(tr, err)
	check.Equal(tr, "ElementsIn", pair(whole, rest), pair(n, cut))
}

func TestTalliesMatchModel(t *testing.T) { forSeeds(t, talliesMatchModel) }

func TestTallyErrors(t *testing.T) {
	check.Error(t, check.ErrOf(ddt.Int16.SizeOfElements(math.MaxInt)), ddt.ErrOverflow)
	check.Error(t, check.ErrOf(ddt.Int16.SizeOfElements(-1)), ddt.ErrInvalid, "-1")
}

func sameElementsMatchesModel(tr *trial) {
	tr.Elements = []*ddt.Type{ddt.Byte, ddt.Int8}
	a, count := tr.Tangle(tr.Between(1, 3)), tr.Between(0, 3)
	sequence := elementSequence(a, count)
	// The other side is a part of the sequence, repeated, and perhaps disturbed.
	parts := tr.Between(1, 4)
	for len(sequence)%parts != 0 {
		parts--
	}
	fields := slices.Clone(sequence[:len(sequence)/parts])
	if last := len(fields) - 1; last > 0 && tr.OneIn(2) {
		i, j := tr.Between(0, last), tr.Between(0, last)
		fields[i], fields[j] = fields[j], fields[i]
	}
	b := ddt.Record(fields...)
	tr.Note(a.String(), b.String())
	check.Equal(tr, "SameElements", ddt.SameElements(a, count, b, parts), slices.Equal(sequence, slices.Repeat(fields, parts)))
	check.Equal(tr, "with one more", ddt.SameElements(a, count, b, parts+1), len(sequence) == 0)
}

func TestSameElementsMatchesModel(t *testing.T) { forSeeds(t, sameElementsMatchesModel) }

func TestBindChecksBounds(t *testing.T) {
	column := ddt.Named("column", ddt.Vector(3, 1, 4, ddt.Int16))
	check.Error(t, check.ErrOf(ddt.Bind(make([]int16, 8), column, 1)), ddt.ErrBounds, `"column"`, "0 to 18", "has 16")
	check.Error(t, check.ErrOf(ddt.Bind([]byte{}, column, -1)), ddt.ErrInvalid, "-1")
	check.Error(t, check.ErrOf(ddt.Bind([]byte{}, column, math.MaxInt)), ddt.ErrOverflow)
	check.Error(t, check.ErrOf(ddt.BindAt(make([]int16, 9), math.MaxInt, column, 1)), ddt.ErrOverflow)
	check.Error(t, check.ErrOf(ddt.BindAt(make([]int16, 9), math.MinInt, column, 1)), ddt.ErrBounds)
	check.Error(t, check.ErrOf(ddt.Bind(make([]struct{}, 99), ddt.Byte, 1)), ddt.ErrBounds)
	// An origin and a displacement whose sum wraps around to zero.
	lowest := ddt.HIndexedBlock(1, []int{math.MinInt}, ddt.Byte)
	check.Error(t, check.ErrOf(ddt.BindAt([]byte{0}, math.MinInt, lowest, 1)), ddt.ErrOverflow)
	check.Equal(t, "nothing over nil", check.Must(ddt.Bind([]byte(nil), column, 0))(t).Size(), 0)
}

func bindRefusesOneByteOutside(tr *trial) {
	s := tr.subject()
	if s.Size() == 0 {
		return
	}
	check.Error(tr, check.ErrOf(ddt.BindAt(s.memory, s.origin-1, s.typ, s.count)), ddt.ErrBounds)
	check.Error(tr, check.ErrOf(ddt.BindAt(s.memory, s.origin+1, s.typ, s.count)), ddt.ErrBounds)
	check.Error(tr, check.ErrOf(ddt.BindAt(s.memory[:len(s.memory)-1], s.origin, s.typ, s.count)), ddt.ErrBounds)
}

func TestBindRefusesOneByteOutside(t *testing.T) { forSeeds(t, bindRefusesOneByteOutside) }
