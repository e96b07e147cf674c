// A grid of tiles over one nest of loops, with a group for each tile. GRID lists the
// axes from the innermost out. The outermost has the count `outer`, from the call.

typedef struct { i64 count, per_tile, to_stride, from_stride; } grid_axis;

// A tile is where it starts on each side, and how far it reaches along X_AXIS and Y_AXIS.
typedef struct { i64 to, from; u32 x, y; } tile;

INLINE tile own_tile(const call *c) {
	const grid_axis axes[DEPTH] = GRID;
	tile t = {c->to.corner, c->from.corner, 0, 0};
	u32 rest = (u32)GROUP;
#pragma unroll
	for (u32 i = 0; i < DEPTH; i++) {
		i64 count = (i64)c->outer, index = rest;
		if (i + 1 < DEPTH) {
			u32 tiles = (u32)CEIL_DIV(axes[i].count, axes[i].per_tile);
			count = axes[i].count;
			index = rest % tiles;
			rest /= tiles;
		}
		t.to += index * (axes[i].per_tile * axes[i].to_stride);
		t.from += index * (axes[i].per_tile * axes[i].from_stride);
		u32 reach = (u32)MIN(count - index * axes[i].per_tile, axes[i].per_tile);
		if (i == X_AXIS) t.x = reach;
		if (i == Y_AXIS) t.y = reach;
	}
	return t;
}
