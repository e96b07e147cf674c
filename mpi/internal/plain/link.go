//go:build mpi

package plain

// #cgo !openmpi,!mpich,!mpicc pkg-config: mpi
// #cgo openmpi pkg-config: ompi-c
// #cgo mpich pkg-config: mpich
import "C"
