//go:build mpi

package main

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/bench/internal/race"
	"github.com/ddt/ddt/bench/internal/workload"
	"github.com/ddt/ddt/mpi"
)

// roundTrips races Send and Recv of 8 bytes, into Views of several sizes.
func roundTrips(world *mpi.Comm, wanted *regexp.Regexp) (race.Table, error) {
	table := race.Table{
		Title:   "Round trip of 8 bytes, " + libraryName(),
		Caption: "Microseconds there and back, by the View that receives. The large ones take every second double.",
		Sides:   []string{""},
		Columns: append(race.Scores(1000, "ddt", library), race.Speedup("ddt / MPI", "ddt", library)),
	}
	for _, row := range []workload.Row{
		{Name: "into-8B", Type: ddt.Float64},
		{Name: "into-1MiB", Type: ddt.Vector(1<<17, 1, 2, ddt.Float64)},
		{Name: "into-128MiB", Type: ddt.Vector(1<<24, 1, 2, ddt.Float64)},
	} {
		if wanted.MatchString(row.Name) {
			result, err := raceRoundTrip(world, row.Type)
			if err != nil {
				return table, fmt.Errorf("%s: %w", row.Name, err)
			}
			table.Lines = append(table.Lines, race.Line{Name: row.Name, Results: []race.Result{result}})
		}
	}
	return table, nil
}

func raceRoundTrip(world *mpi.Comm, layout *ddt.Type) (result race.Result, err error) {
	const size = 8
	rank := world.Rank()
	_, extent := layout.TrueExtent()
	out, in := workload.Noise(size, uint64(rank)), make([]byte, extent)
	check := race.Check{Before: make([]byte, size), Got: in[:size], Want: workload.Noise(size, uint64(1-rank))}

	datatype := oneDouble()
	if layout != ddt.Float64 {
		if datatype, err = mpi.Export(layout); err != nil {
			return result, err
		}
		defer func() { err = errors.Join(err, datatype.Free()) }()
	}
	send, sendErr := ddt.Bind(out, ddt.Float64, 1)
	receive, receiveErr := ddt.Bind(in, layout, 1)
	if err := errors.Join(sendErr, receiveErr); err != nil {
		return result, err
	}
	return inLockstep(size, []race.Entrant{
		{Name: library, Check: check, Run: func(repeats int) error { return bounce(in, out, datatype, rank, repeats) }},
		{Name: "ddt", Check: check, Run: race.Repeat(func() (err error) {
			if rank == 0 {
				err = world.Send(send, 1, 0)
			}
			if err == nil {
				_, err = world.Recv(receive, 1-rank, 0)
			}
			if err == nil && rank == 1 {
				err = world.Send(send, 0, 0)
			}
			return err
		})},
	})
}
