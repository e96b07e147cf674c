package ddt_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/typetest"
)

// everyConstructor is written as String writes it. Each has a golden file.
var everyConstructor = map[string]string{
	"element":        "float64",
	"elements":       "packed_record(byte, bool, int8, int16, int32, int64, uint8, uint16, uint32, uint64, float16, bfloat16, float32, float64, complex64, complex128, long, unsigned_long, long_double)",
	"contiguous":     "contiguous(300, bool)",
	"vector":         "vector(3, 2, -5, float64)",
	"hvector":        "hvector(3, 2, 40, int16)",
	"indexed":        "indexed([2, 1], [0, 7], float32)",
	"hindexed":       "hindexed([2, 0, 1], [1000000, 0, -56], float32)",
	"indexed_block":  "indexed_block(2, [], byte)",
	"hindexed_block": "hindexed_block(2, [0, 56], complex64)",
	"struct":         "struct([3, 1], [0, 24], [float64, int32])",
	"subarray":       "subarray([8, 8], [4, 2], [0, 6], fortran, uint8)",
	"strided":        "strided([4, 3], [8, 32], int64)",
	"darray":         "darray(4, 1, [8, 8, 2], [block, cyclic, none], [0, 2, 0], [2, 2, 1], c, long)",
	"resized":        "resized(-8, 48, dup(float16))",
	"named":          `named("größe \"#1\"\n\xff", int8)`,
	"record":         "record(int8, value_index(long_double, int32), record())",
	"shared":         "t1 = contiguous(5, float64); t2 = record(t1, byte, t1); struct([1, 2], [0, 96], [t2, t2])",
}

func TestStringWritesWhatParseRead(t *testing.T) {
	for name, text := range everyConstructor {
		check.Equal(t, name, check.Parse(t, text).String(), text)
	}
}

func descriptionsRoundTrip(tr *trial) {
	tr.Elements = everyElement
	typ, _ := tr.Layout()
	tr.Note(typ.String())
	want := typetest.MapOf(typ, 2).Entries
	for _, twin := range []*ddt.Type{check.Parse(tr, typ.String()), check.Must(ddt.Decode(check.Must(typ.MarshalBinary())(tr)))(tr)} {
		check.Equal(tr, "text", twin.String(), typ.String())
		check.Equal(tr, "type map", slices.Equal(typetest.MapOf(twin, 2).Entries, want), true)
	}
}

func TestDescriptionsRoundTrip(t *testing.T) { forSeeds(t, descriptionsRoundTrip) }

// checkRead takes what Parse or Decode made of a fuzzer's input.
func checkRead(t *testing.T, typ *ddt.Type, err error) {
	if err != nil {
		if !slices.ContainsFunc([]error{ddt.ErrSyntax, ddt.ErrInvalid, ddt.ErrOverflow, ddt.ErrLimit},
			func(sentinel error) bool { return errors.Is(err, sentinel) }) {
			t.Fatalf("the error %q matches no sentinel", err)
		}
		return
	}
	askEverything(t, typ)

	// Whatever is small enough is also packed, and held against its segments.
	const small = 1 << 12
	trueLB, span := typ.TrueExtent()
	if typ.Size() > small || span > small || -trueLB == trueLB && trueLB != 0 {
		return
	}
	memory, named, disjoint := typetest.NewSource(0).Bytes(span), make([]bool, span), true
	var want []byte
	for disp, length := range typ.Segments(1, 0) {
		for i := range length {
			at := disp - trueLB + i
			want, disjoint, named[at] = append(want, memory[at]), disjoint && !named[at], true
		}
	}
	check.Equal(t, "disjoint", typ.IsDisjoint(1), disjoint)
	check.Bytes(t, "stream", pack(t, check.Must(ddt.BindAt(memory, -trueLB, typ, 1))(t)), want)
}

func FuzzParse(f *testing.F) {
	for _, text := range everyConstructor {
		f.Add(text)
	}
	f.Add("a = hvector(0x7fffffff, 1, -0x7fffffff, MPI_2INT); # far\nresized(0, -0x7fffffffffffffff, a)")
	f.Fuzz(func(t *testing.T, text string) {
		typ, err := ddt.Parse(text)
		checkRead(t, typ, err)
	})
}
