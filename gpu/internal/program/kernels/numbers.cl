// What sums and conversions share: a number travels as its bits.

#define IS_INTEGER(element) (CLASS(element) == SIGNED || CLASS(element) == UNSIGNED)

typedef union { u32 bits; float value; } float32;

INLINE float from_bits(u32 bits) { float32 f; f.bits = bits; return f.value; }
INLINE u32 to_bits(float value) { float32 f; f.value = value; return f.bits; }

INLINE u32 shift_to_even(u32 bits, u32 by) { return (bits + (1u << (by - 1)) - 1 + (bits >> by & 1)) >> by; }

#ifndef NO_FLOAT64
typedef union { u64 bits; double value; } float64;

INLINE double from_bits64(u64 bits) { float64 f; f.bits = bits; return f.value; }
INLINE u64 to_bits64(double value) { float64 f; f.value = value; return f.bits; }
#endif

INLINE u64 reversed(u64 x, u32 size) { return reverse_groups(x, 8) >> (64 - 8 * size); }

INLINE bool is_aligned(const call *c, i64 at, u32 size) { return size != 3 && (c->aligned || (at & (size - 1)) == 0); }

INLINE u64 load_number(const call *c, GLOBAL const u8 *memory, i64 at, u32 size) {
	if (is_aligned(c, at, size)) return load(memory + at, size).lo;
	u64 x = 0;
	for (u32 i = 0; i < size; i++) x |= (u64)memory[at + i] << 8 * i;
	return x;
}

INLINE void store_number(const call *c, GLOBAL u8 *memory, i64 at, u32 size, u64 x) {
	unit v = {x, 0};
	if (is_aligned(c, at, size)) store(memory + at, size, v);
	else for (u32 i = 0; i < size; i++) memory[at + i] = (u8)(x >> 8 * i);
}
