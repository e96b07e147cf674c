//go:build mpi

#include <string.h>

#include "_cgo_export.h"
#include "bridge.h"

int ddt_start_collective(ddt_request *r) {
	MPI_Comm comm = (MPI_Comm)r->comm;
	MPI_Datatype type = r->type ? (MPI_Datatype)r->type : MPI_BYTE;
	MPI_Op op = (MPI_Op)r->op;
	MPI_Request *request = &r->request;
	void *in = (void *)r->memory, *out = (void *)r->result;
	int root = r->peer, count = r->size, ranks, error;
	switch (r->action) {
	case DDT_BARRIER:
		return MPI_Ibarrier(comm, request);
	case DDT_BCAST:
		return MPI_Ibcast(in, count, type, root, comm, request);
	case DDT_REDUCE:
		return MPI_Ireduce(in, out, count, type, op, root, comm, request);
	case DDT_ALLREDUCE:
		return MPI_Iallreduce(in, out, count, type, op, comm, request);
	}

	if ((error = MPI_Comm_size(comm, &ranks))) return error;
	const int *in_counts = (int *)r->counts, *in_starts = in_counts + ranks;
	const int *out_counts = in_starts + ranks, *out_starts = out_counts + ranks;
	switch (r->action) {
	case DDT_GATHER:
		return MPI_Igatherv(in, *in_counts, type, out, out_counts, out_starts, type, root, comm, request);
	case DDT_SCATTER:
		return MPI_Iscatterv(in, in_counts, in_starts, type, out, *out_counts, type, root, comm, request);
	case DDT_ALLGATHER:
		return MPI_Iallgatherv(in, *in_counts, type, out, out_counts, out_starts, type, comm, request);
	default:
		return MPI_Ialltoallv(in, in_counts, in_starts, type, out, out_counts, out_starts, type, comm, request);
	}
}

int ddt_builtin_reduction(const char *element, const char *operation, ddt_handle *type, ddt_handle *op) {
	const struct {
		const char *name;
		MPI_Op op;
	} table[] = {
	    {"Sum", MPI_SUM}, {"Prod", MPI_PROD}, {"Min", MPI_MIN}, {"Max", MPI_MAX},
	    {"BitAnd", MPI_BAND}, {"BitOr", MPI_BOR}, {"BitXor", MPI_BXOR},
	};
	MPI_Datatype predefined;
	for (size_t i = 0; i < sizeof table / sizeof *table; i++) {
		if (strcmp(table[i].name, operation) == 0 && ddt_predefined(element, &predefined)) {
			*type = (ddt_handle)predefined, *op = (ddt_handle)table[i].op;
			return 1;
		}
	}
	return 0;
}

static void combine(void *src, void *dst, int *count, MPI_Datatype *type) { ddtCombine(dst, src, *count, (ddt_handle)*type); }

int ddt_create_op(ddt_handle *op) {
	MPI_Op made;
	int error = MPI_Op_create(combine, 1, &made);
	*op = error ? 0 : (ddt_handle)made;
	return error;
}

int ddt_free_op(ddt_handle op) { return MPI_Op_free(&(MPI_Op){(MPI_Op)op}); }
