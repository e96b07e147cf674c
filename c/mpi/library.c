// Finds the program's MPI library at the first call, and sees the shim out at the last.

#include <dlfcn.h>
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

#include "shim.h"

struct mpi next_mpi, pmpi;
int (*next_is_complete)(MPI_Request);
_Atomic enum mode mode;
atomic_bool threaded, is_running;
pthread_mutex_t table_mutex = PTHREAD_MUTEX_INITIALIZER;
#ifdef OPEN_MPI
struct predefined predefined;
#endif

void say(const char *format, ...) {
	char line[1200];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(line, sizeof line, format, arguments);
	va_end(arguments);
	fprintf(stderr, "ddt-mpi: %s\n", line);
}

void *must_allocate(size_t n, size_t size) {
	void *memory = calloc(n, size);
	if (!memory) say("there is no memory for a list of %zu requests", n), abort();
	return memory;
}

// MPI's Fortran bindings often skip the MPI_ functions and call the PMPI_ ones.
enum { MAX_BINDINGS = 8 };
static struct { uintptr_t start, size; } bindings[MAX_BINDINGS];
static int num_bindings;

bool is_fortran_binding(const void *code) {
	for (int i = 0; i < num_bindings; i++) {
		if ((uintptr_t)code - bindings[i].start < bindings[i].size) return true;
	}
	return false;
}

struct objects {
	char **paths;
	size_t n;
};

static int note_object(struct dl_phdr_info *object, size_t size, void *context) {
	(void)size;
	struct objects *all = context;
	char **paths = realloc(all->paths, (all->n + 1) * sizeof *paths);
	if (paths) all->paths = paths, paths[all->n++] = strdup(object->dlpi_name);

	const char *name = basename(object->dlpi_name);
	if (strncmp(name, "libmpi", 6) != 0 || !(strstr(name, "fort") || strstr(name, "mpifh") || strstr(name, "f08"))) return 0;
	for (const ElfW(Phdr) *p = object->dlpi_phdr; p < object->dlpi_phdr + object->dlpi_phnum; p++) {
		if (p->p_type != PT_LOAD || !(p->p_flags & PF_X) || num_bindings == MAX_BINDINGS) continue;
		bindings[num_bindings].start = object->dlpi_addr + p->p_vaddr;
		bindings[num_bindings++].size = p->p_memsz;
	}
	return 0;
}

// open_library also finds a library that Python has loaded outside the global scope.
static void *open_library(const char **path) {
	struct objects all = {0};
	dl_iterate_phdr(note_object, &all);
	void *function = dlsym(RTLD_NEXT, "PMPI_Get_version");
	for (size_t i = 0; i < all.n; i++) {
		void *object = function ? NULL : dlopen(all.paths[i], RTLD_LAZY | RTLD_NOLOAD);
		if (object) function = dlsym(object, "PMPI_Get_version"), dlclose(object);
		free(all.paths[i]);
	}
	free(all.paths);
	Dl_info info;
	if (!function || !dladdr(function, &info)) return NULL;
	*path = info.dli_fname;
	return dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

static int missing(void) {
	say("the program called a function that its MPI library lacks");
	abort();
}

static void *find(void *first, void *library, const char *name) {
	void *symbol = dlsym(first, name);
	if (!symbol) symbol = dlsym(library, name);
	if (!symbol) hide_entry(name);
	return symbol ? symbol : (void *)missing;
}

// suits reports whether the library has the handles and constants of the shim's mpi.h.
static bool suits(void *library) {
	int version, subversion;
	if (!dlsym(library, IS_OPEN_MPI ? "ompi_mpi_byte" : "MPIR_Dup_fn")) return false;
	pmpi.Get_version(&version, &subversion);
	return version == MPI_VERSION && subversion == MPI_SUBVERSION;
}

static enum mode wanted_mode(void) {
	const char *value = getenv("DDT_MPI");
	if (!value || !*value || strcasecmp(value, "on") == 0) return ON;
	if (strcasecmp(value, "always") == 0) return ALWAYS;
	if (strcasecmp(value, "verify") == 0) return VERIFY;
	if (strcasecmp(value, "off") != 0) say("DDT_MPI is \"%s\", and not on, off, always or verify; every call passes through", value);
	return OFF;
}

static void set_up_once(void) {
	const char *path, *report = getenv("DDT_MPI_REPORT");
	void *library = open_library(&path);
	if (!library) {
		say("the program called MPI, but has loaded no shared MPI library");
		abort();
	}
#define X(name, n) \
	next_mpi.name = find(RTLD_NEXT, library, "MPI_" #name); \
	pmpi.name = find(RTLD_NEXT, library, "PMPI_" #name);
	ALL_CALLS(X)
#undef X
	next_is_complete = find(RTLD_NEXT, library, "MPIX_Request_is_complete");
#ifdef OPEN_MPI
	// The program may have its own copy of a variable, which then is the one in use.
#define X(name) predefined.name = find(RTLD_DEFAULT, library, #name);
	PREDEFINED(X)
#undef X
#endif
	enum mode m = wanted_mode();
	reporting = report && *report && strcmp(report, "0") != 0;
	if (m != OFF && !suits(library)) {
		say("this shim was built for another MPI library (%s, MPI %d.%d) than %s; every call passes through. "
		    "Build it with this program's mpicc as MPICC", IS_OPEN_MPI ? "Open MPI" : "MPICH", MPI_VERSION, MPI_SUBVERSION, path);
		m = OFF;
	} else if (m == OFF && reporting) {
		say("off: every call passes through");
	}
	dlerror(); // The program must not find the failed searches.
	mode = m;
}

enum mode set_up(void) {
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, set_up_once);
	return mode;
}

static int started(int error) {
	int level;
	if (error != MPI_SUCCESS) return error;
	if (pmpi.Query_thread(&level) != MPI_SUCCESS || level == MPI_THREAD_MULTIPLE) threaded = true;
	watch_for_devices(); // The first search is slow, and here nobody waits for it.
	is_running = true;
	return error;
}

int shim_Init(const struct mpi *next, int *argc, char ***argv) { return started(next->Init(argc, argv)); }

int shim_Init_thread(const struct mpi *next, int *argc, char ***argv, int required, int *provided) {
	return started(next->Init_thread(argc, argv, required, provided));
}

#ifdef MPI_SESSION_NULL
// Each session has a thread level of its own.
int shim_Session_init(const struct mpi *next, MPI_Info info, MPI_Errhandler handler, MPI_Session *session) {
	threaded = true;
	return next->Session_init(info, handler, session);
}

int shim_Session_finalize(const struct mpi *next, MPI_Session *session) {
	bool held = take_turn();
	drop_freed_sends(), end_turn(held, 0);
	return next->Session_finalize(session);
}
#endif

int shim_Finalize(const struct mpi *next) {
	int rank;
	bool is_first = atomic_exchange(&is_running, false);
	if (is_first) {
		bool held = take_turn();
		pmpi.Comm_rank(MPI_COMM_WORLD, &rank), drop_freed_sends(), free_cached_types(), end_turn(held, 0);
	}
	int error = next->Finalize();
	if (is_first && reporting) print_report(rank);
	return error;
}
