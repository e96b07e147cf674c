// The kernels of package gpu, in the C that CUDA, HIP and OpenCL have in common.
// Source puts the constants that Go shares with them in front. Every kernel runs
// in groups of THREADS, and devices are little-endian.

#if defined(__OPENCL_VERSION__)
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#else
#define NO_FLOAT64
#endif
typedef ulong u64;
typedef long i64;
#define KERNEL __kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void
#define INLINE static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
#define SHARED __local
#define THREAD ((u32)get_local_id(0))
#define GROUP ((u64)get_group_id(0))
#define GROUPS ((u64)get_num_groups(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define MUL_HIGH32 mul_hi
#define MUL_HIGH64 mul_hi
#elif !defined(KERNEL)
typedef unsigned long long u64;
typedef long long i64;
#define KERNEL extern "C" __global__ void __launch_bounds__(THREADS)
#define INLINE static __device__ inline __attribute__((always_inline))
#define GLOBAL
#define LOCAL
#define SHARED __shared__
#define THREAD ((u32)threadIdx.x)
#define GROUP ((u64)blockIdx.x)
#define GROUPS ((u64)gridDim.x)
#define BARRIER() __syncthreads()
#define MUL_HIGH32 __umulhi
#define MUL_HIGH64 __umul64hi
#endif

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;

// These mirror the types of call.go and program.go, word for word.
typedef struct { u64 value, magic, shift; } divisor;
typedef struct { divisor size; i64 stride; } axis;
typedef struct { i64 origin; u64 first, narrow, across, element; i64 node; u64 depth; axis axes[MAX_AXES]; } side;
typedef struct { side to, from; u64 head, units, tail, lanes, swap, pitch, skew, tiles, log_columns; divisor tiles_wide; } call;
typedef struct { u64 kind, element, count, child, offsets, starts, children; axis loop; } node;

#define PARAMETERS GLOBAL u8 *to, GLOBAL const u8 *from, GLOBAL const i64 *to_plan, GLOBAL const i64 *from_plan
#define ARGUMENTS to, from, to_plan, from_plan
#define CLASS(element) ((element) >> 8)
#define SIZE(element) ((element) & 255)

// Finding a stream byte in memory.

INLINE u64 quotient(u64 n, divisor d) { return MUL_HIGH64(2 * n, d.magic) >> d.shift; }

// Both n and the divisor are below 2^31.
INLINE u32 narrow_quotient(u32 n, divisor d) { return MUL_HIGH32(2 * n, (u32)(d.magic >> 32) + 1) >> (u32)d.shift; }

// A place is byte `at` of the block that starts at `block`.
typedef struct { i64 block; u64 at; u32 element; } place;

INLINE place descend(GLOBAL const i64 *plan, i64 index, place p) {
	for (;;) {
		GLOBAL const node *n = (GLOBAL const node *)(plan + index);
		u32 kind = (u32)n->kind;
		if (kind == BLOCK) {
			p.element = (u32)n->element;
			return p;
		}
		u64 item = 0;
		if (kind == LOOP || kind == INDEX) {
			item = quotient(p.at, n->loop.size);
			p.at -= item * n->loop.size.value;
		} else {
			GLOBAL const i64 *starts = plan + n->starts;
			for (u64 left = n->count; left > 1;) {
				u64 step = left >> 1;
				if ((u64)starts[item + step] <= p.at) item += step;
				left -= step;
			}
			p.at -= starts[item];
		}
		p.block += kind == LOOP ? (i64)item * n->loop.stride : plan[n->offsets + item];
		index = kind == SEQ ? plan[n->children + item] : (i64)n->child;
	}
}

// The outer loops come with the call and are indexed by constants alone, so a
// regular layout is located without a load from memory.
INLINE place locate(const side *s, GLOBAL const i64 *plan, u64 offset) {
	place p = {s->origin, s->first + offset, (u32)s->element};
	if (s->narrow) {
		u32 at = (u32)p.at;
#pragma unroll
		for (u32 i = 0; i < MAX_AXES; i++) {
			if (i >= (u32)s->depth) break;
			u32 item = narrow_quotient(at, s->axes[i].size);
			at -= item * (u32)s->axes[i].size.value;
			p.block += (i64)item * s->axes[i].stride;
		}
		p.at = at;
	} else if (s->depth > 0) {
		// Past 32 bits, only the outermost loop comes with the call.
		u64 item = quotient(p.at, s->axes[0].size);
		p.at -= item * s->axes[0].size.value;
		p.block += (i64)item * s->axes[0].stride;
	}
	return s->node < 0 ? p : descend(plan, s->node, p);
}

// Moving one unit: `width` bytes that are aligned in memory and in their block.

typedef struct __attribute__((aligned(16))) { u64 lo, hi; } unit;

#define ACCESSORS(space, load, store) \
	INLINE unit load(space const u8 *p, u32 width) { \
		unit v = {0, 0}; \
		if (width == 16) v = *(space const unit *)p; \
		else if (width == 8) v.lo = *(space const u64 *)p; \
		else if (width == 4) v.lo = *(space const u32 *)p; \
		else if (width == 2) v.lo = *(space const u16 *)p; \
		else v.lo = *p; \
		return v; \
	} \
	INLINE void store(space u8 *p, u32 width, unit v) { \
		if (width == 16) *(space unit *)p = v; \
		else if (width == 8) *(space u64 *)p = v.lo; \
		else if (width == 4) *(space u32 *)p = (u32)v.lo; \
		else if (width == 2) *(space u16 *)p = (u16)v.lo; \
		else *p = (u8)v.lo; \
	}
ACCESSORS(GLOBAL, load, store)
ACCESSORS(LOCAL, load_tile, store_tile)

INLINE u64 reverse_groups(u64 x, u32 size) {
	if (size >= 2) x = (x & 0x00ff00ff00ff00ffUL) << 8 | (x >> 8 & 0x00ff00ff00ff00ffUL);
	if (size >= 4) x = (x & 0x0000ffff0000ffffUL) << 16 | (x >> 16 & 0x0000ffff0000ffffUL);
	if (size >= 8) x = x << 32 | x >> 32;
	return x;
}

INLINE unit swapped(unit v, u32 element, u32 width) {
	u32 size = SIZE(element) < width ? SIZE(element) : width;
	unit r = {reverse_groups(size == 16 ? v.hi : v.lo, size), reverse_groups(size == 16 ? v.lo : v.hi, size)};
	return r;
}

INLINE u64 zeros_and_ones(u64 x) {
	return (((x & 0x7f7f7f7f7f7f7f7fUL) + 0x7f7f7f7f7f7f7f7fUL) | x) >> 7 & 0x0101010101010101UL;
}

// A unit that is narrower than its swapped element lies at the mirrored place.
INLINE i64 address(place p, u32 width) {
	u32 mirror = CLASS(p.element) == SWAPPED ? (SIZE(p.element) - 1) & ~(width - 1) : 0;
	return p.block + (i64)(p.at ^ mirror);
}

INLINE void put(GLOBAL u8 *memory, place p, u32 width, unit v) {
	if (CLASS(p.element) == SWAPPED) {
		v = swapped(v, p.element, width);
	} else if (CLASS(p.element) == BOOLEAN) {
		v.lo = zeros_and_ones(v.lo);
		v.hi = zeros_and_ones(v.hi);
	}
	store(memory + address(p, width), width, v);
}

// A fetch is swapped only when it is used, so that several loads are in flight.
typedef struct { unit value; u32 element; } fetch;

INLINE fetch get(GLOBAL const u8 *memory, place p, u32 width) {
	fetch f = {load(memory + address(p, width), width), p.element};
	return f;
}

INLINE unit fetched(fetch f, u32 width) {
	return CLASS(f.element) == SWAPPED ? swapped(f.value, f.element, width) : f.value;
}

INLINE void move_byte(PARAMETERS, const call *c, u64 offset) {
	fetch f = get(from, locate(&c->from, from_plan, offset), 1);
	put(to, locate(&c->to, to_plan, offset), 1, f.value);
}

// The bytes before the first whole unit and after the last.
INLINE void move_edges(PARAMETERS, const call *c, u32 width) {
	if (width > 1 && GROUP == 0 && THREAD < c->head + c->tail)
		move_byte(ARGUMENTS, c, THREAD < c->head ? THREAD : THREAD + c->units * width);
}

INLINE void move(PARAMETERS, const call *c, u32 width) {
	move_edges(ARGUMENTS, c, width);
	for (u64 first = GROUP * BATCH + THREAD; first < c->units; first += GROUPS * BATCH) {
		fetch held[BATCH / THREADS];
#pragma unroll
		for (u32 i = 0; i < BATCH / THREADS; i++) {
			u64 n = first + i * THREADS;
			if (n < c->units) held[i] = get(from, locate(&c->from, from_plan, c->head + n * width), width);
		}
#pragma unroll
		for (u32 i = 0; i < BATCH / THREADS; i++) {
			u64 n = first + i * THREADS;
			if (n < c->units) put(to, locate(&c->to, to_plan, c->head + n * width), width, fetched(held[i], width));
		}
	}
}

// Transposing. The stream is a matrix with rows of `pitch` units, which begins
// `skew` units into its first row. Neighbouring threads go along a row of a tile,
// or across the rows where that is what lies together in memory.

typedef struct { bool inside; u32 slot; u64 offset; } cell;

INLINE cell cell_of(const call *c, const side *s, u64 tile, u32 i, u32 width) {
	u32 log_columns = (u32)c->log_columns, log_rows = LOG_BATCH - log_columns, k = i * THREADS + THREAD;
	u32 row = s->across ? k & ((1u << log_rows) - 1) : k >> log_columns;
	u32 column = s->across ? k >> log_rows : k & ((1u << log_columns) - 1);
	u64 down = quotient(tile, c->tiles_wide);
	u64 x = ((tile - down * c->tiles_wide.value) << log_columns) + column;
	u64 n = ((down << log_rows) + row) * c->pitch + x - c->skew;
	// A unit of padding on each row spreads a column over the banks.
	cell at = {x < c->pitch && n < c->units, ((row << log_columns) + row + column) * width, c->head + n * width};
	return at;
}

INLINE void transpose(PARAMETERS, const call *c, u32 width, LOCAL u8 *shared) {
	move_edges(ARGUMENTS, c, width);
	for (u64 tile = GROUP; tile < c->tiles; tile += GROUPS) {
		fetch held[BATCH / THREADS];
#pragma unroll
		for (u32 i = 0; i < BATCH / THREADS; i++) {
			cell at = cell_of(c, &c->from, tile, i, width);
			if (at.inside) held[i] = get(from, locate(&c->from, from_plan, at.offset), width);
		}
#pragma unroll
		for (u32 i = 0; i < BATCH / THREADS; i++) {
			cell at = cell_of(c, &c->from, tile, i, width);
			if (at.inside) store_tile(shared + at.slot, width, fetched(held[i], width));
		}
		BARRIER();
#pragma unroll
		for (u32 i = 0; i < BATCH / THREADS; i++) {
			cell at = cell_of(c, &c->to, tile, i, width);
			if (at.inside) put(to, locate(&c->to, to_plan, at.offset), width, load_tile(shared + at.slot, width));
		}
		BARRIER();
	}
}

#define KERNELS_OF_WIDTH(width) \
	KERNEL move##width(PARAMETERS, call c) { move(ARGUMENTS, &c, width); } \
	KERNEL transpose##width(PARAMETERS, call c) { \
		SHARED unit shared[(BATCH + (BATCH >> MIN_LOG_COLUMNS)) * width / 16]; \
		transpose(ARGUMENTS, &c, width, (LOCAL u8 *)shared); \
	}
KERNELS_OF_WIDTH(1)
KERNELS_OF_WIDTH(2)
KERNELS_OF_WIDTH(4)
KERNELS_OF_WIDTH(8)
KERNELS_OF_WIDTH(16)

// For a destination that may name a byte twice.
KERNEL ordered(PARAMETERS, call c) {
	if (THREAD == 0)
		for (u64 offset = 0; offset < c.units; offset++) move_byte(ARGUMENTS, &c, offset);
}

// Summing. A float has over twice the precision of either 16-bit format, so
// adding as floats and rounding again gives the correctly rounded sum.

typedef union { u32 bits; float value; } float32;

INLINE float from_bits(u32 bits) { float32 f; f.bits = bits; return f.value; }
INLINE u32 to_bits(float value) { float32 f; f.value = value; return f.bits; }

INLINE u32 shift_to_even(u32 bits, u32 by) { return (bits + (1u << (by - 1)) - 1 + (bits >> by & 1)) >> by; }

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

INLINE u64 add(u64 a, u64 b, u32 element) {
	if (CLASS(element) == INTEGER) return a + b;
	if (CLASS(element) == BFLOAT) {
		u32 bits = to_bits(from_bits((u32)a << 16) + from_bits((u32)b << 16));
		return (bits & 0x7fffffff) > 0x7f800000 ? bits >> 16 | 0x40 : shift_to_even(bits, 16);
	}
	if (SIZE(element) == 2) return narrow_float16(widen_float16((u32)a) + widen_float16((u32)b));
#ifndef NO_FLOAT64
	if (SIZE(element) == 8) {
		union { u64 bits; double value; } x, y;
		x.bits = a;
		y.bits = b;
		x.value += y.value;
		return x.bits;
	}
#endif
	return to_bits(from_bits((u32)a) + from_bits((u32)b));
}

INLINE u64 load_number(GLOBAL const u8 *memory, i64 at, u32 size) {
	if ((at & (size - 1)) == 0) return load(memory + at, size).lo;
	u64 x = 0;
	for (u32 i = 0; i < size; i++) x |= (u64)memory[at + i] << 8 * i;
	return x;
}

INLINE void store_number(GLOBAL u8 *memory, i64 at, u32 size, u64 x) {
	unit v = {x, 0};
	if ((at & (size - 1)) == 0) store(memory + at, size, v);
	else for (u32 i = 0; i < size; i++) memory[at + i] = (u8)(x >> 8 * i);
}

// A unit is `pitch` bytes, the size of the smallest number; the thread that finds
// the start of a number adds all of it. One lane keeps stream order.
KERNEL sum(PARAMETERS, call c) {
	u64 lane = GROUP * THREADS + THREAD;
	if (lane >= c.lanes) return;
	for (u64 n = lane; n < c.units; n += c.lanes) {
		place p = locate(&c.to, to_plan, n * c.pitch);
		u32 size = SIZE(p.element);
		if (p.at & (size - 1)) continue;
		place q = locate(&c.from, from_plan, n * c.pitch);
		u64 held = load_number(to, p.block + (i64)p.at, size), offered = load_number(from, q.block + (i64)q.at, size);
		if (c.swap) offered = reverse_groups(offered, size);
		store_number(to, p.block + (i64)p.at, size, add(held, offered, p.element));
	}
}
