//go:build mpi

#include <signal.h>

#include "bridge.h"

// Asking MPI whether it runs takes locks, which would show in a short message. So once
// any thread may call, the answer is kept. An attribute of MPI_COMM_SELF ends that,
// since MPI deletes those first of all, whoever finalizes it.
static enum { UNKNOWN, RUNNING, ASK_EACH_TIME } known;

static int forget(MPI_Comm comm, int key, void *value, void *state) {
	(void)comm, (void)key, (void)value, (void)state;
	known = ASK_EACH_TIME;
	return MPI_SUCCESS;
}

static void remember(void) {
	int key;
	known = ASK_EACH_TIME;
	if (MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &key, NULL) != MPI_SUCCESS) return;
	if (MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL) == MPI_SUCCESS) known = RUNNING;
	MPI_Comm_free_keyval(&key); // MPI keeps it as long as the attribute
}

ddt_state ddt_ready(void) {
	if (known == RUNNING) return DDT_READY;
	int yes, level;
	MPI_Finalized(&yes);
	if (yes) return DDT_STOPPED;
	MPI_Initialized(&yes);
	if (!yes) return DDT_NOT_STARTED;
	MPI_Query_thread(&level);
	if (level >= MPI_THREAD_SERIALIZED) {
		if (known == UNKNOWN) remember();
		return DDT_READY;
	}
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

	int level, error = MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);

	for (int i = 0; i < num_faults; i++) sigaction(faults[i], &saved[i], NULL);
	for (int number = 1; number < NSIG; number++) {
		if (sigaction(number, NULL, &action) != 0 || action.sa_flags & SA_ONSTACK) continue;
		if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) continue;
		action.sa_flags |= SA_ONSTACK;
		sigaction(number, &action, NULL);
	}
	return error;
}

int ddt_is_thread_multiple(void) {
	int level;
	return MPI_Query_thread(&level) == MPI_SUCCESS && level == MPI_THREAD_MULTIPLE;
}

ddt_handle ddt_world(void) { return (ddt_handle)MPI_COMM_WORLD; }

ddt_handle ddt_self(void) { return (ddt_handle)MPI_COMM_SELF; }

static ddt_handle unless_null(MPI_Comm comm) { return comm == MPI_COMM_NULL ? 0 : (ddt_handle)comm; }

ddt_handle ddt_find_comm(int handle) { return unless_null(DDT_FROM_INT(Comm, handle)); }

int ddt_describe_comm(ddt_handle handle, ddt_comm_info *info) {
	MPI_Comm comm = (MPI_Comm)handle;
	int error, found, *bound;
	if ((error = MPI_Comm_rank(comm, &info->rank)) || (error = MPI_Comm_size(comm, &info->size)) ||
	    (error = MPI_Comm_test_inter(comm, &info->inter)) ||
	    (error = MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &bound, &found)))
		return error;
	info->handle = DDT_TO_INT(Comm, comm);
	info->max_tag = found ? *bound : 32767; // the least that the standard allows
	info->peers = info->size;
	return info->inter ? MPI_Comm_remote_size(comm, &info->peers) : MPI_SUCCESS;
}

int ddt_split_comm(ddt_handle comm, int color, int key, ddt_handle *part) {
	MPI_Comm made = MPI_COMM_NULL;
	int error = MPI_Comm_split((MPI_Comm)comm, color < 0 ? MPI_UNDEFINED : color, key, &made);
	*part = unless_null(made);
	return error;
}

int ddt_dup_comm(ddt_handle comm, ddt_handle *copy) {
	MPI_Comm made = MPI_COMM_NULL;
	int error = MPI_Comm_dup((MPI_Comm)comm, &made);
	*copy = unless_null(made);
	return error;
}

int ddt_free_comm(ddt_handle comm) { return MPI_Comm_free(&(MPI_Comm){(MPI_Comm)comm}); }

int ddt_abort(ddt_handle comm, int status) { return MPI_Abort((MPI_Comm)comm, status); }

int ddt_borrow_handler(ddt_handle comm, ddt_handle *saved) {
	MPI_Errhandler handler;
	int error = MPI_Comm_get_errhandler((MPI_Comm)comm, &handler);
	if (error) return error;
	*saved = (ddt_handle)handler;
	return MPI_Comm_set_errhandler((MPI_Comm)comm, MPI_ERRORS_RETURN);
}

int ddt_return_handler(ddt_handle comm, ddt_handle saved) {
	MPI_Errhandler handler = (MPI_Errhandler)saved;
	int error = MPI_Comm_set_errhandler((MPI_Comm)comm, handler);
	return error ? error : MPI_Errhandler_free(&handler);
}
