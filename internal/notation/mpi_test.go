package notation_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/notation"
)

// wantSame checks that each text describes the Type that is written beside it.
func wantSame(t *testing.T, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		typ, err := notation.Parse(text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := string(notation.Append(nil, typ)); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

// wantRefused checks that each text fails with the sentinel, and with a message
// that holds what is written beside it.
func wantRefused(t *testing.T, sentinel error, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		if _, err := notation.Parse(text); !errors.Is(err, sentinel) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.99s: got %v, want %q of the kind %q", text, err, want, sentinel)
		}
	}
}

// The sizes and extents are those that MPICH 5 reports on x86-64 Linux.
func TestPredefinedTypesOfMPI(t *testing.T) {
	for want, names := range map[string]string{
		"byte 1/1":                              "BYTE PACKED",
		"bool 1/1":                              "C_BOOL CXX_BOOL",
		"int8 1/1":                              "CHAR SIGNED_CHAR INT8_T CHARACTER INTEGER1 LOGICAL1",
		"int16 2/2":                             "SHORT INT16_T INTEGER2 LOGICAL2",
		"int32 4/4":                             "INT INT32_T WCHAR INTEGER INTEGER4 LOGICAL LOGICAL4",
		"int64 8/8":                             "LONG_LONG LONG_LONG_INT INT64_T AINT OFFSET COUNT INTEGER8 LOGICAL8",
		"uint8 1/1":                             "UNSIGNED_CHAR UINT8_T",
		"uint16 2/2":                            "UNSIGNED_SHORT UINT16_T",
		"uint32 4/4":                            "UNSIGNED UINT32_T",
		"uint64 8/8":                            "UNSIGNED_LONG_LONG UINT64_T",
		"long 8/8":                              "LONG",
		"unsigned_long 8/8":                     "UNSIGNED_LONG",
		"float16 2/2":                           "REAL2",
		"float32 4/4":                           "FLOAT REAL REAL4",
		"float64 8/8":                           "DOUBLE DOUBLE_PRECISION REAL8",
		"long_double 16/16":                     "LONG_DOUBLE",
		"complex64 8/8":                         "C_COMPLEX C_FLOAT_COMPLEX CXX_FLOAT_COMPLEX COMPLEX COMPLEX8",
		"complex128 16/16":                      "C_DOUBLE_COMPLEX CXX_DOUBLE_COMPLEX DOUBLE_COMPLEX COMPLEX16",
		"contiguous(2, float16) 4/4":            "COMPLEX4",
		"contiguous(2, long_double) 32/32":      "C_LONG_DOUBLE_COMPLEX CXX_LONG_DOUBLE_COMPLEX",
		"contiguous(2, float32) 8/8":            "2REAL",
		"contiguous(2, float64) 16/16":          "2DOUBLE_PRECISION",
		"value_index(int32, int32) 8/8":         "2INT 2INTEGER",
		"value_index(int16, int32) 6/8":         "SHORT_INT",
		"value_index(long, int32) 12/16":        "LONG_INT",
		"value_index(float32, int32) 8/8":       "FLOAT_INT",
		"value_index(float64, int32) 12/16":     "DOUBLE_INT",
		"value_index(long_double, int32) 20/32": "LONG_DOUBLE_INT",
	} {
		for name := range strings.FieldsSeq(names) {
			typ, err := notation.Parse("MPI_" + name)
			if err != nil {
				t.Fatal(err)
			}
			_, extent := typ.Extent()
			if got := fmt.Sprintf("%s %d/%d", notation.Append(nil, typ), typ.Size(), extent); got != want {
				t.Errorf("MPI_%s: got %s, want %s", name, got, want)
			}
		}
	}
	wantRefused(t, errs.ErrSyntax, map[string]string{
		"MPI_REAL16":        "MPI_REAL16 is not supported: no element is an IEEE binary128",
		"MPI_INTEGER16":     "128-bit integer",
		"MPI_UB":            "resized",
		"MPI_DATATYPE_NULL": "names no type",
		"MPI_UINT":          "did you mean unsigned_int?",
		"complex16":         "did you mean MPI_COMPLEX16?",
		"mpi_mpi_count":     "unknown name",
	})
}

func TestFunctionsOfMPI(t *testing.T) {
	wantSame(t, map[string]string{
		"MPI_Type_contiguous(4, MPI_INT)":                                     "contiguous(4, int32)",
		"MPI_Type_vector(3, 2, 5, MPI_DOUBLE, &column);":                      "vector(3, 2, 5, float64)",
		"MPI_TYPE_VECTOR_C(3, 2, 5, MPI_REAL8)":                               "vector(3, 2, 5, float64)",
		"MPI_Type_create_hvector(3, 2, 40, MPI_INT)":                          "hvector(3, 2, 40, int32)",
		"MPI_Type_hvector(3, 2, 40, MPI_INT)":                                 "hvector(3, 2, 40, int32)",
		"MPI_Type_indexed(2, {2, 1}, {0, 7}, MPI_INT)":                        "indexed([2, 1], [0, 7], int32)",
		"MPI_Type_indexed([2, 1], [0, 7], MPI_INT)":                           "indexed([2, 1], [0, 7], int32)",
		"MPI_Type_create_hindexed(1, [2], [8], MPI_INT)":                      "hindexed([2], [8], int32)",
		"MPI_Type_hindexed(0, [], [], MPI_INT)":                               "hindexed([], [], int32)",
		"MPI_Type_create_indexed_block(2, 3, [0, 7], MPI_INT)":                "indexed_block(3, [0, 7], int32)",
		"MPI_Type_create_indexed_block(3, [0, 7], MPI_INT)":                   "indexed_block(3, [0, 7], int32)",
		"MPI_Type_create_hindexed_block(2, 3, [0, 70], MPI_INT)":              "hindexed_block(3, [0, 70], int32)",
		"MPI_Type_create_struct(2, [1, 2], [0, 8], [MPI_INT, MPI_DOUBLE])":    "struct([1, 2], [0, 8], [int32, float64])",
		"MPI_Type_struct(1, [1], [0], [MPI_INT])":                             "struct([1], [0], [int32])",
		"MPI_Type_create_subarray(1, [8], [4], [2], MPI_ORDER_C, MPI_INT)":    "subarray([8], [4], [2], c, int32)",
		"MPI_Type_create_resized(MPI_INT, -4, 16)":                            "resized(-4, 16, int32)",
		"MPI_Type_create_resized(dup(MPI_INT), 0, 16)":                        "resized(0, 16, dup(int32))",
		"lb = -4; MPI_Type_create_resized(lb, 16, MPI_INT)":                   "resized(-4, 16, int32)",
		"MPI_Type_dup(MPI_INT, &a); MPI_Type_dup(a, &a)":                      "dup(dup(int32))",
		"MPI_Type_dup(int, &a); MPI_Type_dup(a, &b); MPI_Type_commit(&a)":     "dup(int32)",
		"MPI_Type_dup(int, &a); contiguous(2, a)":                             "contiguous(2, dup(int32))",
		"MPI_Type_get_value_index(MPI_FLOAT, MPI_LONG)":                       "value_index(float32, long)",
		"MPI_Type_match_size(MPI_TYPECLASS_INTEGER, 2)":                       "int16",
		"MPI_Type_match_size(MPI_TYPECLASS_REAL, sizeof(double), &t)":         "float64",
		"MPI_Type_match_size(MPI_TYPECLASS_COMPLEX, 8)":                       "complex64",
		"MPI_Type_create_f90_integer(9)":                                      "int32",
		"MPI_Type_create_f90_integer(10)":                                     "int64",
		"MPI_Type_create_f90_real(6, MPI_UNDEFINED)":                          "float32",
		"MPI_Type_create_f90_real(MPI_UNDEFINED, 38)":                         "float64",
		"MPI_Type_create_f90_complex(15, 307)":                                "complex128",
		"MPI_Type_create_f90_complex(16, 0)":                                  "contiguous(2, long_double)",
		"darray(2, 1, [8], [block], [MPI_DISTRIBUTE_DFLT_DARG], [2], c, int)": "darray(2, 1, [8], [block], [0], [2], c, int32)",
	})
	wantRefused(t, errs.ErrInvalid, map[string]string{
		"MPI_Type_indexed(3, [1, 1], [0, 2], int)":         "column 21: MPI_Type_indexed: the count is 3, but blocklens has 2 entries",
		"MPI_Type_create_indexed_block(1, 2, [0, 2], int)": "the count is 1, but displacements has 2 entries",
		"MPI_Type_indexed(-1, [1], [0], int)":              "the count is negative",
		"MPI_Type_create_f90_real(19, 0)":                  "precision of 19",
		"MPI_Type_match_size(MPI_TYPECLASS_REAL, 3)":       "3 bytes",
	})
	wantRefused(t, errs.ErrSyntax, map[string]string{
		"MPI_Type_vector(1, 2)":               "argument 3 of MPI_Type_vector(count, blocklen, stride, type, &name)",
		"MPI_Type_vector":                     "MPI_Type_vector needs arguments",
		"MPI_Type_vectr(1, 1, 1, int)":        "did you mean MPI_Type_vector?",
		"dup(int, &a)":                        `expected ")"`,
		"indexed(1, [1], [0], int)":           "expected a list",
		"n = 1; MPI_Type_dup(int, &n)":        "defined twice",
		"MPI_Type_dup(int, &a) a":             `expected ";" after the call`,
		"MPI_Type_dup(int, &a); b = dup(a);":  "expected the type itself",
		"MPI_Type_commit(&a)":                 `unknown name "a"`,
		"MPI_Type_match_size(MPI_ORDER_C, 4)": "expected MPI_TYPECLASS_INTEGER",
	})
}

func TestCodePastedFromC(t *testing.T) {
	wantSame(t, map[string]string{
		`/* The interior of a grid,
		    without its halo. */
		const int nx = 64, ny = 32, halo = 2;
		int sizes[2] = {ny + 2*halo, nx + 2*halo}; // rows first
		int subsizes[] = {ny, nx}, starts[2] = {0};
		int order = MPI_ORDER_FORTRAN;
		MPI_Datatype interior;
		MPI_Type_create_subarray(2, sizes, subsizes, starts, order, MPI_DOUBLE, &interior);
		MPI_Type_commit(&interior);`: "subarray([36, 68], [32, 64], [0, 0], fortran, float64)",

		`MPI_Datatype types[2] = {MPI_DOUBLE, MPI_UNSIGNED_LONG}, tmp, particle;
		static const int lengths[2] = {3, 1};
		MPI_Aint offsets[2] = {0, (MPI_Aint)3 * sizeof(double)};
		MPI_Type_create_struct(2, lengths, offsets, types, &tmp);
		MPI_Type_create_resized(tmp, 0, sizeof(tmp) + sizeof(unsigned long), &particle);
		MPI_Type_free(&tmp);`: "resized(0, 40, struct([3, 1], [0, 24], [float64, unsigned_long]))",

		`int gsizes[2] = {8, 8}, psizes[2] = {2, 2};
		int distribs[2] = {MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
		int dargs[2] = {MPI_DISTRIBUTE_DFLT_DARG, 2};
		MPI_Type_create_darray(4, 1, 2, gsizes, distribs, dargs, psizes, MPI_ORDER_C, MPI_FLOAT, &share);
		`: "darray(4, 1, [8, 8], [block, cyclic], [0, 2], [2, 2], c, float32)",
	})
	wantRefused(t, errs.ErrSyntax, map[string]string{
		"#define NX 4\ncontiguous(NX, int)": "#define begins a comment",
		"int n; contiguous(n, int)":         `unknown name "n"`,
		"int a[2]; a[0] = 1; int":           "all the entries of the array",
		"int /* never closed":               `column 5: the comment has no "*/"`,
	})
	wantRefused(t, errs.ErrInvalid, map[string]string{
		"int a[1] = {1, 2}; int":             "a length of 1, and 2 entries",
		"MPI_Datatype a[2] = {MPI_INT}; int": "a length of 2, and 1 entries",
	})
}
