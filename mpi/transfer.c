//go:build mpi

// No receive is posted before the size of its message is known. Given a message
// that is too long for a contiguous buffer, Open MPI 4.1 writes all of it, past
// the buffer's end. So receives wait in a queue here, and are matched by probing.

#include <limits.h>
#include <sched.h>

#include "bridge.h"

// The tries of one ddt_poll, after which other goroutines and ranks get a turn.
enum { TRIES = 200 };

// The receives that have no message yet, oldest first.
static ddt_transfer *unmatched, **unmatched_end = &unmatched;

static int commit_blocks(int count, const int *lengths, const MPI_Aint *displacements, MPI_Datatype *type) {
	int error = MPI_Type_create_hindexed(count, lengths, displacements, MPI_PACKED, type);
	if (!error && (error = MPI_Type_commit(type))) MPI_Type_free(type);
	return error;
}

int ddt_set_blocks(ddt_transfer *t, int count, const int *lengths, const MPI_Aint *displacements) {
	int error = commit_blocks(count, lengths, displacements, &t->blocks);
	t->has_blocks = !error;
	return error;
}

// commit_long describes more contiguous bytes than an int can count.
static int commit_long(int64_t size, MPI_Datatype *type) {
	int count = (size - 1) / DDT_MAX_BLOCK + 1, lengths[count];
	MPI_Aint displacements[count];
	for (int i = 0; i < count; i++) {
		displacements[i] = (MPI_Aint)i * DDT_MAX_BLOCK;
		lengths[i] = i < count - 1 ? DDT_MAX_BLOCK : size - displacements[i];
	}
	return commit_blocks(count, lengths, displacements, type);
}

static int post(ddt_transfer *t, void *memory, int count, MPI_Datatype type, MPI_Message *message) {
	if (message) return MPI_Imrecv(memory, count, type, message, &t->request);
	return MPI_Isend(memory, count, type, t->peer, t->tag, t->comm, &t->request);
}

static int post_bytes(ddt_transfer *t, void *memory, int64_t size, MPI_Message *message) {
	if (size <= INT_MAX) return post(t, memory, size, MPI_PACKED, message);
	MPI_Datatype type;
	int error = commit_long(size, &type);
	if (error) return error;
	error = post(t, memory, 1, type, message);
	MPI_Type_free(&type); // MPI keeps it until the request completes
	return error;
}

// move starts a send, or the receive of a message that was matched.
static int move(ddt_transfer *t, MPI_Message *message) {
	if (t->received > t->size) {
		// The message must be taken, or its sender would wait for ever.
		t->dropped = malloc(t->received);
		return t->dropped ? post_bytes(t, t->dropped, t->received, message) : MPI_ERR_NO_MEM;
	}
	return t->has_blocks ? post(t, t->memory, 1, t->blocks, message) : post_bytes(t, t->memory, t->size, message);
}

static void finish(ddt_transfer *t, int error) {
	free(t->dropped);
	t->dropped = NULL;
	t->error = error;
	t->stage = DDT_DONE;
}

static void begin(ddt_transfer *t, int error) {
	t->stage = DDT_MOVING;
	if (error) finish(t, error);
}

void ddt_start(ddt_transfer *transfers, int count) {
	for (ddt_transfer *t = transfers; t < transfers + count; t++) {
		t->received = 0;
		switch (t->action) {
		case DDT_NOTHING:
			finish(t, MPI_SUCCESS);
			break;
		case DDT_SEND:
			begin(t, move(t, NULL));
			break;
		case DDT_BARRIER:
			begin(t, MPI_Ibarrier(t->comm, &t->request));
			break;
		case DDT_RECEIVE:
			t->stage = DDT_UNMATCHED;
			t->next = NULL;
			*unmatched_end = t;
			unmatched_end = &t->next;
		}
	}
}

// is_first reports whether no receive older than t accepts the message.
static int is_first(const ddt_transfer *t, const MPI_Status *message) {
	for (const ddt_transfer *older = unmatched; older != t; older = older->next) {
		if (older->comm == t->comm && (older->peer == MPI_ANY_SOURCE || older->peer == message->MPI_SOURCE) &&
		    (older->tag == MPI_ANY_TAG || older->tag == message->MPI_TAG))
			return 0;
	}
	return 1;
}

// match looks for the message of t, in the order that MPI would keep.
static void match(ddt_transfer *t) {
	int peer = t->peer, tag = t->tag, found = 1, error = MPI_SUCCESS;
	MPI_Status status;
	MPI_Message message;
	if (t != unmatched) {
		// A message for an older receive may have come since that one looked.
		error = MPI_Iprobe(peer, tag, t->comm, &found, &status);
		if (!error && !(found && is_first(t, &status))) return;
		if (!error) peer = status.MPI_SOURCE, tag = status.MPI_TAG;
	}
	if (!error) error = MPI_Improbe(peer, tag, t->comm, &found, &message, &status);
	if (!error && !found) return;

	MPI_Count size;
	if (!error) error = MPI_Get_elements_x(&status, MPI_BYTE, &size);
	if (!error) {
		t->source = status.MPI_SOURCE;
		t->received_tag = status.MPI_TAG;
		t->received = size;
		error = move(t, &message);
	}
	begin(t, error);
}

// match_all serves every exchange, since a peer may be waiting for any of them.
static void match_all(void) {
	ddt_transfer **link = &unmatched;
	while (*link) {
		ddt_transfer *t = *link;
		match(t);
		if (t->stage == DDT_UNMATCHED)
			link = &t->next;
		else
			*link = t->next;
	}
	unmatched_end = link;
}

int ddt_poll(ddt_transfer *transfers, int count) {
	for (int tries = 0; tries < TRIES; tries += count) {
		match_all();
		int pending = 0;
		for (ddt_transfer *t = transfers; t < transfers + count; t++) {
			if (t->stage == DDT_MOVING) {
				int done, error = MPI_Test(&t->request, &done, MPI_STATUS_IGNORE);
				if (error || done) finish(t, error);
			}
			pending |= t->stage != DDT_DONE;
		}
		if (!pending) return 1;
	}
	sched_yield();
	return 0;
}
