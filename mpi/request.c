//go:build mpi

// A message that is too long must write nothing, and MPI does not see to that: given
// a contiguous buffer, Open MPI writes the whole message, past the buffer's end. So a
// receive goes one of two ways.
//
// Probed, it waits in a queue here until its message's size is known. It can then go
// in place, but it advances only while Go polls.
//
// Posted, it advances in any call of MPI. It always lands in its own buffer.

#include <limits.h>
#include <sched.h>

#include "bridge.h"

enum {
	TRIES = 200,         // of one ddt_poll, after which other goroutines and ranks get a turn
	MAX_BLOCK = 1 << 30, // a length that fits the int counts of MPI
	HEADROOM = 64 << 10, // by which a posted receive is longer than its View, to learn the length of a long message
	BUFFER_UNIT = 4096,
};

// GUARD is a gap and one more byte at the end of a posted buffer. They make it
// discontiguous, and such a buffer Open MPI does not overrun. Under the standard
// ABI, any library may turn out to be Open MPI.
#if defined(OPEN_MPI) || defined(MPI_ABI_VERSION)
enum { GUARD = 2 };
#else
enum { GUARD = 0 };
#endif

// Datatypes

static int commit(int error, MPI_Datatype *made, ddt_handle *type) {
	if (!error && (error = MPI_Type_commit(made))) MPI_Type_free(made);
	*type = error ? 0 : (ddt_handle)*made;
	return error;
}

int ddt_free_type(ddt_handle type) {
	return type && ddt_ready() == DDT_READY ? MPI_Type_free(&(MPI_Datatype){(MPI_Datatype)type}) : MPI_SUCCESS;
}

int ddt_commit_bytes(int size, ddt_handle *type) {
	MPI_Datatype made;
	return commit(MPI_Type_contiguous(size, MPI_BYTE, &made), &made, type);
}

// commit_long describes contiguous bytes, which may be more than an int can count.
static int commit_long(int64_t size, int guarded, ddt_handle *type) {
	int count = (size - 1) / MAX_BLOCK + 1, lengths[count + 1];
	MPI_Aint displacements[count + 1];
	for (int i = 0; i < count; i++) {
		displacements[i] = (MPI_Aint)i * MAX_BLOCK;
		lengths[i] = i < count - 1 ? MAX_BLOCK : size - displacements[i];
	}
	displacements[count] = size + 1, lengths[count] = 1;
	MPI_Datatype made;
	return commit(MPI_Type_create_hindexed(count + guarded, lengths, displacements, MPI_PACKED, &made), &made, type);
}

int ddt_commit_vectors(const ddt_vector *vectors, int count, int word, ddt_handle *type) {
	// MPICH copies element by element, so wide ones are several times faster.
	MPI_Datatype made, element = word == 8 ? MPI_UINT64_T : word == 4 ? MPI_UINT32_T : MPI_PACKED;
	if (count == 1)
		return commit(MPI_Type_create_hvector(vectors->count, vectors->length / word, vectors->stride, element, &made), &made, type);

	int *lengths = calloc(count, sizeof *lengths);
	MPI_Aint *displacements = calloc(count, sizeof *displacements);
	MPI_Datatype *members = calloc(count, sizeof *members);
	int n = 0, error = lengths && displacements && members ? MPI_SUCCESS : MPI_ERR_NO_MEM;
	for (; n < count && !error; n += !error) {
		const ddt_vector *v = &vectors[n];
		lengths[n] = v->count > 1 ? 1 : v->length / word;
		displacements[n] = v->displacement;
		members[n] = element;
		if (v->count > 1) error = MPI_Type_create_hvector(v->count, v->length / word, v->stride, element, &members[n]);
	}
	if (!error) error = MPI_Type_create_struct(count, lengths, displacements, members, &made);
	while (n--) {
		if (members[n] != element) MPI_Type_free(&members[n]);
	}
	free(lengths), free(displacements), free(members);
	return commit(error, &made, type);
}

// Buffers

int ddt_release(ddt_request *r) {
	int error = ddt_free_type(r->buffer_type);
	free(r->buffer);
	r->buffer = NULL, r->capacity = 0, r->buffer_type = 0;
	return error;
}

int ddt_reserve(ddt_request *r, int64_t size) {
	if (size <= r->capacity) return 1;
	ddt_release(r);
	if (size > INTPTR_MAX - BUFFER_UNIT) return 0;
	size += -size & (BUFFER_UNIT - 1);
	if (posix_memalign(&r->buffer, BUFFER_UNIT, size) != 0) return 0;
	r->capacity = size;
	return 1;
}

// Starting

static int peer_of(const ddt_request *r) { return r->peer == DDT_ANY_SOURCE ? MPI_ANY_SOURCE : r->peer; }

static int tag_of(const ddt_request *r) { return r->tag == DDT_ANY_TAG ? MPI_ANY_TAG : r->tag; }

// move starts a send, or a receive: of the message if there is one, and otherwise posted.
static int move(ddt_request *r, void *memory, int count, MPI_Datatype type, MPI_Message *message) {
	if (r->action == DDT_SEND) return MPI_Isend(memory, count, type, r->peer, r->tag, (MPI_Comm)r->comm, &r->request);
	if (message) return MPI_Imrecv(memory, count, type, message, &r->request);
	return MPI_Irecv(memory, count, type, peer_of(r), tag_of(r), (MPI_Comm)r->comm, &r->request);
}

static int move_bytes(ddt_request *r, void *memory, int64_t size, MPI_Message *message) {
	if (size <= INT_MAX) return move(r, memory, size, MPI_PACKED, message);
	ddt_handle type;
	int error = commit_long(size, 0, &type);
	if (!error) error = move(r, memory, 1, (MPI_Datatype)type, message);
	ddt_free_type(type); // MPI keeps it until the request completes
	return error;
}

// move_stream sends size bytes, or receives a message of that size. One that does not
// fill the View goes to the buffer; so does a long one, or its sender would wait for ever.
static int move_stream(ddt_request *r, int64_t size, MPI_Message *message) {
	r->in_buffer = !r->memory || size != r->size;
	if (r->in_buffer) return ddt_reserve(r, size) ? move_bytes(r, r->buffer, size, message) : MPI_ERR_NO_MEM;
	if (r->type) return move(r, (void *)r->memory, 1, (MPI_Datatype)r->type, message);
	return move_bytes(r, (void *)r->memory, size, message);
}

static int post_receive(ddt_request *r) {
	r->in_buffer = 1;
	if (!ddt_reserve(r, r->size + HEADROOM + GUARD)) return MPI_ERR_NO_MEM;
	if (!GUARD) return move_bytes(r, r->buffer, r->size + HEADROOM, NULL);
	int error = r->buffer_type ? MPI_SUCCESS : commit_long(r->capacity - GUARD, 1, &r->buffer_type);
	return error ? error : move(r, r->buffer, 1, (MPI_Datatype)r->buffer_type, NULL);
}

static void advance(ddt_request *r, int stage, int error) {
	r->stage = error ? DDT_DONE : stage;
	r->error = error;
}

// The probes and probed receives that have no message yet, oldest first.
static ddt_request *unmatched, **unmatched_end = &unmatched;

static void start(ddt_request *r, int post) {
	r->received = r->truncated = r->in_buffer = 0;
	if (r->peer == DDT_NO_RANK) {
		advance(r, DDT_DONE, MPI_SUCCESS);
	} else if (r->action == DDT_SEND) {
		advance(r, DDT_MOVING, move_stream(r, r->size, NULL));
	} else if (r->action == DDT_RECEIVE && post) {
		advance(r, DDT_POSTED, post_receive(r));
	} else if (r->action == DDT_RECEIVE || r->action == DDT_PROBE) {
		advance(r, DDT_UNMATCHED, MPI_SUCCESS);
		r->next = NULL;
		*unmatched_end = r;
		unmatched_end = &r->next;
	} else {
		advance(r, DDT_MOVING, ddt_start_collective(r));
	}
}

// Polling

static int record(ddt_request *r, const MPI_Status *status) {
	MPI_Count size = 0;
	int error = MPI_Get_elements_x(status, MPI_BYTE, &size);
	r->source = status->MPI_SOURCE, r->received_tag = status->MPI_TAG, r->received = size;
	return error;
}

// is_first reports whether no receive older than r accepts the message.
static int is_first(const ddt_request *r, const MPI_Status *message) {
	for (const ddt_request *older = unmatched; older != r; older = older->next) {
		if (older->action == DDT_RECEIVE && older->comm == r->comm &&
		    (older->peer == DDT_ANY_SOURCE || older->peer == message->MPI_SOURCE) &&
		    (older->tag == DDT_ANY_TAG || older->tag == message->MPI_TAG))
			return 0;
	}
	return 1;
}

// match looks for the message of r, in the order that MPI would keep.
static void match(ddt_request *r) {
	int peer = peer_of(r), tag = tag_of(r), found, error;
	MPI_Status status;
	if (r != unmatched || r->action == DDT_PROBE) {
		// A message for an older receive may have come since that one looked.
		error = MPI_Iprobe(peer, tag, (MPI_Comm)r->comm, &found, &status);
		if (!error && !(found && is_first(r, &status))) return;
		if (error || r->action == DDT_PROBE) {
			advance(r, DDT_DONE, error ? error : record(r, &status));
			return;
		}
		peer = status.MPI_SOURCE, tag = status.MPI_TAG;
	}
	MPI_Message message;
	error = MPI_Improbe(peer, tag, (MPI_Comm)r->comm, &found, &message, &status);
	if (!error && !found) return;
	if (!error) error = record(r, &status);
	advance(r, DDT_MOVING, error ? error : move_stream(r, r->received, &message));
}

// match_all serves every goroutine's receives, since a peer may be waiting for any of them.
static void match_all(void) {
	ddt_request **link = &unmatched;
	while (*link) {
		ddt_request *r = *link;
		match(r);
		if (r->stage == DDT_UNMATCHED)
			link = &r->next;
		else
			*link = r->next;
	}
	unmatched_end = link;
}

static int is_truncation(int error) {
	int class;
	return error && MPI_Error_class(error, &class) == MPI_SUCCESS && class == MPI_ERR_TRUNCATE;
}

static void test(ddt_request *r) {
	MPI_Status status;
	int done, error = MPI_Test(&r->request, &done, r->stage == DDT_POSTED ? &status : MPI_STATUS_IGNORE);
	if (!error && !done) return;
	if (r->stage == DDT_POSTED && is_truncation(error)) {
		error = record(r, &status);
		// The library may count only what it took, or nothing.
		r->truncated = r->received <= r->size + HEADROOM;
		if (r->truncated) r->received = r->size + HEADROOM + 1;
	} else if (r->stage == DDT_POSTED && !error) {
		error = record(r, &status);
	}
	advance(r, DDT_DONE, error);
}

static ddt_state test_all(ddt_request *requests, int count) {
	match_all();
	int pending = 0;
	for (ddt_request *r = requests; r < requests + count; r++) {
		if (r->stage == DDT_MOVING || r->stage == DDT_POSTED) test(r);
		pending |= r->stage != DDT_DONE;
	}
	return pending ? DDT_PENDING : DDT_READY;
}

static ddt_state poll_all(ddt_request *requests, int count) {
	for (int tries = 0; tries < TRIES; tries += count) {
		if (test_all(requests, count) == DDT_READY) return DDT_READY;
	}
	sched_yield();
	return DDT_PENDING;
}

ddt_state ddt_start(uintptr_t requests, int count, int post) {
	ddt_state state = ddt_ready();
	for (int i = 0; i < count && state == DDT_READY; i++) start((ddt_request *)requests + i, post);
	return state;
}

ddt_state ddt_poll(uintptr_t requests, int count) {
	ddt_state state = ddt_ready();
	return state == DDT_READY ? poll_all((ddt_request *)requests, count) : state;
}

ddt_state ddt_test(uintptr_t requests, int count) {
	ddt_state state = ddt_ready();
	return state == DDT_READY ? test_all((ddt_request *)requests, count) : state;
}

ddt_state ddt_run(uintptr_t requests, int count, int post) {
	ddt_state state = ddt_start(requests, count, post);
	return state == DDT_READY ? poll_all((ddt_request *)requests, count) : state;
}

int ddt_progress(ddt_handle comm) {
	// A probe that finds a message returns without more work, so this one has a tag that nobody sends.
	enum { UNUSED_TAG = 32767 };
	match_all();
	int found, error = MPI_Iprobe(MPI_ANY_SOURCE, UNUSED_TAG, (MPI_Comm)comm, &found, MPI_STATUS_IGNORE);
	sched_yield();
	return error;
}
