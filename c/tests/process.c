// Looks at what the shim and its Go runtime might change in a process, on two ranks.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "arrays.h"

// A list is for the engine alone to move.
static void pack_list(int n) {
	int places[N];
	MPI_Datatype t;
	for (int i = 0; i < N; i++) places[i] = i * (i + n % 500 + 2);
	MPI_Type_create_indexed_block(N, 1, places, MPI_INT, &t), MPI_Type_commit(&t);
	MPI_Pack(out, 1, t, in, sizeof in, &(int){0}, WORLD), MPI_Type_free(&t);
}

static void use_stack(int signal) {
	volatile char deep[256 << 10];
	for (size_t i = 0; i < sizeof deep; i += 8) deep[i] = signal;
}

// The handlers come after the Go runtime, and interrupt it.
static void test_late_handlers(void) {
	for (int way = 0; way < 2; way++) {
		if (way == 0) signal(SIGALRM, use_stack);
		else sigaction(SIGALRM, &(struct sigaction){.sa_handler = use_stack, .sa_flags = SA_RESTART}, NULL);
		ualarm(500, 500);
		for (int i = 0; i < 5000; i++) pack_list(i);
		ualarm(0, 0), signal(SIGALRM, SIG_IGN);
		observe("interrupted", NULL);
	}
}

static void on_signal(int signal) { _exit(signal); }

static void test_blocked_signal(int number) {
	sigset_t set;
	sigemptyset(&set), sigaddset(&set, number);
	kill(getpid(), number), usleep(20000), pack_list(0);
	note("signal %d is still pending: %d", number, sigtimedwait(&set, NULL, &(struct timespec){0}) == number);
}

// The shim may have been built for a library that has these.
extern char MPI_Bsend_c_weakly __asm__("MPI_Bsend_c") __attribute__((weak));

static void test_symbols(void) {
	note("by a weak reference: %d", &MPI_Bsend_c_weakly != NULL);
	note("by name: %d %d", !dlsym(RTLD_DEFAULT, "PMPI_Pack_c"), !dlsym(RTLD_DEFAULT, "MPIX_Request_is_complete"));
}

static void test_child(void) {
	int status;
	if (fork() == 0) MPI_Pack(out, N + 1, spaced, in, sizeof in, &(int){0}, WORLD), pack_list(0), _exit(in[1] != out[3]);
	wait(&status);
	note("child: %d", status);
}

static void *outlive_main(void *nothing) {
	usleep(50000);
	note("%s", "the last thread ends");
	return nothing;
}

int main(int argc, char **argv) {
	const int blocked[] = {SIGCHLD, SIGPROF, SIGRTMIN, SIGUSR2, SIGTERM};
	enum { NUM_BLOCKED = sizeof blocked / sizeof *blocked };
	sigset_t set;
	sigemptyset(&set);
	for (int i = 0; i < NUM_BLOCKED; i++) sigaddset(&set, blocked[i]);
	sigprocmask(SIG_BLOCK, &set, NULL);
	start_with_arrays(argc, argv, MPI_THREAD_SINGLE);

	struct sigaction before[NSIG] = {0};
	struct rlimit files;
	getrlimit(RLIMIT_NOFILE, &files), files.rlim_cur = 500, setrlimit(RLIMIT_NOFILE, &files);
	signal(SIGSEGV, on_signal);
	for (int i = 1; i < NSIG; i++) sigaction(i, NULL, &before[i]);
	for (int i = 0; i < 100; i++) pack_list(i);
	for (int i = 1; i < NSIG; i++) {
		struct sigaction now = {0};
		sigaction(i, NULL, &now);
		if (now.sa_handler != before[i].sa_handler) note("signal %d has another handler", i);
	}
	getrlimit(RLIMIT_NOFILE, &files), note("open files: %ld", (long)files.rlim_cur);
	for (int i = 0; i < NUM_BLOCKED; i++) test_blocked_signal(blocked[i]);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	test_symbols();
	test_late_handlers();
	test_child();
	MPI_Type_free(&spaced), MPI_Finalize();
	pthread_create(&(pthread_t){0}, NULL, outlive_main, NULL), pthread_exit(NULL);
}
