// Tests libddt. It compiles as C and as C++.

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <assert.h>
#include <fenv.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <ddt.h>

#define WANT(code, call) want(code, call, __LINE__)
#define OK(call) WANT(DDT_OK, call)

static void want(int code, int got, int line) {
	if (got == code && (code == DDT_OK || *ddt_error_message())) return;
	fprintf(stderr, "line %d: code %d, want %d: %s\n", line, got, code, ddt_error_message());
	exit(1);
}

static ddt_type parse(const char *text) {
	ddt_type t;
	OK(ddt_parse(text, &t));
	return t;
}

static ddt_view view(void *memory, size_t length, ddt_type t, int64_t count) {
	ddt_view v = {memory, length, t, count, 0, DDT_NATIVE};
	return v;
}

static void prints(ddt_type t, const char *notation) {
	char text[200];
	size_t length;
	OK(ddt_format(t, NULL, 0, &length));
	WANT(DDT_ERR_SHORT, ddt_format(t, text, length, &length));
	OK(ddt_format(t, text, length + 1, &length));
	if (strcmp(text, notation) != 0) fprintf(stderr, "%s, want %s\n", text, notation), exit(1);
	OK(ddt_free(t));
}

static void test_constructors(void) {
	ddt_type e = parse("int32"), t, members[] = {e, parse("byte")};
	int64_t a[] = {1, 2}, b[] = {8, 4}, c[] = {3, 0}, dists[] = {DDT_DIST_BLOCK, DDT_DIST_CYCLIC};
	OK(ddt_contiguous(3, e, &t)), prints(t, "contiguous(3, int32)");
	OK(ddt_vector(3, 2, 5, e, &t)), prints(t, "vector(3, 2, 5, int32)");
	OK(ddt_hvector(3, 2, 50, e, &t)), prints(t, "hvector(3, 2, 50, int32)");
	OK(ddt_indexed(2, a, b, e, &t)), prints(t, "indexed([1, 2], [8, 4], int32)");
	OK(ddt_hindexed(2, a, b, e, &t)), prints(t, "hindexed([1, 2], [8, 4], int32)");
	OK(ddt_indexed_block(2, 3, b, e, &t)), prints(t, "indexed_block(3, [8, 4], int32)");
	OK(ddt_hindexed_block(2, 3, b, e, &t)), prints(t, "hindexed_block(3, [8, 4], int32)");
	OK(ddt_struct(2, a, b, members, &t)), prints(t, "struct([1, 2], [8, 4], [int32, byte])");
	OK(ddt_subarray(2, b, a, c, DDT_COLUMN_MAJOR, e, &t)), prints(t, "subarray([8, 4], [1, 2], [3, 0], fortran, int32)");
	OK(ddt_resized(-4, 16, e, &t)), prints(t, "resized(-4, 16, int32)");
	OK(ddt_strided(2, a, b, e, &t)), prints(t, "strided([1, 2], [8, 4], int32)");

	int64_t defaults[] = {0, 0};
	ddt_bounds bounds;
	OK(ddt_darray(2, 1, 2, b, dists, defaults, a, DDT_ROW_MAJOR, e, &t));
	OK(ddt_get_bounds(t, &bounds));
	assert(bounds.size == 64 && bounds.lb == 0 && bounds.extent == 128 && bounds.true_lb == 4 && bounds.true_extent == 124);

	// A list is the caller's again after the call.
	OK(ddt_indexed(2, a, b, e, &t));
	a[0] = b[0] = 7;
	prints(t, "indexed([1, 2], [8, 4], int32)");
}

static void test_moves(void) {
	unsigned char memory[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, stream[6] = {0};
	ddt_view v = view(memory, sizeof memory, parse("vector(3, 1, 2, uint16)"), 1);
	OK(ddt_pack(&v, 1, 4, stream, 4));
	assert(memcmp(stream, "\1\4\5\10\0", 5) == 0);
	OK(ddt_unpack(&v, 3, DDT_ALL, "abc", 3));
	assert(memcmp(memory, "\0\1\2\3\4a\6\7bc", 10) == 0);
	v.encoding = DDT_BIG_ENDIAN;
	OK(ddt_pack(&v, 0, DDT_ALL, stream, 6));
	assert(memcmp(stream, "\1\0a\4cb", 6) == 0);

	ddt_segment segments[2];
	int64_t n;
	OK(ddt_count_segments(v.type, 2, &n));
	assert(n == 5);
	OK(ddt_list_segments(v.type, 2, 3, segments, 2, &n));
	assert(n == 2 && segments[0].displacement == 5 && segments[0].length == 1 && segments[1].length == 4);

	int32_t ints[] = {1, -1, 300}, pair[2];
	double reals[2];
	ddt_view ends = view(ints, sizeof ints, parse("vector(2, 1, 2, int32)"), 1);
	ddt_view dense = view(pair, sizeof pair, parse("int32"), 2), wide = view(reals, sizeof reals, parse("float64"), 2);
	ddt_view narrow = view(stream, 2, parse("uint8"), 2);
	OK(ddt_copy(&dense, &ends));
	OK(ddt_accumulate(&ends, &dense, DDT_SUM));
	OK(ddt_convert(&wide, &ends));
	assert(reals[0] == 2 && reals[1] == 600 && ints[1] == -1);
	WANT(DDT_ERR_RANGE, ddt_convert(&narrow, &ends));
	double scales[] = {0.5, 2}, offset = 1;
	ddt_conversion scaled = {scales, &offset, 2, 1, 1}, saturated = {NULL, NULL, 0, 0, 1};
	ddt_conversion no_scales = {NULL, NULL, 1, 0, 0}, negative = {scales, NULL, -1, 0, 0};
	OK(ddt_convert_with(&narrow, &ends, &scaled));
	assert((uint8_t)stream[0] == 2 && (uint8_t)stream[1] == 255);
	ddt_view eighths = view(stream, 2, parse("float8_e4m3fn"), 2);
	WANT(DDT_ERR_RANGE, ddt_convert(&eighths, &ends));
	OK(ddt_convert_with(&eighths, &ends, &saturated));
	assert((uint8_t)stream[0] == 0x40 && (uint8_t)stream[1] == 0x7e);
	WANT(DDT_ERR_INVALID, ddt_convert_with(&wide, &ends, NULL));
	WANT(DDT_ERR_INVALID, ddt_convert_with(&wide, &ends, &no_scales));
	WANT(DDT_ERR_INVALID, ddt_convert_with(&wide, &ends, &negative));
	assert(ddt_version() == DDT_VERSION);
	WANT(DDT_ERR_MISMATCH, ddt_copy(&wide, &ends));
	WANT(DDT_ERR_INVALID, ddt_accumulate(&ends, &dense, 99));
}

static void test_errors(void) {
	char memory[16], stream[16];
	ddt_type e = parse("int32"), t;
	ddt_view v = view(memory, sizeof memory, e, 4), bad = v;
	int64_t n;
	WANT(DDT_ERR_SYNTAX, ddt_parse("vector(", &t));
	WANT(DDT_ERR_INVALID, ddt_parse(NULL, &t));
	WANT(DDT_ERR_INVALID, ddt_parse("int32", NULL));
	WANT(DDT_ERR_INVALID, ddt_indexed(2, NULL, NULL, e, &t));
	WANT(DDT_ERR_INVALID, ddt_indexed(-1, &n, &n, e, &t));
	WANT(DDT_ERR_INVALID, ddt_contiguous(-1, e, &t));
	WANT(DDT_ERR_OVERFLOW, ddt_contiguous(INT64_MAX, e, &t));
	WANT(DDT_ERR_INVALID, ddt_get_bounds(e, NULL));
	WANT(DDT_ERR_INVALID, ddt_list_segments(e, 1, 0, NULL, 1, &n));
	WANT(DDT_ERR_BOUNDS, ddt_list_segments(e, 1, 5, NULL, 0, &n));
	WANT(DDT_ERR_INVALID, ddt_pack(NULL, 0, DDT_ALL, stream, 16));
	WANT(DDT_ERR_INVALID, ddt_pack(&v, 0, DDT_ALL, NULL, 16));
	WANT(DDT_ERR_INVALID, ddt_pack(&v, 0, DDT_ALL, stream, (size_t)-1));
	WANT(DDT_ERR_SHORT, ddt_pack(&v, 0, DDT_ALL, stream, 15));
	WANT(DDT_ERR_SHORT, ddt_unpack(&v, 4, 8, stream, 7));
	WANT(DDT_ERR_BOUNDS, ddt_pack(&v, 12, 8, stream, 16));
	WANT(DDT_ERR_BOUNDS, ddt_pack(&v, 17, DDT_ALL, stream, 16));
	bad.length = 15;
	WANT(DDT_ERR_BOUNDS, ddt_copy(&v, &bad));
	bad = v, bad.memory = NULL;
	WANT(DDT_ERR_INVALID, ddt_copy(&bad, &v));
	bad = v, bad.encoding = 9;
	WANT(DDT_ERR_INVALID, ddt_copy(&bad, &v));
	OK(ddt_free(e));
	WANT(DDT_ERR_HANDLE, ddt_free(e));
	WANT(DDT_ERR_HANDLE, ddt_pack(&v, 0, DDT_ALL, stream, 16));
	WANT(DDT_ERR_HANDLE, ddt_contiguous(1, 0, &t));
}

// The caller's modes must not change a result, and the bytes of a gap must not raise its exceptions.
static void test_float_modes(void) {
	static uint32_t sums[4000], terms[4000];
	for (int i = 1; i < 4000; i += 2) sums[i] = terms[i] = 0x7fa00000; // a signalling NaN
	ddt_type evens = parse("vector(2000, 1, 2, float32)");
	ddt_view sum = view(sums, sizeof sums, evens, 1), term = view(terms, sizeof terms, evens, 1);
	double tenth = 0.1;
	float rounded;
	ddt_view wide = view(&tenth, sizeof tenth, parse("float64"), 1);
	ddt_view narrow = view(&rounded, sizeof rounded, parse("float32"), 1);

	feclearexcept(FE_ALL_EXCEPT);
	fesetround(FE_TOWARDZERO);
	feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
	int traps = fegetexcept();
	for (int i = 0; i < 2000; i++) OK(ddt_accumulate(&sum, &term, DDT_SUM));
	OK(ddt_convert(&narrow, &wide));
	assert(fegetround() == FE_TOWARDZERO && fegetexcept() == traps && !fetestexcept(FE_ALL_EXCEPT));
	fesetenv(FE_DFL_ENV);
	assert(rounded == 0.1f);
}

static void *churn(void *element) {
	int32_t memory[64], stream[8];
	for (int i = 0; i < 64; i++) memory[i] = i;
	for (int i = 0; i < 2000; i++) {
		ddt_type t;
		OK(ddt_vector(8, 1, 1 + i % 8, *(ddt_type *)element, &t));
		ddt_view v = view(memory, sizeof memory, t, 1);
		OK(ddt_pack(&v, 0, DDT_ALL, stream, sizeof stream));
		assert(stream[7] == 7 * (1 + i % 8) && *ddt_error_message() == 0);
		OK(ddt_free(t));
	}
	return NULL;
}

static void test_threads_and_forks(void) {
	ddt_type element = parse("int32");
	pthread_t threads[4];
	for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, churn, &element);
	for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
	int status;
	if (fork() == 0) _exit(ddt_free(element));
	wait(&status);
	assert(WEXITSTATUS(status) == DDT_ERR_FORKED);
}

int main(void) {
	test_constructors();
	test_moves();
	test_errors();
	test_float_modes();
	test_threads_and_forks();
	return 0;
}
