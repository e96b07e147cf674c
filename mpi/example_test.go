//go:build mpi

package mpi_test

import (
	"fmt"
	"log"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/mpi"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// A program starts MPI once, and is run by mpirun. The other examples get world from here.
func ExampleInit() {
	world, err := mpi.Init()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("rank", world.Rank(), "of", world.Size())
	if err := mpi.Finalize(); err != nil {
		log.Fatal(err)
	}
}

// Each rank passes a column of its matrix on round a ring.
func ExampleComm_Send() {
	next, previous := (world.Rank()+1)%world.Size(), (world.Rank()+world.Size()-1)%world.Size()
	matrix := []float64{1, 2, 3, 4, 5, 6}
	column := must(ddt.Bind(matrix[1:], ddt.Vector(3, 1, 2, ddt.Float64), 1))

	sent := make(chan error)
	go func() { sent <- world.Send(column, next, 0) }()

	got := make([]float64, 4)
	status := must(world.Recv(must(ddt.Bind(got, ddt.Float64, len(got))), previous, 0))
	fmt.Println(got, status.Size, <-sent)
	// Output: [2 4 6 0] 24 <nil>
}

// The ghost cells at both ends of a periodic line are refreshed at every step.
func ExampleComm_NewExchange() {
	right, left := (world.Rank()+1)%world.Size(), (world.Rank()+world.Size()-1)%world.Size()
	line := []float64{0, 1, 2, 3, 0}
	cell := func(i int) ddt.View { return must(ddt.Bind(line[i:], ddt.Float64, 1)) }

	halo := must(world.NewExchange(
		[]mpi.Message{{View: cell(1), Rank: left, Tag: 0}, {View: cell(3), Rank: right, Tag: 1}},
		[]mpi.Message{{View: cell(4), Rank: right, Tag: 0}, {View: cell(0), Rank: left, Tag: 1}},
	))
	for range 2 {
		line[1] *= 10
		if err := halo.Run(); err != nil {
			log.Fatal(err)
		}
		fmt.Println(line)
	}
	if err := halo.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// [3 10 2 3 10]
	// [3 100 2 3 100]
}

// Between two passes of an FFT, whole rows give way to whole columns, which the
// column-major order makes contiguous.
func ExampleNewRedistribution() {
	const n = 4
	rows := mpi.Decomposition{Sizes: []int{n, n}, Grid: []int{world.Size(), 1}}
	columns := mpi.Decomposition{Sizes: []int{n, n}, Grid: []int{1, world.Size()}, Order: ddt.ColumnMajor}

	var src []complex128
	mine := must(rows.Indices(world.Rank()))
	for _, i := range mine[0] {
		for _, j := range mine[1] {
			src = append(src, complex(float64(i), float64(j)))
		}
	}
	shape := must(columns.Shape(world.Rank()))
	dst := make([]complex128, shape[0]*shape[1])

	transpose := must(mpi.NewRedistribution(world, dst, columns, src, rows, 0))
	if err := transpose.Run(); err != nil {
		log.Fatal(err)
	}
	fmt.Println(real(dst[0]), real(dst[1]), real(dst[2]), real(dst[3]), transpose.Close())
	// Output: 0 1 2 3 <nil>
}

// C code gets the datatype as MPI_Type_f2c(d), and hands one over as MPI_Type_c2f(type).
func ExampleExport() {
	d := must(mpi.Export(ddt.Vector(3, 2, 5, ddt.Float32)))
	fmt.Println(must(mpi.Import(d)), d.Free())
	// Output: vector(3, 2, 5, float32) <nil>
}

// A host program passes MPI_Comm_c2f of its communicator.
func ExampleAdopt() {
	c := must(mpi.Adopt(world.Handle()))
	fmt.Println(c.Rank() == world.Rank(), c.Barrier(), c.Close())
	// Output: true <nil> <nil>
}
