// A transposition of items of LANES units of WIDTH bytes. Items lie together along x in
// the destination and along y in the source. Where narrow items fill aligned words, an
// access takes TO_ITEMS or FROM_ITEMS of them.

#define ITEM (LANES * WIDTH)

// Padding after each TO_ITEMS rows spreads what neighbouring threads read over the banks.
INLINE u32 slot(u32 x, u32 y) { return (x * TILE_Y + y) * ITEM + x / TO_ITEMS * PADDING; }

// The threads cover a patch of a side's accesses, and then move on by whole patches, so
// that each thread's accesses lie at constant distances from its first.
#define PATCH_COLUMNS(columns) MIN(columns, THREADS / LANES)
#define PATCH_ROWS(columns) (THREADS / LANES / PATCH_COLUMNS(columns))
#define PATCHES_WIDE(columns) CEIL_DIV(columns, PATCH_COLUMNS(columns))
#define PATCHES(rows, columns) (CEIL_DIV(rows, PATCH_ROWS(columns)) * PATCHES_WIDE(columns))
#define LOADS PATCHES(TILE_X, TILE_Y / FROM_ITEMS)
#define STORES PATCHES(TILE_Y, TILE_X / TO_ITEMS)

// A cell is a row of a side's tile, and an access in that row.
typedef struct { u32 row, column; } cell;

INLINE cell first_cell(u32 columns) {
	cell first = {THREAD / LANES / PATCH_COLUMNS(columns), THREAD / LANES % PATCH_COLUMNS(columns)};
	return first;
}

INLINE cell patch(u32 i, u32 columns) {
	cell corner = {i / PATCHES_WIDE(columns) * PATCH_ROWS(columns), i % PATCHES_WIDE(columns) * PATCH_COLUMNS(columns)};
	return corner;
}

// room counts the rows and columns from the thread's first cell to the tile's edge.
INLINE cell room(u32 columns, u32 live_rows, u32 live_columns) {
	cell first = first_cell(columns);
	cell left = {first.row < PATCH_ROWS(columns) ? live_rows - first.row : 0, live_columns - first.column};
	return left;
}

INLINE bool within(cell at, cell left) { return (i32)at.row < (i32)left.row && (i32)at.column < (i32)left.column; }

// has_slot is a constant where the patches cover the whole tile exactly.
INLINE bool has_slot(cell at, u32 rows, u32 columns) {
	bool exact = PATCH_ROWS(columns) * PATCH_COLUMNS(columns) * LANES == THREADS && rows % PATCH_ROWS(columns) == 0 && columns % PATCH_COLUMNS(columns) == 0;
	return exact || within(at, room(columns, rows, columns));
}

INLINE void run(PARAMETERS, const call *c, LOCAL u8 *shared) {
	tile t = own_tile(c);
	u32 lane = THREAD % LANES * WIDTH, columns = TILE_Y / FROM_ITEMS;
	cell first = first_cell(columns), left = room(columns, t.x, t.y / FROM_ITEMS);
	from += t.from + first.row * (i64)FROM_X + first.column * (i64)(FROM_ITEMS * FROM_Y) + lane;
	unit held[LOADS], nothing = {0, 0};
#pragma unroll
	for (u32 i = 0; i < LOADS; i++) {
		cell at = patch(i, columns);
		i64 offset = at.row * (i64)FROM_X + at.column * (i64)(FROM_ITEMS * FROM_Y);
		held[i] = within(at, left) ? load(from + offset, FROM_ITEMS * WIDTH) : nothing;
	}
#pragma unroll
	for (u32 i = 0; i < LOADS; i++) {
		cell at = patch(i, columns);
		// Whole runs of TO_ITEMS rows move the slot by a constant.
		u32 whole = at.row / TO_ITEMS * TO_ITEMS;
		LOCAL u8 *p = shared + slot(first.row + at.row - whole, first.column * FROM_ITEMS) + lane + slot(whole, at.column * FROM_ITEMS);
		fetch f = {held[i], FROM_ELEMENT};
		if (has_slot(at, TILE_X, columns)) store_tile(p, FROM_ITEMS * WIDTH, fetched(f, FROM_ITEMS * WIDTH));
	}
	BARRIER();

	columns = TILE_X / TO_ITEMS;
	first = first_cell(columns);
	left = room(columns, t.y, t.x / TO_ITEMS);
	to += t.to + first.row * (i64)TO_Y + first.column * (i64)(TO_ITEMS * TO_X) + lane;
	shared += slot(first.column * TO_ITEMS, first.row) + lane;
#pragma unroll
	for (u32 i = 0; i < STORES; i++) {
		cell at = patch(i, columns);
		if (!within(at, left)) continue;
		unit v = load_tile(shared + slot(at.column * TO_ITEMS, at.row), WIDTH);
#pragma unroll
		for (u32 k = 1; k < TO_ITEMS; k++)
			v.lo |= (u32)load_tile(shared + slot(at.column * TO_ITEMS + k, at.row), WIDTH).lo << 8 * WIDTH * k;
		place p = {at.row * (i64)TO_Y + at.column * (i64)(TO_ITEMS * TO_X), 0, TO_ELEMENT};
		put(to, p, TO_ITEMS * WIDTH, v);
	}
}
