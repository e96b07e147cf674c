//go:build mpi

#include <float.h>
#include <string.h>

#include "bridge.h"

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define NAMED(type) {#type, type}

// ddt's Long and LongDouble are those of x86-64 Linux, which C's need not be.
#define HAS_LONG (sizeof(long) == 8)
#define HAS_X87 (LDBL_MANT_DIG == 64 && sizeof(long double) == 16)

int ddt_type_handle(MPI_Datatype type) { return DDT_TO_INT(Type, type); }

int ddt_find_type(int handle, MPI_Datatype *type) {
	*type = DDT_FROM_INT(Type, handle);
	return *type != MPI_DATATYPE_NULL && *type != (MPI_Datatype)0;
}

int ddt_predefined(const char *name, MPI_Datatype *type) {
	const struct {
		const char *name;
		MPI_Datatype type;
	} table[] = {
	    NAMED(MPI_BYTE), NAMED(MPI_C_BOOL),
	    NAMED(MPI_INT8_T), NAMED(MPI_INT16_T), NAMED(MPI_INT32_T), NAMED(MPI_INT64_T),
	    NAMED(MPI_UINT8_T), NAMED(MPI_UINT16_T), NAMED(MPI_UINT32_T), NAMED(MPI_UINT64_T),
	    NAMED(MPI_FLOAT), NAMED(MPI_DOUBLE), NAMED(MPI_C_FLOAT_COMPLEX), NAMED(MPI_C_DOUBLE_COMPLEX),
	    {"MPI_LONG", HAS_LONG ? MPI_LONG : MPI_INT64_T},
	    {"MPI_UNSIGNED_LONG", HAS_LONG ? MPI_UNSIGNED_LONG : MPI_UINT64_T},
	    {"MPI_LONG_DOUBLE", HAS_X87 ? MPI_LONG_DOUBLE : MPI_DATATYPE_NULL},
	};
	for (size_t i = 0; i < LENGTH(table); i++) {
		if (strcmp(table[i].name, name) == 0) return (*type = table[i].type) != MPI_DATATYPE_NULL;
	}
	return 0;
}

ddt_element ddt_classify(MPI_Datatype type, int combiner, int64_t size) {
	const ddt_class c_long = HAS_LONG ? DDT_LONG : DDT_INT, c_long_double = HAS_X87 ? DDT_X87 : DDT_OPAQUE;
	const struct {
		MPI_Datatype type;
		ddt_element element;
	} table[] = {
	    {MPI_C_BOOL, {DDT_BOOL}}, {MPI_CXX_BOOL, {DDT_BOOL}},
	    {MPI_CHAR, {DDT_INT}}, {MPI_SIGNED_CHAR, {DDT_INT}}, {MPI_WCHAR, {DDT_INT}}, {MPI_SHORT, {DDT_INT}},
	    {MPI_INT, {DDT_INT}}, {MPI_LONG, {c_long}}, {MPI_LONG_LONG, {DDT_INT}},
	    {MPI_INT8_T, {DDT_INT}}, {MPI_INT16_T, {DDT_INT}}, {MPI_INT32_T, {DDT_INT}}, {MPI_INT64_T, {DDT_INT}},
	    {MPI_AINT, {DDT_INT}}, {MPI_OFFSET, {DDT_INT}}, {MPI_COUNT, {DDT_INT}},
	    {MPI_UNSIGNED_CHAR, {DDT_UINT}}, {MPI_UNSIGNED_SHORT, {DDT_UINT}}, {MPI_UNSIGNED, {DDT_UINT}},
	    {MPI_UNSIGNED_LONG, {HAS_LONG ? DDT_ULONG : DDT_UINT}}, {MPI_UNSIGNED_LONG_LONG, {DDT_UINT}},
	    {MPI_UINT8_T, {DDT_UINT}}, {MPI_UINT16_T, {DDT_UINT}}, {MPI_UINT32_T, {DDT_UINT}}, {MPI_UINT64_T, {DDT_UINT}},
	    {MPI_FLOAT, {DDT_FLOAT}}, {MPI_DOUBLE, {DDT_FLOAT}}, {MPI_LONG_DOUBLE, {c_long_double}},
	    {MPI_C_FLOAT_COMPLEX, {DDT_COMPLEX}}, {MPI_C_DOUBLE_COMPLEX, {DDT_COMPLEX}},
	    {MPI_CXX_FLOAT_COMPLEX, {DDT_COMPLEX}}, {MPI_CXX_DOUBLE_COMPLEX, {DDT_COMPLEX}},
	    {MPI_C_LONG_DOUBLE_COMPLEX, {HAS_X87 ? DDT_COMPLEX_X87 : DDT_OPAQUE}},
	    {MPI_CXX_LONG_DOUBLE_COMPLEX, {HAS_X87 ? DDT_COMPLEX_X87 : DDT_OPAQUE}},

	    {MPI_2INT, {DDT_INT, DDT_INT, sizeof(int)}}, {MPI_SHORT_INT, {DDT_INT, DDT_INT, sizeof(int)}},
	    {MPI_LONG_INT, {c_long, DDT_INT, sizeof(int)}}, {MPI_FLOAT_INT, {DDT_FLOAT, DDT_INT, sizeof(int)}},
	    {MPI_DOUBLE_INT, {DDT_FLOAT, DDT_INT, sizeof(int)}},
	    {MPI_LONG_DOUBLE_INT, {c_long_double, DDT_INT, sizeof(int)}},

	    // Fortran's. A LOGICAL is wider than a Bool, and its true need not be 1.
	    {MPI_CHARACTER, {DDT_INT}}, {MPI_INTEGER, {DDT_INT}}, {MPI_LOGICAL, {DDT_INT}},
	    {MPI_REAL, {DDT_FLOAT}}, {MPI_DOUBLE_PRECISION, {DDT_FLOAT}},
	    {MPI_COMPLEX, {DDT_COMPLEX}}, {MPI_DOUBLE_COMPLEX, {DDT_COMPLEX}},
	    {MPI_2INTEGER, {DDT_INT, DDT_INT, size / 2}}, {MPI_2REAL, {DDT_FLOAT, DDT_FLOAT, size / 2}},
	    {MPI_2DOUBLE_PRECISION, {DDT_FLOAT, DDT_FLOAT, size / 2}},
#ifdef MPI_INTEGER8 // The sized ones are optional.
	    {MPI_INTEGER1, {DDT_INT}}, {MPI_INTEGER2, {DDT_INT}}, {MPI_INTEGER4, {DDT_INT}}, {MPI_INTEGER8, {DDT_INT}},
#endif
#ifdef MPI_COMPLEX16
	    {MPI_REAL4, {DDT_FLOAT}}, {MPI_REAL8, {DDT_FLOAT}}, {MPI_COMPLEX8, {DDT_COMPLEX}}, {MPI_COMPLEX16, {DDT_COMPLEX}},
#endif
	};
	if (combiner == MPI_COMBINER_F90_INTEGER) return (ddt_element){DDT_INT};
	if (combiner == MPI_COMBINER_F90_REAL) return (ddt_element){DDT_FLOAT};
	if (combiner == MPI_COMBINER_F90_COMPLEX) return (ddt_element){DDT_COMPLEX};
	for (size_t i = 0; i < LENGTH(table); i++) {
		if (table[i].type == type) return table[i].element;
	}
	return (ddt_element){DDT_OPAQUE};
}

int ddt_get_bounds(MPI_Datatype type, ddt_bounds *bounds) {
	MPI_Count size, lb, extent, true_lb, true_extent;
	int error;
	if ((error = MPI_Type_size_x(type, &size)) || (error = MPI_Type_get_extent_x(type, &lb, &extent)) ||
	    (error = MPI_Type_get_true_extent_x(type, &true_lb, &true_extent)))
		return error;
	*bounds = (ddt_bounds){size, lb, extent, true_lb, true_extent};
	return MPI_SUCCESS;
}

// From MPI 4 on, the older calls refuse a datatype that was made with large counts.

int ddt_get_envelope(MPI_Datatype type, ddt_envelope *e) {
#if MPI_VERSION >= 4
	MPI_Count ints = 0, addresses = 0, counts = 0, types = 0;
	int error = MPI_Type_get_envelope_c(type, &ints, &addresses, &counts, &types, &e->combiner);
#else
	int ints = 0, addresses = 0, counts = 0, types = 0;
	int error = MPI_Type_get_envelope(type, &ints, &addresses, &types, &e->combiner);
#endif
	e->ints = ints, e->addresses = addresses, e->counts = counts, e->types = types;
	return error;
}

int ddt_get_contents(MPI_Datatype type, const ddt_envelope *e, int *ints, MPI_Aint *addresses, MPI_Count *counts,
                     MPI_Datatype *types) {
#if MPI_VERSION >= 4
	return MPI_Type_get_contents_c(type, e->ints, e->addresses, e->counts, e->types, ints, addresses, counts, types);
#else
	(void)counts;
	return MPI_Type_get_contents(type, e->ints, e->addresses, e->types, ints, addresses, types);
#endif
}
