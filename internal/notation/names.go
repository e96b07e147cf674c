package notation

import (
	"strings"
	"sync/atomic"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/layout"
)

// aliases holds the names that C, Fortran and MPI have for the elements on x86-64
// Linux. Those with the prefix need it, as they would be misread without:
// Fortran's complex16 counts bytes, where complex128 counts bits.
var aliases = [elem.NumTyped]string{
	elem.Byte:       "mpi_packed",
	elem.Bool:       "c_bool cxx_bool",
	elem.Int8:       "char signed_char character mpi_integer1 mpi_logical1",
	elem.Int16:      "short mpi_integer2 mpi_logical2",
	elem.Int32:      "int integer mpi_integer4 logical mpi_logical4 wchar",
	elem.Int64:      "long_long long_long_int mpi_integer8 mpi_logical8 aint mpi_offset mpi_count",
	elem.Uint8:      "unsigned_char",
	elem.Uint16:     "unsigned_short",
	elem.Uint32:     "unsigned unsigned_int",
	elem.Uint64:     "unsigned_long_long",
	elem.Float16:    "half mpi_real2",
	elem.Float32:    "float real mpi_real4",
	elem.Float64:    "double double_precision mpi_real8",
	elem.Complex64:  "c_complex c_float_complex cxx_float_complex mpi_complex mpi_complex8",
	elem.Complex128: "c_double_complex cxx_double_complex double_complex mpi_complex16",
}

// withIndex holds the types that are a value and an int32.
var withIndex = [elem.NumTyped]string{
	elem.Int16: "short_int", elem.Int32: "mpi_2int mpi_2integer", elem.Long: "long_int",
	elem.Float32: "float_int", elem.Float64: "double_int", elem.LongDouble: "long_double_int",
}

// doubled holds the types that are two of one element.
var doubled = [elem.NumTyped]string{
	elem.Float16: "mpi_complex4", elem.Float32: "mpi_2real", elem.Float64: "mpi_2double_precision",
	elem.LongDouble: "c_long_double_complex cxx_long_double_complex",
	elem.Complex64:  "mpi_2complex", elem.Complex128: "mpi_2double_complex",
}

// unsupported holds the rest of MPI's names, each with the reason.
var unsupported = map[string]string{
	"mpi_integer16":     "no element is a 128-bit integer; contiguous(16, byte) moves its bytes",
	"mpi_logical16":     "no element is a 128-bit integer; contiguous(16, byte) moves its bytes",
	"mpi_real16":        "no element is an IEEE binary128; contiguous(16, byte) moves its bytes",
	"mpi_complex32":     "no element is an IEEE binary128; contiguous(32, byte) moves its bytes",
	"mpi_lb":            "set the bounds with resized",
	"mpi_ub":            "set the bounds with resized",
	"mpi_datatype_null": "it names no type",
}

// defaultBlocklen is MPI's name for the blocklen 0 of a darray.
const defaultBlocklen = "mpi_distribute_dflt_darg"

var builtinTable atomic.Pointer[map[string]*layout.Type]

func builtinTypes() map[string]*layout.Type { return *layout.Cached(&builtinTable, listBuiltinTypes) }

func listBuiltinTypes() *map[string]*layout.Type {
	types := map[string]*layout.Type{}
	add := func(names string, t *layout.Type) {
		for name := range strings.FieldsSeq(names) {
			types[name] = t
		}
	}
	for e := range elem.Elem(elem.NumTyped) {
		add(e.String()+" "+aliases[e], layout.Element(e))
		if withIndex[e] != "" {
			add(withIndex[e], layout.ValueIndex(layout.Element(e), layout.Element(elem.Int32)))
		}
		if doubled[e] != "" {
			add(doubled[e], layout.Contiguous(2, layout.Element(e)))
		}
	}
	return &types
}

// builtinType also reads a name as in MPI_DOUBLE, int32_t and MPI_INT32_T.
func builtinType(name string) *layout.Type {
	name = strings.TrimSuffix(name, "_t")
	if t := builtinTypes()[name]; t != nil {
		return t
	}
	if bare := strings.TrimPrefix(name, "mpi_"); !strings.HasPrefix(bare, "mpi_") {
		return builtinTypes()[bare]
	}
	return nil
}
