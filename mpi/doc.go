// Package mpi runs a parallel program over MPI, with ddt's Views as its messages. It
// sends and receives them, exchanges them with many neighbours at once, runs collectives
// on them, redistributes arrays, and turns Types into MPI datatypes and back.
//
// It needs cgo, an MPI 3 library and the build tag mpi. Without the tag it compiles,
// and [Init] fails. The library is the one that pkg-config calls mpi, unless a second
// tag names another:
//
//	go build -tags mpi
//	go build -tags mpi,openmpi
//	go build -tags mpi,mpich
//	CC=mpicc go build -tags mpi,mpicc
//
// # Messages
//
// The stream of a View travels as one ordinary message, so the other rank may be a C or
// Fortran program that receives it with any datatype of the same elements.
//
// # Collectives
//
// Every rank of a Comm makes the same collective calls of this package, in the same
// order. Before any data moves, the ranks compare their arguments. If the sizes, roots,
// operations or elements differ, or one rank's arguments are bad, the call fails on all
// ranks and writes nothing. Sources and destinations may share memory.
//
// # Memory
//
// An RDMA network keeps a cache of the pages that it has registered, and cannot see Go
// return pages to the system. So Go memory is copied through a buffer wherever MPI might
// register it. For zero copies, take the memory from [Alloc]. Where there is no such
// cache, as on shared memory and TCP, DDT_MPI_ZERO_COPY=1 in the environment treats all
// memory as if it came from there.
//
// # Threads
//
// Any goroutine may call at any time, and one that waits does not hold up the others.
// Init asks for MPI_THREAD_MULTIPLE. At a lower level, other code must not call MPI while
// a call of this package runs, and calls that MPI has only in a blocking form, such as
// [Comm.Split], do hold up the others. Under a host below MPI_THREAD_SERIALIZED, only the
// thread that started MPI may call; a call from another fails with [ErrThread].
package mpi
