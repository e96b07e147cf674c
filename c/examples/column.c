// Packs a column of a matrix.
//
//	cc column.c $(pkg-config --cflags --libs ddt)

#include <stdio.h>
#include <stdlib.h>

#include <ddt.h>

static void check(int code) {
	if (code == DDT_OK) return;
	fprintf(stderr, "%s\n", ddt_error_message());
	exit(1);
}

int main(void) {
	double matrix[3][4] = {{0, 1, 2, 3}, {10, 11, 12, 13}, {20, 21, 22, 23}}, packed[3];
	ddt_type column;
	check(ddt_parse("vector(3, 1, 4, float64)", &column));

	ddt_view third = {.memory = matrix, .length = sizeof matrix, .type = column, .count = 1, .origin = 2 * sizeof(double)};
	check(ddt_pack(&third, 0, DDT_ALL, packed, sizeof packed));
	printf("%g %g %g\n", packed[0], packed[1], packed[2]); // prints 2 12 22

	check(ddt_free(column));
	return 0;
}
