//go:build linux && (amd64 || arm64)

// Keeps the threads of the Go runtime out of the host's way.

#define _GNU_SOURCE
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#include "private.h"

// The linker leads the runtime's calls of pthread_create here. Its threads never end.
static atomic_int num_threads;

int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *argument);

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *argument) {
	int error = __real_pthread_create(thread, attributes, start, argument);
	num_threads += error == 0;
	return error;
}

int count_runtime_threads(void) { return num_threads; }

// Every thread that runs Go unblocks SIGCHLD, SIGPROF and the first real-time signal. So a host that blocks one, to
// collect it with sigwait or signalfd, would lose it or die of it. Go has no setting for that. Before the runtime
// starts, these get the entries of ordinary signals in its table, which is found by the names in it.
struct go_signal {
	int32_t flags;
	const char *name;
	size_t length;
};

static bool is_patched;

struct image {
	uintptr_t start, end;
};

static bool is_named(const struct go_signal *s, const char *prefix, struct image image) {
	uintptr_t name = (uintptr_t)s->name;
	return s->length < 64 && s->length >= strlen(prefix) && name >= image.start && name <= image.end - 64 &&
	       memcmp(s->name, prefix, strlen(prefix)) == 0;
}

static void patch_table(char *data, size_t size, struct image text) {
	enum { FIRST_REAL_TIME = 34 }; // in glibc; musl uses it itself
	for (size_t at = -(uintptr_t)data % sizeof(void *); !is_patched && at + NSIG * sizeof(struct go_signal) <= size; at += sizeof(void *)) {
		struct go_signal *table = (struct go_signal *)(data + at);
		is_patched = is_named(&table[SIGCHLD], "SIGCHLD:", text) && is_named(&table[SIGPROF], "SIGPROF:", text) &&
		             is_named(&table[SIGWINCH], "SIGWINCH:", text) && is_named(&table[SIGUSR1], "SIGUSR1:", text);
		if (!is_patched) continue;
		table[SIGCHLD].flags = table[SIGWINCH].flags, table[SIGPROF].flags = table[SIGUSR1].flags;
		if (SIGRTMIN == FIRST_REAL_TIME) table[FIRST_REAL_TIME].flags = table[SIGUSR1].flags;
	}
}

static int patch_own_object(struct dl_phdr_info *object, size_t size, void *context) {
	(void)size, (void)context;
	const ElfW(Phdr) *end = object->dlpi_phdr + object->dlpi_phnum, *data = NULL;
	for (const ElfW(Phdr) *p = object->dlpi_phdr; p < end; p++) {
		if (p->p_type == PT_LOAD && (uintptr_t)&is_patched - object->dlpi_addr - p->p_vaddr < p->p_memsz) data = p;
	}
	for (const ElfW(Phdr) *p = object->dlpi_phdr; data && p < end; p++) {
		struct image text = {object->dlpi_addr + p->p_vaddr, object->dlpi_addr + p->p_vaddr + p->p_filesz};
		if (p->p_type == PT_LOAD && !(p->p_flags & PF_W)) patch_table((char *)object->dlpi_addr + data->p_vaddr, data->p_filesz, text);
	}
	return data != NULL;
}

__attribute__((constructor(101))) static void block_signals(void) { dl_iterate_phdr(patch_own_object, NULL); }

int keeps_signals_blocked(void) { return is_patched; }
