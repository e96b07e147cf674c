// Frees requests in flight, on two ranks.

#include "arrays.h"

static void test_cancel_and_free(void) {
	MPI_Request request;
	MPI_Status status;
	int cancelled;
	MPI_Irecv(in, N, spaced, peer, 99, WORLD, &request);
	MPI_Cancel(&request), MPI_Wait(&request, &status), MPI_Test_cancelled(&status, &cancelled);
	observe(cancelled ? "cancelled" : "not cancelled", NULL);

	MPI_Irecv(in, N, spaced, peer, 1, WORLD, &request), MPI_Request_free(&request);
	MPI_Barrier(WORLD);
	MPI_Isend(out, N, spaced, peer, 1, WORLD, &request), MPI_Request_free(&request);
	MPI_Isend(out, LONG / 2, spaced, peer, 2, WORLD, &request), MPI_Request_free(&request);
	MPI_Recv(in + 2 * N, LONG, spaced, peer, 2, WORLD, &status);
	MPI_Barrier(WORLD);
	observe("freed", &status);

	MPI_Sendrecv(out, N, spaced, MPI_PROC_NULL, 0, in, N, spaced, MPI_PROC_NULL, 0, WORLD, &status);
	observe("no peer", &status);
}

static void free_receive(void *memory, int source, int tag, MPI_Comm comm) {
	MPI_Request request;
	MPI_Irecv(memory, N, spaced, source, tag, comm, &request), MPI_Request_free(&request);
}

// The receiver learns of the arrival from a call that the shim does not define, and then reuses the memory.
static void test_any_call_tells(void) {
	MPI_Win window;
	int *flag, one = 1, sum;
	MPI_Win_allocate(sizeof *flag, sizeof *flag, MPI_INFO_NULL, WORLD, &flag, &window), MPI_Win_fence(0, window);
	for (int way = 0; way < 4; way++) {
		MPI_Comm comm;
		if (rank == 1) free_receive(in, peer, 0, WORLD);
		MPI_Barrier(WORLD);
		if (rank == 0) MPI_Ssend(out, N, spaced, peer, 0, WORLD);
		if (way == 0) MPI_Exscan(&one, &sum, 1, MPI_INT, MPI_SUM, WORLD);
		if (way == 1) MPI_Reduce_scatter_block(out, &sum, 1, MPI_INT, MPI_BOR, WORLD);
		if (way == 2) MPI_Comm_split(WORLD, 0, 0, &comm), MPI_Comm_free(&comm);
		if (way == 3) MPI_Put(&one, 1, MPI_INT, peer, 0, 1, MPI_INT, window), MPI_Win_fence(0, window);
		observe("told", NULL);
		MPI_Barrier(WORLD), observe("not written again", NULL);
	}
	MPI_Win_free(&window);
}

// Receives that match the same messages get them in their order, whichever is freed, and whoever moves their data.
static void test_order(void) {
	enum { RECEIVES = 5 };
	srandom(1);
	for (int round = 0; round < 300; round++) {
		MPI_Request requests[RECEIVES];
		int early = random() % (RECEIVES + 1), is_persistent[RECEIVES];
		for (int i = 0; i < RECEIVES; i++) {
			int source = random() % 3 ? peer : MPI_ANY_SOURCE, tag = random() % 3 ? 5 : MPI_ANY_TAG;
			MPI_Datatype type = random() % 4 ? spaced : MPI_INT;
			is_persistent[i] = random() % 3 == 0;
			(is_persistent[i] ? MPI_Recv_init : MPI_Irecv)(in + 2 * N * i, N, type, source, tag, WORLD, &requests[i]);
			if (is_persistent[i]) MPI_Start(&requests[i]);
		}
		MPI_Barrier(WORLD);
		for (int i = 0; i <= RECEIVES; i++) {
			for (int j = 0; i == early && j < RECEIVES; j++) {
				if (random() % 3 == 0) MPI_Request_free(&requests[j]);
			}
			if (i < RECEIVES) MPI_Ssend(out + N * i, N - i, MPI_INT, peer, 5, WORLD);
		}
		MPI_Barrier(WORLD);
		for (int i = 0; i < RECEIVES; i++) {
			MPI_Status status;
			int count, cancelled;
			MPI_Wait(&requests[i], &status), MPI_Get_count(&status, MPI_INT, &count), MPI_Test_cancelled(&status, &cancelled);
			note("receive %d: %d, tag %d, cancelled %d", i, count, status.MPI_TAG, cancelled);
		}
		note("order: %lx", digest(in, 2 * N * RECEIVES * sizeof *in));
		// A persistent receive that has been handed back serves again.
		for (int i = 0; i < RECEIVES; i++) {
			if (requests[i] == MPI_REQUEST_NULL) continue;
			MPI_Start(&requests[i]), MPI_Send(out + round + i, N, MPI_INT, peer, 5, WORLD);
			MPI_Wait(&requests[i], MPI_STATUS_IGNORE), MPI_Request_free(&requests[i]);
		}
		note("again: %lx", digest(in, 2 * N * RECEIVES * sizeof *in));
		MPI_Barrier(WORLD);
	}
	reset();
}

// Neither the datatype nor the communicator need outlive the posting.
static void test_freed_handles(void) {
	MPI_Comm comm;
	MPI_Request requests[2];
	MPI_Datatype t = vector(N, 3);
	MPI_Comm_dup(WORLD, &comm);
	for (int i = 0; rank == 1 && i < 2; i++) MPI_Irecv(in + 3 * N * i, 1, t, peer, 0, comm, &requests[i]);
	MPI_Type_free(&t);
	if (rank == 1) MPI_Comm_free(&comm), MPI_Request_free(&requests[0]);
	MPI_Barrier(WORLD);
	for (int i = 0; rank == 0 && i < 2; i++) MPI_Ssend(out + N * i, N, MPI_INT, peer, 0, comm);
	if (rank == 0) MPI_Comm_free(&comm);
	else MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
	MPI_Barrier(WORLD), observe("freed handles", NULL);
}

static void test_session(void) {
#if defined MPICH_NUMVERSION && MPICH_NUMVERSION >= 50000000
	MPI_Session session;
	MPI_Group group;
	MPI_Comm comm;
	MPI_Request request;
	MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session), MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
	MPI_Comm_create_from_group(group, "freed", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
	MPI_Isend(out, N, spaced, peer, 0, comm, &request), MPI_Request_free(&request);
	MPI_Recv(in, N, spaced, peer, 0, comm, MPI_STATUS_IGNORE), MPI_Barrier(comm);
	MPI_Comm_free(&comm), MPI_Group_free(&group);
	note("session: %d", MPI_Session_finalize(&session)), observe("session", NULL);
#endif
}

static void test_disconnect(void) {
	MPI_Comm comm;
	MPI_Request request;
	MPI_Comm_dup(WORLD, &comm);
	MPI_Irecv(in, N, spaced, peer, 0, comm, &request), MPI_Request_free(&request);
	MPI_Issend(out, N, spaced, peer, 0, comm, &request), MPI_Request_free(&request);
#if !defined MPICH_NUMVERSION || MPICH_NUMVERSION >= 50000000
	MPI_Recv_init(in + 2 * N, N, spaced, peer, 0, comm, &request); // It may stay, as it is inactive.
#else
	MPI_Barrier(comm), MPI_Barrier(comm); // This library does not wait.
#endif
	MPI_Comm_disconnect(&comm);
	observe("disconnected", NULL);

	MPI_Request reused[4];
	for (int i = 0; i < 4; i++) MPI_Recv_init(in + LONG + i, 1, MPI_INT, peer, 0, WORLD, &reused[i]), MPI_Start(&reused[i]);
	for (int i = 0; i < 4; i++) MPI_Send(out + i, 1, MPI_INT, peer, 0, WORLD);
	for (int i = 0; i < 4; i++) MPI_Wait(&reused[i], MPI_STATUS_IGNORE), MPI_Request_free(&reused[i]);
	observe("handles reused", NULL);
}

static int at_finalize(MPI_Comm comm, int key, void *value, void *state) {
	MPI_Barrier(WORLD);
	MPI_Ssend(out, N, spaced, peer, 3, WORLD);
	MPI_Barrier(WORLD);
	observe("in MPI_Finalize", NULL);
	return MPI_Type_free(&spaced);
}

static int test_finalize(void) {
	int key;
	MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_finalize, &key, NULL);
	MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL), MPI_Comm_free_keyval(&key);
	free_receive(in, peer, 3, WORLD);
	return MPI_Finalize();
}

int main(int argc, char **argv) {
	start_with_arrays(argc, argv, MPI_THREAD_SINGLE);
	test_cancel_and_free();
	test_any_call_tells();
	test_order();
	test_freed_handles();
	test_disconnect();
	test_session();
	return test_finalize();
}
