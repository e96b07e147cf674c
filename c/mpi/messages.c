// Sends and receives: blocking, non-blocking and persistent.

#include <limits.h>

#include "shim.h"

enum kind { BLOCKING, IMMEDIATE, PERSISTENT };

static inline bool stage_message(struct part *p, enum use use, enum kind kind, const void *memory, MPI_Count count, MPI_Datatype type,
                                 int peer) {
	if (peer == MPI_PROC_NULL) return leave(use, UNUSUAL_ARGUMENTS);
	if (!choose(&p->selection, use, memory, count, type, kind == PERSISTENT)) return false;
	if (use == RECEIVES && kind != BLOCKING && is_often_handed_back(p->selection.layout)) {
		return release(&p->selection), leave(use, SHARED_ENVELOPE);
	}
	return stage(p, use);
}

static inline struct transfer *stage_request(enum use use, enum kind kind, const void *memory, MPI_Count count, MPI_Datatype type,
                                             struct envelope e) {
	struct part p;
	if (!stage_message(&p, use, kind, memory, count, type, e.source)) return NULL;
	struct transfer *t = new_transfer(1);
	if (t) t->parts[t->num_parts++] = p, t->envelope = e, t->persistent = kind == PERSISTENT;
	else unstage(&p), leave(use, NO_MEMORY);
	return t;
}

// A blocking receive is over before another can be freed, unless there are threads.
static inline void before_blocking(MPI_Comm comm, int source, int tag) {
	if (threaded) make_way((struct envelope){comm, source, tag});
}

// A blocking receive gets a status of the shim's own, marked as a request is.
enum { NO_SOURCE = INT_MIN };

static MPI_Status *mark_status(MPI_Status *own, const MPI_Status *status) {
	if (status != MPI_STATUS_IGNORE && !status) return NULL; // The library refuses it.
	*own = status == MPI_STATUS_IGNORE ? (MPI_Status){0} : *status;
	own->MPI_SOURCE = NO_SOURCE;
	return own;
}

static void end_receive(struct part *p, int error, const MPI_Status *own, MPI_Status *status) {
	if (own && own->MPI_SOURCE != NO_SOURCE) {
		deliver(p, error, own);
		if (status != MPI_STATUS_IGNORE) *status = *own;
	}
	unstage(p);
}

#define STAGED(p) (p).buffer, (p).count, (p).type

#define SEND(name, Count) \
	int shim_##name(const struct mpi *next, const void *memory, Count count, MPI_Datatype type, int peer, int tag, MPI_Comm comm) { \
		struct part p; \
		if (!stage_message(&p, SENDS, BLOCKING, memory, count, type, peer)) return next->name(memory, count, type, peer, tag, comm); \
		fill(&p); \
		int error = next->name(STAGED(p), peer, tag, comm); \
		unstage(&p); \
		return error; \
	}

#define RECV(name, Count) \
	int shim_##name(const struct mpi *next, void *memory, Count count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, \
	                MPI_Status *status) { \
		struct part p; \
		before_blocking(comm, peer, tag); \
		if (!stage_message(&p, RECEIVES, BLOCKING, memory, count, type, peer)) { \
			return next->name(memory, count, type, peer, tag, comm, status); \
		} \
		MPI_Status room, *own = mark_status(&room, status); \
		int error = next->name(STAGED(p), peer, tag, comm, own); \
		end_receive(&p, error, own, status); \
		return error; \
	}

#define SENDRECV(name, Count) \
	int shim_##name(const struct mpi *next, const void *out, Count out_count, MPI_Datatype out_type, int to, int out_tag, \
	                void *in, Count in_count, MPI_Datatype in_type, int from, int in_tag, MPI_Comm comm, MPI_Status *status) { \
		struct part s, r; \
		before_blocking(comm, from, in_tag); \
		bool sends = stage_message(&s, SENDS, BLOCKING, out, out_count, out_type, to); \
		bool receives = stage_message(&r, RECEIVES, BLOCKING, in, in_count, in_type, from); \
		if (sends) fill(&s), out = s.buffer, out_count = s.count, out_type = s.type; \
		if (receives) in = r.buffer, in_count = r.count, in_type = r.type; \
		MPI_Status room, *own = receives ? mark_status(&room, status) : status; \
		int error = next->name(out, out_count, out_type, to, out_tag, in, in_count, in_type, from, in_tag, comm, own); \
		if (sends) unstage(&s); \
		if (receives) end_receive(&r, error, own, status); \
		return error; \
	}

#define REPLACE(name, Count) \
	int shim_##name(const struct mpi *next, void *memory, Count count, MPI_Datatype type, int to, int out_tag, int from, \
	                int in_tag, MPI_Comm comm, MPI_Status *status) { \
		struct part p; \
		before_blocking(comm, from, in_tag); \
		if (to == MPI_PROC_NULL || from == MPI_PROC_NULL ? !leave(SENDS, UNUSUAL_ARGUMENTS) \
		                                                 : !choose(&p.selection, SENDS, memory, count, type, false) || !stage(&p, RECEIVES)) { \
			return next->name(memory, count, type, to, out_tag, from, in_tag, comm, status); \
		} \
		fill(&p); \
		MPI_Status room, *own = mark_status(&room, status); \
		int error = next->name(STAGED(p), to, out_tag, from, in_tag, comm, own); \
		end_receive(&p, error, own, status); \
		return error; \
	}

// open_request takes a turn, and then begins a transfer unless another thread's probe forbids that.
static inline struct transfer *open_request(struct transfer *t, bool *held) {
	if (t && !is_receive(t) && !t->persistent) begin(t);
	*held = t && take_turn();
	if (!t || !is_receive(t)) return t;
	if (t->persistent) return list_receive(t), t;
	if (num_probing == 0) return begin(t), t;
	free_transfer(t), leave(RECEIVES, SHARED_ENVELOPE), end_turn(*held, 0);
	return NULL;
}

#define REQUEST(name, Count, use, kind) \
	int shim_##name(const struct mpi *next, void *memory, Count count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, \
	                MPI_Request *request) { \
		bool held; \
		struct envelope e = {comm, peer, tag}; \
		struct transfer *t = open_request(stage_request(use, kind, memory, count, type, e), &held); \
		if (!t) { \
			if (use == RECEIVES && kind == IMMEDIATE) make_way(e); \
			int error = next->name(memory, count, type, peer, tag, comm, request); \
			return use == RECEIVES && kind == PERSISTENT ? note_persistent(e, request, error) : error; \
		} \
		MPI_Request before = mark_request(request); \
		t->claimed = true; \
		int error = next->name(STAGED(t->parts[0]), peer, tag, comm, request); \
		track(t, made_request(request, before, error)); \
		return end_turn(held, error); \
	}

#define SEND_MODE(blocking, immediate, form, Count) \
	SEND(blocking##form, Count) \
	REQUEST(immediate##form, Count, SENDS, IMMEDIATE) \
	REQUEST(blocking##_init##form, Count, SENDS, PERSISTENT)

#define DEFINE(form, Count) \
	SEND_MODE(Send, Isend, form, Count) \
	SEND_MODE(Ssend, Issend, form, Count) \
	SEND_MODE(Rsend, Irsend, form, Count) \
	SEND_MODE(Bsend, Ibsend, form, Count) \
	RECV(Recv##form, Count) \
	REQUEST(Irecv##form, Count, RECEIVES, IMMEDIATE) \
	REQUEST(Recv_init##form, Count, RECEIVES, PERSISTENT) \
	SENDRECV(Sendrecv##form, Count) \
	REPLACE(Sendrecv_replace##form, Count)

DEFINE(, int)
SINCE_MPI_4(DEFINE(_c, MPI_Count))
