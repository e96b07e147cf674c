//go:build mpi

package plain

// This file stands between package mpi and the library, through the profiling interface.
// It watches the calls, and plays libraries and machines that are not at hand.

/*
#include <pthread.h>
#include <stdint.h>
#include <mpi.h>

int only_funneled, ranks_per_machine, refuses_shared, refuses_windows;
long strays, one_sided;
static pthread_t main_thread;

static void check_thread(void) { strays += only_funneled && !pthread_equal(pthread_self(), main_thread); }

int MPI_Init_thread(int *argc, char ***argv, int level, int *granted) {
	main_thread = pthread_self();
	return PMPI_Init_thread(argc, argv, only_funneled ? MPI_THREAD_FUNNELED : level, granted);
}

int MPI_Finalize(void) { return check_thread(), PMPI_Finalize(); }

int MPI_Test(MPI_Request *request, int *done, MPI_Status *status) {
	return check_thread(), PMPI_Test(request, done, status);
}

int MPI_Type_commit(MPI_Datatype *type) { return check_thread(), PMPI_Type_commit(type); }

int MPI_Type_free(MPI_Datatype *type) { return check_thread(), PMPI_Type_free(type); }

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm *copy) { return check_thread(), PMPI_Comm_dup(comm, copy); }

int MPI_Win_flush(int rank, MPI_Win win) { return check_thread(), one_sided++, PMPI_Win_flush(rank, win); }

int MPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *part) {
	if (!ranks_per_machine || type == MPI_UNDEFINED) return PMPI_Comm_split_type(comm, type, key, info, part);
	int rank;
	PMPI_Comm_rank(comm, &rank);
	return PMPI_Comm_split(comm, rank / ranks_per_machine, key, part);
}

int MPI_Win_allocate_shared(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void *base, MPI_Win *win) {
	return refuses_shared ? MPI_ERR_NO_MEM : PMPI_Win_allocate_shared(size, unit, info, comm, base, win);
}

int MPI_Win_create(void *base, MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, MPI_Win *win) {
	return refuses_windows ? MPI_ERR_WIN : PMPI_Win_create(base, size, unit, info, comm, win);
}

// These count the messages that MPI is given in a range of memory.
static const char *watched;
static long watched_size, seen, sent;

static long watch(const void *memory, long size) {
	long before = seen;
	watched = memory, watched_size = size, seen = 0;
	return before;
}

static long traffic(void) { return sent + one_sided; }

static void see(const void *memory) {
	check_thread();
	seen += (uintptr_t)memory - (uintptr_t)watched < (uintptr_t)watched_size;
}

int MPI_Isend(const void *memory, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm, MPI_Request *request) {
	return see(memory), sent++, PMPI_Isend(memory, count, type, rank, tag, comm, request);
}

int MPI_Irecv(void *memory, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm, MPI_Request *request) {
	return see(memory), PMPI_Irecv(memory, count, type, rank, tag, comm, request);
}

int MPI_Imrecv(void *memory, int count, MPI_Datatype type, MPI_Message *message, MPI_Request *request) {
	return see(memory), PMPI_Imrecv(memory, count, type, message, request);
}
*/
import "C"

import "unsafe"

// InPlace returns how many of the sends and receives during calls lay in memory.
func InPlace(memory []byte, calls func()) int {
	C.watch(unsafe.Pointer(&memory[0]), C.long(len(memory)))
	calls()
	return int(C.watch(nil, 0))
}

// Traffic returns how many sends and one-sided calls there have been.
func Traffic() int { return int(C.traffic()) }

// GrantOnlyFunneled makes the library start with MPI_THREAD_FUNNELED, whatever is asked.
func GrantOnlyFunneled() { C.only_funneled = 1 }

// StrayCalls returns how many calls have broken that level.
func StrayCalls() int { return int(C.strays) }

// A Cluster is what the library pretends to run on. The zero Cluster is the real one.
type Cluster struct {
	RanksPerMachine       int
	NoSharing, NoOneSided bool
}

// Pretend holds from now on.
func (c Cluster) Pretend() {
	flags := map[bool]C.int{true: 1}
	C.ranks_per_machine = C.int(c.RanksPerMachine)
	C.refuses_shared, C.refuses_windows = flags[c.NoSharing], flags[c.NoOneSided]
}
