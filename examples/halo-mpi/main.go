//go:build mpi

// Halo-mpi spreads heat through a 3-D grid that is divided among MPI ranks. At every
// step each rank trades the faces of its block with up to six neighbours. At the
// end the ranks write one .npy file together, and compare the result with that of
// the undivided grid.
//
//	go build -tags mpi ./examples/halo-mpi
//	mpirun -n 4 ./halo-mpi -o heat.npy
package main

import (
	"flag"
	"fmt"
	"os"

	"github.com/ddt/ddt/mpi"
)

func main() {
	n := flag.Int("n", 48, "cells along each axis")
	steps := flag.Int("steps", 50, "time steps")
	output := flag.String("o", "heat.npy", "the `file` to write")
	if flag.Parse(); *n < 1 || *steps < 0 || flag.NArg() > 0 {
		fmt.Fprintln(os.Stderr, "halo-mpi: -n must be positive and -steps not negative, and there are no arguments")
		os.Exit(2)
	}
	world, err := mpi.Init()
	if err != nil {
		fmt.Fprintln(os.Stderr, "halo-mpi:", err)
		os.Exit(1)
	}
	if err = run(world, *n, *steps, *output); err == nil {
		err = mpi.Finalize()
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "halo-mpi: rank %d: %v\n", world.Rank(), err)
		world.Abort(1)
	}
}

func run(world *mpi.Comm, n, steps int, output string) error {
	grid := processGrid(world.Size())
	if grid[0] > n {
		return fmt.Errorf("%d cells cannot be divided among %d ranks along an axis", n, grid[0])
	}
	here := position(world.Rank(), grid)
	var start, size [3]int
	for axis := range 3 {
		start[axis] = here[axis] * n / grid[axis]
		size[axis] = (here[axis]+1)*n/grid[axis] - start[axis]
	}

	// The two time levels take turns, so each has an exchange of its own.
	blocks := [2]*block{newBlock(start, size), newBlock(start, size)}
	var halos [2]*mpi.Exchange
	for i, b := range blocks {
		var err error
		if halos[i], err = newHalo(world, b, grid); err != nil {
			return err
		}
	}
	for step := range steps {
		if err := halos[step%2].Run(); err != nil {
			return err
		}
		blocks[(step+1)%2].diffuse(blocks[step%2])
	}

	result := blocks[steps%2]
	if err := result.compare(undivided(n, steps)); err != nil {
		return err
	}
	if err := save(world, result, n, output); err != nil {
		return err
	}
	if world.Rank() == 0 {
		fmt.Printf("%d³ cells on %d×%d×%d ranks, %d steps: equal to the undivided grid; wrote %s\n", n, grid[0], grid[1], grid[2], steps, output)
	}
	return nil
}

// newHalo sends the outermost cells of b to each neighbour, and receives the
// neighbour's into the ghost cells.
func newHalo(world *mpi.Comm, b *block, grid [3]int) (*mpi.Exchange, error) {
	var sends, receives []mpi.Message
	for axis := range 3 {
		for _, side := range []struct{ toward, edge int }{{-1, 1}, {+1, b.size[axis]}} {
			there := position(world.Rank(), grid)
			there[axis] += side.toward
			neighbour := rankAt(there, grid)
			edge, err := b.face(axis, side.edge)
			if err != nil {
				return nil, err
			}
			ghosts, err := b.face(axis, side.edge+side.toward)
			if err != nil {
				return nil, err
			}
			sends = append(sends, mpi.Message{View: edge, Rank: neighbour})
			receives = append(receives, mpi.Message{View: ghosts, Rank: neighbour})
		}
	}
	return world.NewExchange(sends, receives)
}

// processGrid factors ranks into a grid that is close to a cube, longest axis first.
func processGrid(ranks int) [3]int {
	best := [3]int{ranks, 1, 1}
	for z := 1; z*z*z <= ranks; z++ {
		for y := z; z*y*y <= ranks; y++ {
			if x := ranks / (y * z); x*y*z == ranks && x+y+z < best[0]+best[1]+best[2] {
				best = [3]int{x, y, z}
			}
		}
	}
	return best
}

func position(rank int, grid [3]int) [3]int {
	return [3]int{rank / (grid[1] * grid[2]), rank / grid[2] % grid[1], rank % grid[2]}
}

func rankAt(position, grid [3]int) int {
	rank := 0
	for axis, at := range position {
		if at < 0 || at >= grid[axis] {
			return mpi.NoRank
		}
		rank = rank*grid[axis] + at
	}
	return rank
}
