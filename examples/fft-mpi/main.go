// Fft-mpi computes a 3-D Fourier transform on MPI ranks. Each rank holds a pencil: all
// of one axis and a part of the other two. It transforms along that axis, and the array
// is then copied into pencils along the next. At the end rank 0 fetches the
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

	"github.com/ddt/ddt/mpi"
	"github.com/ddt/ddt/nd"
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
	grid, err := mpi.Dims(world.Size(), 2)
	if err != nil {
		return err
	}
	p, err := newPlan(world, sizes, grid)
	if err != nil {
		return err
	}
	fillWithSignal(p[2].values(), p[2].Starts(), p[2].Local().Shape())
	if err := p.forward(); err != nil || world.Rank() != 0 {
		return err
	}

	whole := nd.New[complex128](sizes...)
	if err := p[0].Get(whole, []int{0, 0, 0}); err != nil {
		return err
	}
	worst, err := check(whole.Data(), sizes)
	if err != nil {
		return err
	}
	fmt.Printf("%v points on %v ranks: equal to the serial transform, within %.1g\n", sizes, grid, worst)
	return nil
}
