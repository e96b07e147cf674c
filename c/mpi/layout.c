// Keeps one layout for all datatypes with the same contents, decides which uses of it the shim takes, and
// moves its bytes: in C at first, where it can, and in the engine once it is hot.

#include <limits.h>

#include "shim.h"

// A shape is one count of a layout as a single instance, which is what generated code moves.
struct shape {
	int64_t count;
	ddt_type type;
	ddt_kernel kernels[2]; // to pack and to unpack
	atomic_bool is_hot[2];
	atomic_int credit[2], warm_ups[2];
};

enum { MAX_SHAPES = 4, COUNT_CLASSES = 12 };

struct layout {
	struct description description; // It comes first, for measures_of.
	// The table's lock guards these.
	long users;
	int64_t spent, receives, handed_back;
	bool was_used;
	struct trial *trials[NUM_USES][COUNT_CLASSES];

	// The type is set before it is announced here, and does not change later.
	_Atomic enum { UNIMPORTED, IMPORTED, REFUSED } stage;
	ddt_type type;
	bool is_dense; // which only the engine can tell of a list
	atomic_int num_shapes;
	struct shape shapes[MAX_SHAPES];
};

// The layouts that were last read stay, so that a datatype which is made again finds its history.
enum { KEPT_LAYOUTS = 1024, MAX_KEPT_WORDS = 2 << 20 };

static struct layout *kept[KEPT_LAYOUTS];
static size_t kept_words;

// import_mutex lets one thread at a time give a layout its types.
static pthread_mutex_t import_mutex = PTHREAD_MUTEX_INITIALIZER;

void drop_layout(struct layout *l) {
	bool locked = lock(), last = --l->users == 0;
	unlock(locked);
	if (!last) return;
	if (engine && l->type) {
		for (int i = 0; i < l->num_shapes; i++) engine->free(l->shapes[i].type);
		engine->free(l->type);
	}
	for (int i = 0; i < NUM_USES * COUNT_CLASSES; i++) free(l->trials[i / COUNT_CLASSES][i % COUNT_CLASSES]);
	free(l->description.words), free(l);
}

static uint64_t digest(const struct description *d) {
	uint64_t sum = 0;
	for (size_t i = 0; i < d->num_words; i++) sum = (sum << 23 | sum >> 41) + d->words[i] * 0x9e3779b97f4a7c15;
	return hash(sum ^ sum >> 32);
}

static bool are_alike(const struct description *a, const struct description *b) {
	return a->num_words == b->num_words && memcmp(a->words, b->words, a->num_words * sizeof *a->words) == 0;
}

struct layout *find_layout(MPI_Datatype type) {
	struct description d;
	if (!describe(type, &d)) return free(d.words), NULL;
	struct layout **slot = &kept[digest(&d) % KEPT_LAYOUTS], *evicted = NULL;
	bool locked = lock();
	struct layout *l = *slot;
	if (l && are_alike(&l->description, &d)) {
		l->users++;
	} else if ((l = calloc(1, sizeof *l))) {
		l->description = d, l->users = 1, d.words = NULL;
		size_t words = kept_words + d.num_words - (*slot ? (*slot)->description.num_words : 0);
		if (words <= MAX_KEPT_WORDS) evicted = *slot, *slot = l, kept_words = words, l->users++;
	}
	unlock(locked);
	if (evicted) drop_layout(evicted);
	if (!d.words) watch_for_devices();
	free(d.words);
	return l;
}

void note_handed_back(struct layout *l) {
	bool locked = lock();
	l->handed_back++;
	unlock(locked);
}

bool is_often_handed_back(struct layout *l) {
	bool locked = lock(), is_often = l->handed_back > 2 + l->receives++ / 256;
	unlock(locked);
	return is_often && mode < ALWAYS;
}

// MPICH 4 cuts a long, packed message into fragments at multiples of 8 bytes. A receiver that uses
// its own datatype fails if a fragment ends inside an element. A collective may pass on what it receives.
static bool may_cut_elements(const struct measures *m, enum use use, double size) {
#if defined MPICH_NUMVERSION && MPICH_NUMVERSION < 50000000
	const int64_t shortest_fragment = 2048;
#else
	const int64_t shortest_fragment = INT64_MAX;
#endif
	return size > shortest_fragment && use >= SENDS && use != RECEIVES && 8 % m->element_sizes != 0;
}

// likely_gains is the guess that holds until a trial. It takes only what has gained with every CPU tried. A
// message pays for a buffer and one more copy, and Open MPI has tight loops for blocks at one stride.
static bool likely_gains(const struct description *d, enum use use, double blocks, double size) {
	bool is_one_stride = d->nest.num_blocks == 1 && d->nest.num_loops <= 1 && d->measures.blocks > 1;
	if (use == PACKS || use == UNPACKS) return size <= 64 * blocks;
	if (IS_OPEN_MPI) return blocks >= 256 && size <= (is_one_stride ? 4 : 16) * blocks;
	return blocks >= 16 && size <= 128 * blocks;
}

// What the engine costs, in nanoseconds: to load, and to take a layout and each word of its description.
enum { LOAD_COST = 3000000, IMPORT_COST = 30000, WORD_COST = 20 };
// Beside blocks that average more than this, no library's bookkeeping counts.
enum { LONGEST_BLOCK = 8 << 10 };

static void import(struct layout *l, MPI_Datatype type) {
	int64_t segments;
	bool has_engine = load_engine();
	pthread_mutex_lock(&import_mutex);
	if (l->stage == UNIMPORTED) {
		bool ok = has_engine && import_datatype(type, &l->type) && engine->count_segments(l->type, 1, &segments) == DDT_OK;
		l->is_dense = ok && segments == 1;
		l->stage = ok ? IMPORTED : REFUSED;
	}
	pthread_mutex_unlock(&import_mutex);
}

// weigh counts a use, under the lock. It reports whether the shim wants it, and whether that has paid for the engine.
static inline bool weigh(struct layout *l, enum use use, int64_t count, double blocks, double size, int *more, bool *is_hot) {
	static int64_t spent_on_all;
	const struct description *d = &l->description;
	int class = (63 - __builtin_clzll(count)) / 2;
	struct trial **trial = &l->trials[use][class < COUNT_CLASSES ? class : COUNT_CLASSES - 1];
	if (!*trial && (*trial = malloc(sizeof **trial))) start_trials(*trial, likely_gains(d, use, blocks, size), digest(d));
	// A layout that only the engine can move has nothing to try until that has it.
	bool can_move = d->nest.num_blocks > 0 || l->stage == IMPORTED, takes = *trial && (!can_move || takes_use(*trial, more));
	// The engine may win where C has lost.
	if (l->stage == UNIMPORTED && (takes || likely_gains(d, use, blocks, size))) {
		int64_t cost = (20 + blocks * BLOCK_COST + size / 16) * (1 + *more);
		l->spent += cost, spent_on_all += cost;
		*is_hot = l->spent >= SHARE * (IMPORT_COST + WORD_COST * (int64_t)d->num_words) && (engine || spent_on_all >= SHARE * LOAD_COST);
	}
	return takes && (can_move || (*trial)->takes);
}

enum verdict judge(struct layout *l, MPI_Datatype type, enum use use, int64_t count, bool repeats, int *more) {
	const struct description *d = &l->description;
	const struct measures *m = &d->measures;
	double each = l->stage == IMPORTED && l->is_dense ? 1 : m->blocks, blocks = count * each, size = (double)count * m->size;
	bool is_nest = d->nest.num_blocks > 0, is_hot = false, takes = true;
	if (blocks <= 1 || (each == 1 && m->size == m->extent)) return DENSE;
	if (size > (use <= UNPACKS ? INT_MAX : MAX_STAGED) || (double)count * m->extent > 0x1p62) return TOO_LARGE;
	if (may_cut_elements(m, use, size)) return CUT_ELEMENTS;
	if (mode < ALWAYS && size > blocks * LONGEST_BLOCK) return LONG_BLOCKS;

	bool locked = lock();
	if (mode >= ALWAYS) is_hot = !is_nest || l->was_used, l->was_used = true; // Both ways of moving get their turn.
	else takes = weigh(l, use, count, blocks, size, more, &is_hot);
	unlock(locked);
	if (l->stage == UNIMPORTED && (is_hot || (repeats && takes))) import(l, type);
	if (is_nest || (l->stage == IMPORTED && engine)) return takes ? TAKEN : NO_GAIN;
	return l->stage == UNIMPORTED ? COLD : engine ? UNUSUAL_TYPE : NO_ENGINE;
}

static struct shape *add_shape(struct layout *l, int n, int64_t count) {
	struct shape *shape = &l->shapes[n];
	pthread_mutex_lock(&import_mutex);
	bool added = l->num_shapes == n && engine->construct(&(ddt_call){DDT_CONTIGUOUS, &l->type, {count}}, &shape->type) == DDT_OK;
	if (added) shape->count = count, l->num_shapes++;
	pthread_mutex_unlock(&import_mutex);
	return added ? shape : NULL;
}

static inline struct shape *find_shape(struct layout *l, int64_t count) {
	int n = l->num_shapes;
	for (int i = 0; i < n; i++) {
		if (l->shapes[i].count == count) return &l->shapes[i];
	}
	return n < MAX_SHAPES ? add_shape(l, n, count) : NULL;
}

// verify has the library pack the memory, which after a move either way must give the stream.
static void verify(const struct selection *s, const char *stream, int64_t size, bool unpacked) {
	char *want = malloc(s->size);
	int position = 0;
	MPI_Datatype from_lo; // Some libraries refuse to pack from MPI_BOTTOM.
	if (!want) say("verify: there is no memory for %lld bytes", (long long)s->size), abort();
	// Some libraries skip the padding of a long double.
	memcpy(want, stream, size);
	pmpi.Type_create_hindexed(1, &(int){s->count}, &(MPI_Aint){-s->lo}, s->type, &from_lo), pmpi.Type_commit(&from_lo);
	pmpi.Pack(s->memory + s->lo, 1, from_lo, want, s->size, &position, MPI_COMM_SELF);
	pmpi.Type_free(&from_lo);
	for (int64_t i = 0; i < size; i++) {
		if (want[i] == stream[i]) continue;
		say("verify: after %s %lld instances of %lld bytes, ddt and the library differ at byte %lld of the stream",
		    unpacked ? "unpacking" : "packing", (long long)s->count, (long long)(s->size / s->count), (long long)i);
		abort();
	}
	free(want);
}

static bool move_in_engine(const struct selection *s, struct shape *shape, char *stream, int64_t size, bool unpacks) {
	ddt_view view = {s->memory + s->lo, s->hi - s->lo, shape ? shape->type : s->layout->type, shape ? 1 : s->count, -s->lo};
	ddt_kernel kernel = {0};
	if (engine->transfer(&view, unpacks, stream, size, shape && !shape->is_hot[unpacks] ? &kernel : NULL) != DDT_OK) return false;
	if (kernel.entry) {
		bool locked = lock();
		if (!shape->is_hot[unpacks]) shape->kernels[unpacks] = kernel, shape->is_hot[unpacks] = true;
		unlock(locked);
	}
	return true;
}

// Entering Go is worth it for about so many blocks, where 32 bytes count as one more.
enum { LEAST_ENGINE_BLOCKS = 512, CALL_BLOCKS = 8, MAX_WARM_UPS = 1 << 14 };

// A shorter move goes there now and then, for its chance of generated code.
static inline bool enters_engine(struct shape *shape, double blocks, bool unpacks) {
	if (blocks >= LEAST_ENGINE_BLOCKS || !shape || LOAD(shape->warm_ups[unpacks]) >= MAX_WARM_UPS) return blocks >= LEAST_ENGINE_BLOCKS;
	int credit = LOAD(shape->credit[unpacks]) + blocks + CALL_BLOCKS;
	STORE(shape->credit[unpacks], credit % LEAST_ENGINE_BLOCKS);
	return credit >= LEAST_ENGINE_BLOCKS && ++shape->warm_ups[unpacks];
}

static inline bool move(const struct selection *s, char *stream, int64_t size, bool unpacks) {
	const struct description *d = &s->layout->description;
	uintptr_t memory = (uintptr_t)s->memory, start = (uintptr_t)stream;
	bool are_apart = start + size <= memory + s->lo || start >= memory + s->hi;
	bool has_engine = s->layout->stage == IMPORTED && engine, has_nest = d->nest.num_blocks > 0 && (are_apart || !has_engine);
	struct shape *shape = has_engine ? find_shape(s->layout, s->count) : NULL;
	if (shape && shape->is_hot[unpacks] && size == s->size && are_apart) {
		const ddt_kernel *kernel = &shape->kernels[unpacks];
		char *first = s->memory + kernel->first;
		call_kernel(kernel, unpacks ? first : stream, unpacks ? stream : first);
		if (reporting) num_direct_moves++;
	} else if (has_engine && (!has_nest || mode >= ALWAYS || enters_engine(shape, s->count * d->measures.blocks + size / 32, unpacks))) {
		if (!move_in_engine(s, shape, stream, size, unpacks)) return false;
	} else if (has_nest) {
		move_nest(&d->nest, s->count, d->measures.extent, s->memory, stream, size, unpacks);
	} else {
		return false; // in a forked child
	}
	if (mode == VERIFY) verify(s, stream, size, unpacks);
	return true;
}

bool pack(const struct selection *s, void *stream) { return move(s, stream, s->size, false); }

bool unpack(const struct selection *s, const void *stream, int64_t size) { return move(s, (char *)stream, size, true); }
