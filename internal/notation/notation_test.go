package notation_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
)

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
		check.Equal(t, text, check.Parse(t, text).String(), want)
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
		check.Error(t, err, c.sentinel, c.message)
		check.Equal(t, "the Type", typ, nil)
	}
}

func TestNotationPageParses(t *testing.T) {
	page := string(check.Must(os.ReadFile("../../docs/notation.md"))(t))
	_, names, _ := strings.Cut(page, "| Element |")
	names, _, _ = strings.Cut(names, "## Grammar")
	examples := slices.Concat(
		regexp.MustCompile("(?s)```ddt(.*?)```").FindAllStringSubmatch(page, -1),
		regexp.MustCompile("(?m)^\\| `(.*?)`").FindAllStringSubmatch(page, -1),
		regexp.MustCompile("`(\\w+)`").FindAllStringSubmatch(strings.ReplaceAll(names, "`value_index`", ""), -1))
	check.Equal(t, "found the examples", len(examples) > 50, true)
	for _, example := range examples {
		check.Parse(t, example[1])
	}
}
