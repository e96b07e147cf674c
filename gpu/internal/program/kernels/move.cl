// Each thread locates PER_THREAD units of WIDTH bytes in both layouts. It loads them all
// before it stores one, so that enough loads are in flight to fill the memory bus.
INLINE void run(PARAMETERS, const call *c, LOCAL u8 *shared) {
	move_edges(ARGUMENTS, c);
	position units = (position)c->units, head = (position)c->head, batch = PER_THREAD * THREADS;
	for (position first = (position)GROUP * batch + THREAD; first < units; first += (position)GROUPS * batch) {
		fetch held[PER_THREAD];
#pragma unroll
		for (u32 i = 0; i < PER_THREAD; i++) {
			position n = first + i * THREADS;
			if (n < units) held[i] = get(from, locate(&c->from, from_plan, head + n * WIDTH), WIDTH);
		}
#pragma unroll
		for (u32 i = 0; i < PER_THREAD; i++) {
			position n = first + i * THREADS;
			if (n < units) put(to, locate(&c->to, to_plan, head + n * WIDTH), WIDTH, fetched(held[i], WIDTH));
		}
	}
}
