// Loads libddt.so, and with it a Go runtime, so that the host notices as little as can be.

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "shim.h"

const ddt_engine *_Atomic engine;

static bool forked;
static char path[PATH_MAX + sizeof "libddt.so"];

// A child has none of the runtime's threads, and would hang in it.
static void note_fork(void) { forked = true, engine = NULL; }

// The path is found now, since it may be relative to a directory that the program leaves.
__attribute__((constructor)) static void locate_engine(void) {
	int saved = errno;
	Dl_info self;
	if (dladdr(path, &self) && realpath(self.dli_fname, path)) strcpy(strrchr(path, '/') + 1, "libddt.so");
	errno = saved;
}

static bool lacks_flag(const struct sigaction *action) {
	return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN && !(action->sa_flags & SA_ONSTACK);
}

// restore_handlers undoes what the runtime has installed. A handler may now interrupt Go code,
// whose stacks are small, so it keeps the flag that moves it to the stack which libddt provides.
static void restore_handlers(struct sigaction *before) {
	for (int signal = 1; signal < NSIG; signal++) {
		struct sigaction now;
		if (sigaction(signal, NULL, &now) != 0 || now.sa_handler == before[signal].sa_handler) continue;
		if (lacks_flag(&before[signal])) before[signal].sa_flags |= SA_ONSTACK;
		sigaction(signal, &before[signal], NULL);
	}
}

// A handler that the program installs later needs the flag too. The functions of the C library are
// found early, since a handler may call them.
static __typeof__(&sigaction) next_sigaction;
static __typeof__(&signal) next_signal, next_sysv_signal;

__attribute__((constructor)) static void find_installers(void) {
	next_signal = dlsym(RTLD_NEXT, "signal"), next_sysv_signal = dlsym(RTLD_NEXT, "sysv_signal");
	next_sigaction = dlsym(RTLD_NEXT, "sigaction");
}

__attribute__((visibility("default"))) int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
	struct sigaction flagged;
	if (!next_sigaction) find_installers();
	if (engine && action && lacks_flag(action)) flagged = *action, flagged.sa_flags |= SA_ONSTACK, action = &flagged;
	return next_sigaction(number, action, old);
}

static sighandler_t install(__typeof__(&signal) *installer, int number, sighandler_t handler) {
	struct sigaction now;
	if (!next_sigaction) find_installers();
	sighandler_t old = (*installer)(number, handler);
	if (engine && old != SIG_ERR && sigaction(number, NULL, &now) == 0 && lacks_flag(&now)) sigaction(number, &now, NULL);
	return old;
}

__attribute__((visibility("default"))) sighandler_t signal(int number, sighandler_t handler) {
	return install(&next_signal, number, handler);
}

// In strict ISO C, glibc gives signal this name.
__attribute__((visibility("default"))) sighandler_t __sysv_signal(int number, sighandler_t handler) {
	return install(&next_sysv_signal, number, handler);
}

// A process whose main thread has called pthread_exit ends with its last thread, but the runtime's never end.
static atomic_bool main_has_exited;

static int count_threads(void) {
	char line[256];
	int threads = 0;
	FILE *status = fopen("/proc/self/status", "re");
	while (status && fgets(line, sizeof line, status) && sscanf(line, "Threads: %d", &threads) != 1) {}
	if (status) fclose(status);
	return threads;
}

static void *exit_when_alone(void *nothing) {
	// The kernel counts this thread, and the main one until the end.
	for (int own, all; own = engine->count_threads(), (all = count_threads()) > 0; usleep(10000)) {
		if (all == own + 2 && own == engine->count_threads()) exit(0);
	}
	return nothing;
}

static void watch_for_last_thread(void) {
	static atomic_bool watches;
	pthread_t thread;
	sigset_t all, mask;
	if (!engine || !main_has_exited || atomic_exchange(&watches, true)) return;
	sigfillset(&all), pthread_sigmask(SIG_BLOCK, &all, &mask);
	if (pthread_create(&thread, NULL, exit_when_alone, NULL) == 0) pthread_detach(thread);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static void note_exit(void *mark) {
	(void)mark;
	main_has_exited = true;
	watch_for_last_thread();
}

__attribute__((constructor)) static void watch_main_thread(void) {
	static pthread_key_t key;
	if (gettid() == getpid() && pthread_key_create(&key, note_exit) == 0) pthread_setspecific(key, &key);
}

// The runtime ends the process if a limit such as ulimit -v denies it its address space.
static bool has_address_space(void) {
	const size_t needed = (size_t)2 << 30;
	void *trial = mmap(NULL, needed, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	return trial != MAP_FAILED && munmap(trial, needed) == 0;
}

static const ddt_engine *open_engine(void) {
	if (!has_address_space()) return say("libddt.so is not loaded, as it needs 2 GiB of address space"), NULL;
	void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	if (!library) library = dlopen("libddt.so", RTLD_NOW | RTLD_LOCAL);
	const ddt_engine *found = library ? dlsym(library, DDT_ENGINE_SYMBOL) : NULL;
	ddt_type byte;
	// The runtime starts on a thread of its own, and the first call waits for it.
	if (found && !found->keeps_signals_blocked()) return say("libddt.so was built with a Go whose signals it does not know"), NULL;
	if (found && found->parse("byte", &byte) == DDT_OK && found->free(byte) == DDT_OK) return found;
	say("libddt.so is not loaded: %s", found ? found->error_message() : dlerror());
	return NULL;
}

static void load_once(void) {
	static struct sigaction before[NSIG];
	sigset_t all, mask;
	for (int signal = 1; signal < NSIG; signal++) sigaction(signal, NULL, &before[signal]);
	// The runtime's threads inherit this mask, so the host's signals go to the host's threads.
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &mask);
	// The runtime raises the soft limit on open files, which a program that uses select would not survive.
	struct rlimit files;
	bool has_limit = getrlimit(RLIMIT_NOFILE, &files) == 0;
	const ddt_engine *found = open_engine();
	if (has_limit) setrlimit(RLIMIT_NOFILE, &files);
	restore_handlers(before);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	pthread_atfork(NULL, NULL, note_fork);
	engine = found;
	watch_for_last_thread();
}

bool load_engine(void) {
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	if (!forked) pthread_once(&once, load_once);
	return engine != NULL;
}
