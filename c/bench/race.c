// Races the shim against the library on two ranks, once both are warm. Its argument is the seconds for each sample.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "rows.h"

#define WORLD MPI_COMM_WORLD

enum { MEMORY = 4 << 20, SAMPLES = 31, WARM_UPS = 64 };
enum job { PACK, UNPACK, SENDRECV, NONBLOCKING, NUM_JOBS };
enum contender { NATIVE, SHIM };

static char *source, *result;
static int rank, peer;

// The shim also defines the PMPI_ names, so the library's own are looked up in it.
#define RACED(X) X(Pack) X(Unpack) X(Sendrecv) X(Irecv) X(Isend) X(Waitall)
#define X(name) __typeof__(&MPI_##name) name;
static struct { RACED(X) } calls[2];
#undef X

static void find_calls(void) {
	Dl_info library;
	dladdr(dlsym(RTLD_DEFAULT, "PMPI_Barrier"), &library);
	void *handle = dlopen(library.dli_fname, RTLD_LAZY);
#define X(name) calls[NATIVE].name = dlsym(handle, "PMPI_" #name), calls[SHIM].name = MPI_##name;
	RACED(X)
#undef X
}

#define CALL(name, ...) calls[who].name(__VA_ARGS__)

// run returns the seconds for one call, on the slower rank.
static double run(enum contender who, enum job job, const struct row *r, long repeats) {
	MPI_Request requests[2];
	MPI_Status statuses[2];
	PMPI_Barrier(WORLD);
	double time = PMPI_Wtime();
	for (long i = 0; i < repeats; i++) {
		int position = 0;
		switch (job) {
		case PACK: CALL(Pack, source, r->count, r->type, result, MEMORY, &position, WORLD); break;
		case UNPACK: CALL(Unpack, source, MEMORY, &position, result, r->count, r->type, WORLD); break;
		case SENDRECV:
			CALL(Sendrecv, source, r->count, r->type, peer, 0, result, r->count, r->type, peer, 0, WORLD, statuses);
			break;
		default:
			CALL(Irecv, result, r->count, r->type, peer, 0, WORLD, &requests[0]);
			CALL(Isend, source, r->count, r->type, peer, 0, WORLD, &requests[1]);
			CALL(Waitall, 2, requests, statuses);
		}
	}
	time = (PMPI_Wtime() - time) / repeats;
	PMPI_Allreduce(MPI_IN_PLACE, &time, 1, MPI_DOUBLE, MPI_MAX, WORLD);
	return time;
}

static void check(enum job job, const struct row *r) {
	static char want[MEMORY];
	memset(result, 0, MEMORY), run(NATIVE, job, r, 1), memcpy(want, result, MEMORY);
	memset(result, 0, MEMORY), run(SHIM, job, r, 1);
	if (memcmp(want, result, MEMORY) != 0) fprintf(stderr, "%s: the shim gives other bytes\n", r->name), MPI_Abort(WORLD, 1);
}

static int ascending(const void *a, const void *b) { return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b); }

// race gives the median of each contender, which take turns.
static void race(enum job job, const struct row *r, double seconds, double *medians) {
	double samples[2][SAMPLES];
	long repeats = 1;
	while (run(NATIVE, job, r, repeats) * repeats < seconds) repeats *= 2;
	run(SHIM, job, r, WARM_UPS * repeats);
	for (int i = 0; i < SAMPLES; i++) {
		for (int who = NATIVE; who <= SHIM; who++) samples[who][i] = run(who, job, r, repeats);
	}
	check(job, r);
	for (int who = NATIVE; who <= SHIM; who++) {
		qsort(samples[who], SAMPLES, sizeof(double), ascending);
		medians[who] = samples[who][SAMPLES / 2];
	}
}

// idle_cost returns what a job that passes through costs more. An empty message to oneself hides none of it.
static double idle_cost(enum job job, double seconds) {
	double medians[2];
	peer = rank;
	race(job, &(struct row){"nothing", 0, MPI_DOUBLE}, seconds, medians);
	return medians[SHIM] - medians[NATIVE];
}

int main(int argc, char **argv) {
	struct row rows[NUM_ROWS];
	double seconds = argc > 1 ? atof(argv[1]) : 0.005, logs[NUM_JOBS] = {0}, worst[NUM_JOBS];
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(WORLD, &rank);
	peer = 1 - rank;
	if (rank != 0 && !freopen("/dev/null", "w", stdout)) return 1;
	source = aligned_alloc(4096, MEMORY), result = aligned_alloc(4096, MEMORY);
	for (int i = 0; i < MEMORY; i++) source[i] = random() + rank;
	find_calls(), make_rows(rows);

	printf("| row | MPI_Pack | MPI_Unpack | MPI_Sendrecv | MPI_Irecv, MPI_Isend, MPI_Waitall |\n|---|---|---|---|---|\n");
	for (int i = 0; i < NUM_ROWS; i++) {
		printf("| %s |", rows[i].name);
		for (enum job job = 0; job < NUM_JOBS; job++) {
			double medians[2];
			race(job, &rows[i], seconds, medians);
			double ratio = medians[NATIVE] / medians[SHIM];
			logs[job] += log(ratio), worst[job] = i == 0 ? ratio : fmin(worst[job], ratio);
			printf(" %.2f× (%.0f ns) |", ratio, medians[SHIM] * 1e9);
		}
		printf("\n");
	}
	printf("| geometric mean |");
	for (enum job job = 0; job < NUM_JOBS; job++) printf(" %.2f× |", exp(logs[job] / NUM_ROWS));
	printf("\n| worst row |");
	for (enum job job = 0; job < NUM_JOBS; job++) printf(" %.2f× |", worst[job]);
	printf("\n| passing through costs |");
	for (enum job job = 0; job < NUM_JOBS; job++) printf(" %+.1f ns |", idle_cost(job, seconds) * 1e9);
	printf("\n");
	return MPI_Finalize();
}
