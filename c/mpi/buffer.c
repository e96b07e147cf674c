// Keeps buffers for reuse, since fresh pages would cost more than packing saves.

#include <sys/mman.h>

#include "shim.h"

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20, CLASSES = 4 * 32 };

// Each list holds buffers of one size, linked through their first bytes.
static void *lists[CLASSES];
static size_t in_use, kept;

// Four sizes to each power of two leave little of the limit unused. Each has a line to spare, so that the gap of
// a receive does not push a round size into the next.
static size_t capacity_of(int class) { return ((size_t)(4 + class % 4) << class / 4) * CACHE_LINE + CACHE_LINE; }

static int class_of(size_t size) {
	size_t lines = size > 5 * CACHE_LINE ? (size - 1) / CACHE_LINE - 1 : 3; // The class has more than these.
	int power = 61 - __builtin_clzll(lines | 4);
	return 4 * power + (lines >> power) - 3;
}

static void *pop(int class) {
	void **buffer = lists[class];
	if (buffer) lists[class] = *buffer, kept -= capacity_of(class);
	return buffer;
}

// The faults of small pages would take as long as several messages.
static void *allocate(size_t size) {
	void *buffer;
	if (posix_memalign(&buffer, size < HUGE_PAGE ? CACHE_LINE : HUGE_PAGE, size) != 0) return NULL;
	if (size >= HUGE_PAGE) madvise(buffer, size / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
	return buffer;
}

void *get_buffer(size_t size) {
	int class = class_of(size);
	size_t capacity = capacity_of(class);
	bool locked = lock(), fits = in_use + capacity <= MAX_STAGED;
	void *buffer = fits ? pop(class) : NULL;
	for (int other = 0; fits && !buffer && in_use + kept + capacity > MAX_STAGED; other += !lists[other]) free(pop(other));
	if (fits && !buffer) buffer = allocate(capacity);
	if (buffer) in_use += capacity;
	unlock(locked);
	return buffer;
}

void put_buffer(void *buffer, size_t size) {
	int class = class_of(size);
	bool locked = lock();
	*(void **)buffer = lists[class], lists[class] = buffer;
	in_use -= capacity_of(class), kept += capacity_of(class);
	unlock(locked);
}
