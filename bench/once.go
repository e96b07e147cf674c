package main

import (
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/bench/internal/race"
	"github.com/ddt/ddt/bench/internal/workload"
)

// onceTable times a Type that is built, bound, packed and dropped.
func onceTable(s *session) error {
	t := &race.Table{
		Title: "Used once", Sides: []string{"once"},
		Caption: "Nanoseconds to construct, bind and pack, with the collector's share, against MPI's create, commit, pack and free.",
		Columns: append(race.Scores(1, subject, mpich, openMPI, allocations), race.Speedup("× MPI", subject, mpich, openMPI)),
	}
	sizes, box, starts := []int{32, 32, 32}, []int{4, 4, 4}, []int{3, 5, 7}
	picks := workload.Pick(32, 4000)
	lengths, displs := workload.Ragged(200, 9)
	builders := map[string]func() *ddt.Type{
		"once-vector":   func() *ddt.Type { return ddt.Vector(100, 1, 4, ddt.Float64) },
		"once-subarray": func() *ddt.Type { return ddt.Subarray(sizes, box, starts, ddt.RowMajor, ddt.Float32) },
		"once-picks":    func() *ddt.Type { return ddt.IndexedBlock(1, picks, ddt.Float32) },
		"once-ragged":   func() *ddt.Type { return ddt.Indexed(lengths, displs, ddt.Int32) },
	}
	var rows []workload.Row
	for _, name := range []string{"once-vector", "once-subarray", "once-picks", "once-ragged"} {
		rows = append(rows, workload.Row{Name: name, Count: 1, Type: builders[name]()})
	}
	err := eachFixture(s.selected(rows), func(_ int, f *fixture) error {
		build := builders[f.Name]
		once := race.Repeat(func() error {
			v, err := ddt.BindAt(f.memory, f.origin, build(), 1)
			if err != nil {
				return err
			}
			return onlyError(v.Pack(f.stream))
		})
		entrants := []race.Entrant{{Name: subject, Run: once, Check: f.checks[packing]}}
		for _, m := range s.mpis {
			datatype, err := m.Datatype(f.Type)
			if err != nil {
				return err
			}
			defer func() { s.fail(datatype.Free()) }()
			run := func(repeats int) error { return datatype.Once(f.transfer(), repeats) }
			entrants = append(entrants, race.Entrant{Name: m.name, Run: run, Check: f.checks[packing]})
		}
		// A round holds enough Types to pay for its share of the collections.
		line := s.race(t, s.method(defaultRounds, 10*roundTime), f.Name, f.Size(), entrants)
		line.Results[0].Scores[allocations] = testing.AllocsPerRun(100, func() { _ = once(1) }) // the race reports an error
		return nil
	})
	s.report(t)
	return err
}
