// Hides the shim's functions that the program's MPI library lacks.
//
// A program may ask whether MPI has a function, by a weak reference or with dlsym, as mpi4py does. The loader
// has answered from the shim, which was built for a library that has it. So the answer is taken back.

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include "shim.h"

struct hiding {
	int memory; // /proc/self/mem, which also writes to the pages that the loader has made read-only
	uintptr_t entry;
};

static void clear(const struct hiding *h, const void *at, size_t size) {
	static const ElfW(Sym) zeros;
	if (pwrite(h->memory, &zeros, size, (uintptr_t)at) < 0) return; // The program then gets a message if it calls.
}

// clear_references undoes the relocations of one object that gave it the entry's address.
static int clear_references(struct dl_phdr_info *object, size_t size, void *context) {
	(void)size;
	const struct hiding *h = context;
	const ElfW(Dyn) *dynamic = NULL;
	for (const ElfW(Phdr) *p = object->dlpi_phdr; p < object->dlpi_phdr + object->dlpi_phnum; p++) {
		if (p->p_type == PT_DYNAMIC) dynamic = (const ElfW(Dyn) *)(object->dlpi_addr + p->p_vaddr);
	}
	uintptr_t start = 0, length = 0;
	for (; dynamic && dynamic->d_tag != DT_NULL; dynamic++) {
		if (dynamic->d_tag == DT_RELA) start = dynamic->d_un.d_ptr;
		if (dynamic->d_tag == DT_RELASZ) length = dynamic->d_un.d_val;
	}
	if (start < object->dlpi_addr) start += object->dlpi_addr; // Not every loader has done that.
	for (const ElfW(Rela) *r = (const ElfW(Rela) *)start; (uintptr_t)r < start + length; r++) {
		const void *place = (const void *)(object->dlpi_addr + r->r_offset);
		if (ELF64_R_SYM(r->r_info) != 0 && r->r_offset % sizeof h->entry == 0 && *(const uintptr_t *)place == h->entry) {
			clear(h, place, sizeof h->entry);
		}
	}
	return 0;
}

void hide_entry(const char *name) {
	Dl_info self, found;
	const ElfW(Sym) *symbol;
	void *shim = dladdr(hide_entry, &self) ? dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
	void *entry = shim ? dlsym(shim, name) : NULL;
	if (shim) dlclose(shim);
	if (!entry || !dladdr1(entry, &found, (void **)&symbol, RTLD_DL_SYMENT) || !symbol) return;
	struct hiding h = {open("/proc/self/mem", O_WRONLY | O_CLOEXEC), (uintptr_t)entry};
	if (h.memory < 0) return;
	clear(&h, &symbol->st_value, sizeof symbol->st_value); // The loader passes over a symbol without a value.
	dl_iterate_phdr(clear_references, &h);
	close(h.memory);
}
