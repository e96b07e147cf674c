package notation_test

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/notation"
)

func TestNamesAndArithmetic(t *testing.T) {
	for expression, want := range map[string]int{
		"2 + 3*4": 14, "(2+3) * 4": 20, "10-3-2": 5, "100/7/2": 7, "-7/2": -3, "-7 % 4": -3, "2*-3": -6, "1 - -1": 2,
		"-(nx)": -64, "NX/2 - 1": 31, "half": 32, "0x1e+1": 31, "(int)-nx": -64, "(long)": 5, "sizeof(short_int)": 8,
		fmt.Sprint(math.MinInt): math.MinInt, strings.Repeat("0", 999) + "12": 12,
	} {
		wantSame(t, map[string]string{
			"nx = 64; half = nx/2; long = 5; hvector(1, 1, " + expression + ", byte)": fmt.Sprintf("hvector(1, 1, %d, byte)", want),
		})
	}
	long := strings.Repeat("é", 999)
	wantSame(t, map[string]string{
		"a = [1, 2]; b = a; none = []; indexed(a, b, struct(none, none, none))": "indexed([1, 2], [1, 2], struct([], [], []))",
		long + ` = int; named("` + long + `", ` + long + ")":                    `named("` + long + `", int32)`,
		// Words that have come to mean something can still be defined.
		"sizeof = int; const = sizeof; real = const; mpi_type_commit = real; mpi_type_commit": "int32",
		"c = int; block = c; darray(1, 0, [1], [block], [0], [1], c, block)":                  "darray(1, 0, [1], [block], [0], [1], c, int32)",
	})
	wantRefused(t, errs.ErrSyntax, map[string]string{
		"nx = 4; nx":                    `expected a type, found "nx", which is a whole number`,
		"t = int; contiguous(t, t)":     `expected a whole number, found "t", which is a type`,
		"a = [1]; contiguous(a, int)":   "which is a list",
		"n = 1; indexed(n, n, int)":     `expected a list, found "n"`,
		"a = [int]; indexed(a, a, int)": `expected a whole number in each entry of "a", found a type`,
		"width = 4; n = widht * 2; int": "did you mean width?",
		"contiguous(--1, int)":          `found "-"`,
		"contiguous(2 *, int)":          `column 15: expected a whole number, found ","`,
		"contiguous((2, int)":           `expected ")"`,
		"indexed_block(1, [0, 1}, int)": `expected "," or "]"`,
		"n = n + 1; contiguous(n, int)": `unknown name "n"`,
	})
	wantRefused(t, errs.ErrInvalid, map[string]string{"contiguous(4 / (2-2), int)": "column 14: 4 / 0 divides by zero"})
}

func TestArithmeticIsExactOrRefused(t *testing.T) {
	root := int(math.Sqrt(math.MaxInt))
	edges := []int{math.MinInt, math.MinInt + 1, math.MinInt / 2, -root - 1, -2, -1, 0, 1, 2, root, root + 1, math.MaxInt/2 + 1, math.MaxInt}
	for operator, exact := range map[string]func(z, x, y *big.Int) *big.Int{
		"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul, "/": (*big.Int).Quo, "%": (*big.Int).Rem,
	} {
		for _, a := range edges {
			for _, b := range edges {
				text := fmt.Sprintf("hvector(1, 1, %d %s %d, byte)", a, operator, b)
				if b == 0 && strings.ContainsAny(operator, "/%") {
					wantRefused(t, errs.ErrInvalid, map[string]string{text: "by zero"})
					continue
				}
				want := exact(new(big.Int), big.NewInt(int64(a)), big.NewInt(int64(b)))
				if want.Cmp(big.NewInt(math.MinInt)) < 0 || want.Cmp(big.NewInt(math.MaxInt)) > 0 {
					wantRefused(t, errs.ErrOverflow, map[string]string{text: fmt.Sprint(a, " ", operator, " ", b, " overflows")})
				} else {
					wantSame(t, map[string]string{text: fmt.Sprintf("hvector(1, 1, %v, byte)", want)})
				}
			}
		}
	}
	wantRefused(t, errs.ErrOverflow, map[string]string{fmt.Sprintf("n = %d; contiguous(-n, byte)", math.MinInt): "overflows"})
}

func TestErrorsNameTheEntry(t *testing.T) {
	wantRefused(t, errs.ErrSyntax, map[string]string{
		"indexed([1, 1, 1], [0, 2, 4.5], int)":                      `found "4.5" (at displacements[2])`,
		"indexed([1, 1 1], [0, 2, 4], int)":                         "(at blocklens[1])",
		"struct([1, 1], [0, 8], [int, indexed_block(1, [x], int)])": `unknown name "x" (at displacements[0])`,
		"record(int, int, nothing_known)":                           "(at fields[2])",
		"rows = [1, 2, int]; int":                                   "(at rows[2])",
	})
	wantRefused(t, errs.ErrInvalid, map[string]string{"indexed([1, -1], [0, 2], int)": "blocklens[1] is negative"})
	far := fmt.Sprint(math.MaxInt - 2)
	wantRefused(t, errs.ErrOverflow, map[string]string{
		"indexed_block(1, [0, 99999999999999999999], int)": "(at displacements[1])",
		"indexed_block(1, [0, 1, " + far + ", 3, 4], int)": "(at displacements[2])",
		"hindexed([1, " + far + ", 1], [0, 1, 2], int)":    "(at blocklens[1] and displacements[1])",
		"struct([1, 1], [" + far + ", 0], [int, byte])":    "(at blocklens[0] and displacements[0])",
	})
}

// A hint, put in the place of the word, must end that word's trouble.
func TestHintsParse(t *testing.T) {
	const definitions = "width = 2; cell = int; rows = [1]; short = 3; "
	words := strings.Fields(`MPI_UINT MPI_2INT MPI_2REAL MPI_INTEGER8 MPI_COMPLEX MPI_COUNT float64 short vector dup
		MPI_Type_dup MPI_Type_create_hvector width cell rows sizeof MPI_DISTRIBUTE_DFLT_DARG`)
	hinted, r, hints := regexp.MustCompile(`did you mean (.*)\?`), rand.New(rand.NewPCG(1, 1)), 0
	for range 400 {
		word := words[r.IntN(len(words))]
		at := r.IntN(len(word))
		word = word[:at] + []string{"", "x", "_"}[r.IntN(3)] + word[at+r.IntN(2):]
		for _, place := range []string{"dup(%s)", "contiguous(%s, int)", "%s(int)", "contiguous(%s(int), int)"} {
			_, err := notation.Parse(definitions + fmt.Sprintf(place, word))
			hint := hinted.FindStringSubmatch(fmt.Sprint(err))
			if hint == nil {
				continue
			}
			hints++
			text := definitions + fmt.Sprintf(place, hint[1])
			// A function may then want other arguments.
			if _, err := notation.Parse(text); err != nil && (place != "%s(int)" || strings.Contains(err.Error(), "unknown name")) {
				t.Errorf("the hint for %s gave %s: %v", word, text, err)
			}
		}
	}
	if hints < 200 {
		t.Errorf("only %d hints", hints)
	}
}

func TestCostFollowsTheText(t *testing.T) {
	repeated := "a = [" + strings.Repeat("0, ", 1e5) + "]; record(" + strings.Repeat("indexed_block(1, a, int), ", 1e3) + ")"
	wantRefused(t, errs.ErrLimit, map[string]string{
		repeated:                                 "named lists",
		"int a[2000000000] = {0}; int":           "named lists",
		"contiguous(" + strings.Repeat("(", 1e6): "brackets nest",
	})
	deepest := strings.Repeat("contiguous((+1), ", layout.MaxDepth) + "int" + strings.Repeat(")", layout.MaxDepth)
	if _, err := notation.Parse(deepest); err != nil {
		t.Error(err)
	}
}

func FuzzNotation(f *testing.F) {
	for _, text := range []string{
		"const int n = 4, a[3] = {1, (int)n % 3}; // c\nMPI_Type_indexed(3, a, a, MPI_REAL, &t); MPI_Type_commit(&t);",
		"o = MPI_ORDER_C; d = [block]; /* c */ MPI_Type_create_darray(1, 0, 1, [2], d, [0], [1], o, int)",
		"ts = [int, MPI_Type_create_f90_real(7, 0)]; struct([1, 1], [0, -sizeof(long double) * (2 + 1)], ts)",
		"MPI_Type_create_resized(MPI_Type_match_size(MPI_TYPECLASS_REAL, 4), 0, 8 / 2)",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		typ, err := notation.Parse(text)
		if err == nil {
			printed := string(notation.Append(nil, typ))
			wantSame(t, map[string]string{printed: printed})
			return
		}
		for _, sentinel := range []error{errs.ErrSyntax, errs.ErrInvalid, errs.ErrOverflow, errs.ErrLimit} {
			if errors.Is(err, sentinel) && strings.HasPrefix(err.Error(), "ddt: line ") {
				return
			}
		}
		t.Fatalf("the error %q has no sentinel or no place", err)
	})
}

func BenchmarkParseIndexList(b *testing.B) {
	var text strings.Builder
	for _, n := range rand.New(rand.NewPCG(1, 1)).Perm(1e6) {
		fmt.Fprint(&text, n, ", ")
	}
	list := "indexed_block(1, [" + text.String() + "], float64)"
	b.SetBytes(int64(len(list)))
	for b.Loop() {
		if _, err := notation.Parse(list); err != nil {
			b.Fatal(err)
		}
	}
}
