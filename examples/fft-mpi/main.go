// Fft-mpi computes a 3-D Fourier transform on MPI ranks. Each rank holds a pencil: all
// of one axis and a part of the other two. It transforms along that axis, and the array
// is then redistributed into pencils along the next. At the end rank 0 gathers the
// result, and compares it with the transform of the undivided array.
//
//	go build -C examples/fft-mpi -tags mpi
//	mpirun -n 4 examples/fft-mpi/fft-mpi -nx 64 -ny 48 -nz 30
package main

import (
	"flag"
	"fmt"
	"os"
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/mpi"
)

func main() {
	sizes := make([]int, 3)
	for axis, name := range []string{"x", "y", "z"} {
		flag.IntVar(&sizes[axis], "n"+name, 64, "points along "+name)
	}
	if flag.Parse(); slices.Min(sizes) < 1 || flag.NArg() > 0 {
		fmt.Fprintln(os.Stderr, "fft-mpi: the sizes must be positive, and there are no arguments")
		os.Exit(2)
	}
	world, err := mpi.Init()
	if err != nil {
		fmt.Fprintln(os.Stderr, "fft-mpi:", err)
		os.Exit(1)
	}
	if err = run(world, sizes); err == nil {
		err = mpi.Finalize()
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "fft-mpi: rank %d: %v\n", world.Rank(), err)
		world.Abort(1)
	}
}

func run(world *mpi.Comm, sizes []int) error {
	p, err := newPlan(world, sizes)
	if err != nil {
		return err
	}
	input := p.pencils[2]
	indices, err := input.decomposition.Indices(world.Rank())
	if err != nil {
		return err
	}
	fillWithSignal(input.values, indices)
	if err := p.forward(); err != nil {
		return err
	}

	got, err := gather(world, p.pencils[0])
	if err != nil || world.Rank() != 0 {
		return err
	}
	worst, err := check(got, sizes)
	if err != nil {
		return err
	}
	grid := input.decomposition.Grid
	fmt.Printf("%d×%d×%d points on %d×%d ranks: equal to the serial transform, within %.1g\n", sizes[0], sizes[1], sizes[2], grid[0], grid[1], worst)
	return nil
}

// gather returns the whole array on rank 0, in row-major order.
func gather(world *mpi.Comm, from array) (whole []complex128, err error) {
	d := from.decomposition
	if world.Rank() == 0 {
		whole = make([]complex128, d.Sizes[0]*d.Sizes[1]*d.Sizes[2])
	}
	e, err := mpi.NewRedistribution(world, whole, mpi.Decomposition{Sizes: d.Sizes, Grid: []int{1, 1, 1}, Order: ddt.RowMajor}, from.values, d, 0)
	if err != nil {
		return nil, err
	}
	return whole, e.Run()
}
