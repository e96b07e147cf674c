//go:build linux && (amd64 || arm64)

// The functions of ddt.h. They keep what Go cannot: each thread's message, and the knowledge
// that this process is a forked child, in which the Go runtime has no threads and would hang.

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>

#include "_cgo_export.h"

static _Thread_local char message[1024];
static bool forked;

static void note_fork(void) { forked = true; }

__attribute__((constructor)) static void watch_for_forks(void) { pthread_atfork(NULL, NULL, note_fork); }

void ddt_set_message(const char *text, size_t length) {
	if (length >= sizeof message) {
		length = sizeof message - 1;
		while ((text[length] & 0xc0) == 0x80) length--; // Do not cut a character of UTF-8.
	}
	memcpy(message, text, length);
	message[length] = 0;
}

const char *ddt_error_message(void) { return message; }

static int refuse_child(void) {
	strcpy(message, "ddt: this process was forked after libddt was loaded; load it after the fork, or exec");
	return DDT_ERR_FORKED;
}

// The runtime would give a calling thread a signal stack of 32 KiB in its heap, which the host's
// handlers could overrun. It keeps one that is there, so each thread gets one of the usual size.
enum { SIGNAL_STACK = 8 << 20, GUARD = 64 << 10 };

static _Thread_local bool has_signal_stack;
static pthread_key_t stack_key;
static bool has_stack_key;

static void free_signal_stack(void *memory) {
	if (sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0) munmap(memory, GUARD + SIGNAL_STACK);
}

__attribute__((constructor)) static void make_stack_key(void) {
	has_stack_key = pthread_key_create(&stack_key, free_signal_stack) == 0;
}

static void give_signal_stack(void) {
	stack_t now;
	has_signal_stack = true;
	if (!has_stack_key || sigaltstack(NULL, &now) != 0 || !(now.ss_flags & SS_DISABLE)) return;
	char *memory = mmap(NULL, GUARD + SIGNAL_STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
	if (memory == MAP_FAILED) return;
	mprotect(memory, GUARD, PROT_NONE);
	sigaltstack(&(stack_t){.ss_sp = memory + GUARD, .ss_size = SIGNAL_STACK}, NULL);
	pthread_setspecific(stack_key, memory);
}

// Go and the kernels count on the default floating-point modes, but a call from C brings its own.
// Kernels also compute on the bytes of gaps, which must neither trap nor set the caller's flags.
#ifdef __x86_64__
typedef uint32_t float_state; // MXCSR

static float_state get_float_state(void) { return __builtin_ia32_stmxcsr(); }

static void change_float_state(float_state from, float_state to) {
	if (from != to) __builtin_ia32_ldmxcsr(to);
}

static float_state with_default_modes(float_state s) {
	enum { FLAGS = 0x3f, NO_TRAPS = 0x1f80 };
	return (s & FLAGS) | NO_TRAPS;
}
#else
typedef struct {
	uint64_t modes, flags;
} float_state;

static float_state get_float_state(void) {
	float_state s;
	__asm__ volatile("mrs %0, fpcr; mrs %1, fpsr" : "=r"(s.modes), "=r"(s.flags));
	return s;
}

static void change_float_state(float_state from, float_state to) {
	if (from.modes != to.modes) __asm__ volatile("msr fpcr, %0" : : "r"(to.modes));
	if (from.flags != to.flags) __asm__ volatile("msr fpsr, %0" : : "r"(to.flags));
}

static float_state with_default_modes(float_state s) { return (float_state){0, s.flags}; }
#endif

static _Thread_local float_state callers_floats;

static void enter_go(void) {
	if (!has_signal_stack) give_signal_stack();
	callers_floats = get_float_state();
	change_float_state(callers_floats, with_default_modes(callers_floats));
}

static int leave_go(int code) {
	change_float_state(get_float_state(), callers_floats);
	return code;
}

// Go's declarations have no const, hence the casts to void * below.
#define IN_GO(call) (forked ? refuse_child() : (enter_go(), leave_go(call)))

int ddt_parse(const char *text, ddt_type *type) { return IN_GO(goParse((void *)text, type)); }

int ddt_format(ddt_type type, char *text, size_t capacity, size_t *length) {
	return IN_GO(goFormat(type, text, capacity, length));
}

int ddt_free(ddt_type type) { return IN_GO(goFree(type)); }

static int construct(const ddt_call *call, ddt_type *type) { return IN_GO(goConstruct((void *)call, type)); }

#define CONSTRUCT(...) construct(&(ddt_call){__VA_ARGS__}, type)

int ddt_contiguous(int64_t count, ddt_type old, ddt_type *type) { return CONSTRUCT(DDT_CONTIGUOUS, &old, {count}); }

int ddt_vector(int64_t count, int64_t blocklen, int64_t stride, ddt_type old, ddt_type *type) {
	return CONSTRUCT(DDT_VECTOR, &old, {count, blocklen, stride});
}

int ddt_hvector(int64_t count, int64_t blocklen, int64_t byte_stride, ddt_type old, ddt_type *type) {
	return CONSTRUCT(DDT_HVECTOR, &old, {count, blocklen, byte_stride});
}

int ddt_indexed(int64_t n, const int64_t *blocklens, const int64_t *displs, ddt_type old, ddt_type *type) {
	return CONSTRUCT(DDT_INDEXED, &old, {0}, n, {blocklens, displs});
}

int ddt_hindexed(int64_t n, const int64_t *blocklens, const int64_t *byte_displs, ddt_type old, ddt_type *type) {
	return CONSTRUCT(DDT_HINDEXED, &old, {0}, n, {blocklens, byte_displs});
}

int ddt_indexed_block(int64_t n, int64_t blocklen, const int64_t *displs, ddt_type old, ddt_type *type) {
	return CONSTRUCT(DDT_INDEXED_BLOCK, &old, {blocklen}, n, {displs});
}

int ddt_hindexed_block(int64_t n, int64_t blocklen, const int64_t *byte_displs, ddt_type old, ddt_type *type) {
	return CONSTRUCT(DDT_HINDEXED_BLOCK, &old, {blocklen}, n, {byte_displs});
}

int ddt_struct(int64_t n, const int64_t *blocklens, const int64_t *byte_displs, const ddt_type *members,
               ddt_type *type) {
	return CONSTRUCT(DDT_STRUCT, members, {0}, n, {blocklens, byte_displs});
}

int ddt_subarray(int64_t n, const int64_t *sizes, const int64_t *subsizes, const int64_t *starts, int order,
                 ddt_type old, ddt_type *type) {
	return CONSTRUCT(DDT_SUBARRAY, &old, {order}, n, {sizes, subsizes, starts});
}

int ddt_darray(int64_t procs, int64_t rank, int64_t n, const int64_t *sizes, const int64_t *dists,
               const int64_t *blocklens, const int64_t *grid, int order, ddt_type old, ddt_type *type) {
	return CONSTRUCT(DDT_DARRAY, &old, {procs, rank, order}, n, {sizes, dists, blocklens, grid});
}

int ddt_resized(int64_t lb, int64_t extent, ddt_type old, ddt_type *type) {
	return CONSTRUCT(DDT_RESIZED, &old, {lb, extent});
}

int ddt_strided(int64_t n, const int64_t *shape, const int64_t *byte_strides, ddt_type old, ddt_type *type) {
	return CONSTRUCT(DDT_STRIDED, &old, {0}, n, {shape, byte_strides});
}

int ddt_get_bounds(ddt_type type, ddt_bounds *bounds) { return IN_GO(goBounds(type, bounds)); }

int ddt_count_segments(ddt_type type, int64_t count, int64_t *n) { return IN_GO(goCountSegments(type, count, n)); }

int ddt_list_segments(ddt_type type, int64_t count, int64_t offset, ddt_segment *segments, int64_t capacity, int64_t *n) {
	return IN_GO(goSegments(type, count, offset, segments, capacity, n));
}

int ddt_pack(const ddt_view *src, int64_t offset, int64_t size, void *buffer, size_t length) {
	return IN_GO(goTransfer((void *)src, false, offset, size, buffer, length, NULL));
}

int ddt_unpack(const ddt_view *dst, int64_t offset, int64_t size, const void *buffer, size_t length) {
	return IN_GO(goTransfer((void *)dst, true, offset, size, (void *)buffer, length, NULL));
}

int ddt_copy(const ddt_view *dst, const ddt_view *src) { return IN_GO(goCopy((void *)dst, (void *)src)); }

int ddt_convert(const ddt_view *dst, const ddt_view *src) { return ddt_convert_with(dst, src, &(ddt_conversion){0}); }

int ddt_convert_with(const ddt_view *dst, const ddt_view *src, const ddt_conversion *conversion) {
	return IN_GO(goConvert((void *)dst, (void *)src, (void *)conversion));
}

int ddt_version(void) { return DDT_VERSION; }

int ddt_accumulate(const ddt_view *dst, const ddt_view *src, int op) {
	return IN_GO(goAccumulate((void *)dst, (void *)src, op));
}

static int transfer(const ddt_view *view, int unpacks, void *stream, int64_t size, ddt_kernel *kernel) {
	return IN_GO(goTransfer((void *)view, unpacks, 0, size, stream, size, kernel));
}

const ddt_engine engine __asm__(DDT_ENGINE_SYMBOL) = {
    ddt_parse, construct, ddt_get_bounds, ddt_count_segments, ddt_free, transfer, ddt_error_message,
    count_runtime_threads, keeps_signals_blocked,
};
