//go:build mpi

package main

/*
#include <mpi.h>

// trade exchanges count instances of a datatype with the other rank, again and again.
static int trade(void *in, void *out, int count, MPI_Fint handle, int other, int repeats) {
	MPI_Datatype type = MPI_Type_f2c(handle);
	int error = MPI_SUCCESS;
	for (int i = 0; i < repeats && !error; i++) {
		MPI_Request requests[2];
		MPI_Status statuses[2];
		if (!(error = MPI_Irecv(in, count, type, other, 0, MPI_COMM_WORLD, &requests[0])) &&
		    !(error = MPI_Isend(out, count, type, other, 0, MPI_COMM_WORLD, &requests[1])))
			error = MPI_Waitall(2, requests, statuses);
	}
	return error;
}

// bounce passes one double back and forth, and receives it into an instance of a datatype.
static int bounce(void *in, void *out, MPI_Fint handle, int rank, int repeats) {
	MPI_Datatype type = MPI_Type_f2c(handle);
	int error = MPI_SUCCESS;
	for (int i = 0; i < repeats && !error; i++) {
		if (rank == 0) error = MPI_Send(out, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
		if (!error) error = MPI_Recv(in, 1, type, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		if (!error && rank == 1) error = MPI_Send(out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
	}
	return error;
}

// transpose sends each rank one instance of its datatype in out, and receives as into in.
static int transpose(void *in, void *out, const MPI_Fint *in_handles, const MPI_Fint *out_handles, int repeats) {
	MPI_Datatype in_types[2], out_types[2];
	for (int i = 0; i < 2; i++) in_types[i] = MPI_Type_f2c(in_handles[i]), out_types[i] = MPI_Type_f2c(out_handles[i]);
	int error = MPI_SUCCESS, ones[2] = {1, 1}, zeros[2] = {0, 0};
	for (int i = 0; i < repeats && !error; i++)
		error = MPI_Alltoallw(out, ones, zeros, out_types, in, ones, zeros, in_types, MPI_COMM_WORLD);
	return error;
}

// The library allocates the window, which lets it use shared memory.
static MPI_Win window;

static void *open_window(MPI_Aint size) {
	void *base = NULL;
	if (!MPI_Win_allocate(size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window)) MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
	return base;
}

static int close_window(void) { return MPI_Win_unlock_all(window) || MPI_Win_free(&window); }

enum { GET, PUT, ADD };

// reach completes each call before the next, as mpi.Array does. The ranks meet before and after.
static int reach(int kind, void *data, int count, MPI_Fint handle, int other, int repeats) {
	MPI_Datatype box = MPI_Type_f2c(handle);
	int error = MPI_Win_sync(window) || MPI_Barrier(MPI_COMM_WORLD);
	for (int i = 0; i < repeats && !error; i++) {
		if (kind == GET) error = MPI_Get(data, count, MPI_DOUBLE, other, 0, 1, box, window);
		if (kind == PUT) error = MPI_Put(data, count, MPI_DOUBLE, other, 0, 1, box, window);
		if (kind == ADD) error = MPI_Accumulate(data, count, MPI_DOUBLE, other, 0, 1, box, MPI_SUM, window);
		if (!error) error = MPI_Win_flush(other, window);
	}
	return error || MPI_Barrier(MPI_COMM_WORLD) || MPI_Win_sync(window);
}

static MPI_Fint one_double(void) { return MPI_Type_c2f(MPI_DOUBLE); }

static long long slowest(long long time) {
	MPI_Allreduce(MPI_IN_PLACE, &time, 1, MPI_LONG_LONG, MPI_MAX, MPI_COMM_WORLD);
	return time;
}
*/
import "C"

import (
	"fmt"
	"strings"
	"time"
	"unsafe"

	"github.com/ddt/ddt/mpi"
)

// trade is the library with its own datatypes. It repeats in C, and so pays for cgo once.
func trade(in, out []byte, count int, d mpi.Datatype, other, repeats int) error {
	return check(C.trade(unsafe.Pointer(&in[0]), unsafe.Pointer(&out[0]), C.int(count), C.MPI_Fint(d), C.int(other), C.int(repeats)))
}

// bounce is a round trip in C.
func bounce(in, out []byte, d mpi.Datatype, rank, repeats int) error {
	return check(C.bounce(unsafe.Pointer(&in[0]), unsafe.Pointer(&out[0]), C.MPI_Fint(d), C.int(rank), C.int(repeats)))
}

// transpose is MPI_Alltoallw.
func transpose(in, out []float64, inTypes, outTypes [2]mpi.Datatype, repeats int) error {
	handles := func(d [2]mpi.Datatype) *C.MPI_Fint { return &[]C.MPI_Fint{C.MPI_Fint(d[0]), C.MPI_Fint(d[1])}[0] }
	return check(C.transpose(unsafe.Pointer(&in[0]), unsafe.Pointer(&out[0]), handles(inTypes), handles(outTypes), C.int(repeats)))
}

// openWindow returns this rank's memory in the one window that reach works on.
func openWindow(count int) []float64 {
	return unsafe.Slice((*float64)(C.open_window(C.MPI_Aint(8*count))), count)
}

func closeWindow() error { return check(C.close_window()) }

// accessNames are in the order of the kinds of reach.
var accessNames = []string{"get", "put", "add"}

func reach(kind int, data []float64, box mpi.Datatype, other, repeats int) error {
	return check(C.reach(C.int(kind), unsafe.Pointer(&data[0]), C.int(len(data)), C.MPI_Fint(box), C.int(other), C.int(repeats)))
}

func bytesOf(values []float64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), 8*len(values))
}

func oneDouble() mpi.Datatype { return mpi.Datatype(C.one_double()) }

func check(code C.int) error {
	if code != C.MPI_SUCCESS {
		return fmt.Errorf("MPI error %d", code)
	}
	return nil
}

// slowest gives both ranks the longer of their times, so that they decide alike.
func slowest(t time.Duration) time.Duration { return time.Duration(C.slowest(C.longlong(t))) }

func libraryName() string {
	var text [C.MPI_MAX_LIBRARY_VERSION_STRING]C.char
	var length C.int
	C.MPI_Get_library_version(&text[0], &length)
	version := C.GoString(&text[0])
	return strings.Join(strings.Fields(version[:strings.IndexAny(version+"\n", ",\n")]), " ")
}
