// Starts, waits and tests. Each claims the transfers of its requests, makes the program's call, unpacks
// what has arrived, and puts back the transfers whose requests live on.

#include "shim.h"

enum { FEW = 16 };

// A batch is the requests of one call.
struct batch {
	int n;
	const MPI_Request *requests;
	struct transfer **transfers; // null for a request that passed through
	MPI_Status *statuses;        // the program's, or else the batch's own
	struct transfer *few_transfers[FEW];
	MPI_Status few_statuses[FEW], *allocated;
};

// A request that was taken cannot be left any more.
static void *must_allocate(size_t n, size_t size) {
	void *memory = calloc(n, size);
	if (!memory) say("there is no memory for a list of %zu requests", n), abort();
	return memory;
}

// open_batch reports whether any of the requests has a transfer.
static inline bool open_batch(struct batch *b, int n, const MPI_Request *requests) {
	if (atomic_load_explicit(&num_tracked, memory_order_relaxed) == 0 || !requests) return false;
	b->transfers = NULL;
	for (int i = 0; i < n; i++) {
		struct transfer *t = claim(requests[i]);
		if (t && !b->transfers) {
			b->transfers = n <= FEW ? memset(b->few_transfers, 0, sizeof b->few_transfers) : must_allocate(n, sizeof t);
		}
		if (t) b->transfers[i] = t;
	}
	b->n = n, b->requests = requests, b->allocated = NULL;
	return b->transfers;
}

// The length of a message is in its status, so the shim needs those that the program ignores.
static MPI_Status *one_status(struct batch *b, MPI_Status *status) {
	return b->statuses = status == MPI_STATUS_IGNORE ? b->few_statuses : status;
}

static MPI_Status *all_statuses(struct batch *b, MPI_Status *statuses) {
	if (statuses == MPI_STATUSES_IGNORE) {
		size_t size = sizeof *statuses;
		return b->statuses = b->n <= FEW ? memset(b->few_statuses, 0, b->n * size) : (b->allocated = must_allocate(b->n, size));
	}
	// Only this call may say that a request is pending.
	for (int i = 0; statuses && i < b->n; i++) {
		if (b->transfers[i] && statuses[i].MPI_ERROR == MPI_ERR_PENDING) statuses[i].MPI_ERROR = MPI_SUCCESS;
	}
	return b->statuses = statuses;
}

static int close_batch(struct batch *b, int error) {
	for (int i = 0; i < b->n; i++) {
		// Open MPI may give a persistent request a new handle when it starts.
		if (b->transfers[i]) track(b->transfers[i], b->requests[i]);
	}
	if (b->transfers != b->few_transfers) free(b->transfers);
	free(b->allocated);
	return error;
}

// After any other error, a call may have set none of its results.
static bool has_one_result(int error) { return error == MPI_SUCCESS || error_class(error) == MPI_ERR_TRUNCATE; }

static bool has_results(int error) { return error == MPI_SUCCESS || error_class(error) == MPI_ERR_IN_STATUS; }

// These stand for the flag of a wait, and the index of a call with one request. A program's own may be
// null or unset after an error that the library has not returned.
static const int waited = true, only = 0;

static struct transfer *transfer_at(const struct batch *b, int i) { return 0 <= i && i < b->n ? b->transfers[i] : NULL; }

static int close_one(struct batch *b, int error, const int *flag, const int *index) {
	struct transfer *t = has_one_result(error) && b->statuses && flag && *flag && index ? transfer_at(b, *index) : NULL;
	if (t) complete(t, error, b->statuses);
	return close_batch(b, error);
}

static void complete_listed(struct transfer *t, int error, const MPI_Status *status) {
	if (t) complete(t, error == MPI_SUCCESS ? error : status->MPI_ERROR, status);
}

static int close_all(struct batch *b, int error, const int *flag) {
	// After an error, even a test whose flag is false may have ended some requests.
	if (has_results(error) && b->statuses && flag && (*flag || error != MPI_SUCCESS)) {
		for (int i = 0; i < b->n; i++) {
			// MPICH 5 leaves requests pending even with MPI_SUCCESS, if the program's handler took the error.
			if (b->transfers[i] && b->statuses[i].MPI_ERROR != MPI_ERR_PENDING) complete_listed(b->transfers[i], error, &b->statuses[i]);
		}
	}
	return close_batch(b, error);
}

static int close_some(struct batch *b, int error, const int *count, const int *indices) {
	if (has_results(error) && b->statuses && count && indices) {
		for (int i = 0; i < *count && i < b->n; i++) complete_listed(transfer_at(b, indices[i]), error, &b->statuses[i]);
	}
	return close_batch(b, error);
}

int shim_Wait(const struct mpi *next, MPI_Request *request, MPI_Status *status) {
	struct batch b;
	if (!open_batch(&b, 1, request)) return next->Wait(request, status);
	return close_one(&b, next->Wait(request, one_status(&b, status)), &waited, &only);
}

int shim_Test(const struct mpi *next, MPI_Request *request, int *flag, MPI_Status *status) {
	struct batch b;
	if (!open_batch(&b, 1, request)) return next->Test(request, flag, status);
	return close_one(&b, next->Test(request, flag, one_status(&b, status)), flag, &only);
}

int shim_Request_get_status(const struct mpi *next, MPI_Request request, int *flag, MPI_Status *status) {
	struct batch b;
	if (!open_batch(&b, 1, &request)) return next->Request_get_status(request, flag, status);
	return close_one(&b, next->Request_get_status(request, flag, one_status(&b, status)), flag, &only);
}

int shim_Waitany(const struct mpi *next, int n, MPI_Request *requests, int *index, MPI_Status *status) {
	struct batch b;
	if (!open_batch(&b, n, requests)) return next->Waitany(n, requests, index, status);
	return close_one(&b, next->Waitany(n, requests, index, one_status(&b, status)), &waited, index);
}

int shim_Waitall(const struct mpi *next, int n, MPI_Request *requests, MPI_Status *statuses) {
	struct batch b;
	if (!open_batch(&b, n, requests)) return next->Waitall(n, requests, statuses);
	return close_all(&b, next->Waitall(n, requests, all_statuses(&b, statuses)), &waited);
}

#define ANY(name) \
	int shim_##name(const struct mpi *next, int n, MPI_Request *requests, int *index, int *flag, MPI_Status *status) { \
		struct batch b; \
		if (!open_batch(&b, n, requests)) return next->name(n, requests, index, flag, status); \
		return close_one(&b, next->name(n, requests, index, flag, one_status(&b, status)), flag, index); \
	}

#define ALL(name) \
	int shim_##name(const struct mpi *next, int n, MPI_Request *requests, int *flag, MPI_Status *statuses) { \
		struct batch b; \
		if (!open_batch(&b, n, requests)) return next->name(n, requests, flag, statuses); \
		return close_all(&b, next->name(n, requests, flag, all_statuses(&b, statuses)), flag); \
	}

#define SOME(name) \
	int shim_##name(const struct mpi *next, int n, MPI_Request *requests, int *count, int *indices, MPI_Status *statuses) { \
		struct batch b; \
		if (!open_batch(&b, n, requests)) return next->name(n, requests, count, indices, statuses); \
		return close_some(&b, next->name(n, requests, count, indices, all_statuses(&b, statuses)), count, indices); \
	}

ANY(Testany)
ALL(Testall)
SOME(Waitsome)
SOME(Testsome)
SINCE_MPI_4_1(ANY(Request_get_status_any) ALL(Request_get_status_all) SOME(Request_get_status_some))

static void begin_all(struct batch *b) {
	for (int i = 0; i < b->n; i++) {
		if (b->transfers[i]) begin(b->transfers[i]);
	}
}

int shim_Start(const struct mpi *next, MPI_Request *request) {
	struct batch b;
	if (!open_batch(&b, 1, request)) return next->Start(request);
	begin_all(&b);
	return close_batch(&b, next->Start(request));
}

int shim_Startall(const struct mpi *next, int n, MPI_Request *requests) {
	struct batch b;
	if (!open_batch(&b, n, requests)) return next->Startall(n, requests);
	begin_all(&b);
	return close_batch(&b, next->Startall(n, requests));
}
