// Knows which datatypes are committed, and reads one back once its uses have paid for that. Many programs
// make a datatype for each message, so one that is not read costs only an entry in a table.

#include "shim.h"

struct committed {
	struct committed *next;
	MPI_Datatype handle;
	MPI_Count size; // or -1
	int users;      // the table, and each selection
	bool is_freed;  // by the program, while it was selected
	bool is_refused;
	struct layout *_Atomic layout;
};

struct committed *_Atomic committed[1 << HASH_BITS];
atomic_long num_committed;

static struct committed *spare;

static struct committed *acquire(MPI_Datatype handle) {
	bool locked = lock();
	struct committed *c = atomic_load_explicit(&committed[hash((uintptr_t)handle)], memory_order_relaxed);
	while (c && c->handle != handle) c = c->next;
	if (c) c->users++;
	unlock(locked);
	return c;
}

static void retire(struct committed *c) {
	if (c->layout) drop_layout(c->layout);
	if (c->is_freed) pmpi.Type_free(&c->handle);
	bool locked = lock();
	c->next = spare, spare = c;
	unlock(locked);
}

static inline void drop(struct committed *c) {
	bool locked = lock(), last = --c->users == 0;
	unlock(locked);
	if (last) retire(c);
}

// forget takes a handle out of the table. If it is to be freed but is still selected, the last
// selection does that, and forget returns true.
static bool forget(MPI_Datatype handle, bool frees) {
	struct committed *_Atomic *bucket = &committed[hash((uintptr_t)handle)];
	if (!atomic_load_explicit(bucket, memory_order_relaxed)) return false;
	bool locked = lock();
	struct committed *first = *bucket, **link = &first;
	while (*link && (*link)->handle != handle) link = &(*link)->next;
	struct committed *c = *link;
	bool defers = c && frees && c->users > 1;
	if (c) *link = c->next, c->is_freed = defers, count_under_lock(&num_committed, -1);
	atomic_store_explicit(bucket, first, memory_order_release);
	unlock(locked);
	if (c) drop(c);
	return defers;
}

static void remember(MPI_Datatype handle) {
	struct committed *_Atomic *bucket = &committed[hash((uintptr_t)handle)];
	forget(handle, false);
	bool locked = lock();
	struct committed *c = spare ? spare : malloc(sizeof *c);
	if (c) {
		spare = spare ? spare->next : NULL;
		*c = (struct committed){*bucket, handle, .size = -1, .users = 1};
		atomic_store_explicit(bucket, c, memory_order_release);
		count_under_lock(&num_committed, 1);
	}
	unlock(locked);
}

int shim_Type_commit(const struct mpi *next, MPI_Datatype *type) {
	int error = next->Type_commit(type);
	if (error == MPI_SUCCESS && is_running) remember(*type);
	return error;
}

int shim_Type_dup(const struct mpi *next, MPI_Datatype old, MPI_Datatype *type) {
	int error = next->Type_dup(old, type);
	struct committed *c = error == MPI_SUCCESS ? acquire(old) : NULL;
	if (c) remember(*type), drop(c);
	return error;
}

int shim_Type_free(const struct mpi *next, MPI_Datatype *type) {
	if (!type || !forget(*type, true)) return next->Type_free(type);
	*type = MPI_DATATYPE_NULL;
	return MPI_SUCCESS;
}

// An account adds up the least nanoseconds that the library can have spent on datatypes of one size. Those that
// are made anew for each call so come to be read too, and then each time for as long as that pays.
struct account {
	int64_t spent;
	int level; // The next reading waits for twice as much with each.
	bool pays;
};

enum { ACCOUNTS = 256, MAX_LEVEL = 6, CALL_COST = 40, READ_COST = 700, ENTRY_COST = 8 };

static struct account accounts[ACCOUNTS];

static inline bool has_paid(struct account *a, struct committed *c, int64_t count) {
	bool locked = lock();
	int64_t bytes = count < MAX_STAGED && c->size < MAX_STAGED ? count * c->size : MAX_STAGED;
	int64_t spent = a->spent += CALL_COST + bytes / (IS_OPEN_MPI ? 8 : 2), level = a->level;
	bool pays = a->pays;
	unlock(locked);
	if (pays || spent < (SHARE * READ_COST << level)) return pays;
	return spent >= SHARE * (READ_COST + ENTRY_COST * count_entries(c->handle));
}

static enum verdict read_and_judge(struct committed *c, struct account *a, enum use use, int64_t count, bool repeats) {
	struct layout *l = find_layout(c->handle), *none = NULL;
	if (l && !atomic_compare_exchange_strong(&c->layout, &none, l)) drop_layout(l), l = none;
	enum verdict verdict = l ? judge(l, c->handle, use, count, repeats) : UNUSUAL_TYPE;
	bool pays = verdict == TAKEN && count * measures_of(l)->blocks * BLOCK_COST > 4 * (READ_COST + ENTRY_COST * count_entries(c->handle));
	bool locked = lock();
	c->is_refused = !l;
	*a = (struct account){0, pays ? 0 : a->level + (a->level < MAX_LEVEL), pays};
	unlock(locked);
	return verdict;
}

static inline enum verdict consider(struct committed *c, enum use use, int64_t count, bool repeats) {
	struct layout *l = c->layout;
	if (count < 0) return UNUSUAL_ARGUMENTS;
	if (l) return judge(l, c->handle, use, count, repeats);
	if (c->is_refused || (c->size < 0 && (pmpi.Type_size_x(c->handle, &c->size) || c->size < 0))) return UNUSUAL_TYPE;
	struct account *a = &accounts[hash(c->size) % ACCOUNTS];
	return repeats || mode >= ALWAYS || has_paid(a, c, count) ? read_and_judge(c, a, use, count, repeats) : COLD;
}

// select_in takes over a reference to c.
static inline bool select_in(struct selection *s, enum use use, struct committed *c, const void *memory, int64_t count) {
	const struct measures *m = measures_of(c->layout);
	*s = (struct selection){c, c->layout, (char *)memory, count, count * m->size,
	                        m->true_lb, m->true_lb + m->true_extent + (count - 1) * m->extent, c->handle};
	// MPI_BOTTOM is null, and needs absolute addresses. No memory lies in the first page.
	if ((intptr_t)memory + s->lo < 4096) return drop(c), leave(use, UNUSUAL_ARGUMENTS);
	if (may_be_on_device(s->memory + s->lo, s->memory + s->hi - 1)) return drop(c), leave(use, ON_DEVICE);
	return true;
}

bool choose(struct selection *s, enum use use, const void *memory, MPI_Count count, MPI_Datatype type, bool repeats) {
	struct committed *c = acquire(type);
	if (!c) return leave(use, NOT_DERIVED);
	// A callback of MPI_Finalize may still make calls, but the shim has no later chance to tidy up.
	enum verdict verdict = is_running ? consider(c, use, count, repeats) : UNUSUAL_ARGUMENTS;
	return verdict == TAKEN ? select_in(s, use, c, memory, count) : (drop(c), leave(use, verdict));
}

bool reselect(struct selection *s, enum use use, const struct selection *chosen, const void *memory, MPI_Count count) {
	bool locked = lock();
	chosen->committed->users++;
	unlock(locked);
	return select_in(s, use, chosen->committed, memory, count);
}

void release(struct selection *s) { drop(s->committed); }
