// A profiling tool, for the shim to hand its calls on to.

#include <stdio.h>

#include <mpi.h>

static int packed;

int MPI_Sendrecv(const void *out, int out_count, MPI_Datatype out_type, int to, int out_tag, void *in, int in_count,
                 MPI_Datatype in_type, int from, int in_tag, MPI_Comm comm, MPI_Status *status) {
	packed |= out_type == MPI_PACKED;
	return PMPI_Sendrecv(out, out_count, out_type, to, out_tag, in, in_count, in_type, from, in_tag, comm, status);
}

int MPI_Type_free(MPI_Datatype *type) { return PMPI_Type_free(type); }

int MPI_Finalize(void) {
	if (packed) puts("the tool saw packed bytes");
	return PMPI_Finalize();
}
