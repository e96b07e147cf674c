// Each thread locates PER_THREAD units of WIDTH bytes in both layouts. It loads them all
// before it stores one, so that enough loads are in flight to fill the memory bus.
//
// NVRTC's time grows steeply with the branches that meet again in an unrolled body, and
// more so inside a loop. So a thread past the end loads the last unit again, and a
// specialized kernel, whose body is the longest, has a group for each batch.

#define BATCH (PER_THREAD * THREADS)

INLINE void move_batch(PARAMETERS, const call *c, position first) {
	position units = (position)c->units, head = (position)c->head;
	fetch held[PER_THREAD];
#pragma unroll
	for (u32 i = 0; i < PER_THREAD; i++) {
		position n = MIN(first + i * THREADS, units - 1);
		held[i] = get(from, locate(&c->from, from_plan, head + n * WIDTH), WIDTH);
	}
#pragma unroll
	for (u32 i = 0; i < PER_THREAD; i++) {
		position n = first + i * THREADS;
		if (n >= units) break;
		put(to, locate(&c->to, to_plan, head + n * WIDTH), WIDTH, fetched(held[i], WIDTH));
	}
}

INLINE void run(PARAMETERS, const call *c, LOCAL u8 *shared) {
	move_edges(ARGUMENTS, c);
	position first = (position)GROUP * BATCH + THREAD;
#ifdef GROUP_PER_BATCH
	if (first < (position)c->units) move_batch(ARGUMENTS, c, first);
#else
	for (; first < c->units; first += GROUPS * BATCH) move_batch(ARGUMENTS, c, first);
#endif
}
