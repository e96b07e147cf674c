// Transposing. The stream is a matrix with rows of `pitch` units, which begins
// `skew` units into its first row. Neighbouring threads go along a row of a tile,
// or across the rows where that is what lies together in memory.

typedef struct { bool inside; u32 slot; u64 offset; } cell;

INLINE cell cell_of(const call *c, const side *s, u64 tile, u32 i) {
	u32 log_columns = (u32)c->log_columns, log_rows = LOG_BATCH - log_columns, k = i * THREADS + THREAD;
	u32 row = s->across ? k & ((1u << log_rows) - 1) : k >> log_columns;
	u32 column = s->across ? k >> log_rows : k & ((1u << log_columns) - 1);
	u64 down = quotient(tile, c->tiles_wide);
	u64 x = ((tile - down * c->tiles_wide.value) << log_columns) + column;
	u64 n = ((down << log_rows) + row) * c->pitch + x - c->skew;
	// A unit of padding on each row spreads a column over the banks.
	cell at = {x < c->pitch && n < c->units, ((row << log_columns) + row + column) * WIDTH, c->head + n * WIDTH};
	return at;
}

INLINE void run(PARAMETERS, const call *c, LOCAL u8 *shared) {
	move_edges(ARGUMENTS, c);
	for (u64 tile = GROUP; tile < c->tiles; tile += GROUPS) {
		fetch held[BATCH / THREADS];
#pragma unroll
		for (u32 i = 0; i < BATCH / THREADS; i++) {
			cell at = cell_of(c, &c->from, tile, i);
			if (at.inside) held[i] = get(from, locate(&c->from, from_plan, at.offset), WIDTH);
		}
#pragma unroll
		for (u32 i = 0; i < BATCH / THREADS; i++) {
			cell at = cell_of(c, &c->from, tile, i);
			if (at.inside) store_tile(shared + at.slot, WIDTH, fetched(held[i], WIDTH));
		}
		BARRIER();
#pragma unroll
		for (u32 i = 0; i < BATCH / THREADS; i++) {
			cell at = cell_of(c, &c->to, tile, i);
			if (at.inside) put(to, locate(&c->to, to_plan, at.offset), WIDTH, load_tile(shared + at.slot, WIDTH));
		}
		BARRIER();
	}
}
