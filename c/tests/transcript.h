// Each test program writes all that it can observe to a file for its rank. The files must be the same
// with the shim and without it.

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <mpi.h>

static int rank, peer;
static FILE *transcript;

static void start(int argc, char **argv, int level) {
	int provided;
	char path[4096];
	MPI_Init_thread(&argc, &argv, level, &provided);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	peer = 1 - rank;
	snprintf(path, sizeof path, "%s.%d", argv[1], rank);
	if (provided < level || !(transcript = fopen(path, "w"))) abort();
	setlinebuf(transcript);
}

#define note(format, ...) fprintf(transcript, format "\n", __VA_ARGS__)

static uint64_t digest(const void *memory, size_t size) {
	uint64_t h = 14695981039346656037u;
	for (size_t i = 0; i < size; i++) h = (h ^ ((const unsigned char *)memory)[i]) * 1099511628211u;
	return h;
}

static void scribble(void *memory, size_t size, uint32_t seed) {
	for (size_t i = 0; i < size; i++) ((unsigned char *)memory)[i] = (seed = seed * 1664525 + 1013904223) >> 24;
}
