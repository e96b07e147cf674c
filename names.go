package ddt

import (
	"strings"
	"sync"
)

// builtinTypes holds the elements' names in the notation, and those that C and
// MPI have for them on x86-64 Linux.
var builtinTypes = sync.OnceValue(func() map[string]*Type {
	names := map[string]*Type{
		"char": Int8, "signed_char": Int8, "unsigned_char": Uint8,
		"short": Int16, "unsigned_short": Uint16,
		"int": Int32, "unsigned": Uint32, "unsigned_int": Uint32,
		"long_long": Int64, "long_long_int": Int64, "unsigned_long_long": Uint64,
		"half": Float16, "float": Float32, "double": Float64, "double_precision": Float64,
		"c_bool": Bool, "c_float_complex": Complex64, "c_double_complex": Complex128, "double_complex": Complex128,

		"2int": ValueIndex(Int32, Int32), "short_int": ValueIndex(Int16, Int32), "long_int": ValueIndex(Long, Int32),
		"float_int": ValueIndex(Float32, Int32), "double_int": ValueIndex(Float64, Int32),
		"long_double_int": ValueIndex(LongDouble, Int32),
	}
	for _, t := range elements {
		names[t.Name()] = t
	}
	return names
})

// builtinType also reads a name as in MPI_DOUBLE, int32_t and MPI_INT32_T.
func builtinType(name string) *Type {
	return builtinTypes()[strings.TrimSuffix(strings.TrimPrefix(name, "mpi_"), "_t")]
}
