/* ddt moves data that lies scattered in memory. docs/c.md is the manual.
 *
 * Every function may be called from many threads at once. Those that return an int
 * return DDT_OK or an error code, and write nothing after an error. */

#ifndef DDT_H
#define DDT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The number of this header's release. Headers before the third lack it. */
#define DDT_VERSION 3

/* Returns that of the library which is loaded. */
int ddt_version(void);

/* Later releases may add codes. */
enum {
	DDT_OK = 0,
	DDT_ERR_INVALID = 1,  /* an argument that makes no sense, such as a null pointer */
	DDT_ERR_HANDLE = 2,   /* a handle that was freed, or never made */
	DDT_ERR_OVERFLOW = 3, /* a size or a displacement too large for an address */
	DDT_ERR_LIMIT = 4,    /* a description past a documented limit */
	DDT_ERR_SYNTAX = 5,   /* text that is not in the notation */
	DDT_ERR_BOUNDS = 6,   /* a layout outside its memory, or a range outside its stream */
	DDT_ERR_SHORT = 7,    /* a buffer that is too short */
	DDT_ERR_OVERLAP = 8,  /* two sides that share memory, and are too large for a temporary */
	DDT_ERR_MISMATCH = 9, /* two sides, or an operation and its elements, that do not suit */
	DDT_ERR_RANGE = 10,   /* a value that its destination cannot hold */
	DDT_ERR_SPLIT = 11,   /* a range that cuts an element which must stay whole */
	DDT_ERR_FORKED = 12,  /* a call in a child that was forked after the library was loaded */
	DDT_ERR_INTERNAL = 13 /* a fault in ddt */
};

/* Describes this thread's last error. The text lasts until its next one. */
const char *ddt_error_message(void);

/* Types */

/* An opaque handle to an immutable layout. 0 is never one, and none is used twice. */
typedef uint64_t ddt_type;

/* Reads the notation: an element such as "float64", or "vector(8, 1, 10, float64)". */
int ddt_parse(const char *text, ddt_type *type);
/* Writes a type in the notation, and its length without the final 0. With no text and
 * no capacity, it gives only the length. */
int ddt_format(ddt_type type, char *text, size_t capacity, size_t *length);
/* Ends a handle. Types that were built from it, and calls in progress, are not affected. */
int ddt_free(ddt_type type);

enum { DDT_ROW_MAJOR = 0, DDT_COLUMN_MAJOR = 1 };
enum { DDT_DIST_NONE = 0, DDT_DIST_BLOCK = 1, DDT_DIST_CYCLIC = 2 };

/* The constructors mean what MPI's do. Lists have n entries, and are copied. */
int ddt_contiguous(int64_t count, ddt_type old, ddt_type *type);
int ddt_vector(int64_t count, int64_t blocklen, int64_t stride, ddt_type old, ddt_type *type);
int ddt_hvector(int64_t count, int64_t blocklen, int64_t byte_stride, ddt_type old, ddt_type *type);
int ddt_indexed(int64_t n, const int64_t *blocklens, const int64_t *displs, ddt_type old, ddt_type *type);
int ddt_hindexed(int64_t n, const int64_t *blocklens, const int64_t *byte_displs, ddt_type old, ddt_type *type);
int ddt_indexed_block(int64_t n, int64_t blocklen, const int64_t *displs, ddt_type old, ddt_type *type);
int ddt_hindexed_block(int64_t n, int64_t blocklen, const int64_t *byte_displs, ddt_type old, ddt_type *type);
int ddt_struct(int64_t n, const int64_t *blocklens, const int64_t *byte_displs, const ddt_type *members,
               ddt_type *type);
int ddt_subarray(int64_t n, const int64_t *sizes, const int64_t *subsizes, const int64_t *starts, int order,
                 ddt_type old, ddt_type *type);
/* A block length of 0 asks for the default. */
int ddt_darray(int64_t procs, int64_t rank, int64_t n, const int64_t *sizes, const int64_t *dists,
               const int64_t *blocklens, const int64_t *grid, int order, ddt_type old, ddt_type *type);
int ddt_resized(int64_t lb, int64_t extent, ddt_type old, ddt_type *type);
/* An array as NumPy describes one, with the outermost axis first. */
int ddt_strided(int64_t n, const int64_t *shape, const int64_t *byte_strides, ddt_type old, ddt_type *type);

typedef struct ddt_bounds {
	int64_t size;                 /* bytes in the stream of one instance */
	int64_t lb, extent;           /* instances lie extent bytes apart */
	int64_t true_lb, true_extent; /* of the bytes that one instance names */
} ddt_bounds;

int ddt_get_bounds(ddt_type type, ddt_bounds *bounds);

/* A run of bytes that are neighbours in memory and in the stream. */
typedef struct ddt_segment {
	int64_t displacement, length;
} ddt_segment;

int ddt_count_segments(ddt_type type, int64_t count, int64_t *n);
/* Lists up to capacity segments of count instances, from a stream offset on, and says how
 * many. To go on, add their lengths to the offset. */
int ddt_list_segments(ddt_type type, int64_t count, int64_t offset, ddt_segment *segments, int64_t capacity,
                      int64_t *n);

/* Moves */

enum { DDT_NATIVE = 0, DDT_LITTLE_ENDIAN = 1, DDT_BIG_ENDIAN = 2, DDT_EXTERNAL32 = 3 };

/* Instances of a type, laid over memory. No call touches a byte outside that memory. */
typedef struct ddt_view {
	void *memory;
	size_t length; /* of memory, in bytes */
	ddt_type type;
	int64_t count;
	int64_t origin; /* the offset in memory of displacement 0 */
	int encoding;   /* of the stream */
} ddt_view;

/* As a size, the rest of the stream. In the native encoding, a stream has count * bounds.size bytes. */
enum { DDT_ALL = -1 };

/* These move size bytes of the view's stream, from an offset on, to or from the start of a
 * buffer of the given length. */
int ddt_pack(const ddt_view *src, int64_t offset, int64_t size, void *buffer, size_t length);
int ddt_unpack(const ddt_view *dst, int64_t offset, int64_t size, const void *buffer, size_t length);

/* Copies between streams of one size. They must have the same elements, or one of them only bytes. */
int ddt_copy(const ddt_view *dst, const ddt_view *src);
/* Converts between as many elements, of any numeric kinds. */
int ddt_convert(const ddt_view *dst, const ddt_view *src);

/* Each value x becomes x * scale + offset. The lists repeat along the stream, so three values
 * serve the channels of an image. An empty list leaves its step out. */
typedef struct ddt_conversion {
	const double *scale, *offset;
	int64_t num_scales, num_offsets;
	int saturate; /* clamps a value that would be DDT_ERR_RANGE */
} ddt_conversion;

int ddt_convert_with(const ddt_view *dst, const ddt_view *src, const ddt_conversion *conversion);

enum {
	DDT_REPLACE = 0, DDT_SUM = 1, DDT_PROD = 2, DDT_MIN = 3, DDT_MAX = 4,
	DDT_LOGICAL_AND = 5, DDT_LOGICAL_OR = 6, DDT_LOGICAL_XOR = 7,
	DDT_BIT_AND = 8, DDT_BIT_OR = 9, DDT_BIT_XOR = 10, DDT_MIN_LOC = 11, DDT_MAX_LOC = 12
};

/* Combines each element of src into the one of dst. */
int ddt_accumulate(const ddt_view *dst, const ddt_view *src, int op);

#ifdef __cplusplus
}
#endif

#endif
