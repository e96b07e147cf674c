// The C side of package mpi. Go holds one lock around every call.

#ifndef DDT_BRIDGE_H
#define DDT_BRIDGE_H

#include <stdint.h>
#include <stdlib.h>

#include <mpi.h>

// library.c

typedef enum { DDT_READY, DDT_NOT_STARTED, DDT_STOPPED, DDT_WRONG_THREAD } ddt_readiness;

// ddt_ready says whether this thread may call MPI now.
ddt_readiness ddt_ready(void);
int ddt_init(void);
MPI_Comm ddt_world(void);
MPI_Comm ddt_self(void);
MPI_Fint ddt_comm_handle(MPI_Comm comm);
// ddt_find_comm returns 0 for the null handle, and for one that is known to be stale.
int ddt_find_comm(MPI_Fint handle, MPI_Comm *comm);
// ddt_describe_comm counts the ranks that messages can go to as peers.
int ddt_describe_comm(MPI_Comm comm, int *rank, int *size, int *peers, int *max_tag);
int ddt_borrow_handler(MPI_Comm comm, MPI_Errhandler *saved);
int ddt_return_handler(MPI_Comm comm, MPI_Errhandler saved);

// finalize.c

int ddt_finalize(void);

// transfer.c

typedef enum { DDT_NOTHING, DDT_SEND, DDT_RECEIVE, DDT_BARRIER } ddt_action;
typedef enum { DDT_DONE, DDT_UNMATCHED, DDT_MOVING } ddt_stage;

// DDT_MAX_BLOCK is a length that fits the int counts of MPI.
enum { DDT_MAX_BLOCK = 1 << 30 };

// A transfer is one message. It lives in C memory.
typedef struct ddt_transfer {
	// Go sets these. memory is pinned. Where has_blocks is set, blocks says where
	// the bytes lie relative to it; otherwise they follow one another.
	ddt_action action;
	MPI_Comm comm;
	int peer, tag;
	void *memory;
	int64_t size;
	int has_blocks;
	MPI_Datatype blocks;

	// The outcome. A message that passes size is dropped, with no error here.
	int error;
	int source, received_tag;
	int64_t received;

	ddt_stage stage;
	MPI_Request request;
	void *dropped;
	struct ddt_transfer *next; // among the unmatched
} ddt_transfer;

int ddt_set_blocks(ddt_transfer *t, int count, const int *lengths, const MPI_Aint *displacements);
void ddt_start(ddt_transfer *transfers, int count);
// ddt_poll works for a short while, and returns whether all the transfers are done.
int ddt_poll(ddt_transfer *transfers, int count);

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

MPI_Fint ddt_type_handle(MPI_Datatype type);
int ddt_find_type(MPI_Fint handle, MPI_Datatype *type);
// ddt_predefined finds the datatype for an element by its name in the notation.
int ddt_predefined(const char *name, MPI_Datatype *type);
ddt_element ddt_classify(MPI_Datatype type, int combiner, int64_t size);
int ddt_get_bounds(MPI_Datatype type, ddt_bounds *bounds);
int ddt_get_envelope(MPI_Datatype type, ddt_envelope *envelope);
int ddt_get_contents(MPI_Datatype type, const ddt_envelope *envelope, int *ints, MPI_Aint *addresses,
                     MPI_Count *counts, MPI_Datatype *types);

#endif
