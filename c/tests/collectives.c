// Makes every kind of collective that the shim takes, on two ranks.

#include <sys/resource.h>

#include "arrays.h"

static MPI_Request request;

#if MPI_VERSION >= 4
#define LARGE(name, ...) MPI_##name##_c(__VA_ARGS__)
#else
#define LARGE(name, ...) MPI_##name(__VA_ARGS__)
#endif

// BOTH makes a collective's blocking call and its other, after the same preparation.
#define BOTH(prepare, blocking, immediate, ...) \
	prepare, MPI_##blocking(__VA_ARGS__, WORLD), observe(#blocking, NULL); \
	prepare, MPI_##immediate(__VA_ARGS__, WORLD, &request), MPI_Wait(&request, MPI_STATUS_IGNORE), observe(#immediate, NULL)

static void fill(void) { scribble(in, sizeof in, rank); }

// Each side has a derived datatype or not, and the root's own share may be in place.
static void test_dealing(int n, int root, MPI_Datatype from, MPI_Datatype to, int in_place) {
	int counts[] = {n - 3, n}, even[] = {n, n}, places[] = {n + 5, 2}, mine = counts[rank];
	void *own_in = in_place && rank == root ? MPI_IN_PLACE : in, *own_out = in_place && rank == root ? MPI_IN_PLACE : out;
	void *all_out = in_place ? MPI_IN_PLACE : out;
	BOTH(fill(), Bcast, Ibcast, in, n, rank == root ? from : to, root);
	BOTH(fill(), Scatter, Iscatter, out, n, from, own_in, n, to, root);
	BOTH(fill(), Scatterv, Iscatterv, out, counts, places, from, own_in, mine, to, root);
	BOTH(fill(), Gather, Igather, own_out, n, from, in, n, to, root);
	BOTH(fill(), Gatherv, Igatherv, own_out, mine, from, in, counts, places, to, root);
	BOTH(fill(), Allgather, Iallgather, all_out, n, from, in, n, to);
	BOTH(fill(), Allgatherv, Iallgatherv, all_out, mine, from, in, counts, places, to);
	BOTH(fill(), Alltoall, Ialltoall, all_out, n, from, in, n, to);
	BOTH(fill(), Alltoallv, Ialltoallv, all_out, even, places, from, in, even, places, to);
	fill(), LARGE(Bcast, in, n, to, root, WORLD), observe("bcast_c", NULL);
	LARGE(Alltoall, out, n, from, in, n, to, WORLD), observe("alltoall_c", NULL);
#if MPI_VERSION >= 4
	MPI_Scatterv_c(out, (MPI_Count[]){n - 3, n}, (MPI_Aint[]){n + 5, 2}, from, in, mine, to, root, WORLD), observe("scatterv_c", NULL);
#endif
}

// The columns of a matrix interleave, so each rank's share spans nearly all of it.
static void test_columns(void) {
	MPI_Datatype column = vector(N, N), spaced_column;
	int counts[] = {20, N - 21}, places[] = {0, 21};
	MPI_Type_create_resized(column, 0, sizeof(int), &spaced_column), MPI_Type_commit(&spaced_column);
	MPI_Scatterv(out, counts, places, spaced_column, in, N * counts[rank], MPI_INT, 0, WORLD), observe("columns", NULL);
	MPI_Gatherv(out, N * counts[rank], MPI_INT, in, counts, places, spaced_column, 1, WORLD), observe("columns back", NULL);
	MPI_Type_free(&column), MPI_Type_free(&spaced_column);
}

// The standard forbids this, but the libraries allow it.
static void test_short_collective(void) {
	MPI_Comm comm;
	MPI_Dist_graph_create_adjacent(WORLD, 1, &peer, &(int){1}, 1, &peer, &(int){1}, MPI_INFO_NULL, 0, &comm);
	for (int n = N; n > 0; n -= N / 2) {
		MPI_Neighbor_alltoallv(out, &n, &(int){0}, spaced, in, &(int){N}, &(int){0}, spaced, comm), observe("short", NULL);
	}
	MPI_Comm_free(&comm);
}

static void test_each_peer(void) {
	int counts[] = {N, N}, uneven[] = {N + peer, N + rank}, places[] = {3 * N, 0}, bytes[] = {16 * N, 4};
	MPI_Aint addresses[] = {16 * N, 4};
	MPI_Datatype mixed[] = {spaced, MPI_INT}, both[] = {spaced, spaced};
	MPI_Alltoallw(out, counts, bytes, mixed, in, counts, bytes, both, WORLD), observe("alltoallw", NULL);
	MPI_Ialltoallw(out, counts, bytes, both, in, counts, bytes, mixed, WORLD, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE), observe("ialltoallw", NULL);
	MPI_Alltoallw(MPI_IN_PLACE, NULL, NULL, NULL, out, counts, bytes, both, WORLD);
	note("in place: %lx", digest(out, sizeof out));

	MPI_Comm comms[3];
#ifdef OPEN_MPI
	int degree = 1; // Its collectives fail on MPI_PROC_NULL in a graph.
#else
	int degree = 2;
#endif
	int sources[] = {peer, MPI_PROC_NULL}, destinations[] = {MPI_PROC_NULL, peer};
	MPI_Dist_graph_create_adjacent(WORLD, degree, sources, counts, degree, destinations + 2 - degree, counts, MPI_INFO_NULL, 0, &comms[2]);
	MPI_Cart_create(WORLD, 1, (int[]){2}, (int[]){0}, 0, &comms[0]);
	MPI_Graph_create(WORLD, 2, (int[]){1, 2}, (int[]){1, 0}, 0, &comms[1]);
	for (int i = 0; i < 3; i++) {
		MPI_Comm c = comms[i];
		const int *v = i == 0 ? uneven : counts;
		MPI_Neighbor_alltoallw(out, counts, addresses, mixed, in, counts, addresses, both, c), observe("w", NULL);
		MPI_Neighbor_alltoallv(out, v, places, spaced, in, v, places, spaced, c), observe("v", NULL);
		MPI_Neighbor_alltoall(out, N, spaced, in, N, spaced, c), observe("even", NULL);
		MPI_Neighbor_allgather(out, N, MPI_INT, in, N, spaced, c), observe("gather", NULL);
		MPI_Ineighbor_allgatherv(out, N, spaced, in, counts, places, spaced, c, &request);
		MPI_Wait(&request, MPI_STATUS_IGNORE), observe("gatherv", NULL);
		MPI_Comm_free(&c);
	}
}

static long peak_mebibytes(void) {
	struct rusage usage;
	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_maxrss >> 10;
}

// Each of the four parts would fit in the shim's buffers, but not all of them.
static void test_memory_limit(void) {
	enum { BLOCKS = 1 << 18, BLOCK = 120, STRIDE = 128, LIMIT = 64, ENGINE = 24 };
	size_t share = (size_t)BLOCKS * STRIDE;
	char *a = memset(malloc(2 * share), rank + 1, 2 * share), *b = memset(malloc(2 * share), 9, 2 * share);
	int ones[] = {1, 1}, places[] = {0, share};
	MPI_Datatype t;
	MPI_Type_vector(BLOCKS, BLOCK, STRIDE, MPI_BYTE, &t), MPI_Type_commit(&t);
	long before = peak_mebibytes();
	MPI_Alltoallw(a, ones, places, (MPI_Datatype[]){t, t}, b, ones, places, (MPI_Datatype[]){t, t}, WORLD);
	// To verify takes a copy.
	int allowed = LIMIT + ENGINE + (getenv("DDT_MPI") && strcmp(getenv("DDT_MPI"), "verify") == 0 ? 32 : 0);
	note("large: %lx, within the limit: %d", digest(b, 2 * share), peak_mebibytes() - before <= allowed);
	MPI_Type_free(&t), free(a), free(b);
}

int main(int argc, char **argv) {
	start_with_arrays(argc, argv, MPI_THREAD_SINGLE);
	for (int i = 0; i < 12; i++) {
		test_dealing(i % 4 ? N : LONG / 2, i % 2, i % 3 == 0 ? MPI_INT : spaced, i % 3 == 1 ? MPI_INT : spaced, i >= 6);
	}
	test_columns();
	test_short_collective();
	test_each_peer();
	test_memory_limit();
	MPI_Type_free(&spaced);
	return MPI_Finalize();
}
