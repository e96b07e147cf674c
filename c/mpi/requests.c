// Finds the transfer behind a request, and sees to requests that the program cancels, frees or leaves behind.

#include <sched.h>

#include "shim.h"

static pthread_mutex_t turn_mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static atomic_int num_waiting;

bool wait_for_turn(void) {
	if (pthread_mutex_trylock(&turn_mutex) == 0) return true;
	num_waiting++;
	pthread_mutex_lock(&turn_mutex);
	num_waiting--;
	return true;
}

void pass_turn(void) { pthread_mutex_unlock(&turn_mutex); }

void yield_turn(void) {
	// The bound is for a caller that is inside a turn itself, in a callback.
	for (int i = 0; i < 100 && num_waiting > 0; i++) sched_yield();
}

// A library may give one handle to all sends that were complete at once. Any of their transfers
// can then stand for any other, so a handle may be here more than once.
static struct bucket {
	struct transfer *first;
	atomic_long count; // which includes those that are claimed
} table[1 << HASH_BITS];

atomic_long num_tracked;

static struct bucket *bucket_of(MPI_Request request) { return &table[hash((uintptr_t)request)]; }

bool may_be_tracked(int n, const MPI_Request *requests) {
	if (atomic_load_explicit(&num_tracked, memory_order_acquire) == 0 || !requests) return false;
	for (int i = 0; i < n; i++) {
		if (atomic_load_explicit(&bucket_of(requests[i])->count, memory_order_acquire) > 0) return true;
	}
	return false;
}

static void count(MPI_Request request, int change) {
	count_under_lock(&bucket_of(request)->count, change), count_under_lock(&num_tracked, change);
}

void track(struct transfer *t, MPI_Request request) {
	if (request != t->request && request != MPI_REQUEST_NULL) count(request, 1);
	if (request != t->request && t->request != MPI_REQUEST_NULL) count(t->request, -1);
	if (request == MPI_REQUEST_NULL) {
		free_transfer(t);
		return;
	}
	struct bucket *b = bucket_of(request);
	t->request = request, t->claimed = false, t->next = b->first, b->first = t;
}

static struct transfer **link_to(MPI_Request request) {
	struct transfer **link = &bucket_of(request)->first;
	while (*link && (*link)->request != request) link = &(*link)->next;
	return link;
}

struct transfer *find_transfer(MPI_Request request) { return *link_to(request); }

struct transfer *claim(MPI_Request request) {
	struct transfer **link = link_to(request), *t = *link;
	if (t) *link = t->next, t->claimed = true;
	return t;
}

// The shim keeps a freed send alive until it is complete, for the sake of its buffer.
static struct transfer *freed_sends;
static long num_freed_sends, next_sweep;

// sweep ends those that are complete, and reports whether one of a communicator is left.
static bool sweep(MPI_Comm comm) {
	bool is_left = false;
	struct transfer *rest = freed_sends, *t;
	for (freed_sends = NULL; (t = rest);) {
		int done = false;
		rest = t->next, pmpi.Request_get_status(t->request, &done, MPI_STATUS_IGNORE);
		if (done) pmpi.Request_free(&t->request), free_transfer(t), num_freed_sends--;
		else t->next = freed_sends, freed_sends = t, is_left |= t->envelope.comm == comm;
	}
	return is_left;
}

// The buffers of sends that are still in flight stay, since the library may use them as it ends.
void drop_freed_sends(void) {
	sweep(MPI_COMM_NULL);
	for (; freed_sends; freed_sends = freed_sends->next) {
		pmpi.Request_free(&freed_sends->request), release(&freed_sends->parts[0].selection), num_freed_sends--;
	}
}

static int free_request(const struct mpi *next, MPI_Request *request) {
	struct transfer *t = find_transfer(*request);
	if (!t) return forget_persistent(*request), next->Request_free(request);
	if (t->active && is_receive(t)) hand_back_from(t);
	t = claim(*request);
	if (t->active && !t->arguments) { // To free a collective is an error, which the library reports.
		count(*request, -1), *request = MPI_REQUEST_NULL;
		t->next = freed_sends, freed_sends = t;
		// Nothing waits for a send, so they are tested only each time that their number has doubled.
		if (++num_freed_sends >= next_sweep) sweep(MPI_COMM_NULL), next_sweep = 2 * num_freed_sends;
		return MPI_SUCCESS;
	}
	free_stand_ins(t);
	int error = next->Request_free(request);
	if (t->active && *request == MPI_REQUEST_NULL) count(t->request, -1); // The library may still use its buffers.
	else track(t, *request);
	return error;
}

int shim_Request_free(const struct mpi *next, MPI_Request *request) {
	if (!request) return next->Request_free(request);
	bool held = take_turn();
	return end_turn(held, free_request(next, request));
}

int shim_Cancel(const struct mpi *next, MPI_Request *request) {
	if (!may_be_tracked(1, request)) return next->Cancel(request);
	bool held = take_turn();
	struct transfer *t = find_transfer(*request);
	if (t) t->cancelled = true;
	return end_turn(held, next->Cancel(stand_in_of(t) ? stand_in_of(t) : request));
}

int shim_Comm_free(const struct mpi *next, MPI_Comm *comm) {
	if (comm && num_tracked > 0) {
		bool held = take_turn();
		hand_back_all(*comm), end_turn(held, 0);
	}
	return next->Comm_free(comm);
}

// forget_inactive takes the persistent requests of a communicator.
static void forget_inactive(MPI_Comm comm) {
	for (struct bucket *b = table; num_tracked > 0 && b < table + (1 << HASH_BITS); b++) {
		for (struct transfer *t = b->first, *later; t; t = later) {
			later = t->next;
			if (!t->persistent || t->active || t->envelope.comm != comm) continue;
			free_stand_ins(t), track(claim(t->request), MPI_REQUEST_NULL);
		}
	}
}

// The library waits for the communicator's freed requests, which the shim holds. It may also free
// the inactive ones, and reuse their handles.
int shim_Comm_disconnect(const struct mpi *next, MPI_Comm *comm) {
	for (bool waits = comm && *comm != MPI_COMM_WORLD && *comm != MPI_COMM_SELF; waits; yield_turn()) {
		bool held = take_turn();
		waits = sweep(*comm);
		if (!waits) forget_inactive(*comm), hand_back_all(*comm);
		end_turn(held, 0);
	}
	return next->Comm_disconnect(comm);
}
