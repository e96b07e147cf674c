package main

import (
	"fmt"
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/bench/internal/race"
	"github.com/ddt/ddt/bench/internal/workload"
)

// buildTable times what a simulation pays at each step at which its index lists change.
func buildTable(s *session) error {
	const n = 100_000
	t := &race.Table{
		Title: "Build", Sides: []string{"build"},
		Caption: "Nanoseconds for each index, to build and commit a list of 100,000. MPI also frees it; ddt leaves it to the collector.",
		Columns: append(race.Scores(n, subject, mpich, openMPI), race.Speedup("× MPI", subject, mpich, openMPI)),
	}
	sorted, shuffled := workload.Pick(n, 8*n), workload.Shuffled(n, 8*n)
	lengths, starts := workload.Ragged(n, 4)
	builders := map[string]func() *ddt.Type{
		"sorted":   func() *ddt.Type { return ddt.IndexedBlock(1, sorted, ddt.Float64) },
		"shuffled": func() *ddt.Type { return ddt.IndexedBlock(1, shuffled, ddt.Float64) },
		"ragged":   func() *ddt.Type { return ddt.Indexed(lengths, starts, ddt.Float64) },
	}
	var rows []workload.Row
	for _, name := range []string{"sorted", "shuffled", "ragged"} {
		rows = append(rows, workload.Row{Name: name, Count: 1, Type: builders[name]()})
	}
	err := eachFixture(s.selected(rows), func(_ int, f *fixture) error {
		// What an entrant has built is checked by packing with it.
		var entrants []race.Entrant
		enter := func(name string, build, pack func() error) {
			check := f.checks[packing]
			check.Collect = pack
			entrants = append(entrants, race.Entrant{Name: name, Run: race.Repeat(build), Check: check})
		}
		build := builders[f.Name]
		enter(subject, func() error {
			f.Type = build()
			return f.Type.Commit()
		}, func() error { return f.ddt(1)[packing](1) })
		for _, m := range s.mpis {
			datatype, err := m.Datatype(f.Type)
			if err != nil {
				return err
			}
			defer func() { s.fail(datatype.Free()) }()
			enter(m.name, datatype.Rebuild, func() error { return datatype.Pack(f.transfer(), 1) })
		}
		// A round holds enough builds to pay for its share of the collections.
		s.race(t, s.method(defaultRounds, 10*roundTime), f.Name, f.Size(), entrants)
		return nil
	})
	s.report(t)
	return err
}

// seekTable shows that reaching an offset costs the logarithm of the blocks before it.
func seekTable(s *session) error {
	const name, length = "ragged-end", 64
	if !s.rows.MatchString(name) {
		return nil
	}
	var (
		rows     []workload.Row
		names    []string
		entrants pair[[]race.Entrant]
	)
	for power, blocks := 3, 1000; power <= 6; power, blocks = power+1, 10*blocks {
		lengths, starts := workload.Ragged(blocks, 16)
		names = append(names, fmt.Sprintf("10^%d blocks", power))
		rows = append(rows, workload.Row{Name: names[power-3], Count: 1, Type: ddt.Indexed(lengths, starts, ddt.Byte)})
	}
	err := eachFixture(rows, func(_ int, f *fixture) error {
		v, err := f.view()
		off := f.Size() - length
		tail := f.stream[off:]
		f.enter(f.Name, pair[runner]{
			race.Repeat(func() error { return onlyError(v.ReadAt(tail, int64(off))) }),
			race.Repeat(func() error { return onlyError(v.WriteAt(tail, int64(off))) }),
		})
		// Only the tail moves, so the stream's head is as it was, or as memory has it.
		read, write := &f.entrants[packing][0].Check, &f.entrants[unpacking][0].Check
		stream := slices.Concat(read.Want[:off], read.Before[off:])
		read.Want = slices.Concat(read.Before[:off], read.Want[off:])
		write.Want = slices.Clone(write.Before)
		f.nest.Unpack(stream, write.Want, f.origin)
		for side := range entrants {
			entrants[side] = append(entrants[side], f.entrants[side]...)
		}
		return err
	})
	if err != nil {
		return err
	}
	t := &race.Table{
		Title: "Seek", Sides: []string{"ReadAt", "WriteAt"}, Caption: "Nanoseconds for the last 64 bytes of a ragged list.",
		Columns: append(race.Scores(1, names...), race.Cost("cost of 10^6 over 10^3", names[3], names[0])),
	}
	s.race(t, s.method(defaultRounds, roundTime), name, length, entrants[:]...)
	s.report(t)
	return nil
}
