// Packs, unpacks and exchanges seeded random datatypes.

#include "transcript.h"

enum { TYPES = 1500, MAX_SPAN = 1 << 18, MAX_LIST = 12 };

static int between(int least, int most) { return least + random() % (most - least + 1); }

static MPI_Datatype element(void) {
	MPI_Datatype all[] = {MPI_BYTE, MPI_SHORT, MPI_INT, MPI_FLOAT, MPI_DOUBLE, MPI_C_DOUBLE_COMPLEX, MPI_DOUBLE_INT, MPI_SHORT_INT};
	MPI_Datatype copy;
	MPI_Type_dup(all[between(0, 7)], &copy);
	return copy;
}

static MPI_Datatype random_type(int depth);

static MPI_Datatype random_array(MPI_Datatype old) {
	int axes = between(1, 3), order = between(0, 1) ? MPI_ORDER_C : MPI_ORDER_FORTRAN, procs = 1;
	int sizes[3], subsizes[3], starts[3], dists[3], blocklens[3], grid[3];
	for (int i = 0; i < axes; i++) {
		sizes[i] = between(2, 7), subsizes[i] = between(1, sizes[i]), starts[i] = between(0, sizes[i] - subsizes[i]);
		dists[i] = (int[]){MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC}[between(0, 2)];
		blocklens[i] = dists[i] == MPI_DISTRIBUTE_CYCLIC && between(0, 1) ? between(1, 3) : MPI_DISTRIBUTE_DFLT_DARG;
		procs *= grid[i] = dists[i] == MPI_DISTRIBUTE_NONE ? 1 : between(1, 2);
	}
	MPI_Datatype t;
	if (between(0, 1)) MPI_Type_create_subarray(axes, sizes, subsizes, starts, order, old, &t);
	else MPI_Type_create_darray(procs, between(0, procs - 1), axes, sizes, dists, blocklens, grid, order, old, &t);
	return t;
}

// random_type names no byte twice, so that it may be received into.
static MPI_Datatype random_type(int depth) {
	if (depth == 0) return element();
	MPI_Datatype old = random_type(depth - 1), t, members[MAX_LIST];
	MPI_Aint lb, extent, true_lb, true_extent, bytes[MAX_LIST], at = between(-40, 40);
	MPI_Type_get_extent(old, &lb, &extent);
	MPI_Type_get_true_extent(old, &true_lb, &true_extent);
	int size;
	MPI_Type_size(old, &size);
	if (true_extent > MAX_SPAN / 64 || extent > MAX_SPAN / 64 || extent < true_extent) return old;
	int n = between(1, MAX_LIST), length = between(1, 3), sign = between(0, 3) ? 1 : -1, lengths[MAX_LIST], places[MAX_LIST];
	for (int i = 0, place = between(-3, 3); i < n; i++, place += sign * between(3, 5), at += sign * (3 * extent + between(0, 9))) {
		lengths[i] = between(0, 3), places[i] = place, bytes[i] = at, members[i] = old;
	}
	switch (between(0, 9)) {
	case 0: MPI_Type_contiguous(n, old, &t); break;
	case 1: MPI_Type_vector(n, length, sign * (length + between(0, 2)), old, &t); break;
	case 2: MPI_Type_create_hvector(n, length, sign * (length * extent + between(0, 9)), old, &t); break;
	case 3: MPI_Type_indexed(n, lengths, places, old, &t); break;
	case 4: MPI_Type_create_hindexed(n, lengths, bytes, old, &t); break;
	case 5: MPI_Type_create_indexed_block(n, length, places, old, &t); break;
	case 6: MPI_Type_create_hindexed_block(n, length, bytes, old, &t); break;
	case 7:
		members[0] = random_type(0), bytes[0] = true_lb + at + sign * (3 * extent + 64);
		MPI_Type_create_struct(n, lengths, bytes, members, &t);
		MPI_Type_free(&members[0]);
		break;
	case 8: MPI_Type_create_resized(old, between(-9, 9), extent + between(0, 9), &t); break;
	default:
		if (size == 0) return old; // Open MPI refuses to distribute it.
		t = random_array(old);
	}
	MPI_Type_free(&old);
	return t;
}

static void try_type(int seed, MPI_Datatype t, int count) {
	MPI_Aint lb, extent, true_lb, true_extent;
	int size, position;
	MPI_Type_size(t, &size);
	MPI_Type_get_extent(t, &lb, &extent);
	MPI_Type_get_true_extent(t, &true_lb, &true_extent);
	if (extent < true_extent) count = 1;
	size_t span = true_extent + (count - 1) * extent + 64, length = count * size + 8;
	if (size == 0 || span > MAX_SPAN) return;
	char *a = malloc(span), *b = malloc(span), *stream = calloc(length, 1), *from = a + 32 - true_lb, *to = b + 32 - true_lb;
	scribble(a, span, seed + rank), scribble(b, span, ~seed);

	// With DDT_JIT=eager, the second round calls generated code from C.
	for (int round = 0; round < 2; round++) {
		position = 3;
		MPI_Pack(from, count, t, stream, length, &position, MPI_COMM_WORLD);
		note("%d: pack %d %lx", seed, position, digest(stream, length));
		scribble(stream, length, seed + round), position = 1;
		MPI_Unpack(stream, length, &position, to, count, t, MPI_COMM_WORLD);
		note("%d: unpack %d %lx", seed, position, digest(b, span));
	}

	MPI_Status status;
	int received;
	MPI_Sendrecv(from, between(1, count), t, peer, 0, to, count, t, peer, 0, MPI_COMM_WORLD, &status);
	MPI_Get_count(&status, t, &received);
	note("%d: exchange %d %lx", seed, received, digest(b, span));
	free(a), free(b), free(stream);
}

int main(int argc, char **argv) {
	start(argc, argv, MPI_THREAD_SINGLE);
	for (int seed = 1; seed <= TYPES; seed++) {
		srandom(seed);
		MPI_Datatype t = random_type(between(1, 3));
		MPI_Type_commit(&t);
		try_type(seed, t, between(1, 6));
		MPI_Type_free(&t);
	}
	return MPI_Finalize();
}
