package mpi

import (
	"math"
	"slices"
)

// A Cart arranges ranks in a Cartesian grid. They are numbered in row-major order, as
// in a [Decomposition] with the same Grid, and as MPI_Cart_create numbers them.
type Cart struct {
	// Grid has the number of ranks along each axis.
	Grid []int
	// Periodic says of each axis whether it wraps round. Nil means that none does.
	Periodic []bool
}

// Coords returns the position of a rank on each axis.
func (c Cart) Coords(rank int) ([]int, error) {
	if c.Periodic != nil && len(c.Periodic) != len(c.Grid) {
		return nil, invalid("the grid has %d axes, and Periodic %d", len(c.Grid), len(c.Periodic))
	}
	ranks := 1
	for _, along := range c.Grid {
		if along < 1 || along > math.MaxInt32/ranks {
			return nil, invalid("%v is not a grid of ranks", c.Grid)
		}
		ranks *= along
	}
	if rank < 0 || rank >= ranks {
		return nil, invalid("rank %d is not in the grid %v", rank, c.Grid)
	}
	coords := make([]int, len(c.Grid))
	for axis, along := range slices.Backward(c.Grid) {
		coords[axis], rank = rank%along, rank/along
	}
	return coords, nil
}

// Neighbor returns the rank that lies at an offset from another, with a number of steps
// for each axis: 0, -1, 0 is across a face, and 1, 1, 1 across a corner. Past the edge
// of an axis that is not periodic it is [NoRank], which a [Message] accepts.
func (c Cart) Neighbor(rank int, offset ...int) (int, error) {
	coords, err := c.Coords(rank)
	if err != nil {
		return NoRank, err
	}
	if len(offset) != len(c.Grid) {
		return NoRank, invalid("the grid has %d axes, and the offset %d", len(c.Grid), len(offset))
	}
	neighbor := 0
	for axis, along := range c.Grid {
		at, steps := coords[axis], offset[axis]
		if (steps < -at || steps >= along-at) && (c.Periodic == nil || !c.Periodic[axis]) {
			return NoRank, nil
		}
		neighbor = neighbor*along + int((int64(at)+int64(steps%along)+int64(along))%int64(along))
	}
	return neighbor, nil
}

// maxAxes is far more than any array has.
const maxAxes = 1 << 10

// Dims factors a number of ranks into the grid whose axes have the least sum, which gives
// a cube of cells the least surface between ranks. The longest axis comes first.
//
// MPI_Dims_create may choose another: 360 ranks are 9 × 8 × 5 here, and 10 × 6 × 6 there.
func Dims(ranks, axes int) ([]int, error) {
	if ranks < 1 || ranks > math.MaxInt32 || axes < 1 || axes > maxAxes {
		return nil, invalid("there is no grid of %d ranks on %d axes", ranks, axes)
	}
	var divisors []int
	for d := 1; d <= ranks/d; d++ {
		if ranks%d == 0 {
			divisors = append(divisors, d, ranks/d)
		}
	}
	slices.Sort(divisors)
	divisors = slices.Compact(divisors)

	// It tries every falling list of factors. The best has the least sum, which for a
	// cube of cells gives the least surface between the ranks.
	grid := slices.Repeat([]int{1}, axes)
	best, bestExcess := slices.Clone(grid), math.MaxInt
	var search func(axis, rest, limit, excess int)
	search = func(axis, rest, limit, excess int) {
		if rest == 1 {
			copy(best, grid)
			bestExcess = excess
		}
		for _, d := range divisors[1:] {
			if axis == axes || d > min(limit, rest) || d-1 >= bestExcess-excess {
				return
			}
			if rest%d == 0 {
				grid[axis] = d
				search(axis+1, rest/d, d, excess+d-1)
				grid[axis] = 1
			}
		}
	}
	search(0, ranks, ranks, 0)
	return best, nil
}
