// Starts, waits and tests. Each claims the transfers of its requests, makes the program's call, unpacks
// what has arrived, and puts back the transfers whose requests live on. Where there are threads, all that is
// one turn, and a wait is a loop of tests, so that another thread can test the same request meanwhile.

#include "shim.h"

enum { FEW = 16 };

// A batch is the requests of one call.
struct batch {
	int n;
	bool has_turn;
	// The library is given the program's requests, or a copy of them with the stand-ins.
	MPI_Request *own, *requests;
	struct transfer **transfers; // null for a request that passed through
	MPI_Status *statuses;        // the program's, or else the batch's own
	struct transfer *few_transfers[FEW];
	MPI_Status few_statuses[FEW], *allocated;
};

static inline void open_batch(struct batch *b, int n, const MPI_Request *requests) {
	b->has_turn = take_turn(), b->n = n, b->own = b->requests = (MPI_Request *)requests, b->allocated = NULL;
	b->transfers = n <= FEW ? b->few_transfers : must_allocate(n, sizeof *b->transfers);
	for (int i = 0; i < n; i++) {
		struct transfer *t = b->transfers[i] = claim(requests[i]);
		if (!stand_in_of(t)) continue;
		if (b->requests == b->own) b->requests = memcpy(must_allocate(n, sizeof *requests), requests, n * sizeof *requests);
		b->requests[i] = *stand_in_of(t);
	}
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
		if (statuses[i].MPI_ERROR == MPI_ERR_PENDING) statuses[i].MPI_ERROR = MPI_SUCCESS;
	}
	return b->statuses = statuses;
}

static int close_batch(struct batch *b, int error) {
	for (int i = 0; i < b->n; i++) {
		struct transfer *t = b->transfers[i];
		if (stand_in_of(t)) {
			*stand_in_of(t) = b->requests[i];
			if (b->requests[i] == MPI_REQUEST_NULL && !t->persistent) pmpi.Request_free(&b->own[i]);
		} else if (b->own[i] != b->requests[i]) {
			b->own[i] = b->requests[i];
		}
		// Open MPI may give a persistent request a new handle when it starts.
		if (t) track(t, b->own[i]);
	}
	if (b->requests != b->own) free(b->requests);
	if (b->transfers != b->few_transfers) free(b->transfers);
	if (b->allocated) free(b->allocated);
	return end_turn(b->has_turn, error);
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

int shim_Test(const struct mpi *next, MPI_Request *request, int *flag, MPI_Status *status) {
	struct batch b;
	if (!may_be_tracked(1, request)) return next->Test(request, flag, status);
	open_batch(&b, 1, request);
	return close_one(&b, next->Test(b.requests, flag, one_status(&b, status)), flag, &only);
}

int shim_Request_get_status(const struct mpi *next, MPI_Request request, int *flag, MPI_Status *status) {
	struct batch b;
	if (!may_be_tracked(1, &request)) return next->Request_get_status(request, flag, status);
	open_batch(&b, 1, &request);
	return close_one(&b, next->Request_get_status(*b.requests, flag, one_status(&b, status)), flag, &only);
}

// Unlike a test, this makes no progress, and may be called from within MPICH's.
int shim_Request_is_complete(MPI_Request request) {
	if (!may_be_tracked(1, &request)) return next_is_complete(request);
	bool held = take_turn();
	struct transfer *t = find_transfer(request);
	int is_complete = next_is_complete(stand_in_of(t) ? *stand_in_of(t) : request);
	if (is_complete && t && t->active && (is_receive(t) || !t->persistent)) settle(t);
	return end_turn(held, is_complete);
}

#define ANY(name) \
	int shim_##name(const struct mpi *next, int n, MPI_Request *requests, int *index, int *flag, MPI_Status *status) { \
		struct batch b; \
		if (!may_be_tracked(n, requests)) return next->name(n, requests, index, flag, status); \
		open_batch(&b, n, requests); \
		return close_one(&b, next->name(n, b.requests, index, flag, one_status(&b, status)), flag, index); \
	}

#define ALL(name) \
	int shim_##name(const struct mpi *next, int n, MPI_Request *requests, int *flag, MPI_Status *statuses) { \
		struct batch b; \
		if (!may_be_tracked(n, requests)) return next->name(n, requests, flag, statuses); \
		open_batch(&b, n, requests); \
		return close_all(&b, next->name(n, b.requests, flag, all_statuses(&b, statuses)), flag); \
	}

#define SOME(name) \
	int shim_##name(const struct mpi *next, int n, MPI_Request *requests, int *count, int *indices, MPI_Status *statuses) { \
		struct batch b; \
		if (!may_be_tracked(n, requests)) return next->name(n, requests, count, indices, statuses); \
		open_batch(&b, n, requests); \
		return close_some(&b, next->name(n, b.requests, count, indices, all_statuses(&b, statuses)), count, indices); \
	}

ANY(Testany)
ALL(Testall)
SOME(Testsome)
SINCE_MPI_4_1(ANY(Request_get_status_any) ALL(Request_get_status_all) SOME(Request_get_status_some))

// REPEAT is a wait among threads. The flag begins as set, since a test that fails may leave it alone.
#define REPEAT(test, is_done) \
	for (int flag = true;; flag = true, yield_turn()) { \
		int error = test; \
		if (error != MPI_SUCCESS || (is_done)) return (void)flag, error; \
	}

int shim_Wait(const struct mpi *next, MPI_Request *request, MPI_Status *status) {
	struct batch b;
	if (!may_be_tracked(1, request)) return next->Wait(request, status);
	if (threaded) REPEAT(shim_Test(next, request, &flag, status), flag)
	open_batch(&b, 1, request);
	return close_one(&b, next->Wait(b.requests, one_status(&b, status)), &waited, &only);
}

int shim_Waitany(const struct mpi *next, int n, MPI_Request *requests, int *index, MPI_Status *status) {
	struct batch b;
	if (!may_be_tracked(n, requests)) return next->Waitany(n, requests, index, status);
	if (threaded) REPEAT(shim_Testany(next, n, requests, index, &flag, status), flag)
	open_batch(&b, n, requests);
	return close_one(&b, next->Waitany(n, b.requests, index, one_status(&b, status)), &waited, index);
}

// Once the program's handler has taken an error, MPICH 5 goes on reporting it to each test. A wait then ends at once.
static int test_all_or_wait(const struct mpi *next, int n, MPI_Request *requests, int *flag, MPI_Status *statuses) {
	struct batch b;
	open_batch(&b, n, requests);
	int error = next->Testall(n, b.requests, flag, all_statuses(&b, statuses));
	for (int i = 0; error == MPI_SUCCESS && !*flag && i < n; i++) {
		if (b.statuses[i].MPI_ERROR == MPI_ERR_PENDING) *flag = true, error = next->Waitall(n, b.requests, b.statuses);
	}
	return close_all(&b, error, flag);
}

int shim_Waitall(const struct mpi *next, int n, MPI_Request *requests, MPI_Status *statuses) {
	struct batch b;
	if (!may_be_tracked(n, requests)) return next->Waitall(n, requests, statuses);
	if (threaded) REPEAT(test_all_or_wait(next, n, requests, &flag, statuses), flag)
	open_batch(&b, n, requests);
	return close_all(&b, next->Waitall(n, b.requests, all_statuses(&b, statuses)), &waited);
}

int shim_Waitsome(const struct mpi *next, int n, MPI_Request *requests, int *count, int *indices, MPI_Status *statuses) {
	struct batch b;
	if (!count || !may_be_tracked(n, requests)) return next->Waitsome(n, requests, count, indices, statuses);
	if (threaded) REPEAT(shim_Testsome(next, n, requests, count, indices, statuses), *count != 0)
	open_batch(&b, n, requests);
	return close_some(&b, next->Waitsome(n, b.requests, count, indices, all_statuses(&b, statuses)), count, indices);
}

int shim_Start(const struct mpi *next, MPI_Request *request) {
	struct batch b;
	if (!request || (num_pending == 0 && !may_be_tracked(1, request))) return next->Start(request);
	bool held = take_turn();
	struct transfer *t = find_transfer(*request);
	if (t && is_receive(t) && num_probing > 0) hand_back_idle(t);
	if (!t) before_start(*request);
	else if (t->stand_in != MPI_REQUEST_NULL) t->is_deferred = false, make_way(t->envelope);
	open_batch(&b, 1, request);
	if (t) begin(t);
	return end_turn(held, close_batch(&b, next->Start(b.requests)));
}

// Receives are started one by one, since each may have to make way for the next.
int shim_Startall(const struct mpi *next, int n, MPI_Request *requests) {
	if (!requests || n < 0 || (num_pending == 0 && !may_be_tracked(n, requests))) return next->Startall(n, requests);
	int error = MPI_SUCCESS;
	for (int i = 0; i < n && error == MPI_SUCCESS; i++) error = shim_Start(next, &requests[i]);
	return error;
}
