// Package mpi carries ddt's layouts over MPI. It sends and receives Views,
// exchanges them with many neighbours at once, redistributes arrays, and turns
// Types into MPI datatypes and back. It is a bridge for layouts, not a binding of
// all of MPI.
//
// It needs cgo, an MPI 3 library and the build tag mpi. The library is the one
// that pkg-config calls mpi, unless a second tag names another:
//
//	go build -tags mpi
//	go build -tags mpi,openmpi
//	go build -tags mpi,mpich
//	CC=mpicc go build -tags mpi,mpicc
//
// Without the tag the package holds only [Decomposition], and documentation tools
// show no more. The tag adds:
//
//   - Init, Finalize and Adopt, which start MPI, stop it, or join a host's;
//   - Comm, with Send, Recv and NewExchange;
//   - NewRedistribution, the Exchange from one Decomposition to another;
//   - Export and Import, between Types and MPI's datatypes.
//
// # Messages
//
// The stream of a View travels as one ordinary message of MPI_PACKED, which
// matches any datatype. The other rank may be a C or Fortran program. Short blocks
// are packed by ddt's kernels; where blocks are long, MPI is given the memory
// itself, pinned as cgo requires.
//
// # Threads
//
// The package makes one MPI call at a time, and a goroutine that waits does not
// hold up the others. So after Init, or under a host that has at least
// MPI_THREAD_SERIALIZED, any goroutine may call at any time. Under a host with a
// lower level, only the thread that started MPI may; a call from another fails
// with ErrThread. Unless the level is MPI_THREAD_MULTIPLE, other code must not
// call MPI while a call of this package runs.
package mpi
