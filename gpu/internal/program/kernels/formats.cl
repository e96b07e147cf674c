// Rounding from one format to another, with the host's bits. It is done in integers, so it is
// the same on every device. An element's code describes its format: see elementCode.

INLINE u32 fraction_bits(u32 element) { return element >> FRACTION_SHIFT & 63; }
INLINE u32 specials(u32 element) { return element >> SPECIALS_SHIFT & 3; }
INLINE u32 sign_bit(u32 element) { return 8 * SIZE(element) - 1; }
INLINE u64 low_bits(u32 count) { return ~(u64)0 >> (64 - count); }

// These take a float that has a sign.
INLINE i32 bias(u32 element) {
	return (1 << (sign_bit(element) - fraction_bits(element) - 1)) - (specials(element) != UNSIGNED_ZERO);
}
INLINE u64 infinity(u32 element) { return (u64)(2 * bias(element) + 1) << fraction_bits(element); }
INLINE u64 largest(u32 element) {
	if (specials(element) == IEEE) return infinity(element) - 1;
	return low_bits(sign_bit(element)) - (specials(element) == LAST_IS_NAN);
}

// A float of POWERS_OF_TWO is a byte that holds nothing but an exponent.
#define POWER_BIAS 127
#define POWER_NAN 0xff

// A result that does not fit holds the nearest finite number that does.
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

// to_power rounds a tie up, and so all that lies between the two least powers.
INLINE result to_power(bool negative, u64 m, i32 exponent) {
	result r = {0, !negative && m != 0};
	if (!r.fits) return r;
	u32 zeros = (u32)LEADING_ZEROS(m);
	u64 fraction = m << zeros << 1;
	i32 biased = exponent + 63 - (i32)zeros + POWER_BIAS;
	biased += fraction >> 63 || (biased == 0 && fraction != 0);
	r.bits = biased < 0 ? 0 : MIN(biased, POWER_NAN - 1);
	r.fits = biased < POWER_NAN;
	return r;
}

// to_float rounds m × 2^exponent.
INLINE result to_float(u32 to, bool negative, u64 m, i32 exponent) {
	if (specials(to) == POWERS_OF_TWO) return to_power(negative, m, exponent);
	u64 magnitude = 0;
	if (m != 0) {
		i32 biased = exponent + 63 - (i32)LEADING_ZEROS(m) + bias(to);
		if (biased < 1) biased = 1;
		i32 dropped = biased - bias(to) - (i32)fraction_bits(to) - exponent;
		// The leading bit, and a carry out of the rounding, add to the exponent.
		magnitude = ((u64)(biased - 1) << fraction_bits(to)) + (dropped > 0 ? rounded(m, dropped) : m << -dropped);
	}
	if (magnitude == 0 && specials(to) == UNSIGNED_ZERO) negative = false;
	result r = {MIN(magnitude, largest(to)) | (u64)negative << sign_bit(to), magnitude <= largest(to)};
	return r;
}

// to_nan keeps the top of a payload, which starts at the top bit. An 8-bit NaN has no room for one.
INLINE u64 to_nan(u32 to, bool negative, u64 payload, bool quiet) {
	u64 sign = (u64)negative << sign_bit(to);
	if (specials(to) == POWERS_OF_TWO) return POWER_NAN;
	if (specials(to) != IEEE) return sign | (largest(to) + 1);
	payload = SIZE(to) == 1 ? 0 : payload >> (64 - fraction_bits(to));
	return sign | infinity(to) | payload | (u64)(quiet || payload == 0) << (fraction_bits(to) - 1);
}

// A number is ±m × 2^exponent. A NaN has its payload in m.
typedef struct { u64 m; i32 exponent; bool negative, is_infinite, is_nan; } number;

// An infinity is also a number beyond the range of every format.
#define INFINITE_EXPONENT 1024

INLINE number decoded(u32 from, u64 bits) {
	number n = {bits, 0, CLASS(from) != UNSIGNED && bits >> sign_bit(from), false, false};
	if (IS_INTEGER(from)) {
		if (n.negative) n.m = (0 - bits) & low_bits(8 * SIZE(from));
		return n;
	}
	if (specials(from) == POWERS_OF_TWO) {
		number power = {bits != POWER_NAN, (i32)bits - POWER_BIAS, false, false, bits == POWER_NAN};
		return power;
	}
	u64 magnitude = bits & low_bits(sign_bit(from));
	i32 biased = (i32)(magnitude >> fraction_bits(from));
	n.m = (magnitude & low_bits(fraction_bits(from))) | (u64)(biased > 0) << fraction_bits(from);
	n.exponent = biased + (biased == 0) - bias(from) - (i32)fraction_bits(from);
	n.is_infinite = specials(from) == IEEE && magnitude == infinity(from);
	n.is_nan = specials(from) == UNSIGNED_ZERO ? n.negative && magnitude == 0 : magnitude > largest(from) && !n.is_infinite;
	if (n.is_infinite) n.exponent = INFINITE_EXPONENT;
	if (n.is_nan) n.m = magnitude << (64 - fraction_bits(from));
	return n;
}

// encoded makes a NaN quiet if it is told to, and where nothing is left of its payload.
INLINE result encoded(u32 to, number n, bool quiet) {
	result r = {0, !IS_INTEGER(to)};
	if (n.is_nan) {
		if (r.fits) r.bits = to_nan(to, n.negative, n.m, quiet);
		return r;
	}
	if (IS_INTEGER(to)) {
		if (n.exponent < 0) return to_integer(to, n.negative, rounded(n.m, -n.exponent), false);
		bool beyond = n.m != 0 && n.exponent > (i32)LEADING_ZEROS(n.m);
		return to_integer(to, n.negative, n.m << (n.exponent & 63), beyond);
	}
	if (!n.is_infinite || specials(to) != IEEE) return to_float(to, n.negative, n.m, n.exponent);
	r.bits = infinity(to) | (u64)n.negative << sign_bit(to);
	return r;
}

// The usual values of the narrow elements take a short way, through a float32 that holds
// them exactly. Both steps report whether they could serve.

INLINE bool widened(u32 from, u32 bits, u32 *out) {
	*out = bits;
	if (SIZE(from) > 3 || specials(from) == POWERS_OF_TWO) return from == FLOAT32;
	if (IS_INTEGER(from)) {
		u32 unused = 32 - 8 * SIZE(from);
		*out = to_bits((float)(CLASS(from) == SIGNED ? (i32)(bits << unused) >> unused : (i32)bits));
		return true;
	}
	u32 magnitude = bits & (u32)low_bits(sign_bit(from)), rebias = magnitude ? (u32)(127 - bias(from)) << 23 : 0;
	*out = bits >> sign_bit(from) << 31 | ((magnitude << (23 - fraction_bits(from))) + rebias);
	return bits == 0 || (magnitude >> fraction_bits(from) && magnitude <= (u32)largest(from));
}

INLINE bool narrowed(u32 to, u32 bits, u64 *out) {
	*out = bits;
	if (SIZE(to) > 2 || specials(to) == POWERS_OF_TWO) return to == FLOAT32;
	if (IS_INTEGER(to)) {
		// Adding 1.5 × 2^23 leaves the rounded integer in the low bits.
		u32 n = to_bits(from_bits(bits) + 12582912.0f) - 0x4b400000;
		*out = n;
		return n + (CLASS(to) == SIGNED ? 1u << sign_bit(to) : 0) < 1u << 8 * SIZE(to);
	}
	u32 magnitude = bits & 0x7fffffff, rebias = (u32)(127 - bias(to)) << 23;
	u32 narrow = magnitude ? shift_to_even(magnitude - rebias, 23 - fraction_bits(to)) : 0;
	*out = bits >> 31 << sign_bit(to) | narrow;
	return bits == 0 || (magnitude >= rebias + (1u << 23) && magnitude < 0x7f800000 && narrow <= (u32)largest(to));
}

INLINE result converted(u32 to, u32 from, u64 bits) {
	result r = {CLASS(to) == BOOLEAN ? bits != 0 : bits, true};
	u32 single;
	if (to == from || (widened(from, (u32)bits, &single) && narrowed(to, single, &r.bits))) return r;
	// As on the host, a NaN turns quiet on its way from or to a float32, and from 8 bits.
	return encoded(to, decoded(from, bits), to == FLOAT32 || from == FLOAT32 || SIZE(from) == 1);
}

// Arithmetic in float32. An OpenCL device may take subnormal numbers for zero, and there
// the sums and products that could meet one are worked out in integers.

INLINE u32 sum32(u32 a, u32 b) {
#ifdef FLUSHES_SUBNORMALS
	// Above this, no subnormal term changes a sum, and no sum is subnormal.
	const u32 tiny = 32u << 23;
	if ((a & 0x7fffffff) < tiny && (b & 0x7fffffff) < tiny) {
		number x = decoded(FLOAT32, a), y = decoded(FLOAT32, b);
		i64 p = (i64)(x.m << (x.exponent + 149)), q = (i64)(y.m << (y.exponent + 149));
		i64 sum = (x.negative ? -p : p) + (y.negative ? -q : q);
		return (u32)to_float(FLOAT32, sum < 0 || (x.negative && y.negative), sum < 0 ? -sum : sum, -149).bits;
	}
#endif
	return to_bits(from_bits(a) + from_bits(b));
}

INLINE u32 product32(u32 a, u32 b) {
#ifdef FLUSHES_SUBNORMALS
	number x = decoded(FLOAT32, a), y = decoded(FLOAT32, b);
	if (!x.is_nan && !y.is_nan && x.m != 0 && y.m != 0) {
		result r = to_float(FLOAT32, x.negative != y.negative, x.m * y.m, x.exponent + y.exponent);
		return (u32)r.bits + !r.fits; // The infinity follows the largest number.
	}
#endif
	return to_bits(from_bits(a) * from_bits(b));
}
