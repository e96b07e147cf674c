// The cache and tiny tables of bench/internal/workload as MPI datatypes, and plain doubles.

#include <stdlib.h>

#include <mpi.h>

struct row {
	const char *name;
	int count;
	MPI_Datatype type;
};

enum { NUM_ROWS = 24, MAX_LIST = 8192 };

static MPI_Datatype vector(int count, int length, int stride, MPI_Datatype old) {
	MPI_Datatype t;
	MPI_Type_vector(count, length, stride, old, &t);
	return t;
}

static MPI_Datatype contiguous(int count, MPI_Datatype old) {
	MPI_Datatype t;
	MPI_Type_contiguous(count, old, &t);
	return t;
}

static MPI_Datatype resized(int extent, MPI_Datatype old) {
	MPI_Datatype t;
	MPI_Type_create_resized(old, 0, extent, &t);
	return t;
}

static MPI_Datatype record(int n, const int *lengths, const MPI_Aint *places, const MPI_Datatype *members) {
	MPI_Datatype t;
	MPI_Type_create_struct(n, lengths, places, members, &t);
	return t;
}

static MPI_Datatype box(const int *sizes, const int *subsizes, const int *starts, MPI_Datatype old) {
	MPI_Datatype t;
	MPI_Type_create_subarray(3, sizes, subsizes, starts, MPI_ORDER_C, old, &t);
	return t;
}

// picks is a seeded, sorted sample of k among n cells, which lie so many elements apart.
static MPI_Datatype picks(int k, int n, int length, int apart, MPI_Datatype old) {
	int places[MAX_LIST], found = 0;
	srandom(k + n);
	for (int i = 0; found < k; i++) {
		if (random() % (n - i) < k - found) places[found++] = apart * i;
	}
	MPI_Datatype t;
	MPI_Type_create_indexed_block(k, length, places, old, &t);
	return t;
}

static MPI_Datatype ragged(int n, int longest) {
	int lengths[MAX_LIST], places[MAX_LIST];
	srandom(n);
	for (int i = 0, end = 0; i < n; i++) {
		lengths[i] = 1 + random() % longest, places[i] = end;
		end += lengths[i] + 1 + random() % longest;
	}
	MPI_Datatype t;
	MPI_Type_indexed(n, lengths, places, MPI_DOUBLE, &t);
	return t;
}

static void make_rows(struct row *rows) {
	const int grid[] = {66, 66, 66}, ones[] = {1, 1, 1, 1, 1};
	MPI_Datatype field = box((int[]){40, 65, 46}, (int[]){34, 65, 3}, (int[]){3, 0, 3}, MPI_FLOAT);
	MPI_Datatype position = picks(2000, 20000, 3, 3, MPI_DOUBLE), scalar = picks(2000, 20000, 1, 1, MPI_DOUBLE);
	MPI_Datatype particle = resized(56, record(3, (int[]){3, 1, 1}, (MPI_Aint[]){0, 32, 48}, (MPI_Datatype[]){MPI_DOUBLE, MPI_INT32_T, MPI_UINT8_T}));
	MPI_Datatype milc, deep = vector(8, 1, 2, MPI_INT32_T);
	MPI_Type_create_hvector(2, 1, 393216, vector(64, 8, 128, contiguous(6, MPI_FLOAT)), &milc);
	for (int i = 0; i < 4; i++) deep = vector(4, 1, 2, deep);
	const struct row all[NUM_ROWS] = {
	    {"face-x", 1, box(grid, (int[]){64, 64, 1}, ones, MPI_DOUBLE)},
	    {"face-y", 1, box(grid, (int[]){64, 1, 64}, ones, MPI_DOUBLE)},
	    {"lu-y", 1, vector(1024, 5, 330, MPI_DOUBLE)},
	    {"milc", 1, milc},
	    {"wrf", 1, record(3, ones, (MPI_Aint[]){0, 478400, 956800}, (MPI_Datatype[]){field, field, field})},
	    {"lammps", 1, record(4, ones, (MPI_Aint[]){0, 480000, 640000, 800000}, (MPI_Datatype[]){position, scalar, scalar, scalar})},
	    {"specfem-1", 1, picks(8000, 60000, 1, 1, MPI_FLOAT)},
	    {"specfem-3", 1, picks(4000, 30000, 3, 3, MPI_FLOAT)},
	    {"fft", 256, resized(16, vector(256, 1, 256, MPI_C_DOUBLE_COMPLEX))},
	    {"transpose", 512, resized(4, vector(512, 1, 512, MPI_FLOAT))},
	    {"ragged", 1, ragged(1000, 25)},
	    {"hidden-stride", 1, picks(8192, 8192, 1, 3, MPI_FLOAT)},
	    {"every-2nd", 1, vector(8192, 1, 2, MPI_DOUBLE)},
	    {"stereo", 1, vector(32768, 1, 2, MPI_INT16_T)},
	    {"rgb-channel", 1, vector(65536, 1, 3, MPI_UINT8_T)},
	    {"rgba-rgb", 32768, resized(4, contiguous(3, MPI_UINT8_T))},
	    {"planar", 3, resized(1, vector(32768, 1, 3, MPI_UINT8_T))},
	    {"particles", 2048, particle},
	    {"ticks", 4096, record(5, ones, (MPI_Aint[]){0, 8, 16, 24, 30}, (MPI_Datatype[]){MPI_INT64_T, MPI_UINT8_T, MPI_DOUBLE, MPI_INT32_T, MPI_INT16_T})},
	    {"deep", 1, deep},
	    {"tiny-column", 1, vector(8, 1, 10, MPI_DOUBLE)},
	    {"tiny-record", 1, particle},
	    {"one-double", 1, MPI_DOUBLE},
	    {"doubles", 8192, MPI_DOUBLE},
	};
	for (int i = 0; i < NUM_ROWS; i++) {
		rows[i] = all[i];
		if (rows[i].type != MPI_DOUBLE) MPI_Type_commit(&rows[i].type);
	}
}
