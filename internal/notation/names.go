package notation

import (
	"strings"
	"sync"

	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/plan"
)

// builtinTypes holds the elements' names in the notation, and those that C and
// MPI have for them on x86-64 Linux.
var builtinTypes = sync.OnceValue(func() map[string]*layout.Type {
	pair := func(value plan.Elem) *layout.Type {
		return layout.ValueIndex(layout.Element(value), layout.Element(plan.Int32))
	}
	names := map[string]*layout.Type{
		"char": layout.Element(plan.Int8), "signed_char": layout.Element(plan.Int8), "unsigned_char": layout.Element(plan.Uint8),
		"short": layout.Element(plan.Int16), "unsigned_short": layout.Element(plan.Uint16),
		"int": layout.Element(plan.Int32), "unsigned": layout.Element(plan.Uint32), "unsigned_int": layout.Element(plan.Uint32),
		"long_long": layout.Element(plan.Int64), "long_long_int": layout.Element(plan.Int64), "unsigned_long_long": layout.Element(plan.Uint64),
		"half": layout.Element(plan.Float16), "float": layout.Element(plan.Float32), "double": layout.Element(plan.Float64), "double_precision": layout.Element(plan.Float64),
		"c_bool": layout.Element(plan.Bool), "c_float_complex": layout.Element(plan.Complex64), "c_double_complex": layout.Element(plan.Complex128), "double_complex": layout.Element(plan.Complex128),

		"2int": pair(plan.Int32), "short_int": pair(plan.Int16), "long_int": pair(plan.Long),
		"float_int": pair(plan.Float32), "double_int": pair(plan.Float64),
		"long_double_int": pair(plan.LongDouble),
	}
	for e := range plan.Elem(plan.NumTyped) {
		names[e.String()] = layout.Element(e)
	}
	return names
})

// builtinType also reads a name as in MPI_DOUBLE, int32_t and MPI_INT32_T.
func builtinType(name string) *layout.Type {
	return builtinTypes()[strings.TrimSuffix(strings.TrimPrefix(name, "mpi_"), "_t")]
}
