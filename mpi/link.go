//go:build mpi

package mpi

// Go's build cache is blind to pkg-config, so a macro tells the builds apart.

// #cgo !openmpi,!mpich,!mpicc pkg-config: mpi
// #cgo !openmpi,!mpich,!mpicc CFLAGS: -DDDT_LINK=default
// #cgo openmpi pkg-config: ompi-c
// #cgo openmpi CFLAGS: -DDDT_LINK=openmpi
// #cgo mpich pkg-config: mpich
// #cgo mpich CFLAGS: -DDDT_LINK=mpich
// #cgo linux LDFLAGS: -ldl
import "C"
