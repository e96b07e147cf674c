// The arrays that the tests of calls send from and receive into.

#include "transcript.h"

#define WORLD MPI_COMM_WORLD

enum { N = 64, LONG = 40000 };

static int out[3 * LONG], in[3 * LONG];
static MPI_Datatype spaced; // an int and a gap

static inline MPI_Datatype vector(int count, int stride) {
	MPI_Datatype t;
	MPI_Type_vector(count, 1, stride, MPI_INT, &t);
	MPI_Type_commit(&t);
	return t;
}

static void reset(void) {
	static int round;
	scribble(out, sizeof out, 2 * ++round + rank), memset(in, 0xee, sizeof in);
}

static void observe(const char *what, const MPI_Status *status) {
	int count = 0, elements = 0;
	if (status) MPI_Get_count(status, spaced, &count), MPI_Get_elements(status, spaced, &elements);
	note("%s: %lx, %d and %d from %d, tag %d", what, digest(in, sizeof in), count, elements,
	     status ? status->MPI_SOURCE : 0, status ? status->MPI_TAG : 0);
	reset();
}

static void start_with_arrays(int argc, char **argv, int level) {
	start(argc, argv, level), reset();
	MPI_Type_create_resized(MPI_INT, 0, 8, &spaced), MPI_Type_commit(&spaced);
}
