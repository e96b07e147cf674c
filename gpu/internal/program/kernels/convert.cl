// Converting, with the host's bits. Layouts count elements here, not bytes.

#define PARTS(element) (((element) >> COMPLEX_SHIFT) + 1)
#define SCALAR(element) ((element) & ((1u << COMPLEX_SHIFT) - 1))

// The first word of scales holds the least index that has failed, and above it whether a
// factor is zero as a float64 and as a float32. Each factor and term follows in both forms.
INLINE u64 coefficient(GLOBAL const u64 *list, divisor count, u64 index, bool single) {
	u64 channel = count.value == 1 ? 0 : index - quotient(index, count) * count.value;
	return list[2 * channel + single];
}

INLINE bool fits_float32(u32 element) { return SIZE(element) < 4 || element == FLOAT32; }

INLINE result scaled(const call *c, GLOBAL const u64 *scales, u64 index, bool imaginary, u32 to, u32 from, u64 bits) {
	GLOBAL const u64 *factors = scales + 1, *terms = factors + 2 * c->factors.value;
	bool single = fits_float32(to) && fits_float32(from);
	u32 working = single ? FLOAT32 : FLOAT64;
	u64 before = converted(working, from, bits).bits, after = before;
	if (single) {
		if (c->factors.value) after = product32((u32)after, (u32)coefficient(factors, c->factors, index, true));
		if (c->terms.value && !imaginary) after = sum32((u32)after, (u32)coefficient(terms, c->terms, index, true));
	}
#ifndef NO_FLOAT64
	if (!single) {
		double x = from_bits64(before);
		if (c->factors.value) x = x * from_bits64(coefficient(factors, c->factors, index, false));
		if (c->terms.value && !imaginary) x = x + from_bits64(coefficient(terms, c->terms, index, false));
		after = to_bits64(x);
	}
#endif
	u64 mask = low_bits(sign_bit(working));
	if ((after & mask) > infinity(working)) {
		// As on the host, a NaN keeps its payload unless a factor of zero could have made it.
		bool has_zero = ((GLOBAL const u32 *)scales)[1] >> single & 1;
		after = (has_zero ? infinity(working) : before) | (u64)1 << (fraction_bits(working) - 1);
	}
	// What overflows in the arithmetic steps back to the largest finite number.
	bool overflows = (after & mask) == infinity(working) && (before & mask) != infinity(working);
	result r = converted(to, working, after - overflows);
	r.fits = r.fits && !overflows;
	return r;
}

// A thread converts PER_THREAD elements at a time. One lane keeps stream order.
INLINE void run(PARAMETERS, const call *c, LOCAL u8 *shared) {
	position lanes = (position)c->lanes, units = (position)c->units, lane = (position)GROUP * THREADS + THREAD;
	if (lane >= lanes) return;
	for (position first = lane; first < units; first += PER_THREAD * lanes) {
		place sources[PER_THREAD];
		u64 held[PER_THREAD];
#pragma unroll
		for (u32 i = 0; i < PER_THREAD; i++) {
			place q = locate(&c->from, from_plan, MIN(first + i * lanes, units - 1));
			q.block += (i64)q.at * (PARTS(q.element) * SIZE(q.element));
			sources[i] = q;
			held[i] = load_number(c, from, q.block, SIZE(q.element));
		}
#pragma unroll
		for (u32 i = 0; i < PER_THREAD; i++) {
			position n = first + i * lanes;
			if (n >= units) break;
			place p = locate(&c->to, to_plan, n), q = sources[i];
			u32 to_number = SCALAR(p.element), from_number = SCALAR(q.element);
			for (u32 part = 0; part < PARTS(p.element); part++) {
				u64 bits = part ? load_number(c, from, q.block + SIZE(from_number), SIZE(from_number)) : held[i];
				if (c->swap & SWAP_FROM) bits = reversed(bits, SIZE(from_number));
				result r = c->factors.value || c->terms.value ? scaled(c, scales, c->index + n, part, to_number, from_number, bits) : converted(to_number, from_number, bits);
				if (c->swap & SWAP_TO) r.bits = reversed(r.bits, SIZE(to_number));
				if (!c->checking) store_number(c, to, p.block + (i64)(p.at * PARTS(p.element) + part) * SIZE(to_number), SIZE(to_number), r.bits);
				else if (!r.fits) ATOMIC_MIN((GLOBAL u32 *)scales, (u32)n);
			}
		}
	}
}
