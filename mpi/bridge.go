//go:build mpi

package mpi

// This file gives the rest of the package MPI in Go's types, and nompi.go stands in
// for it in a build without MPI. Callers hold the library's lock. The calls of every
// message ask whether the library funnels before they make a closure, which allocates.
//
// Invariant of unsafe in this file: request and vector are laid out as their twins
// in bridge.h, and a request lies in C memory.

// #include "bridge.h"
import "C"

import (
	"sync"
	"unsafe"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/elem"
)

type code = C.int

const reportsFullLength = C.DDT_REPORTS_FULL_LENGTH != 0

// Each index is 0, or the package does not compile.
var _ = [...]struct{}{
	[1]struct{}{}[unsafe.Offsetof(request{}.stage)-unsafe.Offsetof(C.ddt_request{}.stage)],
	[1]struct{}{}[unsafe.Sizeof(vector{})-C.sizeof_ddt_vector],
	[1]struct{}{}[alltoall-C.DDT_ALLTOALL],
	[1]struct{}{}[C.DDT_DONE],
	[1]struct{}{}[pending-C.DDT_PENDING],
	[1]struct{}{}[AnySource-C.DDT_ANY_SOURCE],
	[1]struct{}{}[NoRank-C.DDT_NO_RANK],
	[1]struct{}{}[AnyTag-C.DDT_ANY_TAG],
}

// first returns a slice as C takes it.
func first[E any](s []E) *E { return unsafe.SliceData(s) }

func cString(s string) *C.char { return first(convert[C.char](append([]byte(s), 0))) }

func readiness() libraryState {
	if library.funnels {
		return funneled(readiness)
	}
	return libraryState(C.ddt_ready())
}

func allowsConcurrentCalls() bool { return C.ddt_is_thread_multiple() != 0 }

func initLibrary() code { return C.ddt_init() }

func finalizeLibrary() code { return C.ddt_finalize() }

const otherErrorClass = C.MPI_ERR_OTHER

func describeError(c code) (class int, text string) {
	var cClass, length C.int
	var chars [C.MPI_MAX_ERROR_STRING]C.char
	funneled(func() code {
		C.MPI_Error_class(c, &cClass)
		return C.MPI_Error_string(c, &chars[0], &length)
	})
	return int(cClass), C.GoStringN(&chars[0], length)
}

func blamesArgument(class int) bool {
	switch class {
	case C.MPI_ERR_ARG, C.MPI_ERR_COMM, C.MPI_ERR_COUNT, C.MPI_ERR_RANK, C.MPI_ERR_TAG, C.MPI_ERR_TYPE:
		return true
	}
	return false
}

func worldComm() handle { return handle(C.ddt_world()) }

func selfComm() handle { return handle(C.ddt_self()) }

func findComm(fortran int) handle {
	if int(C.int(fortran)) != fortran {
		return 0
	}
	return funneled(func() handle { return handle(C.ddt_find_comm(C.int(fortran))) })
}

func describeComm(comm handle) (commInfo, code) {
	var info C.ddt_comm_info
	c := funneled(func() code { return C.ddt_describe_comm(C.ddt_handle(comm), &info) })
	return commInfo{
		rank: int(info.rank), size: int(info.size), peers: int(info.peers),
		maxTag: int(info.max_tag), fortran: int(info.handle), inter: info.inter != 0,
	}, c
}

func splitComm(comm handle, color, key int) (handle, code) {
	var part C.ddt_handle
	c := blocking(func() code { return C.ddt_split_comm(C.ddt_handle(comm), C.int(color), C.int(key), &part) })
	return handle(part), c
}

func dupComm(comm handle) (handle, code) {
	var dup C.ddt_handle
	c := blocking(func() code { return C.ddt_dup_comm(C.ddt_handle(comm), &dup) })
	return handle(dup), c
}

func freeComm(comm handle) code {
	return funneled(func() code { return C.ddt_free_comm(C.ddt_handle(comm)) })
}

func abort(comm handle, status int) {
	funneled(func() code { return C.ddt_abort(C.ddt_handle(comm), C.int(status)) })
}

func borrowHandler(comm handle) (handle, code) {
	var saved C.ddt_handle
	c := funneled(func() code { return C.ddt_borrow_handler(C.ddt_handle(comm), &saved) })
	return handle(saved), c
}

func returnHandler(comm, saved handle) code {
	return funneled(func() code { return C.ddt_return_handler(C.ddt_handle(comm), C.ddt_handle(saved)) })
}

// calloc returns nil if there is no memory.
func calloc(count, size int) unsafe.Pointer { return C.calloc(C.size_t(count), C.size_t(size)) }

func free(p unsafe.Pointer) { C.free(p) }

// requestSize includes the fields that only C knows.
const requestSize = C.sizeof_ddt_request

func (r *request) twin() *C.ddt_request { return (*C.ddt_request)(unsafe.Pointer(r)) }

func (r *request) grow(size int) bool {
	return funneled(func() bool { return C.ddt_reserve(r.twin(), C.int64_t(size)) != 0 })
}

func (r *request) release() {
	funneled(func() code { return C.ddt_release(r.twin()) })
}

func cBool(b bool) C.int {
	if b {
		return 1
	}
	return 0
}

func (l requestList) start(post bool) libraryState {
	if library.funnels {
		return funneled(func() libraryState { return l.start(post) })
	}
	return libraryState(C.ddt_start(C.uintptr_t(uintptr(l.first)), C.int(l.count), cBool(post)))
}

func (l requestList) poll() libraryState {
	if library.funnels {
		return funneled(l.poll)
	}
	return libraryState(C.ddt_poll(C.uintptr_t(uintptr(l.first)), C.int(l.count)))
}

func (l requestList) test() libraryState {
	if library.funnels {
		return funneled(l.test)
	}
	return libraryState(C.ddt_test(C.uintptr_t(uintptr(l.first)), C.int(l.count)))
}

func (l requestList) startAndPoll(post bool) libraryState {
	if library.funnels {
		return funneled(func() libraryState { return l.startAndPoll(post) })
	}
	return libraryState(C.ddt_run(C.uintptr_t(uintptr(l.first)), C.int(l.count), cBool(post)))
}

func commitVectors(vectors []vector, word int) (handle, code) {
	var datatype C.ddt_handle
	twins := (*C.ddt_vector)(unsafe.Pointer(first(vectors)))
	c := funneled(func() code { return C.ddt_commit_vectors(twins, C.int(len(vectors)), C.int(word), &datatype) })
	return handle(datatype), c
}

func commitBytes(size int) (handle, code) {
	var datatype C.ddt_handle
	c := funneled(func() code { return C.ddt_commit_bytes(C.int(size), &datatype) })
	return handle(datatype), c
}

func freeType(datatype handle) {
	funneled(func() code { return C.ddt_free_type(C.ddt_handle(datatype)) })
}

func builtinReduction(e elem.Elem, op ddt.Op) (datatype, builtin handle) {
	var cType, cOp C.ddt_handle
	C.ddt_builtin_reduction(cString(e.MPI()), cString(op.String()), &cType, &cOp)
	return handle(cType), handle(cOp)
}

func createOp() (handle, code) {
	var op C.ddt_handle
	c := funneled(func() code { return C.ddt_create_op(&op) })
	return handle(op), c
}

func freeOp(op handle) {
	funneled(func() code { return C.ddt_free_op(C.ddt_handle(op)) })
}

//export ddtCombine
func ddtCombine(dst, src unsafe.Pointer, count C.int, datatype C.ddt_handle) {
	found, _ := customReductions.Load(handle(datatype))
	r := found.(*reduction)
	size := int(count) * r.element.Size()
	if err := r.combine(unsafe.Slice((*byte)(dst), size), unsafe.Slice((*byte)(src), size)); err != nil {
		panic(err) // the reduction passed a trial when it was made
	}
}

var libraryVersion = sync.OnceValue(func() string {
	var version [C.MPI_MAX_LIBRARY_VERSION_STRING]C.char
	var length C.int
	C.MPI_Get_library_version(&version[0], &length)
	return C.GoString(&version[0])
})
