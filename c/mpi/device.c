// Tells a GPU's memory from the host's. An MPI library that takes such pointers has loaded the
// GPU's runtime by the time that a datatype is used.

#include <dlfcn.h>

#include "shim.h"

// CUDA's and HIP's query of a pointer fails for memory that the runtime does not know.
typedef int pointer_query(void *answer, int attribute, const void *pointer);
enum { MEMORY_TYPE = 2, CUDA_HOST = 1 };

static pointer_query *cuda, *hip;
static bool level_zero, any;

static void *find_loaded(const char *name, const char *symbol) {
	void *library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
	return dlsym(library ? library : RTLD_DEFAULT, symbol);
}

void find_device_runtimes(void) {
	static const char *const hip_names[] = {"libamdhip64.so", "libamdhip64.so.5", "libamdhip64.so.6", "libamdhip64.so.7"};
	cuda = find_loaded("libcuda.so.1", "cuPointerGetAttribute");
	for (size_t i = 0; !hip && i < sizeof hip_names / sizeof *hip_names; i++) {
		hip = find_loaded(hip_names[i], "hipPointerGetAttribute");
	}
	// Level Zero answers only to the holder of a context, so under it nothing is taken.
	level_zero = find_loaded("libze_loader.so.1", "zeMemGetAllocProperties");
	any = cuda || hip || level_zero;
	dlerror();
}

static bool is_known(const void *p) {
	uint64_t type = 0;
	return level_zero || (cuda && cuda(&type, MEMORY_TYPE, p) == 0 && type != CUDA_HOST) ||
	       (hip && hip(&type, MEMORY_TYPE, p) == 0 && type != 0);
}

bool may_be_on_device(const void *first, const void *last) { return any && (is_known(first) || is_known(last)); }
