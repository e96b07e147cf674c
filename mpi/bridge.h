// The C side of package mpi. Go holds one lock around every call but those that block.

#ifndef DDT_BRIDGE_H
#define DDT_BRIDGE_H

#include <stdint.h>
#include <stdlib.h>

#include <mpi.h>

// A ddt_handle is any handle of MPI, which is an int or a pointer. 0 is none.
typedef uintptr_t ddt_handle;

// The standard ABI of MPI 5 has no Fortran handles, and has these integers in their place.
#ifdef MPI_ABI_VERSION
#define DDT_TO_INT(kind, handle) MPI_##kind##_toint(handle)
#define DDT_FROM_INT(kind, number) MPI_##kind##_fromint(number)
#else
#define DDT_TO_INT(kind, handle) MPI_##kind##_c2f(handle)
#define DDT_FROM_INT(kind, number) MPI_##kind##_f2c(number)
#endif

// library.c

typedef enum { DDT_READY, DDT_NOT_STARTED, DDT_STOPPED, DDT_WRONG_THREAD, DDT_PENDING } ddt_state;

// ddt_ready says whether this thread may call MPI now.
ddt_state ddt_ready(void);
int ddt_init(void);
int ddt_is_thread_multiple(void);
ddt_handle ddt_world(void);
ddt_handle ddt_self(void);
// ddt_find_comm returns 0 for the null handle, and for one that is known to be stale.
ddt_handle ddt_find_comm(int handle);

typedef struct {
	int rank, size, max_tag;
	int inter, peers; // whether it joins two groups, and the ranks that messages can go to
	int handle;
} ddt_comm_info;

int ddt_describe_comm(ddt_handle comm, ddt_comm_info *info);
// ddt_split_comm leaves a rank with a negative color out.
int ddt_split_comm(ddt_handle comm, int color, int key, ddt_handle *part);
int ddt_dup_comm(ddt_handle comm, ddt_handle *copy);
int ddt_free_comm(ddt_handle comm);
int ddt_abort(ddt_handle comm, int status);
int ddt_borrow_handler(ddt_handle comm, ddt_handle *saved);
int ddt_return_handler(ddt_handle comm, ddt_handle saved);

// finalize.c

int ddt_finalize(void);

// request.c

// These have twins in request.go.
enum { DDT_ANY_SOURCE = -2, DDT_NO_RANK = -3, DDT_ANY_TAG = -4 };
enum {
	DDT_SEND, DDT_RECEIVE, DDT_PROBE,
	DDT_BARRIER, DDT_BCAST, DDT_REDUCE, DDT_ALLREDUCE, DDT_GATHER, DDT_SCATTER, DDT_ALLGATHER, DDT_ALLTOALL
};

// DDT_REPORTS_FULL_LENGTH says that the status of a truncated message has its whole length.
#ifdef OPEN_MPI
enum { DDT_REPORTS_FULL_LENGTH = 1 };
#else
enum { DDT_REPORTS_FULL_LENGTH = 0 };
#endif

enum { DDT_DONE, DDT_UNMATCHED, DDT_MOVING, DDT_POSTED }; // the stages of a request

// A ddt_request is one message or collective. It lives in C memory.
typedef struct ddt_request {
	// Go shares these, and request.go describes them.
	int64_t action, peer, tag, size;
	ddt_handle comm, type, op;
	uintptr_t memory, result, counts;
	void *buffer;
	intptr_t capacity;
	int64_t error, source, received_tag, received, in_buffer, truncated, stage;

	MPI_Request request;
	ddt_handle buffer_type;   // all of the buffer, for a posted receive
	struct ddt_request *next; // among the unmatched
} ddt_request;

// ddt_reserve makes the buffer hold size bytes, and may drop its contents. It
// returns 0 if there is no memory.
int ddt_reserve(ddt_request *r, int64_t size);
int ddt_release(ddt_request *r);

// These take the address of the requests as a number, which spares cgo a check of
// the pointers in them. ddt_poll works for a short while, and returns DDT_READY once
// all are done. ddt_test is one round of that. ddt_run starts and polls. None does anything
// unless MPI is ready.
ddt_state ddt_start(uintptr_t requests, int count, int post);
ddt_state ddt_poll(uintptr_t requests, int count);
ddt_state ddt_test(uintptr_t requests, int count);
ddt_state ddt_run(uintptr_t requests, int count, int post);

// ddt_progress lets MPI and other ranks work, while this one waits for shared memory.
int ddt_progress(ddt_handle comm);

// A ddt_vector is count blocks at one stride. All else is in bytes.
typedef struct {
	int64_t displacement, count, length, stride;
} ddt_vector;

// ddt_commit_vectors describes the blocks in words of a size that divides all their measures.
int ddt_commit_vectors(const ddt_vector *vectors, int count, int word, ddt_handle *type);
int ddt_free_type(ddt_handle type);

// window.c

// ddt_machine_comm groups the ranks that can share memory, and leaves out one that does not join.
int ddt_machine_comm(ddt_handle comm, int joins, ddt_handle *machine);
int ddt_have_same_ranks(ddt_handle a, ddt_handle b);
// ddt_shared_room returns the free bytes of the file system in which libraries keep shared windows.
int64_t ddt_shared_room(void);
int ddt_allocate_shared(ddt_handle machine, int64_t size, ddt_handle *window);
void *ddt_shared_memory(ddt_handle window, int rank);
// ddt_claim_pages clears shared memory. It returns 0 if the system has no pages for it.
int ddt_claim_pages(void *memory, int64_t size);
// ddt_expose opens memory to one-sided calls at any time. The window may be set after an error too.
int ddt_expose(ddt_handle comm, void *memory, int64_t size, ddt_handle *window);
int ddt_free_window(ddt_handle window, int exposed);
int ddt_sync_window(ddt_handle window);

// A ddt_access is access in remote.go.
typedef struct {
	ddt_handle window, summand;
	int writes, rank, axes;
	int64_t offset, size;
	void *buffer;
} ddt_access;

// These are complete at the target when they return. ddt_fetch_add swaps value for the old word.
int ddt_access_box(const ddt_access *a, const int64_t *counts, const int64_t *strides);
int ddt_fetch_add(ddt_handle window, int rank, int64_t offset, uint64_t *value);

// collective.c

int ddt_start_collective(ddt_request *r);
int ddt_commit_bytes(int size, ddt_handle *type);
// ddt_builtin_reduction finds an element and an operation by the names that ddt gives them.
int ddt_builtin_reduction(const char *element, const char *operation, ddt_handle *type, ddt_handle *op);
// ddt_create_op makes an operation that calls ddtCombine, in Go.
int ddt_create_op(ddt_handle *op);
int ddt_free_op(ddt_handle op);

// datatype.c

typedef enum {
	DDT_OPAQUE, DDT_BOOL, DDT_INT, DDT_UINT, DDT_LONG, DDT_ULONG, DDT_FLOAT, DDT_X87, DDT_COMPLEX, DDT_COMPLEX_X87
} ddt_class;

// A ddt_element says what a predefined datatype holds. A pair is a value and
// then an index; for any other datatype, index is DDT_OPAQUE.
typedef struct {
	ddt_class value, index;
	int64_t index_size;
} ddt_element;

typedef struct {
	int64_t size, lb, extent, true_lb, true_extent;
} ddt_bounds;

// A ddt_envelope has the constructor of a datatype, and the numbers of its arguments.
typedef struct {
	int combiner;
	int64_t ints, addresses, counts, types;
} ddt_envelope;

int ddt_type_handle(MPI_Datatype type);
int ddt_find_type(int handle, MPI_Datatype *type);
// ddt_predefined finds a datatype by the name that the table of elements gives it.
int ddt_predefined(const char *name, MPI_Datatype *type);
ddt_element ddt_classify(MPI_Datatype type, int combiner, int64_t size);
int ddt_get_bounds(MPI_Datatype type, ddt_bounds *bounds);
int ddt_get_envelope(MPI_Datatype type, ddt_envelope *envelope);
int ddt_get_contents(MPI_Datatype type, const ddt_envelope *envelope, int *ints, MPI_Aint *addresses,
                     MPI_Count *counts, MPI_Datatype *types);

#endif
