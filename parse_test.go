package ddt_test

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ddt/ddt"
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
		equal(t, name, parse(t, text).String(), text)
	}
}

func TestParseIsLenient(t *testing.T) {
	for text, want := range map[string]string{
		"\uFEFF Vector ( 3,\r\n\t2, # stride:\r +5, FLOAT64, ) ; # end": "vector(3, 2, 5, float64)",
		"struct([1,], [0,], [record(int,),],)":                          "struct([1], [0], [record(int32)])",
		"indexed_block(010, [1_000, 0x10, -0X1f], half)":                "indexed_block(10, [1000, 16, -31], float16)",
		"Cell = dup(double); contiguous(2, CELL)":                       "contiguous(2, dup(float64))",
		"record(MPI_UNSIGNED_SHORT, uint8_t, MPI_INT64_T, MPI_2INT)":    "record(uint16, uint8, int64, value_index(int32, int32))",
		"subarray([2], [1], [0], MPI_ORDER_FORTRAN, char)":              "subarray([2], [1], [0], fortran, int8)",
		"long = int16; record = long; record(record)":                   "record(int16)",
	} {
		equal(t, text, parse(t, text).String(), want)
	}
}

func TestParseErrors(t *testing.T) {
	for _, c := range []struct {
		text     string
		sentinel error
		message  string
	}{
		{"", ddt.ErrSyntax, "line 1, column 1: expected a type, found the end of the text"},
		{"flaot64", ddt.ErrSyntax, `line 1, column 1: unknown name "flaot64"; did you mean float64?`},
		{"cell = int; dup(cel)", ddt.ErrSyntax, `line 1, column 17: unknown name "cel"; did you mean cell?`},
		{"a = dup(a); a", ddt.ErrSyntax, `line 1, column 9: unknown name "a"`},
		{"vector", ddt.ErrSyntax, "vector needs arguments: vector(count, blocklen, stride, type)"},
		{"vector(1, 2, int)", ddt.ErrSyntax, `line 1, column 14: expected a whole number, found "int"`},
		{"vector(1, 2)", ddt.ErrSyntax, `line 1, column 12: expected "," and argument 3 of vector(`},
		{"dup(int, int)", ddt.ErrSyntax, `line 1, column 10: expected ")" to close dup(type)`},
		{"contiguous(1.5, int)", ddt.ErrSyntax, `found "1.5"`},
		{"indexed(1, [0], int)", ddt.ErrSyntax, "line 1, column 9: expected a list"},
		{"indexed([1 2], [0], int)", ddt.ErrSyntax, `line 1, column 12: expected "," or "]"`},
		{"indexed([,], [], int)", ddt.ErrSyntax, "line 1, column 10"},
		{"subarray([1], [1], [0], f, int)", ddt.ErrSyntax, "expected c or fortran"},
		{`named("open, int)`, ddt.ErrSyntax, "line 1, column 7: expected a name in double quotes"},
		{"int int", ddt.ErrSyntax, "line 1, column 5: expected the end of the text"},
		{"a = int; A = int; a", ddt.ErrSyntax, `line 1, column 10: "A" is defined twice`},
		{"a = int\na", ddt.ErrSyntax, `line 2, column 1: expected ";"`},
		{"a = int;", ddt.ErrSyntax, "expected the type itself"},
		{"\uFEFFé = int; ?", ddt.ErrSyntax, "line 1, column 10"},
		{"# one\r\n\r\n\n\r  \xff", ddt.ErrSyntax, "line 5, column 3"},
		{"dup(\n  contiguous(-1, int))", ddt.ErrInvalid, "line 2, column 3: contiguous: count is negative: -1"},
		{"contiguous(9223372036854775808, int)", ddt.ErrOverflow, "line 1, column 12"},
	} {
		typ, err := ddt.Parse(c.text)
		wantError(t, err, c.sentinel, c.message)
		equal(t, "the Type", typ, nil)
	}
}

func descriptionsRoundTrip(tr *trial) {
	tr.Elements = everyElement
	typ, _ := tr.Layout()
	tr.context = append(tr.context, typ.String())
	want := typetest.MapOf(typ, 2).Entries
	for _, twin := range []*ddt.Type{parse(tr, typ.String()), must(ddt.Decode(must(typ.MarshalBinary())(tr)))(tr)} {
		equal(tr, "text", twin.String(), typ.String())
		equal(tr, "type map", slices.Equal(typetest.MapOf(twin, 2).Entries, want), true)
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
	equal(t, "disjoint", typ.IsDisjoint(1), disjoint)
	sameBytes(t, "stream", pack(t, must(ddt.BindAt(memory, -trueLB, typ, 1))(t)), want)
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

func TestNotationPageParses(t *testing.T) {
	page := string(must(os.ReadFile("docs/notation.md"))(t))
	_, names, _ := strings.Cut(page, "| Element |")
	names, _, _ = strings.Cut(names, "## Grammar")
	examples := slices.Concat(
		regexp.MustCompile("(?s)```ddt(.*?)```").FindAllStringSubmatch(page, -1),
		regexp.MustCompile("(?m)^\\| `(.*?)`").FindAllStringSubmatch(page, -1),
		regexp.MustCompile("`(\\w+)`").FindAllStringSubmatch(strings.ReplaceAll(names, "`value_index`", ""), -1))
	equal(t, "found the examples", len(examples) > 50, true)
	for _, example := range examples {
		parse(t, example[1])
	}
}
