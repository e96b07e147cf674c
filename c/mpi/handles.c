// Knows which datatypes are committed, and reads one back once its uses have paid for that. Many programs
// make a datatype for each message, so one that is not read costs only an entry in a table.

#include "shim.h"

// A verdict stands for the next uses of its count, since weighing each would show in the time of a short message.
struct memo {
	int count;
	uint8_t verdict, left, granted;
};

struct committed {
	struct committed *next;
	MPI_Datatype handle;
	MPI_Count size; // or -1
	int users;      // the table, and each selection
	bool is_freed;  // by the program, while it was selected
	bool is_refused;
	struct layout *_Atomic layout;
	struct memo memos[NUM_USES];
};

struct handles handles[1 << HASH_BITS];
atomic_bool has_committed;

static struct committed *spare;

static inline struct committed *look_up(MPI_Datatype handle) {
	struct committed *c = LOAD(handles[hash((uintptr_t)handle)].first);
	while (c && c->handle != handle) c = c->next;
	return c;
}

static inline void retire(struct committed *c) {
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
	struct committed *_Atomic *bucket = &handles[hash((uintptr_t)handle)].first;
	bool locked = lock();
	struct committed *first = *bucket, **link = &first;
	while (*link && (*link)->handle != handle) link = &(*link)->next;
	struct committed *c = *link;
	bool defers = c && frees && c->users > 1;
	if (c) *link = c->next, c->is_freed = defers;
	atomic_store_explicit(bucket, first, memory_order_release);
	unlock(locked);
	if (c) drop(c);
	return defers;
}

static inline bool take_fresh(struct handles *h, MPI_Datatype handle) { return LOAD(h->fresh) == handle && (STORE(h->fresh, 0), true); }

static void remember(MPI_Datatype handle) {
	struct handles *h = &handles[hash((uintptr_t)handle)];
	take_fresh(h, handle);
	if (h->first) forget(handle, false);
	bool locked = lock();
	struct committed *c = spare ? spare : malloc(sizeof *c);
	if (c) {
		spare = spare ? spare->next : NULL;
		// To clear the whole struct would take as long as all the rest.
		c->next = h->first, c->handle = handle, c->size = -1, c->users = 1, c->is_refused = false;
		atomic_init(&c->layout, NULL), memset(c->memos, 0, sizeof c->memos);
		atomic_store_explicit(&h->first, c, memory_order_release), STORE(has_committed, true);
	}
	unlock(locked);
}

// So many new datatypes are to be fresh ones, and the next that is looked at counts for those that were.
static atomic_int skips, skipped;

int shim_Type_commit(const struct mpi *next, MPI_Datatype *type) {
	enum { PASSES = 2 }; // to send and to receive
	int error = next->Type_commit(type), left = LOAD(skips);
	if (error != MPI_SUCCESS || !is_running) return error;
	struct handles *h = &handles[hash((uintptr_t)*type)];
	if (left <= 0 || LOAD(h->first) || LOAD(h->fresh)) remember(*type);
	else STORE(h->fresh, *type), STORE(h->passes, PASSES), STORE(skips, left - 1), STORE(skipped, LOAD(skipped) + 1);
	return error;
}

int shim_Type_dup(const struct mpi *next, MPI_Datatype old, MPI_Datatype *type) {
	int error = next->Type_dup(old, type);
	bool locked = lock(), is_committed = error == MPI_SUCCESS && (look_up(old) || handles[hash((uintptr_t)old)].fresh == old);
	unlock(locked);
	if (is_committed) remember(*type);
	return error;
}

int shim_Type_free(const struct mpi *next, MPI_Datatype *type) {
	struct handles *h = type ? &handles[hash((uintptr_t)*type)] : NULL;
	if (!h || take_fresh(h, *type) || !LOAD(h->first) || !forget(*type, true)) return next->Type_free(type);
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
// The first reading of a process brings the shim's pages in.
static int64_t least_spent = SHARE * 15000;

static struct account accounts[ACCOUNTS];

enum { MAX_SKIPS = 60 };

static int failures; // since a datatype last paid

static inline bool has_paid(struct account *a, struct committed *c, int64_t count, int more) {
	bool locked = lock();
	int64_t bytes = count < MAX_STAGED && c->size < MAX_STAGED ? count * c->size : MAX_STAGED;
	int64_t spent = a->spent += (CALL_COST + bytes / (IS_OPEN_MPI ? 8 : 2)) * (1 + more + LOAD(skipped)), level = a->level;
	bool pays = a->pays, is_due = spent >= least_spent && spent >= (SHARE * READ_COST << level);
	failures = pays ? 0 : failures + (failures < 2 * MAX_SKIPS);
	// The number varies, so as not to fall into step with the program.
	STORE(skipped, 0), STORE(skips, failures / 2 - (int)(hash(spent) % 8));
	unlock(locked);
	if (pays || !is_due) return pays;
	return spent >= SHARE * (READ_COST + ENTRY_COST * count_entries(c->handle));
}

static enum verdict read_and_judge(struct committed *c, struct account *a, enum use use, int64_t count, bool repeats) {
	struct layout *l = find_layout(c->handle), *none = NULL;
	if (l && !atomic_compare_exchange_strong(&c->layout, &none, l)) drop_layout(l), l = none;
	enum verdict verdict = l ? judge(l, c->handle, use, count, repeats, &(int){0}) : UNUSUAL_TYPE;
	bool pays = verdict == TAKEN && count * measures_of(l)->blocks * BLOCK_COST > 4 * (READ_COST + ENTRY_COST * count_entries(c->handle));
	bool locked = lock();
	c->is_refused = !l, least_spent = 0;
	*a = (struct account){0, pays ? 0 : a->level + (a->level < MAX_LEVEL), pays};
	if (pays) failures = 0, STORE(skips, 0);
	unlock(locked);
	return verdict;
}

static inline enum verdict consider(struct committed *c, enum use use, int64_t count, bool repeats, int *more) {
	struct layout *l = c->layout;
	if (count < 0) return UNUSUAL_ARGUMENTS;
	if (l) return judge(l, c->handle, use, count, repeats, more);
	if (c->is_refused || (c->size < 0 && (pmpi.Type_size_x(c->handle, &c->size) || c->size < 0))) return UNUSUAL_TYPE;
	struct account *a = &accounts[hash(c->size) % ACCOUNTS];
	if (!repeats && mode < ALWAYS && !has_paid(a, c, count, *more)) return COLD;
	return *more = 0, read_and_judge(c, a, use, count, repeats);
}

// decide has a verdict stand for twice as many uses each time that the same count comes again.
static __attribute__((noinline)) enum verdict decide(struct committed *c, enum use use, int64_t count, bool repeats, struct memo last) {
	int more = last.count == count && !repeats && mode < ALWAYS ? 2 * last.granted + 1 : 0;
	if (more > UINT8_MAX) more = UINT8_MAX;
	enum verdict verdict = consider(c, use, count, repeats, &more);
	bool locked = lock();
	c->memos[use] = (struct memo){count, verdict, more, more};
	unlock(locked);
	return verdict;
}

// recall needs the lock. It returns NUM_VERDICTS if the use must be decided.
static inline enum verdict recall(struct memo *m, int64_t count) {
	return m->left > 0 && m->count == count ? m->left--, m->verdict : NUM_VERDICTS;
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
	// A callback of MPI_Finalize may still make calls, but the shim has no later chance to tidy up.
	if (!LOAD(is_running)) return leave(use, UNUSUAL_ARGUMENTS);
	struct handles *h = &handles[hash((uintptr_t)type)];
	if (type && LOAD(h->fresh) == type) remember(type);
	bool locked = lock();
	struct committed *c = look_up(type);
	enum verdict verdict = !c ? NOT_DERIVED : repeats ? NUM_VERDICTS : recall(&c->memos[use], count);
	if (verdict != TAKEN && verdict != NUM_VERDICTS) return unlock(locked), leave(use, verdict);
	struct memo last = c->memos[use];
	c->users++, unlock(locked);
	if (verdict != TAKEN) verdict = decide(c, use, count, repeats, last);
	return verdict == TAKEN ? select_in(s, use, c, memory, count) : (drop(c), leave(use, verdict));
}

bool reselect(struct selection *s, enum use use, const struct selection *chosen, const void *memory, MPI_Count count) {
	bool locked = lock();
	chosen->committed->users++;
	unlock(locked);
	return select_in(s, use, chosen->committed, memory, count);
}

void release(struct selection *s) { drop(s->committed); }
