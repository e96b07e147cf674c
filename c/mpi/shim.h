// libddt-mpi moves the derived datatypes of an MPI program with ddt. docs/mpi-shim.md is the manual.
//
// A call that the shim takes gives MPI packed bytes in place of the program's datatype. The requests
// and statuses are the library's own. Whatever is in doubt, an error included, is left to the library.

#ifndef DDT_SHIM_H
#define DDT_SHIM_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <mpi.h>

#include "../libddt/private.h"
#include "calls.h"

#pragma GCC visibility push(hidden)

#if defined OPEN_MPI
// Open MPI's predefined handles are addresses in the library, which the shim is not linked to.
#define PREDEFINED(X) \
	X(ompi_mpi_byte) X(ompi_mpi_packed) X(ompi_mpi_datatype_null) X(ompi_request_null) \
	X(ompi_mpi_comm_null) X(ompi_mpi_comm_self) X(ompi_mpi_comm_world)
#define X(name) void *name;
extern struct predefined { PREDEFINED(X) } predefined;
#undef X
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, name) ((type)predefined.name)
enum { IS_OPEN_MPI = true };
#elif defined MPICH_VERSION
enum { IS_OPEN_MPI = false };
#else
#error "The shim knows Open MPI, MPICH and the libraries that derive from them."
#endif

// These are for what threads may see late.
#define LOAD(x) atomic_load_explicit(&(x), memory_order_relaxed)
#define STORE(x, value) atomic_store_explicit(&(x), value, memory_order_relaxed)

// library.c

#define X(name, n) __typeof__(&PMPI_##name) name;
struct mpi { ALL_CALLS(X) };
#undef X

// What comes after the shim: the MPI_ functions, which may be another tool's, and the PMPI_ ones.
extern struct mpi next_mpi, pmpi;
extern int (*next_is_complete)(MPI_Request);

// From ALWAYS on, the shim takes what it can, whether that pays or not.
enum mode { UNSET, OFF, ON, ALWAYS, VERIFY };
extern _Atomic enum mode mode;
// threaded is set if MPI may be called from two threads at once.
extern atomic_bool threaded;
// is_running is set from the end of MPI_Init to the start of MPI_Finalize.
extern atomic_bool is_running;

enum mode set_up(void);
bool is_fortran_binding(const void *code);
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

// lock guards the shim's tables, and is never held across a call of MPI. Give unlock its result.
extern pthread_mutex_t table_mutex;

static inline bool lock(void) {
	return LOAD(threaded) && pthread_mutex_lock(&table_mutex) == 0;
}

static inline void unlock(bool locked) {
	if (locked) pthread_mutex_unlock(&table_mutex);
}

// count_under_lock changes a count that is read without the lock. An atomic addition would take longer.
static inline void count_under_lock(atomic_long *count, long change) {
	atomic_store_explicit(count, atomic_load_explicit(count, memory_order_relaxed) + change, memory_order_release);
}

// must_allocate is for what cannot be left to the library any more.
void *must_allocate(size_t n, size_t size);

enum { HASH_BITS = 14 };

static inline size_t hash(uintptr_t handle) { return (uint64_t)handle * 0x9e3779b97f4a7c15 >> (64 - HASH_BITS); }

// symbols.c

// hide_entry makes it seem that the shim lacks one of its functions, as the program's MPI library does.
void hide_entry(const char *name);

// report.c

enum use { PACKS, UNPACKS, SENDS, RECEIVES, COLLECTIVE_SENDS, COLLECTIVE_RECEIVES, NUM_USES };

enum verdict {
	TAKEN, NOT_DERIVED, COLD, DENSE, LONG_BLOCKS, NO_GAIN, TOO_LARGE, ON_DEVICE, UNUSUAL_TYPE, UNUSUAL_ARGUMENTS,
	CUT_ELEMENTS, SHARED_ENVELOPE, HANDED_BACK, NO_ENGINE, NO_MEMORY, NUM_VERDICTS
};

extern bool reporting;
extern atomic_llong num_direct_moves;
void tally(enum use use, enum verdict verdict, int64_t size);
void print_report(int rank);

// leave counts something that passes through, and returns false.
static inline bool leave(enum use use, enum verdict why) {
	if (reporting) tally(use, why, 0);
	return false;
}

// engine.c

// engine is null until load_engine has succeeded, and in a forked child.
extern const ddt_engine *_Atomic engine;
bool load_engine(void);

// kernel.c

void call_kernel(const ddt_kernel *kernel, void *dst, const void *src);

// device.c

void watch_for_devices(void);
extern atomic_bool has_devices;
bool is_on_device(const void *p);

static inline bool may_be_on_device(const void *first, const void *last) {
	return LOAD(has_devices) && (is_on_device(first) || is_on_device(last));
}

// nest.c

enum { MAX_BLOCKS = 8, MAX_LOOPS = 4 };

// A nest is a few loops, innermost first, around a few blocks. The shim moves such a layout by itself,
// from its first use. A nest without blocks stands for any other layout.
struct nest {
	int num_blocks, num_loops;
	struct block { int64_t at, size; } blocks[MAX_BLOCKS];
	struct loop { int64_t count, stride; } loops[MAX_LOOPS + 1]; // The last is for the count of a call.
};

// nest_of takes a constructor, and for each member its nest and its extent.
void nest_of(const ddt_call *call, const struct nest *members, const int64_t *extents, struct nest *n);
// move_nest moves the first size bytes of count instances.
void move_nest(const struct nest *n, int64_t count, int64_t extent, char *memory, char *stream, int64_t size, bool unpacks);

// datatype.c

struct measures {
	MPI_Count size, lb, extent, true_lb, true_extent;
	double blocks;         // runs of memory, or more
	int64_t element_sizes; // of all elements, or-ed together
	int64_t complex_size;  // of the widest complex element, or 0
};

// A description is all that the shim knows of a datatype. Two with the same words are the same layout.
struct description {
	struct measures measures;
	struct nest nest;
	int64_t *words;
	size_t num_words;
};

// count_entries returns the length of the lists of a datatype's outermost constructor.
int64_t count_entries(MPI_Datatype type);
// These fail where ddt might not do what the library does. The caller frees the words, also after a failure.
bool describe(MPI_Datatype type, struct description *d);
bool import_datatype(MPI_Datatype type, ddt_type *imported);

// trial.c

enum { TRIAL_STEPS = 9 };

// A trial decides whether the shim takes one kind of call on one layout.
struct trial {
	bool takes;
	int64_t uses, start, span; // The next trial begins at use start, and each of its steps takes span uses.
	int64_t clock, times[TRIAL_STEPS];
};

// start_trials takes the guess that holds until the first, and a number that staggers unlike layouts.
void start_trials(struct trial *t, bool takes, uint64_t stagger);
bool trial_step(struct trial *t);

// takes_use counts a use, and reports whether the shim takes it. It also counts up to *more that are to come, as
// far as the answer holds for them, and leaves their number there.
static inline bool takes_use(struct trial *t, int *more) {
	int64_t left = t->start - 1 - ++t->uses;
	if (left < *more) *more = left > 0 ? left : 0;
	t->uses += *more;
	return left >= 0 ? t->takes : trial_step(t);
}

// layout.c

// SHARE is how many times the library's calls must have taken what the shim is about to spend on a chance.
enum { SHARE = 40 };
// BLOCK_COST is the least nanoseconds that the library takes for a block.
enum { BLOCK_COST = IS_OPEN_MPI ? 2 : 4 };

struct layout;

// find_layout reads a datatype, and returns a reference to the layout that all like it share, or null.
struct layout *find_layout(MPI_Datatype type);
void drop_layout(struct layout *l);
// judge decides on one use of so many instances, and on up to *more like it, whose number it leaves there.
// A use that will be repeated, such as a persistent request, has paid.
enum verdict judge(struct layout *l, MPI_Datatype type, enum use use, int64_t count, bool repeats, int *more);

static inline const struct measures *measures_of(const struct layout *l) { return &((const struct description *)l)->measures; }

// These keep the shim from taking receives that it must mostly hand back.
void note_handed_back(struct layout *l);
bool is_often_handed_back(struct layout *l);

// A selection is instances of a datatype in the program's memory, which ddt is to move.
struct selection {
	struct committed *committed;
	struct layout *layout;
	char *memory; // displacement 0
	int64_t count, size;
	int64_t lo, hi;     // bounds of the bytes named
	MPI_Datatype type;  // which lasts as long as the selection, even if the program frees it
};

// These move the first size bytes. After a failure nothing is written.
bool pack(const struct selection *s, void *stream);
bool unpack(const struct selection *s, const void *stream, int64_t size);

// handles.c

// While new datatypes keep failing to pay, most are only noted here as fresh, and so many of their uses pass.
extern struct handles {
	struct committed *_Atomic first;
	_Atomic MPI_Datatype fresh;
	atomic_int passes;
} handles[1 << HASH_BITS];

extern atomic_bool has_committed;

// is_worth_a_look counts a use.
static inline bool is_worth_a_look(MPI_Datatype type) {
	struct handles *h = &handles[hash((uintptr_t)type)];
	if (LOAD(h->first) || LOAD(h->fresh) != type) return LOAD(h->first);
	int passes = LOAD(h->passes);
	return passes == 0 || (STORE(h->passes, passes - 1), false);
}

// choose decides whether ddt moves these instances. If so, the caller must release them.
bool choose(struct selection *s, enum use use, const void *memory, MPI_Count count, MPI_Datatype type, bool repeats);
// reselect makes s other instances of the datatype of a selection that is chosen. It must be released too.
bool reselect(struct selection *s, enum use use, const struct selection *chosen, const void *memory, MPI_Count count);
void release(struct selection *s);

// buffer.c

// MAX_STAGED bounds all buffers together, those in use and those that are kept.
enum { MAX_STAGED = 64 << 20 };

void *get_buffer(size_t size);
void put_buffer(void *buffer, size_t size);

// transfer.c

// A part is a selection with the buffer that MPI sends or receives in its place.
struct part {
	struct selection selection;
	enum use use;
	char *buffer;
	// A part that owns its buffer has the capacity of that. Parts that share one lie at offsets in it.
	size_t capacity, offset;
	// What MPI is given. The part frees the type if it owns it.
	int count;
	MPI_Datatype type;
	bool owns_type;
};

// stage gives a buffer to a part whose selection is chosen. If it fails, it releases that.
bool stage(struct part *p, enum use use);
// make_bytes_type commits a type of packed bytes, in n blocks.
bool make_bytes_type(int n, const int *lengths, const MPI_Aint *displacements, MPI_Datatype *type);
// find_dense_type gives p a type of so many packed bytes.
bool find_dense_type(struct part *p, int size);
// fill packs a part into its buffer.
void fill(struct part *p);
// deliver unpacks a part that was received, as far as the outcome of its call allows.
void deliver(struct part *p, int error, const MPI_Status *status);
void unstage(struct part *p);
void free_cached_types(void);
int error_class(int error);

// An envelope says which messages a receive matches.
struct envelope {
	MPI_Comm comm;
	int source, tag;
};

// A transfer is the parts of one request or collective.
struct transfer {
	struct transfer *next;
	MPI_Request request; // the program's
	// A receive that has been handed back has no parts, and this request stands in for the program's.
	MPI_Request stand_in;
	MPI_Request receipt;              // holds a status that the library would forget, and then stands in first
	struct envelope envelope;         // of a send too, but for the source
	struct transfer *earlier, *later; // among the receives
	bool active, persistent, claimed, cancelled, withdrawn;
	bool is_deferred; // The stand-in takes over only at the next start.
	void *arguments; // lists that MPI may read until the end
	int num_parts;
	struct part parts[];
};

static inline bool is_receive(const struct transfer *t) { return t->num_parts == 1 && t->parts[0].use == RECEIVES; }

// stand_in_of returns the request that the library is given in place of the program's, or null.
static inline MPI_Request *stand_in_of(struct transfer *t) {
	if (!t || t->receipt != MPI_REQUEST_NULL) return t ? &t->receipt : NULL;
	return t->stand_in != MPI_REQUEST_NULL && !t->is_deferred ? &t->stand_in : NULL;
}

struct transfer *new_transfer(int max_parts);
void begin(struct transfer *t);
void complete(struct transfer *t, int error, const MPI_Status *status);
void unstage_all(struct transfer *t);
void free_stand_ins(struct transfer *t);
void free_transfer(struct transfer *t);

// requests.c

extern atomic_long num_tracked;

// Threads take turns at the requests that the shim has taken. No call blocks during a turn, and turns nest.
// Give end_turn the result of take_turn.
bool wait_for_turn(void);
void pass_turn(void);
// yield_turn lets the threads that wait for one go first.
void yield_turn(void);

static inline bool take_turn(void) { return LOAD(threaded) && wait_for_turn(); }

static inline int end_turn(bool held, int error) { return held ? pass_turn(), error : error; }

// MPICH 5 returns MPI_SUCCESS from a call that has failed, once the program's own error handler has run.
// So the shim marks a result before the call, and believes only one that has lost its mark.
static inline MPI_Request mark_request(MPI_Request *request) {
	if (!request) return MPI_REQUEST_NULL;
	MPI_Request before = *request;
	*request = MPI_REQUEST_NULL;
	return before;
}

// made_request returns the request that a call has made, or null.
static inline MPI_Request made_request(MPI_Request *request, MPI_Request before, int error) {
	if (!request) return MPI_REQUEST_NULL;
	if (*request != MPI_REQUEST_NULL) return error == MPI_SUCCESS ? *request : MPI_REQUEST_NULL;
	*request = before;
	return MPI_REQUEST_NULL;
}

// The next four need a turn.

// track keeps t under its request, or frees it if the request is null.
void track(struct transfer *t, MPI_Request request);
struct transfer *find_transfer(MPI_Request request);
// claim takes a transfer out of the table, before a call that may let MPI reuse its handle.
struct transfer *claim(MPI_Request request);
void drop_freed_sends(void);

// may_be_tracked needs none. It is true of a request that another thread has claimed.
bool may_be_tracked(int n, const MPI_Request *requests);

// receives.c

// num_pending counts the receives that are posted with a buffer of the shim's.
extern atomic_long num_pending, num_probing;

void hand_back_overlapping(struct envelope e);

// make_way comes before a receive that the shim leaves, and so could not post again.
static inline void make_way(struct envelope e) {
	if (LOAD(num_pending) > 0) hand_back_overlapping(e);
}

// note_persistent remembers a receive that the shim leaves, for its starts. It returns the error.
int note_persistent(struct envelope e, const MPI_Request *request, int error);

// The rest need a turn.

void before_start(MPI_Request request);
void forget_persistent(MPI_Request request);
// list_receive takes one that has been made or started, and unlist_receive one that has ended for good.
void list_receive(struct transfer *t);
void unlist_receive(struct transfer *t);
void count_pending(const struct transfer *t, int change);
// settle completes a transfer that is sure to end soon, and leaves its request for the program to wait for.
// It returns true instead if the shim has cancelled it.
bool settle(struct transfer *t);
void hand_back_from(struct transfer *first);
void hand_back_idle(struct transfer *t);
// hand_back_all takes those of a communicator that is about to go, the inactive ones too.
void hand_back_all(MPI_Comm comm);

// completion.c

int shim_Request_is_complete(MPI_Request request);

#pragma GCC visibility pop

#endif
