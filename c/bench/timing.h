// A program of this folder prints a line for each of its rows: the name, the seconds, and a digest of the results.
// ratios.py runs it with the shim and without.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <mpi.h>

#define WORLD MPI_COMM_WORLD

static int rank, peer;
static double started;

static void start_mpi(void) { MPI_Init(NULL, NULL), MPI_Comm_rank(WORLD, &rank), peer = 1 - rank; }

static void start_row(void) { MPI_Barrier(WORLD), started = MPI_Wtime(); }

static void end_row(const char *name, const void *result, size_t size) {
	double seconds = MPI_Wtime() - started;
	uint64_t digest = rank;
	for (size_t i = 0; i < size / sizeof digest; i++) digest = digest * 31 + ((const uint64_t *)result)[i];
	MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, WORLD);
	MPI_Allreduce(MPI_IN_PLACE, &digest, 1, MPI_UINT64_T, MPI_SUM, WORLD);
	if (rank == 0) printf("%s %.9f %llx\n", name, seconds, (unsigned long long)digest);
}
