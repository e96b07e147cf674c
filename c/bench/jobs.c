// Short jobs on two ranks, each timed from the making of its datatype. The argument names a group of them.

#include <string.h>

#include "timing.h"

enum { MEMORY = 80 << 20, LIST = 2000 };

static char *source, *result, name[64];

static MPI_Datatype committed_vector(int count, int length, int stride) {
	MPI_Datatype t;
	MPI_Type_vector(count, length, stride, MPI_DOUBLE, &t), MPI_Type_commit(&t);
	return t;
}

static void exchange(int count, MPI_Datatype t) {
	MPI_Sendrecv(source, count, t, peer, 0, result, count, t, peer, 0, WORLD, MPI_STATUS_IGNORE);
}

static void faces(void) {
	const int kibibytes[] = {64, 1024, 8192}, repeats[] = {400, 30, 5}, blocks[][2] = {{8, 16}, {8, 72}, {64, 320}, {2048, 4160}};
	for (int i = 0; i < 3; i++) {
		for (int j = 0; j < 4; j++) {
			int block = blocks[j][0], stride = blocks[j][1], count = (kibibytes[i] << 10) / block;
			snprintf(name, sizeof name, "face-%dKiB-%d/%d", kibibytes[i], block, stride);
			start_row();
			MPI_Datatype t = committed_vector(count, block / 8, stride / 8);
			for (int round = 0; round < repeats[i]; round++) exchange(1, t);
			MPI_Type_free(&t), end_row(name, result, (size_t)count * stride);
		}
	}
}

// Each datatype serves one message. It has the same contents as the last, or others.
static void once(void) {
	for (int count = 8; count <= 2048; count *= 16) {
		for (int varies = 0; varies < 2; varies++) {
			snprintf(name, sizeof name, "once-%d-%s", count, varies ? "changing" : "alike");
			start_row();
			for (int round = 0; round < 400000 / (count + 60); round++) {
				MPI_Datatype t = committed_vector(count + varies * (round % 7), 1, 3 + varies * (round % 61));
				exchange(1, t), MPI_Type_free(&t);
			}
			end_row(name, result, 2 << 20);
		}
	}
	start_row();
	for (int round = 0, places[LIST]; round < 200; round++) {
		MPI_Datatype t;
		for (int i = 0; i < LIST; i++) places[i] = 8 * i + (i * i + round) % 5;
		MPI_Type_create_indexed_block(LIST, 3, places, MPI_DOUBLE, &t), MPI_Type_commit(&t);
		exchange(1, t), MPI_Type_free(&t);
	}
	end_row("once-list", result, 64 * LIST);
}

static void tiny(void) {
	for (int calls = 1500; calls <= 150000; calls *= 100) {
		snprintf(name, sizeof name, "tiny-packs-%d", calls);
		start_row();
		MPI_Datatype t = committed_vector(8, 1, 10 + (calls > 1500));
		for (int i = 0; i < calls; i++) MPI_Pack(source, 1, t, result, 64, &(int){0}, WORLD);
		MPI_Type_free(&t), end_row(name, result, 64);
	}
	start_row();
	MPI_Datatype t = committed_vector(8, 1, 12);
	for (int i = 0; i < 10000; i++) exchange(1, t);
	MPI_Type_free(&t), end_row("tiny-messages", result, 1024);
}

static void columns(void) {
	for (int n = 64; n <= 1024; n *= 16) {
		int counts[] = {n / 2, n / 2}, places[] = {0, n / 2};
		snprintf(name, sizeof name, "scatterv-columns-%d", n);
		start_row();
		MPI_Datatype column = committed_vector(n, 1, n), t;
		MPI_Type_create_resized(column, 0, sizeof(double), &t), MPI_Type_commit(&t);
		for (int round = 0; round < 4 + 2000000 / (n * n); round++) {
			MPI_Scatterv(source, counts, places, t, result, n * n / 2, MPI_DOUBLE, 0, WORLD);
		}
		MPI_Type_free(&column), MPI_Type_free(&t), end_row(name, result, n * n / 2 * sizeof(double));
	}
}

int main(int argc, char **argv) {
	const char *group = argc > 1 ? argv[1] : "";
	start_mpi();
	source = malloc(MEMORY), result = memset(malloc(MEMORY), 1, MEMORY);
	for (int i = 0; i < MEMORY / 8; i++) ((double *)source)[i] = 2 * i + rank;
	for (int i = 0; i < 20; i++) exchange(1 << i, MPI_BYTE); // The library sets up its channels.
	if (strcmp(group, "faces") == 0) faces();
	else tiny(), once(), columns();
	return MPI_Finalize();
}
