// ScaLAPACK's LU and QR factorisations on two ranks. Its BLACS makes a datatype for each message.

#include "timing.h"

void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int columns);
void Cblacs_gridexit(int context);
void pdgetrf_(const int *m, const int *n, double *a, const int *i, const int *j, const int *descriptor, int *pivots, int *info);
void pdgeqrf_(const int *m, const int *n, double *a, const int *i, const int *j, const int *descriptor, double *tau, double *work,
              const int *work_size, int *info);

enum { N = 256, BLOCK = 32, SHARE = N * N / 2, ROUNDS = 8 };

int main(void) {
	static double a[SHARE], tau[N], work[SHARE];
	const int n = N, one = 1, work_size = SHARE;
	int context, info, pivots[N + BLOCK];
	char name[32];
	start_mpi();
	for (int rows = 1; rows <= 2; rows++) {
		Cblacs_get(0, 0, &context), Cblacs_gridinit(&context, "R", rows, 2 / rows);
		const int descriptor[] = {1, context, N, N, BLOCK, BLOCK, 0, 0, N / rows};
		for (int is_qr = 0; is_qr < 2; is_qr++) {
			snprintf(name, sizeof name, "scalapack-%s-%dx%d", is_qr ? "qr" : "lu", rows, 2 / rows);
			start_row();
			for (int round = 0; round < ROUNDS; round++) {
				uint32_t seed = rank;
				for (int i = 0; i < SHARE; i++) a[i] = (int32_t)(seed = seed * 1664525 + 1013904223);
				if (is_qr) pdgeqrf_(&n, &n, a, &one, &one, descriptor, tau, work, &work_size, &info);
				else pdgetrf_(&n, &n, a, &one, &one, descriptor, pivots, &info);
				if (info != 0) MPI_Abort(WORLD, 1);
			}
			end_row(name, a, sizeof a);
		}
		Cblacs_gridexit(context);
	}
	return MPI_Finalize();
}
