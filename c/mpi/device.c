// Tells a GPU's memory from the host's. An MPI library that takes such pointers has loaded the
// GPU's runtime by the time that a datatype is used.

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>

#include "shim.h"

// CUDA's and HIP's query of a pointer fails for memory that the runtime does not know.
typedef int pointer_query(void *answer, int attribute, const void *pointer);
enum { MEMORY_TYPE = 2, CUDA_HOST = 1 };

static pointer_query *_Atomic cuda, *_Atomic hip;
static atomic_bool level_zero;
atomic_bool has_devices;

// A search among the objects that are loaded is much faster than the loader's own, which opens files.
struct search {
	const char *name;
	char path[PATH_MAX];
};

static int match_name(struct dl_phdr_info *object, size_t size, void *context) {
	struct search *s = context;
	if (strncmp(basename(object->dlpi_name), s->name, strlen(s->name)) != 0) return (void)size, false;
	return snprintf(s->path, sizeof s->path, "%s", object->dlpi_name);
}

static void *find_loaded(const char *name, const char *symbol) {
	struct search s = {name};
	dl_iterate_phdr(match_name, &s);
	void *library = s.path[0] ? dlopen(s.path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
	return dlsym(library ? library : RTLD_DEFAULT, symbol);
}

static void find_device_runtimes(void) {
	cuda = find_loaded("libcuda.so", "cuPointerGetAttribute");
	hip = find_loaded("libamdhip64.so", "hipPointerGetAttribute");
	// Level Zero answers only to the holder of a context, so under it nothing is taken.
	level_zero = find_loaded("libze_loader.so", "zeMemGetAllocProperties");
	has_devices = cuda || hip || level_zero;
	dlerror();
}

bool is_on_device(const void *p) {
	uint64_t type = 0;
	return level_zero || (cuda && cuda(&type, MEMORY_TYPE, p) == 0 && type != CUDA_HOST) ||
	       (hip && hip(&type, MEMORY_TYPE, p) == 0 && type != 0);
}

// The number of objects that the process has loaded tells when to look again.
static int count_loads(struct dl_phdr_info *object, size_t size, void *loads) {
	return (void)size, *(unsigned long long *)loads = object->dlpi_adds, true;
}

void watch_for_devices(void) {
	static atomic_ullong seen;
	unsigned long long loads;
	dl_iterate_phdr(count_loads, &loads);
	if (seen != loads) find_device_runtimes(), seen = loads;
}
