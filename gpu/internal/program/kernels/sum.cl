// Summing. A float has over twice the precision of any narrower format, so
// adding as floats and rounding again gives the correctly rounded sum.

INLINE float widen_float16(u32 h) {
	u32 magnitude = h & 0x7fff, bits = (magnitude << 13) + (112u << 23);
	if (magnitude >= 0x7c00) bits |= 0x7f800000;
	if (magnitude < 0x400) bits = to_bits((float)magnitude * from_bits(103u << 23));
	return from_bits(bits | (h & 0x8000) << 16);
}

// A sum that is subnormal as a float16 is exact.
INLINE u32 narrow_float16(float sum) {
	u32 sign = to_bits(sum) >> 16 & 0x8000, magnitude = to_bits(sum) & 0x7fffffff;
	if (magnitude > 0x7f800000) return sign | 0x7e00;
	if (magnitude >= 143u << 23) return sign | 0x7c00;
	if (magnitude < 113u << 23) return sign | (u32)(from_bits(magnitude) * from_bits(151u << 23));
	return sign | shift_to_even(magnitude - (112u << 23), 13);
}

// A sum that overflows 8 bits is an infinity where the format has one, and otherwise NaN.
INLINE u64 add_float8(u64 a, u64 b, u32 element) {
	u32 sum = sum32((u32)converted(FLOAT32, element, a).bits, (u32)converted(FLOAT32, element, b).bits);
	result r = converted(element, FLOAT32, sum);
	if (r.fits) return r.bits;
	return specials(element) == IEEE ? r.bits + 1 : to_nan(element, sum >> 31, 0, true);
}

INLINE u64 add(u64 a, u64 b, u32 element) {
	if (IS_INTEGER(element)) return a + b;
	if (SIZE(element) == 1) return add_float8(a, b, element);
	if (element == BFLOAT16) {
		u32 bits = sum32((u32)a << 16, (u32)b << 16);
		return (bits & 0x7fffffff) > 0x7f800000 ? bits >> 16 | 0x40 : shift_to_even(bits, 16);
	}
	if (SIZE(element) == 2) return narrow_float16(widen_float16((u32)a) + widen_float16((u32)b));
#ifndef NO_FLOAT64
	if (SIZE(element) == 8) return to_bits64(from_bits64(a) + from_bits64(b));
#endif
	return sum32((u32)a, (u32)b);
}

// A unit is `pitch` bytes, which divides the size of every number; the thread that finds
// the start of a number adds all of it. One lane keeps stream order.
INLINE void run(PARAMETERS, const call *c, LOCAL u8 *shared) {
	u64 lane = GROUP * THREADS + THREAD;
	if (lane >= c->lanes) return;
	for (u64 n = lane; n < c->units; n += c->lanes) {
		place p = locate(&c->to, to_plan, n * c->pitch);
		u32 size = SIZE(p.element);
		if (size == 3 ? p.at % 3 : p.at & (size - 1)) continue;
		place q = locate(&c->from, from_plan, n * c->pitch);
		u64 held = load_number(c, to, p.block + (i64)p.at, size), offered = load_number(c, from, q.block + (i64)q.at, size);
		if (c->swap) offered = reversed(offered, size);
		store_number(c, to, p.block + (i64)p.at, size, add(held, offered, p.element));
	}
}
