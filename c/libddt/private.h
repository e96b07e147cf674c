// What libddt's C side, its Go side and the MPI shim share. None of it is public.

#ifndef DDT_PRIVATE_H
#define DDT_PRIVATE_H

#include "../ddt.h"

enum ddt_constructor {
	DDT_CONTIGUOUS, DDT_VECTOR, DDT_HVECTOR, DDT_INDEXED, DDT_HINDEXED, DDT_INDEXED_BLOCK, DDT_HINDEXED_BLOCK,
	DDT_STRUCT, DDT_SUBARRAY, DDT_DARRAY, DDT_RESIZED, DDT_STRIDED
};

// A ddt_call is a constructor with its numbers and its lists, each in the order of ddt.h.
typedef struct {
	enum ddt_constructor constructor;
	const ddt_type *members; // n for a struct, and otherwise one
	int64_t numbers[3];
	int64_t n;
	const int64_t *lists[4];
} ddt_call;

// A ddt_kernel is generated code that moves one whole instance, with its arguments. It lasts
// as long as the type's handle. The code takes memory at displacement `first`.
typedef struct {
	uintptr_t entry, constants, list;
	int64_t count, first;
} ddt_kernel;

// A ddt_engine is all that the shim calls. Its symbol changes whenever this file does.
typedef struct {
	int (*parse)(const char *text, ddt_type *type);
	int (*construct)(const ddt_call *call, ddt_type *type);
	int (*get_bounds)(ddt_type type, ddt_bounds *bounds);
	int (*count_segments)(ddt_type type, int64_t count, int64_t *n);
	int (*free)(ddt_type type);
	// transfer moves the first size bytes of the stream. It fills in *kernel, if that is
	// not null, once the view has one.
	int (*transfer)(const ddt_view *view, int unpacks, void *stream, int64_t size, ddt_kernel *kernel);
	const char *(*error_message)(void);
	int (*count_threads)(void); // of the Go runtime
	int (*keeps_signals_blocked)(void);
} ddt_engine;

#define DDT_ENGINE_SYMBOL "ddt_private_engine_2"

void ddt_set_message(const char *text, size_t length);
int count_runtime_threads(void);
int keeps_signals_blocked(void);

#endif
