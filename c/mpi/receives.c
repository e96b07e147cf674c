// Hands a receive back to the library, when the shim could no longer tell when to unpack it.
//
// That is so for one which the program frees in flight, since any call may then tell it of the arrival. The shim
// cancels the receive and posts it again with the program's own datatype. Receives are matched in the order of
// their posting, so all later ones that the shim has taken follow it. And no receive that the shim leaves
// may come behind a taken one that could match the same message: that one is handed back first.

#include "shim.h"

atomic_long num_pending, num_probing;

// The receives that the shim has taken. Those that are active are in the order of their posting.
static struct transfer *oldest, *newest;

// These count the pending ones by their envelopes, which spares most other receives a search.
static int pending_by_envelope[1 << HASH_BITS], pending_wildcards;

static bool has_wildcard(struct envelope e) { return e.source == MPI_ANY_SOURCE || e.tag == MPI_ANY_TAG; }

static int *count_of(struct envelope e) {
	return has_wildcard(e) ? &pending_wildcards : &pending_by_envelope[hash((uintptr_t)e.comm + ((uint64_t)e.source << 32) + e.tag * 31u)];
}

static bool overlap(struct envelope a, struct envelope b) {
	return a.comm == b.comm && (a.source == b.source || a.source == MPI_ANY_SOURCE || b.source == MPI_ANY_SOURCE) &&
	       (a.tag == b.tag || a.tag == MPI_ANY_TAG || b.tag == MPI_ANY_TAG);
}

void count_pending(const struct transfer *t, int change) {
	*count_of(t->envelope) += change, count_under_lock(&num_pending, change);
}

void unlist_receive(struct transfer *t) {
	if (!t->earlier && t != oldest) return;
	*(t->earlier ? &t->earlier->later : &oldest) = t->later;
	*(t->later ? &t->later->earlier : &newest) = t->earlier;
	t->earlier = t->later = NULL;
}

void list_receive(struct transfer *t) {
	unlist_receive(t);
	*(newest ? &newest->later : &oldest) = t;
	t->earlier = newest, newest = t;
}

static int read_receipt(void *kept, MPI_Status *status) { return *status = *(MPI_Status *)kept, MPI_SUCCESS; }

static int free_receipt(void *kept) { return free(kept), MPI_SUCCESS; }

static int cancel_receipt(void *kept, int is_complete) { return (void)kept, (void)is_complete, MPI_SUCCESS; }

// MPICH 5 makes a persistent request inactive once it has given its status.
static void keep_receipt(struct transfer *t, const MPI_Status *status) {
	MPI_Status *kept = must_allocate(1, sizeof *kept);
	*kept = *status, kept->MPI_ERROR = MPI_SUCCESS;
	pmpi.Wait(&t->request, MPI_STATUS_IGNORE);
	pmpi.Grequest_start(read_receipt, free_receipt, cancel_receipt, kept, &t->receipt), pmpi.Grequest_complete(t->receipt);
}

bool settle(struct transfer *t) {
	MPI_Status status;
	int error = MPI_SUCCESS, done = false, cancelled = false;
	while (error == MPI_SUCCESS && !done) error = pmpi.Request_get_status(t->request, &done, &status);
	if (error == MPI_SUCCESS && is_receive(t)) pmpi.Test_cancelled(&status, &cancelled);
	if (cancelled && !t->cancelled) return true;
	if (done) complete(t, error, &status);
	if (error == MPI_SUCCESS && t->persistent && !IS_OPEN_MPI) keep_receipt(t, &status);
	return false;
}

// withdraw reports whether a receive was cancelled for the shim. Otherwise it is complete. The standard
// has that come about whatever other processes do.
static bool withdraw(struct transfer *t) { return (t->cancelled || pmpi.Cancel(&t->request) == MPI_SUCCESS) && settle(t); }

// replace gives a receive that is withdrawn, or inactive, a stand-in in place of its buffer.
static void replace(struct transfer *t) {
	struct selection *s = &t->parts[0].selection;
	struct envelope e = t->envelope;
	(t->persistent ? pmpi.Recv_init : pmpi.Irecv)(s->memory, s->count, s->type, e.source, e.tag, e.comm, &t->stand_in);
	if (t->persistent && t->active) pmpi.Wait(&t->request, MPI_STATUS_IGNORE), pmpi.Start(&t->stand_in);
	if (reporting) tally(RECEIVES, HANDED_BACK, 0);
	unstage_all(t);
}

void hand_back_from(struct transfer *first) {
	MPI_Comm comm = first->envelope.comm;
	// Other threads must wait until the last is posted again.
	count_under_lock(&num_pending, 1);
	// The last goes first, or it could get the message of an earlier one. One that is claimed is being completed.
	for (struct transfer *t = newest, *end = first->earlier; t != end; t = t->earlier) {
		t->withdrawn = t->active && !t->claimed && t->envelope.comm == comm && withdraw(t);
	}
	for (struct transfer *t = first, *later; t; t = later) {
		later = t->later;
		if (t->withdrawn) replace(t);
	}
	count_under_lock(&num_pending, -1);
}

void hand_back_overlapping(struct envelope e) {
	bool held = take_turn();
	struct transfer *t = has_wildcard(e) || pending_wildcards > 0 || *count_of(e) > 0 ? oldest : NULL;
	while (t && (!t->active || t->claimed || !overlap(t->envelope, e))) t = t->later;
	if (t && e.source != MPI_PROC_NULL) note_handed_back(t->parts[0].selection.layout), hand_back_from(t);
	end_turn(held, 0);
}

// One that has arrived, but is not yet waited for, keeps its own request for that.
void hand_back_idle(struct transfer *t) {
	if (t->persistent && !t->active && !t->claimed) t->is_deferred = true, replace(t);
}

void hand_back_all(MPI_Comm comm) {
	struct transfer *t = oldest, *later;
	while (t && (!t->active || t->envelope.comm != comm)) t = t->later;
	if (t) hand_back_from(t);
	for (t = oldest; t; t = later) {
		later = t->later;
		if (t->envelope.comm == comm) hand_back_idle(t);
	}
}

// The persistent receives that the shim has left.
static struct persistent {
	struct persistent *next;
	MPI_Request request;
	struct envelope envelope;
} *persistents[1 << HASH_BITS];

static struct persistent **link_to(MPI_Request request) {
	struct persistent **link = &persistents[hash((uintptr_t)request)];
	while (*link && (*link)->request != request) link = &(*link)->next;
	return link;
}

int note_persistent(struct envelope e, const MPI_Request *request, int error) {
	if (error != MPI_SUCCESS || !request) return error;
	bool held = take_turn();
	struct persistent **link = link_to(*request);
	if (!*link) *link = must_allocate(1, sizeof **link);
	(*link)->request = *request, (*link)->envelope = e;
	return end_turn(held, error);
}

void forget_persistent(MPI_Request request) {
	struct persistent **link = link_to(request), *p = *link;
	if (p) *link = p->next, free(p);
}

void before_start(MPI_Request request) {
	struct persistent *p = *link_to(request);
	if (p) make_way(p->envelope);
}

// While a receive is withdrawn, another thread's probe could see its message.

#define PROBE(name, parameters, ...) \
	int shim_##name parameters { \
		if (!threaded) return next->name(source, tag, comm, __VA_ARGS__); \
		bool held = take_turn(); \
		num_probing++; \
		make_way((struct envelope){comm, source, tag}), end_turn(held, 0); \
		int error = next->name(source, tag, comm, __VA_ARGS__); \
		num_probing--; \
		return error; \
	}

#define IMMEDIATE_PROBE(name, parameters, ...) \
	int shim_##name parameters { \
		bool held = num_pending > 0 && take_turn(); \
		return end_turn(held, next->name(source, tag, comm, __VA_ARGS__)); \
	}

#define PARAMETERS(...) (const struct mpi *next, int source, int tag, MPI_Comm comm, __VA_ARGS__)

PROBE(Probe, PARAMETERS(MPI_Status *status), status)
PROBE(Mprobe, PARAMETERS(MPI_Message *message, MPI_Status *status), message, status)
IMMEDIATE_PROBE(Iprobe, PARAMETERS(int *flag, MPI_Status *status), flag, status)
IMMEDIATE_PROBE(Improbe, PARAMETERS(int *flag, MPI_Message *message, MPI_Status *status), flag, message, status)
