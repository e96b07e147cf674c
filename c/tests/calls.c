// Makes every kind of point-to-point call that the shim takes, on two ranks.

#include <assert.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "arrays.h"

enum { REQUESTS = 20 };

static int handled;

static void test_modes(void) {
	static char attached[1 << 20];
	int size;
	void *detached;
	MPI_Buffer_attach(attached, sizeof attached);
	__typeof__(&MPI_Send) blocking[] = {MPI_Send, MPI_Ssend, MPI_Rsend, MPI_Bsend};
	__typeof__(&MPI_Isend) others[] = {MPI_Isend, MPI_Issend, MPI_Irsend, MPI_Ibsend,
	                                   MPI_Send_init, MPI_Ssend_init, MPI_Rsend_init, MPI_Bsend_init};
	for (int mode = 0; mode < 12; mode++) {
		for (int count = N; count <= LONG; count += LONG - N) {
			MPI_Request receive, send = MPI_REQUEST_NULL;
			MPI_Status status;
			MPI_Recv_init(in, LONG, spaced, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &receive);
			for (int round = 0; round < 2; round++) {
				MPI_Start(&receive);
				MPI_Barrier(WORLD);
				if (mode < 4) blocking[mode](out, count, spaced, peer, mode, WORLD);
				else if (send == MPI_REQUEST_NULL) others[mode - 4](out, count, spaced, peer, mode, WORLD, &send);
				if (mode >= 8) MPI_Startall(1, &send);
				MPI_Wait(&send, MPI_STATUS_IGNORE), MPI_Wait(&receive, &status);
				observe("mode", &status);
			}
			MPI_Wait(&receive, MPI_STATUS_IGNORE);
			observe("inactive", NULL);
			MPI_Request_free(&receive);
			if (mode >= 8) MPI_Request_free(&send);
		}
	}
	MPI_Buffer_detach(&detached, &size);
}

// complete_some returns how many requests it has ended.
static int complete_some(int way, int n, MPI_Request *requests) {
	int flag = 1, index, count = 0, indices[2 * REQUESTS];
	MPI_Status statuses[2 * REQUESTS], *ignored = MPI_STATUSES_IGNORE;
	switch (way) {
	case 0: return MPI_Waitall(n, requests, statuses), n;
	case 1: return MPI_Testall(n, requests, &flag, ignored), flag * n;
	case 2: return MPI_Waitany(n, requests, &index, MPI_STATUS_IGNORE), 1;
	case 3: return MPI_Testany(n, requests, &index, &flag, statuses), flag;
	case 4: return MPI_Waitsome(n, requests, &count, indices, ignored), count;
	case 5: return MPI_Testsome(n, requests, &count, indices, statuses), count;
	case 6:
		for (int i = 0; i < n; i++) MPI_Test(&requests[i], &flag, MPI_STATUS_IGNORE), count += flag;
		return count == n ? n : 0;
#if MPI_VERSION * 100 + MPI_SUBVERSION >= 401
	case 7: return MPI_Request_get_status_all(n, requests, &flag, statuses), flag * n;
#endif
	default:
		for (int i = 0; i < n; i++) MPI_Request_get_status(requests[i], &flag, MPI_STATUS_IGNORE), count += flag;
		return count == n ? n : 0;
	}
}

static void test_completion(void) {
	for (int way = 0; way < 9; way++) {
		MPI_Request requests[2 * REQUESTS];
		for (int i = 0; i < REQUESTS; i++) {
			// The types are freed in flight, and their handles reused.
			MPI_Datatype t = vector(N, 1 + i % 3);
			MPI_Irecv(in + 3 * N * i, 1, t, peer, i, WORLD, &requests[2 * i]);
			MPI_Isend(out + i, 1, t, peer, i, WORLD, &requests[2 * i + 1]);
			MPI_Type_free(&t);
		}
		for (int done = 0; done < 2 * REQUESTS;) done += complete_some(way, 2 * REQUESTS, requests);
		observe("completion", NULL);
		MPI_Waitall(2 * REQUESTS, requests, (MPI_Status[2 * REQUESTS]){0});
		observe("nothing arrives twice", NULL);
	}
}

static void test_bottom(void) {
	int near[2 * N] = {0}, lengths[] = {N, N};
	MPI_Aint addresses[2];
	MPI_Datatype t;
	MPI_Get_address(in, &addresses[0]), MPI_Get_address(near, &addresses[1]);
	MPI_Type_create_hindexed(2, lengths, addresses, spaced, &t), MPI_Type_commit(&t);
	MPI_Sendrecv(out, 2 * N, MPI_INT, peer, 0, MPI_BOTTOM, 1, t, peer, 0, WORLD, MPI_STATUS_IGNORE);
	MPI_Sendrecv(MPI_BOTTOM, 1, t, peer, 0, in + LONG, 2 * N, MPI_INT, peer, 0, WORLD, MPI_STATUS_IGNORE);
	observe("bottom", NULL);
	MPI_Type_free(&t);
}

static void count_error(MPI_Comm *comm, int *error, ...) { (void)comm, (void)error, handled++; }

static void observe_error(const char *what, int error) {
	int class;
	MPI_Error_class(error, &class);
	note("%s: class %d, handled %d", what, class, handled > 0), handled = 0;
}

static void test_errors(MPI_Errhandler handler) {
	MPI_Comm comm;
	MPI_Status status, statuses[2] = {0};
	MPI_Request request, requests[2];
	MPI_Comm_dup(WORLD, &comm);
	MPI_Comm_set_errhandler(comm, handler), MPI_Comm_set_errhandler(WORLD, handler);
	for (int count = N; count <= LONG; count += LONG - N) {
		if (rank == 0) {
			for (int i = 0; i < 2; i++) MPI_Send(out, 2 * count, MPI_INT, peer, 0, comm);
			MPI_Send(out, N, MPI_INT, peer, 0, comm);
			continue;
		}
		observe_error("truncated", MPI_Recv(in, count, spaced, peer, 0, comm, &status));
		observe("truncated", NULL);
		MPI_Irecv(in, count, spaced, peer, 0, comm, &requests[0]);
		MPI_Irecv(in + 2 * LONG, N, spaced, peer, 0, comm, &requests[1]);
		observe_error("truncated in a list", MPI_Waitall(2, requests, statuses));
		observe_error("its status", statuses[0].MPI_ERROR);
		MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
		observe("truncated in a list", NULL);
	}
	MPI_Datatype uncommitted;
	MPI_Type_vector(N, 1, 2, MPI_INT, &uncommitted);
	observe_error("uncommitted", MPI_Send(out, 1, uncommitted, peer, 0, comm));
	observe_error("no type", MPI_Send(out, 1, MPI_DATATYPE_NULL, peer, 0, comm));
	observe_error("bad rank", MPI_Isend(out, N, spaced, 7, 0, comm, &request));
	observe_error("bad tag", MPI_Recv(in, N, spaced, peer, -7, comm, &status));
	observe_error("bad source", MPI_Irecv(in, N, spaced, 7, 0, comm, &request));
	observe_error("bad count", MPI_Send(out, -1, spaced, peer, 0, comm));
	observe_error("short stream", MPI_Pack(out, N, spaced, in, 4 * N - 1, &(int){0}, comm));
	observe("errors", NULL);
	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
	MPI_Type_free(&uncommitted), MPI_Comm_free(&comm);
}

static void test_large_counts(void) {
#if MPI_VERSION >= 4
	MPI_Datatype t;
	MPI_Count position = 0;
	MPI_Type_create_subarray_c(2, (MPI_Count[]){N, 3}, (MPI_Count[]){N, 1}, (MPI_Count[]){0, 1}, MPI_ORDER_C, MPI_INT, &t);
	MPI_Type_commit(&t);
	MPI_Pack_c(out, 2, t, in, sizeof in, &position, WORLD), observe("pack_c", NULL);
	MPI_Sendrecv_c(out, 2, t, peer, 0, in, 2, t, peer, 0, WORLD, MPI_STATUS_IGNORE), observe("sendrecv_c", NULL);
	MPI_Count counts[] = {1, 1};
	MPI_Aint bytes[] = {16 * N, 0};
	MPI_Datatype types[] = {t, t};
	MPI_Alltoallw_c(out, counts, bytes, types, in, counts, bytes, types, WORLD), observe("alltoallw_c", NULL);
	MPI_Type_free(&t);
#endif
}

// The rounds are enough for generated code to take over.
static void *churn(void *argument) {
	int tag = (intptr_t)argument, mine[4 * N], theirs[4 * N] = {0}, stream[N];
	uint64_t sum = 0;
	for (int round = 0; round < 20; round++) {
		MPI_Datatype t = vector(N, 2 + round % 3);
		MPI_Request requests[2];
		scribble(mine, sizeof mine, round + tag + rank);
		MPI_Irecv(theirs, 1, t, peer, tag, WORLD, &requests[0]), MPI_Isend(mine, N, spaced, peer, tag, WORLD, &requests[1]);
		MPI_Type_free(&t);
		for (int i = 0; i < 500; i++) {
			MPI_Pack(mine + i % 7, N, spaced, stream, sizeof stream, &(int){0}, WORLD);
			sum += digest(stream, sizeof stream);
		}
		MPI_Waitall(2, requests, (MPI_Status[2]){0});
		for (int i = 0; i < 500; i++) MPI_Unpack(stream, sizeof stream, &(int){0}, theirs + 1 + i % 2, N, spaced, WORLD);
		sum += digest(theirs, sizeof theirs);
	}
	return (void *)sum;
}

static void test_threads(void) {
	pthread_t threads[3];
	void *sum;
	for (intptr_t i = 0; i < 3; i++) pthread_create(&threads[i], NULL, churn, (void *)i);
	for (int i = 0; i < 3; i++) pthread_join(threads[i], &sum), note("thread: %p", sum);
}

// The last element is unpacked last.
static void *watch(void *request) {
	for (int done = 0; !done; sched_yield()) MPI_Request_get_status(*(MPI_Request *)request, &done, MPI_STATUS_IGNORE);
	return (void *)(intptr_t)in[2 * LONG - 2];
}

static void test_watchers(void) {
	for (int round = 0; round < 100; round++) {
		MPI_Request request;
		pthread_t thread;
		void *seen;
		out[LONG - 1] = round;
		MPI_Irecv(in, LONG, spaced, rank, 0, WORLD, &request);
		pthread_create(&thread, NULL, watch, &request);
		MPI_Send(out, LONG, MPI_INT, rank, 0, WORLD);
		note("watched: %p", watch(&request));
		pthread_join(thread, &seen), note("watched too: %p", seen);
		MPI_Wait(&request, MPI_STATUS_IGNORE);
	}
}

static atomic_int stops;

static void *poll_until_stopped(void *request) {
	for (int done; !stops; sched_yield()) MPI_Request_get_status(*(MPI_Request *)request, &done, MPI_STATUS_IGNORE);
	return NULL;
}

static void test_polling_beside_a_wait(void) {
	MPI_Request request;
	pthread_t thread;
#if defined MPICH_NUMVERSION && MPICH_NUMVERSION >= 50000000
	if (!getenv("DDT_MPI")) return; // This library crashes by itself, unless the shim takes the request.
#endif
	MPI_Recv_init(in, N, spaced, 0, 0, MPI_COMM_SELF, &request);
	pthread_create(&thread, NULL, poll_until_stopped, &request);
	for (int round = 0; round < 20000; round++) {
		out[N - 1] = round;
		MPI_Start(&request), MPI_Send(out, N, MPI_INT, 0, 0, MPI_COMM_SELF), MPI_Wait(&request, MPI_STATUS_IGNORE);
		assert(in[2 * N - 2] == round);
	}
	stops = 1;
	pthread_join(thread, NULL), MPI_Request_free(&request);
	reset();
}

static void test_is_complete(void) {
#if defined MPICH_NUMVERSION && MPICH_NUMVERSION >= 50000000
	MPI_Request request;
	MPI_Status status;
	for (int is_persistent = 0; is_persistent < 2; is_persistent++) {
		(is_persistent ? MPI_Recv_init : MPI_Irecv)(in, N, spaced, peer, 0, WORLD, &request);
		if (is_persistent) MPI_Start(&request);
		MPI_Send(out, N, spaced, peer, 0, WORLD);
		while (!MPIX_Request_is_complete(request)) MPIX_Stream_progress(MPIX_STREAM_NULL);
		observe("is complete", NULL);
		MPI_Wait(&request, &status), observe("and only once", &status);
	}
	MPI_Request_free(&request);
#endif
}

static void test_replace(void) {
	for (int count = N; count <= LONG; count += LONG - N) {
		MPI_Status status;
		scribble(in, sizeof in, count + rank);
		MPI_Sendrecv_replace(in, count, spaced, peer, 0, peer, 0, WORLD, &status), observe("replace", &status);
		scribble(in, sizeof in, count + rank);
		if (rank == 0) MPI_Sendrecv_replace(in, count, spaced, peer, 0, peer, 0, WORLD, &status);
		else MPI_Sendrecv(out, count / 2, MPI_INT, peer, 0, in, count, MPI_INT, peer, 0, WORLD, &status);
		observe("replaced in part", &status);
	}
}

int main(int argc, char **argv) {
	start_with_arrays(argc, argv, MPI_THREAD_MULTIPLE);
	test_modes();
	test_completion();
	test_replace();
	test_is_complete();
	test_bottom();
	MPI_Errhandler handler;
	MPI_Comm_create_errhandler(count_error, &handler);
	test_errors(handler), test_errors(MPI_ERRORS_RETURN);
	MPI_Errhandler_free(&handler);
	test_large_counts();
	test_threads();
	test_watchers();
	test_polling_beside_a_wait();
	MPI_Type_free(&spaced);
	return MPI_Finalize();
}
