//go:build mpi

// Package plain calls MPI as a C program would, for the tests of package mpi,
// which cannot use cgo themselves. A call that fails panics.
//
//nolint:gocritic // It finds a 0 == 0 in the code that cgo generates for pointer arguments.
package plain

/*
#include <sched.h>
#include <string.h>

#include "../../bridge.h"

static MPI_Comm world(void) { return MPI_COMM_WORLD; }
static int comm_handle(MPI_Comm comm) { return DDT_TO_INT(Comm, comm); }
static MPI_Comm comm_of(int handle) { return DDT_FROM_INT(Comm, handle); }
static int null_comm(void) { return DDT_TO_INT(Comm, MPI_COMM_NULL); }
static int type_handle(MPI_Datatype type) { return DDT_TO_INT(Type, type); }
static MPI_Datatype type_of(int handle) { return DDT_FROM_INT(Type, handle); }

static int errors_are_fatal(MPI_Comm comm) {
	MPI_Errhandler handler;
	MPI_Comm_get_errhandler(comm, &handler);
	int fatal = handler == MPI_ERRORS_ARE_FATAL;
	MPI_Errhandler_free(&handler);
	return fatal;
}

static MPI_Datatype named(const char *name) {
#define NAMED(type) if (strcmp(name, #type) == 0) return type;
	NAMED(MPI_BYTE) NAMED(MPI_PACKED) NAMED(MPI_CHAR) NAMED(MPI_UNSIGNED_SHORT) NAMED(MPI_INT) NAMED(MPI_C_BOOL)
	NAMED(MPI_LONG) NAMED(MPI_UNSIGNED_LONG) NAMED(MPI_LONG_LONG) NAMED(MPI_FLOAT) NAMED(MPI_DOUBLE)
	NAMED(MPI_LONG_DOUBLE) NAMED(MPI_C_DOUBLE_COMPLEX) NAMED(MPI_C_LONG_DOUBLE_COMPLEX)
	NAMED(MPI_2INT) NAMED(MPI_SHORT_INT) NAMED(MPI_LONG_INT) NAMED(MPI_FLOAT_INT) NAMED(MPI_DOUBLE_INT)
	NAMED(MPI_LONG_DOUBLE_INT) NAMED(MPI_INTEGER) NAMED(MPI_DOUBLE_PRECISION) NAMED(MPI_2REAL) NAMED(MPI_REAL16)
	return MPI_DATATYPE_NULL;
}

static int allreduce(void) { return MPI_Allreduce(MPI_IN_PLACE, &(int){1}, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); }

static void widen(const void *in, void *out) {
#ifdef __x86_64__
	long double narrow;
	memcpy(&narrow, in, sizeof narrow);
	__float128 wide = narrow;
	memcpy(out, &wide, sizeof wide);
#endif
}

static int large_box(MPI_Datatype *out) {
#if MPI_VERSION >= 4
	MPI_Count sizes[] = {3, 5000000000}, subsizes[] = {2, 7}, starts[] = {1, 4000000000};
	MPI_Datatype vector;
	MPI_Type_vector_c(2, 1, 3, MPI_FLOAT, &vector);
	MPI_Type_create_subarray_c(2, sizes, subsizes, starts, MPI_ORDER_C, vector, out);
	MPI_Type_free(&vector);
#endif
	return MPI_VERSION >= 4;
}
*/
import "C"

import (
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/mpi"
)

func must(code C.int) {
	if code != C.MPI_SUCCESS {
		var text [C.MPI_MAX_ERROR_STRING]C.char
		var length C.int
		C.MPI_Error_string(code, &text[0], &length)
		panic(C.GoStringN(&text[0], length))
	}
}

// Library returns the first line of the library's version.
func Library() string {
	var text [C.MPI_MAX_LIBRARY_VERSION_STRING]C.char
	var length C.int
	must(C.MPI_Get_library_version(&text[0], &length))
	line, _, _ := strings.Cut(C.GoString(&text[0]), "\n")
	return line
}

// InitFunneled starts MPI for the calling thread alone.
func InitFunneled() {
	var level C.int
	must(C.MPI_Init_thread(nil, nil, C.MPI_THREAD_FUNNELED, &level))
}

// Finalize stops MPI.
func Finalize() { must(C.MPI_Finalize()) }

// Allreduce is a blocking collective of all ranks.
func Allreduce() { must(C.allreduce()) }

// Yield lets other ranks run, where there are more of them than cores.
func Yield() { C.sched_yield() }

// Dup is MPI_Comm_dup of the world, and MPI_Comm_free.
func Dup() {
	var comm C.MPI_Comm
	must(C.MPI_Comm_dup(C.world(), &comm))
	must(C.MPI_Comm_free(&comm))
}

// Reversed returns the handle of a new communicator of all ranks, in reverse order.
func Reversed() int {
	var rank C.int
	var comm C.MPI_Comm
	must(C.MPI_Comm_rank(C.world(), &rank))
	must(C.MPI_Comm_split(C.world(), 0, 1000-rank, &comm))
	return int(C.comm_handle(comm))
}

// World returns the handle of MPI_COMM_WORLD.
func World() int { return int(C.comm_handle(C.world())) }

// NullComm returns the handle of MPI_COMM_NULL.
func NullComm() int { return int(C.null_comm()) }

// ErrorsAreFatal reports whether a communicator has MPI's default error handler.
func ErrorsAreFatal(comm int) bool { return C.errors_are_fatal(C.comm_of(C.int(comm))) != 0 }

func cString(s string) *C.char { return (*C.char)(unsafe.Pointer(unsafe.StringData(s + "\x00"))) }

func handle(datatype C.MPI_Datatype) mpi.Datatype { return mpi.Datatype(C.type_handle(datatype)) }

func typeOf(d mpi.Datatype) C.MPI_Datatype { return C.type_of(C.int(d)) }

// Named returns a predefined datatype, or else the null one.
func Named(name string) mpi.Datatype { return handle(C.named(cString(name))) }

// FortranReal returns the datatype of a Fortran real of so many digits.
func FortranReal(digits int) mpi.Datatype {
	var datatype C.MPI_Datatype
	must(C.MPI_Type_create_f90_real(C.int(digits), C.MPI_UNDEFINED, &datatype))
	return handle(datatype)
}

// LargeBox returns a subarray of vectors made with the large counts of MPI 4, and
// the Type that it stands for. That is nil under MPI 3.
func LargeBox() (mpi.Datatype, *ddt.Type) {
	var datatype C.MPI_Datatype
	if C.large_box(&datatype) == 0 {
		return 0, nil
	}
	t, _ := ddt.Parse("subarray([3, 5000000000], [2, 7], [1, 4000000000], c, vector(2, 1, 3, float32))")
	return handle(datatype), t
}

// Bounds are the measures of a datatype.
type Bounds struct{ Size, LB, Extent, TrueLB, TrueExtent int }

// BoundsOf asks the library.
func BoundsOf(d mpi.Datatype) Bounds {
	var size, lb, extent, trueLB, trueExtent C.MPI_Count
	must(C.MPI_Type_size_x(typeOf(d), &size))
	must(C.MPI_Type_get_extent_x(typeOf(d), &lb, &extent))
	must(C.MPI_Type_get_true_extent_x(typeOf(d), &trueLB, &trueExtent))
	return Bounds{int(size), int(lb), int(extent), int(trueLB), int(trueExtent)}
}

// Pack is MPI_Pack, with displacement 0 at origin, which must lie in memory.
func Pack(d mpi.Datatype, count int, memory []byte, origin int) []byte {
	stream := make([]byte, count*BoundsOf(d).Size+1)
	var end C.int
	must(C.MPI_Pack(unsafe.Pointer(&memory[origin]), C.int(count), typeOf(d), unsafe.Pointer(&stream[0]), C.int(len(stream)), &end, C.world()))
	return stream[:end]
}

// PackExternal is Pack in external32.
func PackExternal(d mpi.Datatype, count int, memory []byte, origin int) []byte {
	stream := make([]byte, count*BoundsOf(d).Size+1)
	var end C.MPI_Aint
	must(C.MPI_Pack_external(cString("external32"), unsafe.Pointer(&memory[origin]), C.int(count), typeOf(d),
		unsafe.Pointer(&stream[0]), C.MPI_Aint(len(stream)), &end))
	return stream[:end]
}

// Binary128 converts the long doubles of x86-64 as C does, and stores them big-endian.
func Binary128(memory []byte) []byte {
	stream := make([]byte, len(memory))
	for at := 0; at < len(memory); at += 16 {
		C.widen(unsafe.Pointer(&memory[at]), unsafe.Pointer(&stream[at]))
		slices.Reverse(stream[at : at+16])
	}
	return stream
}

func list[To C.int | C.MPI_Aint](numbers []int) *To {
	converted := make([]To, len(numbers)+1)
	for i, n := range numbers {
		converted[i] = To(n)
	}
	return &converted[0]
}

var constructors = []string{
	"contiguous", "vector", "hvector", "indexed", "hindexed", "indexed_block", "hindexed_block",
	"struct", "subarray", "darray", "resized", "dup",
}

// Build makes a committed datatype by the very calls that made t, with nothing
// corrected. Elements, and constructors that MPI lacks, are exported.
func Build(t *ddt.Type) mpi.Datatype {
	c := t.Contents()
	if !slices.Contains(constructors, c.Constructor) {
		d, err := mpi.Export(t)
		if err != nil {
			panic(fmt.Sprint(t, err))
		}
		if c.Constructor != "record" && c.Constructor != "packed_record" {
			return d
		}
		// Export gives a record the right bounds, but not always as explicit ones.
		lb, extent := t.Extent()
		exported := typeOf(d)
		var resized C.MPI_Datatype
		must(C.MPI_Type_create_resized(exported, C.MPI_Aint(lb), C.MPI_Aint(extent), &resized))
		must(C.MPI_Type_commit(&resized))
		must(C.MPI_Type_free(&exported))
		return handle(resized)
	}
	types := make([]C.MPI_Datatype, len(c.Types)+1)
	for i, member := range c.Types {
		types[i] = typeOf(Build(member))
	}
	var datatype C.MPI_Datatype
	must(construct(c, types, &datatype))
	must(C.MPI_Type_commit(&datatype))
	for i := range c.Types {
		must(C.MPI_Type_free(&types[i]))
	}
	return handle(datatype)
}

func construct(c ddt.Contents, types []C.MPI_Datatype, out *C.MPI_Datatype) C.int {
	n := func(i int) C.int { return C.int(c.Ints[i]) }
	ints := func(i int) *C.int { return list[C.int](c.Lists[i]) }
	addresses := func(i int) *C.MPI_Aint { return list[C.MPI_Aint](c.Lists[i]) }
	length := func() C.int { return C.int(len(c.Lists[0])) }
	order := []C.int{ddt.RowMajor: C.MPI_ORDER_C, ddt.ColumnMajor: C.MPI_ORDER_FORTRAN}[c.Order]
	switch old := types[0]; c.Constructor {
	case "contiguous":
		return C.MPI_Type_contiguous(n(0), old, out)
	case "vector":
		return C.MPI_Type_vector(n(0), n(1), n(2), old, out)
	case "hvector":
		return C.MPI_Type_create_hvector(n(0), n(1), C.MPI_Aint(c.Ints[2]), old, out)
	case "indexed":
		return C.MPI_Type_indexed(length(), ints(0), ints(1), old, out)
	case "hindexed":
		return C.MPI_Type_create_hindexed(length(), ints(0), addresses(1), old, out)
	case "indexed_block":
		return C.MPI_Type_create_indexed_block(length(), n(0), ints(0), old, out)
	case "hindexed_block":
		return C.MPI_Type_create_hindexed_block(length(), n(0), addresses(0), old, out)
	case "struct":
		return C.MPI_Type_create_struct(length(), ints(0), addresses(1), &types[0], out)
	case "subarray":
		return C.MPI_Type_create_subarray(length(), ints(0), ints(1), ints(2), order, old, out)
	case "darray":
		var dists []int
		for axis, d := range c.Distributions {
			dists = append(dists, []int{C.MPI_DISTRIBUTE_NONE, C.MPI_DISTRIBUTE_BLOCK, C.MPI_DISTRIBUTE_CYCLIC}[d])
			if c.Lists[1][axis] == 0 {
				c.Lists[1][axis] = C.MPI_DISTRIBUTE_DFLT_DARG
			}
		}
		return C.MPI_Type_create_darray(n(0), n(1), length(), ints(0), list[C.int](dists), ints(1), ints(2), order, old, out)
	case "resized":
		return C.MPI_Type_create_resized(old, C.MPI_Aint(c.Ints[0]), C.MPI_Aint(c.Ints[1]), out)
	default:
		return C.MPI_Type_dup(old, out)
	}
}
