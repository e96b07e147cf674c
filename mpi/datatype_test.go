//go:build mpi

package mpi_test

import (
	"bytes"
	"errors"
	"flag"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/typetest"
	"github.com/ddt/ddt/mpi"
	"github.com/ddt/ddt/mpi/internal/plain"
)

var numLayouts = flag.Int("layouts", 1000, "how many random layouts each rank compares with the library")

func boundsOf(t *ddt.Type) (b plain.Bounds) {
	b.Size = t.Size()
	b.LB, b.Extent = t.Extent()
	b.TrueLB, b.TrueExtent = t.TrueExtent()
	return b
}

// agree compares the bounds and the packed bytes of a datatype with a Type's.
func agree(t *testing.T, d mpi.Datatype, layout *ddt.Type, count int) {
	t.Helper()
	got, want := plain.BoundsOf(d), boundsOf(layout)
	if want.Size == 0 {
		// The standard gives no true bounds to a datatype without data.
		got.TrueLB, got.TrueExtent = 0, 0
	}
	if got != want {
		t.Errorf("%v: the library has %+v, and ddt %+v", layout, got, want)
		return
	}
	size, origin := room(layout, count)
	memory := noise(count, size)
	v, err := ddt.BindAt(memory, origin, layout, count)
	check(t, err)
	stream := make([]byte, v.Size())
	_, err = v.Pack(stream)
	check(t, err)
	if !bytes.Equal(stream, plain.Pack(d, count, memory, origin)) {
		t.Errorf("%d × %v: the library packs other bytes", count, layout)
	}
}

func roundTrip(t *testing.T, layout *ddt.Type, count int) {
	t.Helper()
	d, err := mpi.Export(layout)
	check(t, err)
	agree(t, d, layout, count)
	back, err := mpi.Import(d)
	check(t, err)
	agree(t, d, back, count)
	check(t, d.Free())
}

// No departure of the library's is allowed for here: Export steers round them all.
func TestExportAndImportRandomLayouts(t *testing.T) {
	s := typetest.NewSource(uint64(world.Size()*100 + world.Rank()))
	s.Elements = append(s.Elements, ddt.Long, ddt.UnsignedLong, ddt.Int24, ddt.Uint24)
	for range *numLayouts {
		layout, count := s.Layout()
		roundTrip(t, layout, count)
	}
}

func TestExportAndImportWorkedAnswers(t *testing.T) {
	for i, c := range typetest.Conformance(t) {
		if i%world.Size() == world.Rank() {
			layout, err := ddt.Parse(c.Type)
			check(t, err)
			roundTrip(t, layout, c.Count)
		}
	}
}

// mayDepart reports whether a layout, built by the library's own constructors, meets
// one of the known departures from the standard.
func mayDepart(t *ddt.Type) bool {
	c := t.Contents()
	var byteOffsets []int
	switch c.Constructor {
	case "hvector":
		byteOffsets = c.Ints[2:]
	case "hindexed", "hindexed_block", "struct":
		byteOffsets = c.Lists[len(c.Lists)-1]
	}
	explicit, backwards := 0, false
	for _, member := range c.Types {
		lb, extent := member.Extent()
		byteOffsets, backwards = append(byteOffsets, lb, extent), backwards || extent <= 0
		if hasExplicitBounds(member) {
			explicit++
		}
	}
	hasLengths := slices.Contains([]string{"indexed", "hindexed", "struct"}, c.Constructor)
	switch {
	case slices.ContainsFunc(c.Types, mayDepart):
	case t.Size() == 0:
		// Each gives bounds of its own to a datatype without data.
	case slices.ContainsFunc(byteOffsets, func(n int) bool { return n%t.Alignment() != 0 }):
		// MPICH pads only structs, and Open MPI pads block by block.
	case backwards:
		// Both go wrong over an extent that is not positive.
	case isOpenMPI && (c.Constructor == "hvector" || c.Constructor == "vector") && c.Ints[2] == -1 && t.Alignment() == 1:
		// Open MPI takes a stride of -1 byte for the default.
	case !isOpenMPI && hasLengths && slices.Contains(c.Lists[0], 0):
		// MPICH gives bounds to empty blocks.
	case !isOpenMPI && c.Constructor == "struct" && explicit > 0:
		// In MPICH explicit bounds neither override the others nor stop the padding.
	case !isOpenMPI && c.Constructor == "darray" && boundsOf(c.Types[0]).TrueLB != 0:
		// MPICH may count the start of the array among the true bounds.
	case isOpenMPI5 && slices.ContainsFunc(byteOffsets, func(n int) bool { return n%complexSize(t) != 0 }):
		// Open MPI 5 misplaces complex numbers that lie at no multiple of their size.
	default:
		return false
	}
	return true
}

func complexSize(t *ddt.Type) int {
	elements := t.Elements()
	return max(1, 8*min(elements[ddt.Complex64], 1), 16*min(elements[ddt.Complex128], 1))
}

func hasExplicitBounds(t *ddt.Type) bool {
	c := t.Contents()
	return slices.Contains([]string{"resized", "subarray", "darray", "record", "packed_record"}, c.Constructor) ||
		slices.ContainsFunc(c.Types, hasExplicitBounds)
}

func TestLibrarysOwnDatatypes(t *testing.T) {
	s := typetest.NewSource(uint64(world.Size()*200 + world.Rank()))
	compared := 0
	for range *numLayouts {
		layout, count := s.Layout()
		if mayDepart(layout) {
			continue
		}
		compared++
		d := plain.Build(layout)
		agree(t, d, layout, count)
		imported, err := mpi.Import(d)
		check(t, err)
		agree(t, d, imported, count)
		check(t, d.Free())
	}
	if compared < *numLayouts/3 {
		t.Errorf("only %d of %d layouts were compared", compared, *numLayouts)
	}
}

func TestImportKeepsTheLibrarysBounds(t *testing.T) {
	for _, text := range []string{
		"contiguous(2, hvector(2, 1, 9, float64))", // MPICH does not pad it
		"contiguous(2, hindexed([1, 0], [0, 80], int32))",
		"contiguous(2, struct([1, 1], [0, 20], [resized(0, 3, byte), float64]))",
		"darray(6, 4, [7, 9], [cyclic, block], [2, 0], [2, 3], fortran, int16)",
		"vector(0, 1, 2, int32)",
	} {
		layout, err := ddt.Parse(text)
		check(t, err)
		d := plain.Build(layout)
		imported, err := mpi.Import(d)
		check(t, err)
		if got, want := boundsOf(imported), plain.BoundsOf(d); got.LB != want.LB || got.Extent != want.Extent {
			t.Errorf("%s: got %+v, want %+v", text, got, want)
		}
		memory := noise(0, 1024)
		stream := make([]byte, 2*imported.Size())
		if _, err := bind(t, memory, imported, 2).Pack(stream); err != nil || !bytes.Equal(stream, plain.Pack(d, 2, memory, 0)) {
			t.Errorf("%s: wrong bytes, or %v", text, err)
		}
		check(t, d.Free())
	}
}

func TestImportPredefined(t *testing.T) {
	wants := map[mpi.Datatype]string{plain.FortranReal(12): "float64"}
	for name, text := range map[string]string{
		"MPI_BYTE": "byte", "MPI_PACKED": "byte", "MPI_CHAR": "int8", "MPI_UNSIGNED_SHORT": "uint16", "MPI_INT": "int32",
		"MPI_C_BOOL": "bool", "MPI_LONG": "long", "MPI_UNSIGNED_LONG": "unsigned_long", "MPI_LONG_LONG": "int64",
		"MPI_FLOAT": "float32", "MPI_DOUBLE": "float64", "MPI_C_DOUBLE_COMPLEX": "complex128",
		"MPI_2INT": "2int", "MPI_SHORT_INT": "short_int", "MPI_LONG_INT": "long_int", "MPI_FLOAT_INT": "float_int",
		"MPI_DOUBLE_INT": "double_int", "MPI_INTEGER": "int32", "MPI_DOUBLE_PRECISION": "float64",
		"MPI_2REAL": "record(float32, float32)", "MPI_REAL16": "contiguous(16, byte)",
	} {
		wants[plain.Named(name)] = text
	}
	if runtime.GOARCH == "amd64" {
		wants[plain.Named("MPI_LONG_DOUBLE")] = "long_double"
		wants[plain.Named("MPI_LONG_DOUBLE_INT")] = "long_double_int"
		wants[plain.Named("MPI_C_LONG_DOUBLE_COMPLEX")] = "contiguous(2, long_double)"
	}
	for d, text := range wants {
		want, err := ddt.Parse(strings.Replace(text, "2int", "mpi_2int", 1))
		check(t, err)
		if got, err := mpi.Import(d); err != nil || got.String() != want.String() {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	}
}

func TestCountsPastAnInt(t *testing.T) {
	for _, text := range []string{
		"contiguous(5000000000, byte)",
		"vector(3000000001, 2, 3, int16)",
		"vector(2, 3000000000, 4000000000, float32)",
		"indexed([1, 3000000000], [5000000000, 0], byte)",
		"indexed_block(3000000000, [0, 4000000000], int8)",
		"subarray([3, 5000000000], [2, 3000000000], [1, 7], c, float64)",
		"darray(2, 1, [9000000001], [cyclic], [2], [2], c, int32)",
	} {
		layout, err := ddt.Parse(text)
		check(t, err)
		d, err := mpi.Export(layout)
		check(t, err)
		back, err := mpi.Import(d)
		check(t, err)
		segments, _ := layout.NumSegments(1)
		segmentsBack, _ := back.NumSegments(1)
		if want := boundsOf(layout); plain.BoundsOf(d) != want || boundsOf(back) != want || segments != segmentsBack {
			t.Errorf("%s has %+v, was exported with %+v, and came back as %v", text, want, plain.BoundsOf(d), back)
		}
		check(t, d.Free())
	}
	if d, want := plain.LargeBox(); want != nil {
		if got, err := mpi.Import(d); err != nil || got.String() != want.String() {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
		check(t, d.Free())
	}
}

func TestBadDatatypes(t *testing.T) {
	_, err := mpi.Export(ddt.Contiguous(-1, ddt.Byte))
	wantError(t, err, ddt.ErrInvalid, "-1")
	_, err = mpi.Export(nil)
	wantError(t, err, ddt.ErrInvalid, "nil")
	for _, d := range []mpi.Datatype{plain.Named("MPI_DATATYPE_NULL"), 0, 123456} {
		_, err = mpi.Import(d)
		wantError(t, err, ddt.ErrInvalid, "atatype")
	}
	var failure *mpi.Error
	if err := plain.Named("MPI_INT").Free(); !errors.As(err, &failure) || failure.Text == "" {
		t.Errorf("freeing MPI_INT gives %v", err)
	}
}
