/* One ABI over any MPI. Each call returns MPI's error code. */
#include <mpi.h>
#include <stdint.h>
#include <string.h>

/* A datatype is an int in MPICH and a pointer in Open MPI. */
typedef intptr_t handle;
#define TYPE(h) ((MPI_Datatype)(h))

#define TRY(call) \
	do { \
		int code = (call); \
		if (code != MPI_SUCCESS) \
			return code; \
	} while (0)

int shim_init(char *version, long size) {
	char text[MPI_MAX_LIBRARY_VERSION_STRING];
	int length;
	TRY(MPI_Init(NULL, NULL));
	TRY(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
	TRY(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));
	TRY(MPI_Get_library_version(text, &length));
	memcpy(version, text, length < size ? length : size);
	return MPI_SUCCESS;
}

int shim_finalize(void) { return MPI_Finalize(); }

int shim_element(const char *name, handle *out) {
	const struct {
		const char *name;
		MPI_Datatype type;
	} elements[] = {
		{"byte", MPI_BYTE},
		{"int8", MPI_INT8_T},   {"uint8", MPI_UINT8_T},
		{"int16", MPI_INT16_T}, {"uint16", MPI_UINT16_T},
		{"int32", MPI_INT32_T}, {"uint32", MPI_UINT32_T},
		{"int64", MPI_INT64_T}, {"uint64", MPI_UINT64_T},
		{"float32", MPI_FLOAT}, {"complex64", MPI_C_FLOAT_COMPLEX},
		{"float64", MPI_DOUBLE}, {"complex128", MPI_C_DOUBLE_COMPLEX},
	};
	for (size_t i = 0; i < sizeof elements / sizeof *elements; i++)
		if (!strcmp(name, elements[i].name)) {
			*out = (handle)elements[i].type;
			return MPI_SUCCESS;
		}
	return MPI_ERR_TYPE;
}

enum constructor { CONTIGUOUS, VECTOR, HVECTOR, INDEXED, HINDEXED, INDEXED_BLOCK, HINDEXED_BLOCK, SUBARRAY, RESIZED, STRUCT, UNKNOWN };

/* constructor_named takes ddt's spelling. */
static enum constructor constructor_named(const char *name) {
	static const char *const names[] = {"contiguous", "vector", "hvector", "indexed", "hindexed",
	                                    "indexed_block", "hindexed_block", "subarray", "resized", "struct"};
	enum constructor which = CONTIGUOUS;
	while (which < UNKNOWN && strcmp(name, names[which]))
		which++;
	return which;
}

/*
 * derive calls a constructor and commits. args are its scalar
 * arguments. lists holds its lists of n entries each, one after another, and
 * wide the last of them again, for where that is of addresses.
 */
static int derive(enum constructor which, const long *args, long n, const int *lists, const MPI_Aint *wide,
                  long fortran, const handle *members, handle *out) {
	MPI_Datatype old = TYPE(members[0]), made;
	if (which == CONTIGUOUS)
		TRY(MPI_Type_contiguous(args[0], old, &made));
	else if (which == VECTOR)
		TRY(MPI_Type_vector(args[0], args[1], args[2], old, &made));
	else if (which == HVECTOR)
		TRY(MPI_Type_create_hvector(args[0], args[1], args[2], old, &made));
	else if (which == INDEXED)
		TRY(MPI_Type_indexed(n, lists, lists + n, old, &made));
	else if (which == HINDEXED)
		TRY(MPI_Type_create_hindexed(n, lists, wide, old, &made));
	else if (which == INDEXED_BLOCK)
		TRY(MPI_Type_create_indexed_block(n, args[0], lists, old, &made));
	else if (which == HINDEXED_BLOCK)
		TRY(MPI_Type_create_hindexed_block(n, args[0], wide, old, &made));
	else if (which == SUBARRAY)
		TRY(MPI_Type_create_subarray(n, lists, lists + n, lists + 2 * n,
		                             fortran ? MPI_ORDER_FORTRAN : MPI_ORDER_C, old, &made));
	else if (which == RESIZED)
		TRY(MPI_Type_create_resized(old, args[0], args[1], &made));
	else if (which == STRUCT) {
		MPI_Datatype types[n];
		for (long i = 0; i < n; i++)
			types[i] = TYPE(members[i]);
		TRY(MPI_Type_create_struct(n, lists, wide, types, &made));
	} else
		return MPI_ERR_TYPE;
	TRY(MPI_Type_commit(&made));
	*out = (handle)made;
	return MPI_SUCCESS;
}

int shim_derive(const char *constructor, const long *args, long n, const int *lists, const MPI_Aint *wide,
                long fortran, const handle *members, handle *out) {
	return derive(constructor_named(constructor), args, n, lists, wide, fortran, members, out);
}

int shim_free(handle h) {
	MPI_Datatype type = TYPE(h);
	return MPI_Type_free(&type);
}

int shim_pack(handle h, long count, char *stream, long size, char *memory, long external, long repeats) {
	while (repeats--) {
		int position = 0;
		MPI_Aint address = 0;
		TRY(external ? MPI_Pack_external("external32", memory, count, TYPE(h), stream, size, &address)
		             : MPI_Pack(memory, count, TYPE(h), stream, size, &position, MPI_COMM_SELF));
	}
	return MPI_SUCCESS;
}

int shim_unpack(handle h, long count, char *stream, long size, char *memory, long external, long repeats) {
	while (repeats--) {
		int position = 0;
		MPI_Aint address = 0;
		TRY(external ? MPI_Unpack_external("external32", stream, size, &address, memory, count, TYPE(h))
		             : MPI_Unpack(stream, size, &position, memory, count, TYPE(h), MPI_COMM_SELF));
	}
	return MPI_SUCCESS;
}

/* shim_once makes a datatype as shim_derive does, packs one instance and frees it, repeats times. */
int shim_once(const char *constructor, const long *args, long n, const int *lists, const MPI_Aint *wide,
              long fortran, const handle *members, char *stream, long size, char *memory, long repeats) {
	enum constructor which = constructor_named(constructor);
	while (repeats--) {
		handle made;
		TRY(derive(which, args, n, lists, wide, fortran, members, &made));
		TRY(shim_pack(made, 1, stream, size, memory, 0, 1));
		TRY(shim_free(made));
	}
	return MPI_SUCCESS;
}
