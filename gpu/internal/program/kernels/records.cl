// Small records along the x axis. After PERIOD records both sides have moved on by whole
// words. A group loads the words of PERIODS periods into shared memory, each thread turns
// a period of the source into one of the destination, and the group stores those.

// A word of a period. Bits 4r to 4r+3 of masks say which of its bytes the first r+1
// records name.
typedef struct { i32 offset; u32 masks; } word;

TABLE word to_words[TO_WORDS] = TO_TABLE;
TABLE word from_words[FROM_WORDS] = FROM_TABLE;

INLINE u32 mask_of(word w, u32 records) { return w.masks << 4 >> 4 * records & 15; }

// An odd pitch spreads the periods over the banks.
#define PITCH(words) ((words) | 1)
// A pass takes one word for each thread, of this many periods.
#define PASS(words) (THREADS / (words))
#define PASSES(words) CEIL_DIV(PERIODS, PASS(words))

// A thread has the same word in each pass. Neighbours take the words of one period, or
// one word of neighbouring periods where the words lie in separate planes.
typedef struct { u32 word, period; } share;

INLINE share own_share(u32 words, bool planar) {
	share s = {planar ? THREAD / PASS(words) : THREAD % words, planar ? THREAD % PASS(words) : THREAD / words};
	share idle = {0, PERIODS};
	return THREADS % words == 0 || THREAD < words * PASS(words) ? s : idle;
}

// A word with a gap is stored in pieces of TO_PIECE bytes. TO_GAPS is the union of such words' masks.
INLINE void store_bytes(GLOBAL u8 *p, u32 value, u32 mask) {
#pragma unroll
	for (u32 i = 0; i < 4; i += TO_PIECE) {
		unit v = {value >> 8 * i, 0};
		if (mask >> i & 1) store(p + i, TO_PIECE, v);
	}
}

// PERMUTE is written in these. TAKE moves the masked bytes of a word by whole bytes.
#define TAKE(i, mask, up, down) ((in[i] & mask) << 8 * up >> 8 * down)
INLINE u32 with_bools(u32 value, u32 mask) { return (value & ~mask) | ((u32)zeros_and_ones(value) & mask); }

INLINE void permute(LOCAL const u32 *source, LOCAL u32 *out) {
	u32 in[FROM_WORDS];
#pragma unroll
	for (u32 i = 0; i < FROM_WORDS; i++) in[i] = source[i];
	PERMUTE
}

INLINE void run(PARAMETERS, const call *c, LOCAL u8 *shared) {
	LOCAL u32 *in = (LOCAL u32 *)shared, *out = in + PERIODS * PITCH(FROM_WORDS);
	tile t = own_tile(c);
	u32 whole = t.x / PERIOD, rest = t.x % PERIOD;

	share s = own_share(FROM_WORDS, FROM_PLANAR);
	word w = from_words[s.word];
	i32 left = whole + (mask_of(w, rest) != 0) - s.period;
	from += t.from + w.offset + s.period * (i64)FROM_STEP;
	u32 held[PASSES(FROM_WORDS)];
#pragma unroll
	for (i32 i = 0; i < PASSES(FROM_WORDS); i++)
		held[i] = i * PASS(FROM_WORDS) < left ? (u32)load(from + i * PASS(FROM_WORDS) * (i64)FROM_STEP, 4).lo : 0;
	if (THREADS % FROM_WORDS == 0 || s.period < PERIODS) {
		LOCAL u32 *slot = in + s.period * PITCH(FROM_WORDS) + s.word;
#pragma unroll
		for (u32 i = 0; i < PASSES(FROM_WORDS) * PASS(FROM_WORDS); i += PASS(FROM_WORDS))
			if (i + PASS(FROM_WORDS) <= PERIODS || i + s.period < PERIODS) slot[i * PITCH(FROM_WORDS)] = held[i / PASS(FROM_WORDS)];
	}
	BARRIER();

#pragma unroll
	for (u32 i = 0; i < CEIL_DIV(PERIODS, THREADS); i++) {
		u32 period = THREAD + i * THREADS;
		if ((i + 1) * THREADS <= PERIODS || period < PERIODS) permute(in + period * PITCH(FROM_WORDS), out + period * PITCH(TO_WORDS));
	}
	BARRIER();

	s = own_share(TO_WORDS, TO_PLANAR);
	w = to_words[s.word];
	left = whole - s.period;
	to += t.to + w.offset + s.period * (i64)TO_STEP;
	out += s.period * PITCH(TO_WORDS) + s.word;
	// Only the bytes that the destination names are written.
	u32 mask = TO_GAPS ? mask_of(w, PERIOD) : 15;
#pragma unroll
	for (i32 i = 0; i < PASSES(TO_WORDS); i++) {
		if (i * PASS(TO_WORDS) >= left) continue;
		GLOBAL u8 *p = to + i * PASS(TO_WORDS) * (i64)TO_STEP;
		u32 value = out[i * PASS(TO_WORDS) * PITCH(TO_WORDS)];
		if (mask == 15) *(GLOBAL u32 *)p = value;
		else store_bytes(p, value, mask & TO_GAPS);
	}
	if (rest > 0 && left >= 0 && left % PASS(TO_WORDS) == 0)
		store_bytes(to + left * (i64)TO_STEP, out[left * PITCH(TO_WORDS)], mask_of(w, rest));
}
