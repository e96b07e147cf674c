// Rank 1 of TestPeer: a C program that knows nothing of ddt.

#include <stddef.h>
#include <stdio.h>

#include <mpi.h>

#define EXPECT(condition) \
	if (!(condition)) fprintf(stderr, "peer.c:%d: %s is false\n", __LINE__, #condition), MPI_Abort(MPI_COMM_WORLD, 1)

enum { N = 1024 };

// negate takes the first rows and columns of an N by N matrix as plain doubles,
// and sends them back negated, from every second place of a buffer.
static void negate(int tag, int rows, int columns) {
	static double in[8 * N], out[2 * 8 * N];
	MPI_Status status;
	int count;
	MPI_Recv(in, 8 * N, MPI_DOUBLE, 0, tag, MPI_COMM_WORLD, &status);
	MPI_Get_count(&status, MPI_DOUBLE, &count);
	EXPECT(count == rows * columns);
	for (int i = 0; i < count; i++) {
		EXPECT(in[i] == i / columns * N + i % columns);
		out[2 * i] = -in[i];
	}
	MPI_Datatype every_second;
	MPI_Type_vector(count, 1, 2, MPI_DOUBLE, &every_second);
	MPI_Type_commit(&every_second);
	MPI_Send(out, 1, every_second, 0, tag, MPI_COMM_WORLD);
	MPI_Type_free(&every_second);
}

static void trade_particles(void) {
	struct particle {
		double pos[3];
		int id;
	} out[2] = {{{1, 2, 3}, 7}, {{4, 5, 6}, 8}}, in[5];
	MPI_Datatype type;
	MPI_Type_create_struct(2, (int[]){3, 1}, (MPI_Aint[]){0, offsetof(struct particle, id)},
	                       (MPI_Datatype[]){MPI_DOUBLE, MPI_INT}, &type);
	MPI_Type_commit(&type);
	MPI_Send(out, 2, type, 0, 3, MPI_COMM_WORLD);
	MPI_Recv(in, 5, type, 0, 4, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	EXPECT(in[0].id == 7 && in[1].pos[2] == 6 && in[4].id == 9);
	MPI_Type_free(&type);
}

int main(int argc, char **argv) {
	MPI_Init(&argc, &argv);
	negate(0, N, 1);
	negate(1, 8, N - 1);
	negate(2, 1, N);
	trade_particles();
	return MPI_Finalize();
}
