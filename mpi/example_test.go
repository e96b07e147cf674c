//go:build mpi

package mpi_test

import (
	"errors"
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

// A solver swaps two grids at every step, and stops when no rank's values change much.
func ExampleExchange_Rebind() {
	line := mpi.Cart{Grid: []int{world.Size()}, Periodic: []bool{true}}
	left, right := must(line.Neighbor(world.Rank(), -1)), must(line.Neighbor(world.Rank(), +1))

	// Each grid is one cell and a ghost of the cell to its left.
	grids := [2][]float64{{0, 16}, {0, 0}}
	var sends, receives [2][]mpi.Message
	for i, grid := range grids {
		sends[i] = []mpi.Message{{View: must(ddt.Bind(grid[1:], ddt.Float64, 1)), Rank: right}}
		receives[i] = []mpi.Message{{View: must(ddt.Bind(grid, ddt.Float64, 1)), Rank: left}}
	}
	halo := must(world.NewExchange(sends[0], receives[0]))
	for step, change := 0, 2.0; change > 1; step++ {
		now, next := grids[step%2], grids[1-step%2]
		if err := errors.Join(halo.Rebind(sends[step%2], receives[step%2]), halo.Run()); err != nil {
			log.Fatal(err)
		}
		next[1] = (now[0] + now[1]) / 4
		change = must(mpi.AllreduceValue(world, now[1]-next[1], ddt.Max))
		fmt.Println(next[1])
	}
	fmt.Println(halo.Close())
	// Output:
	// 8
	// 4
	// 2
	// 1
	// <nil>
}

// Particles migrate to the next rank, which does not know how many to expect.
func ExampleComm_Probe() {
	next, previous := (world.Rank()+1)%world.Size(), (world.Rank()+world.Size()-1)%world.Size()
	type particle struct{ X, Y float32 }
	leaving := must(ddt.Bind([]particle{{1, 2}, {3, 4}}, ddt.Of[particle](), 2))
	sent := make(chan error)
	go func() { sent <- world.Send(leaving, next, 0) }()

	status := must(world.Probe(previous, 0))
	arrived := make([]particle, status.Size/ddt.Of[particle]().Size())
	must(world.Recv(must(ddt.Bind(arrived, ddt.Of[particle](), len(arrived))), status.Rank, status.Tag))
	fmt.Println(arrived, <-sent)
	// Output: [{1 2} {3 4}] <nil>
}

// Every rank's share of an array goes straight to its place in the whole, on every rank.
func ExampleComm_Allgather() {
	d := mpi.Decomposition{Sizes: []int{5}, Grid: []int{world.Size()}, Distributions: []ddt.Distribution{ddt.DistCyclic}}
	share, all := must(d.Indices(world.Rank()))[0], make([]int, 5)
	places := make([]ddt.View, world.Size())
	for rank := range places {
		places[rank] = must(ddt.Bind(all, d.Type(rank, ddt.Of[int]()), 1))
	}
	err := world.Allgather(places, must(ddt.Bind(share, ddt.Of[int](), len(share))))
	fmt.Println(all, err)
	// Output: [0 1 2 3 4] <nil>
}

// Between two passes of an FFT, whole rows give way to whole columns, which the
// column-major order makes contiguous.
func ExampleNewRedistribution() {
	const n = 4
	rows := mpi.Decomposition{Sizes: []int{n, n}, Grid: []int{world.Size(), 1}}
	columns := mpi.Decomposition{Sizes: []int{n, n}, Grid: []int{1, world.Size()}, Order: ddt.ColumnMajor}.Balanced()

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
