// MPI_Pack and MPI_Unpack, which need no buffer.

#include "shim.h"

// try_move returns the bytes that ddt has moved, or 0 if the call is the library's.
static inline int64_t try_move(enum use use, const void *memory, MPI_Count count, MPI_Datatype type, const void *stream,
                               MPI_Count length, MPI_Count position, MPI_Comm comm) {
	struct selection s;
	// Some releases of MPICH refuse MPI_BOTTOM here.
	if (!memory && !IS_OPEN_MPI) return leave(use, UNUSUAL_ARGUMENTS);
	if (!choose(&s, use, memory, count, type, false)) return 0;
	bool moved = stream && comm && comm != MPI_COMM_NULL && position >= 0 && position <= length && s.size <= length - position &&
	             (use == PACKS ? pack(&s, (char *)stream + position) : unpack(&s, (char *)stream + position, s.size));
	release(&s);
	if (!moved) return leave(use, UNUSUAL_ARGUMENTS);
	if (reporting) tally(use, TAKEN, s.size);
	return s.size;
}

#define DEFINE(form, Count) \
	int shim_Pack##form(const struct mpi *next, const void *memory, Count count, MPI_Datatype type, void *stream, \
	                    Count length, Count *position, MPI_Comm comm) { \
		int64_t size = position ? try_move(PACKS, memory, count, type, stream, length, *position, comm) : 0; \
		if (size == 0) return next->Pack##form(memory, count, type, stream, length, position, comm); \
		*position += size; \
		return MPI_SUCCESS; \
	} \
	int shim_Unpack##form(const struct mpi *next, const void *stream, Count length, Count *position, void *memory, \
	                      Count count, MPI_Datatype type, MPI_Comm comm) { \
		int64_t size = position ? try_move(UNPACKS, memory, count, type, stream, length, *position, comm) : 0; \
		if (size == 0) return next->Unpack##form(stream, length, position, memory, count, type, comm); \
		*position += size; \
		return MPI_SUCCESS; \
	}

DEFINE(, int)
SINCE_MPI_4(DEFINE(_c, MPI_Count))
