// The symbols that the shim exports.
//
// Each takes its arguments as whole words. The ABIs of x86-64 and arm64 Linux give every integer and
// pointer a word, so a call passes through intact even from a program whose MPI has other handles.

#include "shim.h"

typedef uintptr_t word;

#define LIST0(t)
#define LIST1(t) t a
#define LIST2(t) LIST1(t), t b
#define LIST3(t) LIST2(t), t c
#define LIST4(t) LIST3(t), t d
#define LIST5(t) LIST4(t), t e
#define LIST6(t) LIST5(t), t f
#define LIST7(t) LIST6(t), t g
#define LIST8(t) LIST7(t), t h
#define LIST9(t) LIST8(t), t i
#define LIST10(t) LIST9(t), t j
#define LIST12(t) LIST10(t), t k, t l

#define FIRST(first, ...) (first __VA_OPT__(, ) __VA_ARGS__)
#define WITH(first, ...) FIRST(first, __VA_ARGS__)

#define PASS(next, name, n) ((int (*)(LIST##n(word)))(void (*)(void))next.name)(LIST##n())
#define TAKE(next, name, n) shim_##name WITH(&next, LIST##n())

static inline bool is_on(void) {
	enum mode m = atomic_load_explicit(&mode, memory_order_acquire);
	return (m == UNSET ? set_up() : m) != OFF;
}

// An entry looks at a datatype itself, since one more call would show in the time of a short message.
#define CONCERNS(type) (is_worth_a_look((MPI_Datatype)type) || reporting)
#define ENVELOPE(source, tag, comm) ((struct envelope){(MPI_Comm)comm, source, tag})

// Each kind of call says when the shim has a look at it, and how it passes otherwise. A blocking receive is
// over before another can be freed, unless there are threads.
#define PASS_BEHIND(envelope, next, name, n) (make_way(envelope), PASS(next, name, n))
#define PASS_BLOCKING(envelope, next, name, n) (threaded ? PASS_BEHIND(envelope, next, name, n) : PASS(next, name, n))
#define PASS_RECV(...) PASS_BLOCKING(ENVELOPE(d, e, f), __VA_ARGS__)
#define PASS_SENDRECV(...) PASS_BLOCKING(ENVELOPE(i, j, k), __VA_ARGS__)
#define PASS_REPLACE(...) PASS_BLOCKING(ENVELOPE(f, g, h), __VA_ARGS__)
#define PASS_IRECV(...) PASS_BEHIND(ENVELOPE(d, e, f), __VA_ARGS__)
#define PASS_ISENDRECV(...) PASS_BEHIND(ENVELOPE(i, j, k), __VA_ARGS__)
#define PASS_IREPLACE(...) PASS_BEHIND(ENVELOPE(f, g, h), __VA_ARGS__)
#define PASS_RECV_INIT(...) note_persistent(ENVELOPE(d, e, f), (MPI_Request *)g, PASS(__VA_ARGS__))

#define ENTRY(prefix, next, name, n, looks, OTHERWISE) \
	__attribute__((visibility("default"))) int entry_##prefix##name(LIST##n(word)) __asm__(#prefix #name); \
	int entry_##prefix##name(LIST##n(word)) { \
		return !is_on() ? PASS(next, name, n) : (looks) ? TAKE(next, name, n) : OTHERWISE(next, name, n); \
	}

#define ENTRIES(name, n, looks, at_twin, OTHERWISE) \
	int shim_##name WITH(const struct mpi *, LIST##n(word)); \
	ENTRY(MPI_, next_mpi, name, n, looks, OTHERWISE) \
	ENTRY(PMPI_, pmpi, name, n, (looks) && (at_twin), OTHERWISE)

#define FROM_FORTRAN is_fortran_binding(__builtin_return_address(0))
#define MOVER(name, n) ENTRIES(name, n, CONCERNS(c), FROM_FORTRAN, PASS)
#define UNPACKER(name, n) ENTRIES(name, n, CONCERNS(f), FROM_FORTRAN, PASS)
#define COLLECTIVE(name, n) ENTRIES(name, n, has_committed || reporting, FROM_FORTRAN, PASS)
#define BLOCKING_RECEIVER(name, n) ENTRIES(name, n, CONCERNS(c), FROM_FORTRAN, PASS_RECV)
#define IMMEDIATE_RECEIVER(name, n) ENTRIES(name, n, CONCERNS(c), FROM_FORTRAN, PASS_IRECV)
#define PERSISTENT_RECEIVER(name, n) ENTRIES(name, n, CONCERNS(c), FROM_FORTRAN, PASS_RECV_INIT)
#define EXCHANGER(name, n) ENTRIES(name, n, CONCERNS(c) || CONCERNS(h), FROM_FORTRAN, PASS_SENDRECV)
#define REPLACER(name, n) ENTRIES(name, n, CONCERNS(c), FROM_FORTRAN, PASS_REPLACE)
#define IMMEDIATE_EXCHANGER(name, n) ENTRIES(name, n, false, false, PASS_ISENDRECV)
#define IMMEDIATE_REPLACER(name, n) ENTRIES(name, n, false, false, PASS_IREPLACE)
#define BOOKKEEPER(name, n) ENTRIES(name, n, true, true, PASS)

PACKERS(MOVER)
UNPACKERS(UNPACKER)
SENDERS(MOVER)
COLLECTIVES(COLLECTIVE)
BLOCKING_RECEIVERS(BLOCKING_RECEIVER)
IMMEDIATE_RECEIVERS(IMMEDIATE_RECEIVER)
PERSISTENT_RECEIVERS(PERSISTENT_RECEIVER)
EXCHANGERS(EXCHANGER)
REPLACERS(REPLACER)
IMMEDIATE_EXCHANGERS(IMMEDIATE_EXCHANGER)
IMMEDIATE_REPLACERS(IMMEDIATE_REPLACER)
BOOKKEEPING(BOOKKEEPER)

#ifndef OPEN_MPI
// This is MPICH's one other way to learn that a receive has arrived. Its result is a flag.
__attribute__((visibility("default"))) int entry_is_complete(word request) __asm__("MPIX_Request_is_complete");
int entry_is_complete(word request) {
	return is_on() ? shim_Request_is_complete(request) : ((int (*)(word))(void (*)(void))next_is_complete)(request);
}
#endif
