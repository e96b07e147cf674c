//go:build mpi

// MPICH tells its launcher of a clean end not in MPI_Finalize, but in a handler
// that it gives to atexit. A Go program ends without running such handlers, and the
// launcher then takes the rank for crashed and kills the others. So the handlers of
// that one library are run here, as dlclose would run them.

#define _GNU_SOURCE

#include "bridge.h"

#ifdef __ELF__

#include <dlfcn.h>
#include <link.h>
#include <string.h>

// From the C++ ABI: it runs, once, the exit handlers that were registered with a handle.
void __cxa_finalize(void *handle);

static int holds(const struct dl_phdr_info *object, uintptr_t address) {
	for (const ElfW(Phdr) *p = object->dlpi_phdr; p < object->dlpi_phdr + object->dlpi_phnum; p++) {
		if (p->p_type == PT_LOAD && address - (object->dlpi_addr + p->p_vaddr) < p->p_memsz) return 1;
	}
	return 0;
}

typedef struct {
	uintptr_t function;
	struct dl_phdr_info object;
} search;

static int find_object(struct dl_phdr_info *object, size_t size, void *data) {
	search *s = data;
	(void)size;
	if (!holds(object, s->function)) return 0;
	s->object = *object;
	return 1;
}

// Under the standard ABI, the headers do not say which library will run.
static int is_mpich(void) {
#ifdef MPICH_VERSION
	return 1;
#else
	char version[MPI_MAX_LIBRARY_VERSION_STRING];
	int length;
	return MPI_Get_library_version(version, &length) == MPI_SUCCESS && strstr(version, "MPICH");
#endif
}

// A shared library's handle is hidden, but it is a word of the library's data that
// holds its own address. Any other such word has no handlers, and does no harm.
static void run_exit_handlers(void) {
	if (!is_mpich()) return;
	search s = {.function = (uintptr_t)dlsym(RTLD_DEFAULT, "PMPI_Finalize")};
	if (!dl_iterate_phdr(find_object, &s) || !*s.object.dlpi_name) return; // linked statically
	for (const ElfW(Phdr) *p = s.object.dlpi_phdr; p < s.object.dlpi_phdr + s.object.dlpi_phnum; p++) {
		if (p->p_type != PT_LOAD || !(p->p_flags & PF_W)) continue;
		uintptr_t start = s.object.dlpi_addr + p->p_vaddr, end = start + p->p_filesz;
		for (void **word = (void **)(start + -start % sizeof *word); (uintptr_t)(word + 1) <= end; word++) {
			if (*word == word) __cxa_finalize(word);
		}
	}
}

#else

static void run_exit_handlers(void) {}

#endif

int ddt_finalize(void) {
	int error = MPI_Finalize();
	if (!error) run_exit_handlers();
	return error;
}
