// Converting, with the host's bits. Layouts count elements here, not bytes. All rounding
// but that of a scale or an offset is done in integers, so it is the same on every device.

#define PARTS(element) (((element) >> 12) + 1)

// A float's format is the widths of its fields.
INLINE u32 fraction_bits(u32 element) { return CLASS(element) == BFLOAT ? 7 : SIZE(element) == 2 ? 10 : SIZE(element) == 4 ? 23 : 52; }
INLINE u32 sign_bit(u32 element) { return 8 * SIZE(element) - 1; }
INLINE i32 bias(u32 element) { return (1 << (sign_bit(element) - fraction_bits(element) - 1)) - 1; }
INLINE u64 infinity(u32 element) { return (u64)(2 * bias(element) + 1) << fraction_bits(element); }
INLINE u64 low_bits(u32 count) { return ~(u64)0 >> (64 - count); }

// A result that does not fit holds the nearest integer, or an infinity.
typedef struct { u64 bits; bool fits; } result;

// rounded returns m / 2^by, to the nearest and to even on a tie.
INLINE u64 rounded(u64 m, u32 by) {
	if (by > 64) return 0;
	u64 whole = m >> (by - 1) >> 1, rest = m << (64 - by), half_way = (u64)1 << 63;
	return whole + (rest > half_way || (rest == half_way && (whole & 1)));
}

INLINE result to_integer(u32 to, bool negative, u64 magnitude, bool beyond) {
	u64 limit = CLASS(to) == SIGNED ? low_bits(sign_bit(to)) + negative : negative ? 0 : low_bits(8 * SIZE(to));
	bool fits = !beyond && magnitude <= limit;
	u64 clamped = fits ? magnitude : limit;
	result r = {negative ? 0 - clamped : clamped, fits};
	return r;
}

// to_float rounds m × 2^exponent.
INLINE result to_float(u32 to, bool negative, u64 m, i32 exponent) {
	u64 magnitude = 0;
	if (m != 0) {
		i32 biased = exponent + 63 - (i32)LEADING_ZEROS(m) + bias(to);
		if (biased < 1) biased = 1;
		i32 dropped = biased - bias(to) - (i32)fraction_bits(to) - exponent;
		// The leading bit, and a carry out of the rounding, add to the exponent.
		magnitude = ((u64)(biased - 1) << fraction_bits(to)) + (dropped > 0 ? rounded(m, dropped) : m << -dropped);
	}
	result r = {MIN(magnitude, infinity(to)) | (u64)negative << sign_bit(to), magnitude < infinity(to)};
	return r;
}

// A NaN keeps the top of its payload. It turns quiet on its way to or from a float32, and
// where nothing else is left of it.
INLINE u64 nan_as(u32 to, u32 from, u64 magnitude) {
	u64 payload = magnitude << (64 - fraction_bits(from)) >> (64 - fraction_bits(to));
	bool quiet = payload == 0 || to == FLOAT32 || from == FLOAT32;
	return infinity(to) | payload | (u64)quiet << (fraction_bits(to) - 1);
}

INLINE result from_float(u32 to, u32 from, u64 bits) {
	bool negative = bits >> sign_bit(from);
	u64 magnitude = bits & low_bits(sign_bit(from));
	if (magnitude >= infinity(from)) {
		bool is_nan = magnitude > infinity(from);
		if (IS_INTEGER(to)) {
			result nothing = {0, false};
			return is_nan ? nothing : to_integer(to, negative, 0, true);
		}
		result r = {(is_nan ? nan_as(to, from, magnitude) : infinity(to)) | (u64)negative << sign_bit(to), true};
		return r;
	}
	i32 biased = (i32)(magnitude >> fraction_bits(from));
	u64 m = (magnitude & low_bits(fraction_bits(from))) | (u64)(biased > 0) << fraction_bits(from);
	i32 exponent = biased + (biased == 0) - bias(from) - (i32)fraction_bits(from);
	if (!IS_INTEGER(to)) return to_float(to, negative, m, exponent);
	if (exponent < 0) return to_integer(to, negative, rounded(m, -exponent), false);
	return to_integer(to, negative, m << (exponent & 63), exponent + (i32)fraction_bits(from) > 63);
}

// shortcut serves the usual values of the usual pairs in a few instructions.
INLINE bool shortcut(u32 to, u32 from, u32 bits, u64 *out) {
	bool small_to = SIZE(to) <= 2, small_from = SIZE(from) <= 2;
	if (to == FLOAT32 && IS_INTEGER(from) && SIZE(from) <= 3) {
		u32 unused = 32 - 8 * SIZE(from);
		*out = to_bits((float)(CLASS(from) == SIGNED ? (i32)(bits << unused) >> unused : (i32)bits));
		return true;
	}
	if (to == FLOAT32 && small_from) {
		u32 magnitude = bits & 0x7fff, rebias = magnitude ? (u32)(127 - bias(from)) << 23 : 0;
		*out = (bits & 0x8000) << 16 | ((magnitude << (23 - fraction_bits(from))) + rebias);
		return magnitude < (u32)infinity(from) && (magnitude == 0 || magnitude >> fraction_bits(from));
	}
	if (from == FLOAT32 && small_to && IS_INTEGER(to)) {
		// Adding 1.5 × 2^23 leaves the rounded integer in the low bits.
		i32 n = (i32)(to_bits(from_bits(bits) + 12582912.0f) - 0x4b400000), least = CLASS(to) == SIGNED ? -(1 << sign_bit(to)) : 0;
		*out = (u32)n;
		return (u32)n - (u32)least < 1u << 8 * SIZE(to);
	}
	if (from == FLOAT32 && small_to) {
		u32 magnitude = bits & 0x7fffffff, rebias = (u32)(127 - bias(to)) << 23;
		u32 narrow = magnitude ? shift_to_even(magnitude - rebias, 23 - fraction_bits(to)) : 0;
		*out = (bits >> 16 & 0x8000) | narrow;
		return magnitude == 0 || (magnitude >= rebias + (1u << 23) && magnitude < 0x7f800000 && narrow < (u32)infinity(to));
	}
	return false;
}

INLINE result converted(u32 to, u32 from, u64 bits) {
	result r = {CLASS(to) == BOOLEAN ? bits != 0 : bits, true};
	if (to == from || shortcut(to, from, (u32)bits, &r.bits)) return r;
	if (!IS_INTEGER(from)) return from_float(to, from, bits);
	bool negative = CLASS(from) == SIGNED && bits >> sign_bit(from);
	u64 magnitude = negative ? (0 - bits) & low_bits(8 * SIZE(from)) : bits;
	return IS_INTEGER(to) ? to_integer(to, negative, magnitude, false) : to_float(to, negative, magnitude, 0);
}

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
		float x = from_bits((u32)before);
		if (c->factors.value) x = x * from_bits((u32)coefficient(factors, c->factors, index, true));
		if (c->terms.value && !imaginary) x = x + from_bits((u32)coefficient(terms, c->terms, index, true));
		after = to_bits(x);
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
	result r = converted(to, working, after);
	r.fits = r.fits && ((after & mask) != infinity(working) || (before & mask) == infinity(working));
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
			u32 to_number = p.element & 0xfff, from_number = q.element & 0xfff;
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
