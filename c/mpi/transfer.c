// Stages messages in buffers: packs them before they are sent, and unpacks them once received.

#include "shim.h"

// Given a message that is too long for a contiguous buffer, Open MPI writes past its end. So
// there a receive's last byte lies beyond a gap.
enum { GAP = 1, MAX_CACHED_TYPES = 256 };

static bool has_gap(const struct part *p) { return IS_OPEN_MPI && p->use == RECEIVES; }

// Types of packed bytes are kept by their size, without a gap and with one. The first size to need a slot keeps it.
static struct cached {
	atomic_int size;
	MPI_Datatype type;
} cache[2][MAX_CACHED_TYPES];

bool make_bytes_type(int n, const int *lengths, const MPI_Aint *displacements, MPI_Datatype *type) {
	return pmpi.Type_create_hindexed(n, lengths, displacements, MPI_PACKED, type) == MPI_SUCCESS &&
	       pmpi.Type_commit(type) == MPI_SUCCESS;
}

static bool find_type(struct part *p, int size, bool gap) {
	struct cached *slot = &cache[gap][hash(size) % MAX_CACHED_TYPES];
	if (slot->size == size) return p->type = slot->type, true;
	if (!make_bytes_type(1 + gap, (int[]){size - gap, 1}, (MPI_Aint[]){0, size - 1 + GAP}, &p->type)) return false;
	bool locked = lock();
	p->owns_type = slot->size != 0;
	if (!p->owns_type) slot->type = p->type, slot->size = size;
	unlock(locked);
	return true;
}

bool find_dense_type(struct part *p, int size) { return find_type(p, size, false); }

void free_cached_types(void) {
	for (int i = 0; i < 2 * MAX_CACHED_TYPES; i++) {
		struct cached *slot = &cache[i % 2][i / 2];
		if (atomic_exchange(&slot->size, -1) > 0) pmpi.Type_free(&slot->type);
	}
}

bool stage(struct part *p, enum use use) {
	p->use = use, p->count = has_gap(p) ? 1 : p->selection.size, p->type = MPI_PACKED, p->owns_type = false;
	p->capacity = p->selection.size + (has_gap(p) ? GAP : 0), p->offset = 0;
	p->buffer = get_buffer(p->capacity);
	if (p->buffer && (!has_gap(p) || find_type(p, p->selection.size, true))) return true;
	unstage(p);
	return leave(use, NO_MEMORY);
}

void unstage(struct part *p) {
	if (p->owns_type) pmpi.Type_free(&p->type);
	if (p->buffer && p->capacity > 0) put_buffer(p->buffer - p->offset, p->capacity);
	release(&p->selection);
}

// A buffer shares no byte with the program's data, so only a fault in ddt fails a move.
static void must(bool moved) {
	if (!moved) say("%s", engine ? engine->error_message() : "a forked child cannot complete its parent's requests"), abort();
}

void fill(struct part *p) {
	int64_t size = p->selection.size;
	must(pack(&p->selection, p->buffer));
	if (has_gap(p)) p->buffer[size - 1 + GAP] = p->buffer[size - 1];
	if (reporting && p->use != COLLECTIVE_RECEIVES) tally(p->use == RECEIVES ? SENDS : p->use, TAKEN, size);
}

int error_class(int error) {
	int class = error;
	if (error != MPI_SUCCESS) pmpi.Error_class(error, &class);
	return class;
}

// received returns the bytes that a message has left in a buffer of the given size.
static int64_t received(int64_t size, int error, const MPI_Status *status) {
	int cancelled, length;
	if (error != MPI_SUCCESS && error_class(error) != MPI_ERR_TRUNCATE) return 0;
	pmpi.Test_cancelled(status, &cancelled);
	if (cancelled) return 0;
	pmpi.Get_count(status, MPI_BYTE, &length);
	// A truncated message fills the buffer, and Open MPI then gives its whole length. Over UCX, MPICH
	// writes none of it, and gives any length.
	if (length == MPI_UNDEFINED || length >= size) return size;
	return error == MPI_SUCCESS ? length : 0;
}

void deliver(struct part *p, int error, const MPI_Status *status) {
	int64_t whole = p->selection.size;
	int64_t size = p->use == RECEIVES ? received(whole, error, status) : error == MPI_SUCCESS ? whole : 0;
	if (has_gap(p) && size == whole) p->buffer[size - 1] = p->buffer[size - 1 + GAP];
	if (size > 0) must(unpack(&p->selection, p->buffer, size));
	if (reporting) tally(p->use, TAKEN, size);
}

static bool is_sent(const struct part *p) { return p->use == SENDS || p->use == COLLECTIVE_SENDS; }

struct transfer *new_transfer(int max_parts) {
	struct transfer *t = malloc(sizeof *t + max_parts * sizeof *t->parts);
	static const struct transfer empty; // A copy is much faster than the compiler's way of clearing it.
	if (t) *t = empty, t->request = t->stand_in = t->receipt = MPI_REQUEST_NULL;
	return t;
}

// A collective does not say how much has come, and may bring less than its receiver names. So its buffers begin
// with what the memory holds, which is also what one in place sends.
void begin(struct transfer *t) {
	for (int i = 0; i < t->num_parts; i++) {
		if (t->parts[i].use != RECEIVES) fill(&t->parts[i]);
	}
	if (is_receive(t)) list_receive(t);
	if (is_receive(t) && !t->active) count_pending(t, 1);
	t->active = t->num_parts > 0, t->cancelled = false;
}

static void deactivate(struct transfer *t) {
	if (t->active && is_receive(t)) count_pending(t, -1);
	t->active = false;
}

void complete(struct transfer *t, int error, const MPI_Status *status) {
	for (int i = 0; t->active && i < t->num_parts; i++) {
		if (!is_sent(&t->parts[i])) deliver(&t->parts[i], error, status);
	}
	deactivate(t);
}

void unstage_all(struct transfer *t) {
	deactivate(t);
	if (is_receive(t)) unlist_receive(t);
	for (; t->num_parts > 0; t->num_parts--) unstage(&t->parts[t->num_parts - 1]);
}

void free_stand_ins(struct transfer *t) {
	if (t->stand_in != MPI_REQUEST_NULL) pmpi.Request_free(&t->stand_in);
	if (t->receipt != MPI_REQUEST_NULL) pmpi.Request_free(&t->receipt);
}

void free_transfer(struct transfer *t) {
	unstage_all(t);
	free(t->arguments);
	free(t);
}
