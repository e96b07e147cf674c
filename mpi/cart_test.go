package mpi

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/ddt/ddt"
)

func TestNeighbors(t *testing.T) {
	c := Cart{Grid: []int{2, 3}, Periodic: []bool{false, true}}
	for _, test := range [][4]int{ // rank, offset and neighbour
		{0, 0, 0, 0}, {0, 1, 0, 3}, {0, -1, 0, NoRank}, {3, 1, 0, NoRank}, {0, 0, -1, 2}, {5, 0, 1, 3}, {5, -1, 1, 0},
		{1, 1, -7, 3}, {1, math.MaxInt, 0, NoRank}, {4, math.MinInt, 0, NoRank}, {1, 0, math.MaxInt, 2},
	} {
		if got, err := c.Neighbor(test[0], test[1], test[2]); err != nil || got != test[3] {
			t.Errorf("%v: got %d, %v", test, got, err)
		}
	}
	for rank := range 6 {
		coords, err := c.Coords(rank)
		indices, _ := Decomposition{Sizes: c.Grid, Grid: c.Grid}.Indices(rank)
		if err != nil || !slices.Equal(coords, slices.Concat(indices...)) {
			t.Errorf("rank %d is at %v, %v, and in a Decomposition at %v", rank, coords, err, indices)
		}
	}
	second := func(_ any, err error) error { return err }
	for i, err := range []error{
		second(c.Neighbor(6, 0, 0)), second(c.Neighbor(-1, 0, 0)), second(c.Neighbor(0, 1)), second(Cart{Grid: []int{2, 0}}.Coords(0)),
		second(Cart{Grid: []int{2}, Periodic: c.Periodic}.Coords(0)), second(Dims(0, 1)), second(Dims(4, 0)),
	} {
		if !errors.Is(err, ddt.ErrInvalid) {
			t.Errorf("call %d: got %v", i, err)
		}
	}
}

func TestDims(t *testing.T) {
	for _, want := range [][]int{
		{1}, {7}, {1, 1, 1}, {7, 1}, {3, 2}, {9, 8}, {4, 4, 4}, {6, 4, 3}, {9, 8, 5}, {2, 2, 1, 1},
		{1024, 1024, 1024}, {math.MaxInt32, 1},
	} {
		ranks := 1
		for _, along := range want {
			ranks *= along
		}
		if got, err := Dims(ranks, len(want)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%d ranks: got %v, %v; want %v", ranks, got, err, want)
		}
	}
}
