//go:build mpi

// Windows: the memory that the ranks of a machine share, and one-sided access to the rest.

#include <errno.h>
#include <string.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/mman.h>
#include <sys/statvfs.h>
#endif

#include "bridge.h"

int ddt_machine_comm(ddt_handle comm, int joins, ddt_handle *machine) {
	MPI_Comm made = MPI_COMM_NULL;
	int error = MPI_Comm_split_type((MPI_Comm)comm, joins ? MPI_COMM_TYPE_SHARED : MPI_UNDEFINED, 0, MPI_INFO_NULL, &made);
	*machine = made == MPI_COMM_NULL ? 0 : (ddt_handle)made;
	return error;
}

int ddt_have_same_ranks(ddt_handle a, ddt_handle b) {
	int result;
	return !MPI_Comm_compare((MPI_Comm)a, (MPI_Comm)b, &result) && (result == MPI_IDENT || result == MPI_CONGRUENT);
}

// Shared memory

int64_t ddt_shared_room(void) {
#ifdef __linux__
	struct statvfs shm;
	if (statvfs("/dev/shm", &shm) == 0 && shm.f_blocks > 0) return (int64_t)shm.f_bavail * shm.f_frsize;
#endif
	return INT64_MAX;
}

int ddt_allocate_shared(ddt_handle machine, int64_t size, ddt_handle *window) {
	MPI_Info info;
	MPI_Win made;
	void *base;
	int error = MPI_Info_create(&info);
	if (error) return error;
	// Each share then has pages of its own, which lie near the core that touches them first.
	MPI_Info_set(info, "alloc_shared_noncontig", "true");
	error = MPI_Win_allocate_shared(size, 1, info, (MPI_Comm)machine, &base, &made);
	MPI_Info_free(&info);
	if (error) return error;
	*window = (ddt_handle)made;
	return MPI_Win_set_errhandler(made, MPI_ERRORS_RETURN);
}

void *ddt_shared_memory(ddt_handle window, int rank) {
	MPI_Aint size;
	int unit;
	void *base;
	return MPI_Win_shared_query((MPI_Win)window, rank, &size, &unit, &base) ? NULL : base;
}

int ddt_claim_pages(void *memory, int64_t size) {
#ifdef MADV_POPULATE_WRITE
	// This fails where a store would raise SIGBUS. Linux before 5.14 does not know it.
	uintptr_t skip = (uintptr_t)memory % sysconf(_SC_PAGESIZE);
	if (madvise((char *)memory - skip, size + skip, MADV_POPULATE_WRITE) != 0 && errno != EINVAL) return 0;
#endif
	memset(memory, 0, size);
	return 1;
}

// One-sided access

int ddt_expose(ddt_handle comm, void *memory, int64_t size, ddt_handle *window) {
	MPI_Win made;
	int *model, found, error = MPI_Win_create(memory, size, 1, MPI_INFO_NULL, (MPI_Comm)comm, &made);
	if (error) return error;
	*window = (ddt_handle)made;
	if ((error = MPI_Win_set_errhandler(made, MPI_ERRORS_RETURN)) || (error = MPI_Win_lock_all(MPI_MODE_NOCHECK, made)) ||
	    (error = MPI_Win_get_attr(made, MPI_WIN_MODEL, &model, &found)))
		return error;
	// Loads and stores must meet the very bytes that one-sided calls do.
	return found && *model == MPI_WIN_UNIFIED ? MPI_SUCCESS : MPI_ERR_RMA_FLAVOR;
}

int ddt_free_window(ddt_handle window, int exposed) {
	MPI_Win win = (MPI_Win)window;
	int error = exposed ? MPI_Win_unlock_all(win) : MPI_SUCCESS, freeing = MPI_Win_free(&win);
	return error ? error : freeing;
}

int ddt_sync_window(ddt_handle window) { return MPI_Win_sync((MPI_Win)window); }

static int flush(int error, int rank, MPI_Win win) { return error ? error : MPI_Win_flush(rank, win); }

int ddt_fetch_add(ddt_handle window, int rank, int64_t offset, uint64_t *value) {
	MPI_Win win = (MPI_Win)window;
	uint64_t add = *value, old = 0; // not in Go's memory, which a network must not register
	int error = flush(MPI_Fetch_and_op(&add, &old, MPI_UINT64_T, rank, offset, MPI_SUM, win), rank, win);
	*value = old;
	return error;
}

// describe makes the datatype of a box whose last axis is dense.
static int describe(const ddt_access *a, const int64_t *counts, const int64_t *strides, MPI_Datatype word, int row,
                    MPI_Datatype *type) {
	int error = MPI_Type_contiguous(row, word, type);
	for (int axis = a->axes - 2; axis >= 0 && !error; axis--) {
		if (counts[axis] == 1) continue;
		MPI_Datatype inner = *type;
		error = MPI_Type_create_hvector(counts[axis], 1, strides[axis], inner, type);
		MPI_Type_free(&inner);
	}
	if (!error && (error = MPI_Type_commit(type))) MPI_Type_free(type);
	return error;
}

int ddt_access_box(const ddt_access *a, const int64_t *counts, const int64_t *strides) {
	MPI_Win win = (MPI_Win)a->window;
	// MPICH copies element by element, so wide ones are several times faster.
	int64_t element_size = strides[a->axes - 1];
	MPI_Datatype box, word = element_size % 8 == 0 ? MPI_UINT64_T : element_size % 4 == 0 ? MPI_UINT32_T : MPI_BYTE;
	if (a->summand) word = (MPI_Datatype)a->summand;
	int word_size, error = MPI_Type_size(word, &word_size);
	if (error || (error = describe(a, counts, strides, word, counts[a->axes - 1] * element_size / word_size, &box)))
		return error;
	int count = a->size / word_size;
	if (a->summand)
		error = MPI_Accumulate(a->buffer, count, word, a->rank, a->offset, 1, box, MPI_SUM, win);
	else if (a->writes)
		error = MPI_Put(a->buffer, count, word, a->rank, a->offset, 1, box, win);
	else
		error = MPI_Get(a->buffer, count, word, a->rank, a->offset, 1, box, win);
	error = flush(error, a->rank, win);
	MPI_Type_free(&box);
	return error;
}
