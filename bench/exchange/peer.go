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
