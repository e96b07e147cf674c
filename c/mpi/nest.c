// Moves the layouts that are a few loops around a few blocks, in plain C. That takes no preparing,
// so it serves a datatype from its first use, and spares most programs the Go runtime.

#include "shim.h"

// repeat puts a loop around a nest that may have so many.
static void repeat(struct nest *n, int64_t count, int64_t stride, int most) {
	struct loop *outer = n->num_loops > 0 ? &n->loops[n->num_loops - 1] : NULL;
	if (count == 1) return;
	if (count == 0) n->num_blocks = 0;
	else if (!outer && n->num_blocks == 1 && n->blocks[0].size == stride) n->blocks[0].size *= count;
	else if (outer && outer->count * outer->stride == stride) outer->count *= count;
	else if (n->num_loops < most) n->loops[n->num_loops++] = (struct loop){count, stride};
	else n->num_blocks = 0;
}

static void shift(struct nest *n, int64_t bytes) {
	for (int i = 0; i < n->num_blocks; i++) n->blocks[i].at += bytes;
}

// append adds the blocks of a member, and reports whether there is room for them.
static bool append(struct nest *n, const struct nest *member) {
	for (const struct block *b = member->blocks; b < member->blocks + member->num_blocks; b++) {
		struct block *last = &n->blocks[n->num_blocks > 0 ? n->num_blocks - 1 : 0];
		if (n->num_blocks > 0 && last->at + last->size == b->at) last->size += b->size;
		else if (n->num_blocks < MAX_BLOCKS) n->blocks[n->num_blocks++] = *b;
		else return false;
	}
	return member->num_blocks > 0 && member->num_loops == 0;
}

static void nest_of_list(const ddt_call *call, const struct nest *members, const int64_t *extents, struct nest *n) {
	enum ddt_constructor c = call->constructor;
	bool has_lengths = c != DDT_INDEXED_BLOCK && c != DDT_HINDEXED_BLOCK;
	n->num_blocks = n->num_loops = 0;
	for (int64_t i = 0; i < call->n; i++) {
		int64_t which = c == DDT_STRUCT ? i : 0, length = has_lengths ? call->lists[0][i] : call->numbers[0];
		struct nest member = members[which];
		repeat(&member, length, extents[which], MAX_LOOPS);
		shift(&member, call->lists[has_lengths][i] * (c == DDT_INDEXED || c == DDT_INDEXED_BLOCK ? extents[0] : 1));
		if (call->n == 1) {
			*n = member;
		} else if (length > 0 && !append(n, &member)) {
			n->num_blocks = 0;
			return;
		}
	}
}

void nest_of(const ddt_call *call, const struct nest *members, const int64_t *extents, struct nest *n) {
	const int64_t *a = call->numbers;
	int64_t stride = extents[0];
	*n = members[0];
	switch (call->constructor) {
	case DDT_RESIZED: break;
	case DDT_CONTIGUOUS: repeat(n, a[0], stride, MAX_LOOPS); break;
	case DDT_VECTOR:
	case DDT_HVECTOR:
		repeat(n, a[1], stride, MAX_LOOPS);
		repeat(n, a[0], call->constructor == DDT_VECTOR ? a[2] * stride : a[2], MAX_LOOPS);
		break;
	case DDT_SUBARRAY:
		for (int64_t i = 0; i < call->n; i++) {
			int64_t axis = a[0] == DDT_ROW_MAJOR ? call->n - 1 - i : i;
			repeat(n, call->lists[1][axis], stride, MAX_LOOPS), shift(n, call->lists[2][axis] * stride);
			stride *= call->lists[0][axis];
		}
		break;
	case DDT_DARRAY: n->num_blocks = 0; break;
	default: nest_of_list(call, members, extents, n);
	}
}

#define INLINE static inline __attribute__((always_inline))

// copy_ends moves size bytes, which are between width and twice that, in two moves that may overlap.
INLINE void copy_ends(char *to, const char *from, int64_t size, size_t width) {
	memcpy(to, from, width);
	if (!__builtin_constant_p(size) || size != (int64_t)width) memcpy(to + size - width, from + size - width, width);
}

INLINE void copy_row(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t n, int64_t size, size_t width) {
#pragma GCC unroll 4
	for (; n > 0; n--, to += to_step, from += from_step) copy_ends(to, from, size, width);
}

// copy_blocks has a loop for each class of size, since a call of memcpy would cost more than a short block.
static void copy_blocks(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t n, int64_t size) {
#define ROW(size, width) copy_row(to, to_step, from, from_step, n, size, width)
	if (size == 8) ROW(8, 8);
	else if (size == 4) ROW(4, 4);
	else if (size == 16) ROW(16, 16);
	else if (size == 1) ROW(1, 1);
	else if (size < 4) ROW(size, 2);
	else if (size < 8) ROW(size, 4);
	else if (size < 16) ROW(size, 8);
	else if (size <= 32) ROW(size, 16);
	else if (size <= 64) ROW(size, 32);
	else for (; n > 0; n--, to += to_step, from += from_step) memcpy(to, from, size);
}

struct cursor {
	const struct nest *nest;
	char *stream;
	int64_t left, item; // bytes of the stream, and of one turn of the innermost loop
	bool unpacks;
};

// move_items takes so many bytes of each of n items, block by block.
static inline void move_items(struct cursor *c, char *memory, int64_t n, int64_t stride, int64_t bytes) {
	char *stream = c->stream;
	c->stream += n * bytes, c->left -= n * bytes;
	for (const struct block *b = c->nest->blocks; bytes > 0; stream += b->size, bytes -= b->size, b++) {
		int64_t size = b->size < bytes ? b->size : bytes;
		if (c->unpacks) copy_blocks(memory + b->at, stride, stream, c->item, n, size);
		else copy_blocks(stream, c->item, memory + b->at, stride, n, size);
	}
}

static void move_loops(struct cursor *c, const struct loop *loops, int depth, char *memory) {
	struct loop l = loops[depth];
	if (depth > 0) {
		for (int64_t i = 0; i < l.count && c->left > 0; i++) move_loops(c, loops, depth - 1, memory + i * l.stride);
		return;
	}
	// The items of a batch stay in the cache from their first block to their last. No byte is received twice,
	// so their order does not matter.
	int64_t whole = l.count * c->item <= c->left ? l.count : c->left / c->item, batch = c->nest->num_blocks > 1 ? 64 : whole;
	for (int64_t done = 0; done < whole; done += batch) {
		move_items(c, memory + done * l.stride, whole - done < batch ? whole - done : batch, l.stride, c->item);
	}
	if (whole < l.count) move_items(c, memory + whole * l.stride, 1, 0, c->left);
}

void move_nest(const struct nest *n, int64_t count, int64_t extent, char *memory, char *stream, int64_t size, bool unpacks) {
	struct nest all;
	if (count > 1) all = *n, repeat(&all, count, extent, MAX_LOOPS + 1), n = &all;
	struct cursor c = {n, stream, size, 0, unpacks};
	for (int i = 0; i < n->num_blocks; i++) c.item += n->blocks[i].size;
	if (n->num_loops == 0) move_items(&c, memory, 1, 0, size);
	else move_loops(&c, n->loops, n->num_loops - 1, memory);
}
