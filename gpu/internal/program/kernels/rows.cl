// Rows of ROW bytes that lie together on both sides, at any alignment. The first row
// begins `skew` bytes before the call. Each thread stores 16 aligned bytes, which it
// shifts together from aligned words, and the threads of a row share out its ends.

#define CHUNKS (ROW / 16)
// The last word that a chunk loads may reach this far beyond it, but stays in the row.
#define OVERHANG 3
#define MAX_ENDS (15 + 15 + OVERHANG)

INLINE void run(PARAMETERS, const call *c, LOCAL u8 *shared) {
	position n = (position)GROUP * THREADS + THREAD, row = n / CHUNKS;
	position skew = (position)c->skew, end = (position)(c->head + c->units * WIDTH + c->tail) + skew;
	position start = row > 0 ? row * ROW : skew;
	if (start >= end) return;
	u32 chunk = (u32)(n - row * CHUNKS), length = (u32)(MIN(row * ROW + ROW, end) - start);
	place target = locate(&c->to, to_plan, start - skew), source = locate(&c->from, from_plan, start - skew);
	to += address(target, 1);
	from += address(source, 1);
	u32 head = -(u32)address(target, 1) & 15, shift = ((u32)address(source, 1) + head) & 3;
	u32 body = length < head + OVERHANG ? 0 : (length - head - OVERHANG) & ~15u, at = head + chunk * 16;

	u32 words[5];
	fetch ends[CEIL_DIV(MAX_ENDS, CHUNKS)];
	if (chunk * 16 < body) {
#pragma unroll
		for (u32 i = 0; i < 5; i++) words[i] = i < 4 || shift ? (u32)load(from + at - shift + 4 * i, 4).lo : 0;
	}
#pragma unroll
	for (u32 i = 0; i < CEIL_DIV(MAX_ENDS, CHUNKS); i++) {
		u32 k = chunk + i * CHUNKS;
		place p = {k < head ? k : k + body, 0, source.element};
		if (k < length - body) ends[i] = get(from, p, 1);
	}
	if (chunk * 16 < body) {
#pragma unroll
		for (u32 i = 0; i < 4; i++) words[i] = (u32)(((u64)words[i + 1] << 32 | words[i]) >> 8 * shift);
		place p = {at, 0, target.element};
		unit v = {(u64)words[1] << 32 | words[0], (u64)words[3] << 32 | words[2]};
		put(to, p, 16, v);
	}
#pragma unroll
	for (u32 i = 0; i < CEIL_DIV(MAX_ENDS, CHUNKS); i++) {
		u32 k = chunk + i * CHUNKS;
		place p = {k < head ? k : k + body, 0, target.element};
		if (k < length - body) put(to, p, 1, ends[i].value);
	}
}
