//go:build mpi

#include <signal.h>

#include "bridge.h"

ddt_readiness ddt_ready(void) {
	int yes, level;
	MPI_Finalized(&yes);
	if (yes) return DDT_STOPPED;
	MPI_Initialized(&yes);
	if (!yes) return DDT_NOT_STARTED;
	MPI_Query_thread(&level);
	if (level >= MPI_THREAD_SERIALIZED) return DDT_READY;
	MPI_Is_thread_main(&yes);
	return yes ? DDT_READY : DDT_WRONG_THREAD;
}

// Libraries install signal handlers as they start. Go needs its own for faults,
// which it turns into panics, and needs all others to run on the signal stack.
int ddt_init(void) {
	static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
	enum { num_faults = sizeof faults / sizeof *faults };
	struct sigaction saved[num_faults], action;
	for (int i = 0; i < num_faults; i++) sigaction(faults[i], NULL, &saved[i]);

	int level, error = MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);

	for (int i = 0; i < num_faults; i++) sigaction(faults[i], &saved[i], NULL);
	for (int number = 1; number < NSIG; number++) {
		if (sigaction(number, NULL, &action) != 0 || action.sa_flags & SA_ONSTACK) continue;
		if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) continue;
		action.sa_flags |= SA_ONSTACK;
		sigaction(number, &action, NULL);
	}
	return error;
}

MPI_Comm ddt_world(void) { return MPI_COMM_WORLD; }

MPI_Comm ddt_self(void) { return MPI_COMM_SELF; }

MPI_Fint ddt_comm_handle(MPI_Comm comm) { return MPI_Comm_c2f(comm); }

int ddt_find_comm(MPI_Fint handle, MPI_Comm *comm) {
	*comm = MPI_Comm_f2c(handle);
	return *comm != MPI_COMM_NULL && *comm != (MPI_Comm)0;
}

int ddt_describe_comm(MPI_Comm comm, int *rank, int *size, int *peers, int *max_tag) {
	int error, inter, found, *bound;
	if ((error = MPI_Comm_rank(comm, rank)) || (error = MPI_Comm_size(comm, size)) ||
	    (error = MPI_Comm_test_inter(comm, &inter)) ||
	    (error = MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &bound, &found)))
		return error;
	*max_tag = found ? *bound : 32767; // the least that the standard allows
	*peers = *size;
	return inter ? MPI_Comm_remote_size(comm, peers) : MPI_SUCCESS;
}

int ddt_borrow_handler(MPI_Comm comm, MPI_Errhandler *saved) {
	int error = MPI_Comm_get_errhandler(comm, saved);
	return error ? error : MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
}

int ddt_return_handler(MPI_Comm comm, MPI_Errhandler saved) {
	int error = MPI_Comm_set_errhandler(comm, saved);
	return error ? error : MPI_Errhandler_free(&saved);
}
