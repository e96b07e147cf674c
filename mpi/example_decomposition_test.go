package mpi_test

import (
	"fmt"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/mpi"
)

// Ten cells are dealt out to two ranks, two at a time.
func ExampleDecomposition() {
	d := mpi.Decomposition{Sizes: []int{10}, Grid: []int{2}, Distributions: []ddt.Distribution{ddt.DistCyclic}, Blocklens: []int{2}}
	fmt.Println(d.Indices(0))
	fmt.Println(d.Indices(1))
	// Output:
	// [[0 1 4 5 8 9]] <nil>
	// [[2 3 6 7]] <nil>
}
