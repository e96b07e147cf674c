// Halo-mpi spreads heat through a 3-D grid that is divided among MPI ranks, until it has all
// but stopped changing, and saves it as one .npy file. The walls stay at zero, or with
// -periodic the grid wraps round.
//
//	go build -tags mpi ./examples/halo-mpi
//	mpirun -n 4 ./halo-mpi -o heat.npy
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"math"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/mpi"
)

var (
	n         = flag.Int("n", 48, "cells along each axis")
	maxSteps  = flag.Int("steps", 100_000, "the most time steps")
	tolerance = flag.Float64("tolerance", 0.01, "stop once no cell changes by this much in a step")
	periodic  = flag.Bool("periodic", false, "wrap round at the ends of each axis")
	output    = flag.String("o", "heat.npy", "the `file` to write")
)

func main() {
	flag.Parse()
	world, err := mpi.Init()
	if err != nil {
		log.Fatal(err)
	}
	if err := solve(world); err != nil {
		log.Print(err)
		world.Abort(1)
	}
	if err := mpi.Finalize(); err != nil {
		log.Fatal(err)
	}
}

func solve(world *mpi.Comm) error {
	grid, err := mpi.Dims(world.Size(), 3)
	d := mpi.Decomposition{Sizes: []int{*n, *n, *n}, Grid: grid, Ghosts: []int{1, 1, 1}}.Balanced()
	d.Periodic = []bool{*periodic, *periodic, *periodic}
	now, nowErr := mpi.NewArray[float64](world, d)
	next, nextErr := mpi.NewArray[float64](world, d)
	if err := errors.Join(err, nowErr, nextErr); err != nil {
		return err
	}
	shape, starts := now.Local().Shape(), now.Starts()
	row, plane := shape[2], shape[1]*shape[2]
	// eachCell visits all but the ghost cells, with their places in the whole grid and in Local.
	eachCell := func(visit func(x, y, z, i int)) {
		for x := range shape[0] - 2 {
			for y := range shape[1] - 2 {
				for z := range shape[2] - 2 {
					visit(starts[0]+x, starts[1]+y, starts[2]+z, (x+1)*plane+(y+1)*row+z+1)
				}
			}
		}
	}
	u, v := now.Local().Data(), next.Local().Data()
	eachCell(func(x, y, z, i int) { u[i] = float64((x*37 + y*17 + z*7) % 101) })

	steps, change := 0, math.Inf(1)
	for ; change >= *tolerance && steps < *maxSteps; steps++ {
		if err := now.UpdateGhosts(); err != nil {
			return err
		}
		change = 0
		eachCell(func(_, _, _, i int) {
			v[i] = u[i] + 0.125*(u[i-plane]+u[i+plane]+u[i-row]+u[i+row]+u[i-1]+u[i+1]-6*u[i])
			change = max(change, math.Abs(v[i]-u[i]))
		})
		if change, err = mpi.AllreduceValue(world, change, ddt.Max); err != nil {
			return err
		}
		now, next, u, v = next, now, v, u
	}
	if world.Rank() == 0 {
		fmt.Printf("%d³ cells on %v ranks: after %d steps the largest change is %.3g\n", *n, grid, steps, change)
	}
	return now.Save(*output)
}
