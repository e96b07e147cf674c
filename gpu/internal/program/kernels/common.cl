// What every kernel starts with, in the C that CUDA, HIP and OpenCL have in common.
// Go puts constants in front, and an entry point that calls run behind. Every kernel
// runs in groups of THREADS, and devices are little-endian.

#if defined(__OPENCL_VERSION__)
#pragma OPENCL FP_CONTRACT OFF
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
#define TABLE __constant
#define THREAD ((u32)get_local_id(0))
#define GROUP ((u64)get_group_id(0))
#define GROUPS ((u64)get_num_groups(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define MUL_HIGH32 mul_hi
#define MUL_HIGH64 mul_hi
#define LEADING_ZEROS clz
#define ATOMIC_MIN atomic_min
#elif !defined(KERNEL)
typedef unsigned long long u64;
typedef long long i64;
#define KERNEL extern "C" __global__ void __launch_bounds__(THREADS)
#define INLINE static __device__ inline __attribute__((always_inline))
#define GLOBAL
#define LOCAL
#define SHARED __shared__
#define TABLE static __device__ const
#define THREAD ((u32)threadIdx.x)
#define GROUP ((u64)blockIdx.x)
#define GROUPS ((u64)gridDim.x)
#define BARRIER() __syncthreads()
#define MUL_HIGH32 __umulhi
#define MUL_HIGH64 __umul64hi
#define LEADING_ZEROS __clzll
#define ATOMIC_MIN atomicMin
#endif

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef int i32;

// An offset in the stream of one call.
#ifdef SHORT_CALL
typedef u32 position;
#else
typedef u64 position;
#endif

// These mirror the types of call.go and program.go, word for word.
typedef struct { u64 value, magic, shift; } divisor;
typedef struct { divisor size; i64 stride; } axis;
typedef struct { i64 origin; u64 first, narrow, across, element; i64 node, list, corner; divisor entry; u64 depth; axis axes[MAX_AXES]; } side;
typedef struct { side to, from; u64 head, units, tail, lanes, swap, aligned, pitch, skew, tiles, log_columns, outer; divisor tiles_wide; u64 index, checking; divisor factors, terms; } call;
typedef struct { u64 kind, element, count, child, offsets, starts, children; axis loop; } node;

#define PARAMETERS GLOBAL u8 *to, GLOBAL const u8 *from, GLOBAL const i64 *to_plan, GLOBAL const i64 *from_plan, GLOBAL u64 *scales
#define ARGUMENTS to, from, to_plan, from_plan, scales
#define CLASS(element) ((element) >> CLASS_SHIFT & 15)
#define SIZE(element) ((element) & 255)
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define CEIL_DIV(a, b) (((a) + (b) - 1) / (b))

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
	if (s->list >= 0) {
		u64 item = s->narrow ? narrow_quotient((u32)p.at, s->entry) : quotient(p.at, s->entry);
		p.at = s->narrow ? (u32)p.at - (u32)item * (u32)s->entry.value : p.at - item * s->entry.value;
		p.block += plan[s->list + item];
	}
#ifndef NO_NODES // A compiler is slow to find out for itself that every copy of this is dead.
	if (s->node >= 0) p = descend(plan, s->node, p);
#endif
	return p;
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
	u32 size = MIN(SIZE(element), width);
	unit r = {reverse_groups(size == 16 ? v.hi : v.lo, size), reverse_groups(size == 16 ? v.lo : v.hi, size)};
	return r;
}

INLINE u64 zeros_and_ones(u64 x) {
	return (((x & 0x7f7f7f7f7f7f7f7fUL) + 0x7f7f7f7f7f7f7f7fUL) | x) >> 7 & 0x0101010101010101UL;
}

// A unit that is narrower than its swapped element lies at the mirrored place. Swapped
// elements of three bytes always go byte by byte.
INLINE i64 address(place p, u32 width) {
	if (width == 1 && p.element == (SWAPPED << CLASS_SHIFT | 3)) return p.block + (i64)(p.at + 2 - 2 * (p.at % 3));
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
INLINE void move_edges(PARAMETERS, const call *c) {
	if (WIDTH > 1 && GROUP == 0 && THREAD < c->head + c->tail)
		move_byte(ARGUMENTS, c, THREAD < c->head ? THREAD : THREAD + c->units * WIDTH);
}
