// Keeps buffers for reuse, since fresh pages would cost more than packing saves.

#include "shim.h"

enum { CACHE_LINE = 64, MAX_KEPT = 256 << 20 };

// Each list holds buffers of one power of two, linked through their first bytes.
static void *lists[64];
static size_t kept;

static int class_of(size_t size) { return 64 - __builtin_clzll((size - 1) | (CACHE_LINE - 1)); }

void *get_buffer(size_t size) {
	int class = class_of(size);
	bool locked = lock();
	void **buffer = lists[class];
	if (buffer) lists[class] = *buffer, kept -= (size_t)1 << class;
	unlock(locked);
	return buffer ? buffer : aligned_alloc(CACHE_LINE, (size_t)1 << class);
}

void put_buffer(void *buffer, size_t size) {
	int class = class_of(size);
	bool locked = lock(), keeps = kept + ((size_t)1 << class) <= MAX_KEPT;
	if (keeps) *(void **)buffer = lists[class], lists[class] = buffer, kept += (size_t)1 << class;
	unlock(locked);
	if (!keeps) free(buffer);
}
