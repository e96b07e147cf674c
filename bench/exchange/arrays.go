//go:build mpi

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/bench/internal/race"
	"github.com/ddt/ddt/mpi"
	"github.com/ddt/ddt/nd"
	"github.com/ddt/ddt/npy"
)

// An arrayRow sets a race up. What it opens is closed after it.
type arrayRow struct {
	name  string
	setUp func(*fixture) (size int, entrants []race.Entrant)
}

// A fixture keeps the first error, so that a set-up reads straight through.
type fixture struct {
	world   *mpi.Comm
	err     error
	closers []func() error
}

func (f *fixture) array(d mpi.Decomposition) *mpi.Array[float64] {
	a, err := mpi.NewArray[float64](f.world, d)
	if err != nil {
		fmt.Fprintln(os.Stderr, "exchange:", err)
		f.world.Abort(1)
	}
	f.closers = append(f.closers, a.Close)
	return a
}

// box returns the datatype that a C programmer would make.
func (f *fixture) box(shape, sizes, starts []int) mpi.Datatype {
	d, err := mpi.Export(ddt.Subarray(shape, sizes, starts, ddt.RowMajor, ddt.Float64))
	f.must(err)
	f.closers = append(f.closers, d.Free)
	return d
}

func (f *fixture) must(err error) { f.err = errors.Join(f.err, err) }

// ramp returns values that differ from place to place, and from seed to seed.
func ramp(seed int, shape ...int) nd.Array[float64] {
	a := nd.New[float64](shape...)
	for i := range a.Data() {
		a.Data()[i] = float64(seed<<26 + i)
	}
	return a
}

func checkOf(got []float64, before, want nd.Array[float64]) race.Check {
	return race.Check{Before: bytesOf(before.Data()), Got: bytesOf(got), Want: bytesOf(want.Data())}
}

func shapeName(shape []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", "x")
}

func raceArrays(world *mpi.Comm, wanted *regexp.Regexp) error {
	for _, t := range []struct {
		title, peer string
		rows        []arrayRow
	}{
		{"UpdateGhosts", library, ghostRows()}, {"CopyFrom", library, copyRows()},
		{"Get, Put and Add", library, accessRows()}, {"Save, split on the last axis", firstAxis, saveRows()},
	} {
		table := race.Table{
			Title: t.title + ", " + libraryName(), Caption: "GB/s for each rank.", Sides: []string{""},
			Columns: append(race.Speeds("ddt", t.peer), race.Speedup("ddt over that", "ddt", t.peer)),
		}
		for _, row := range t.rows {
			if !wanted.MatchString(row.name) {
				continue
			}
			f := &fixture{world: world}
			result, err := inLockstep(row.setUp(f))
			for _, end := range f.closers {
				f.must(end())
			}
			if err := errors.Join(f.err, err); err != nil {
				return fmt.Errorf("%s: %w", row.name, err)
			}
			table.Lines = append(table.Lines, race.Line{Name: row.name, Results: []race.Result{result}})
		}
		if world.Rank() == 0 && len(table.Lines) > 0 {
			fmt.Print(table.Markdown())
		}
	}
	return nil
}

// ghostRows are named by a face's size, its blocks and their stride. A row of a share holds
// ghost cells at both ends, so a stride is at least three blocks.
func ghostRows() (rows []arrayRow) {
	for _, size := range []int{64 << 10, 1 << 20, 8 << 20} {
		for _, face := range [][2]int{{8, 24}, {8, 72}, {64, 320}, {2048, 6208}} {
			name := fmt.Sprintf("%dK-%d/%d", size>>10, face[0], face[1])
			rows = append(rows, arrayRow{name, func(f *fixture) (int, []race.Entrant) {
				return size, f.ghosts(size/face[0], face[0]/8, face[1]/8)
			}})
		}
	}
	return rows
}

func (f *fixture) ghosts(rows, width, stride int) []race.Entrant {
	rank, other, shape, face := f.world.Rank(), 1-f.world.Rank(), []int{rows, stride}, []int{rows, width}
	a := f.array(mpi.Decomposition{Sizes: []int{rows, 2 * (stride - 2*width)}, Grid: []int{1, 2}, Ghosts: []int{0, width}})
	ghostsAt, cellsAt := []int{stride - width, 0}, []int{stride - 2*width, width} // by rank
	before, want, plain := ramp(rank, shape...), ramp(rank, shape...), nd.New[float64](shape...).Data()
	f.must(nd.Copy(want.Window([]int{0, ghostsAt[rank]}, face), ramp(other, shape...).Window([]int{0, cellsAt[other]}, face)))
	datatype := f.box(shape, face, []int{0, 0})
	return []race.Entrant{
		{Name: "ddt", Check: checkOf(a.Local().Data(), before, want), Run: race.Repeat(a.UpdateGhosts)},
		{Name: library, Check: checkOf(plain, before, want), Run: func(repeats int) error {
			return trade(bytesOf(plain[ghostsAt[rank]:]), bytesOf(plain[cellsAt[rank]:]), 1, datatype, other, repeats)
		}},
	}
}

// copyRows go from slabs of the first axis to slabs of another.
func copyRows() (rows []arrayRow) {
	for _, sizes := range [][]int{{32, 32, 32}, {128, 128, 128}, {1024, 1024}, {16384, 16}} {
		for axis := 1; axis < len(sizes); axis++ {
			rows = append(rows, arrayRow{fmt.Sprintf("%s-to-axis-%d", shapeName(sizes), axis), func(f *fixture) (int, []race.Entrant) {
				return f.slabs(sizes, axis)
			}})
		}
	}
	return rows
}

func slabsOf(sizes []int, axis int) mpi.Decomposition {
	grid := slices.Repeat([]int{1}, len(sizes))
	grid[axis] = 2
	return mpi.Decomposition{Sizes: sizes, Grid: grid}
}

func (f *fixture) slabs(sizes []int, axis int) (int, []race.Entrant) {
	whole, src, dst := ramp(0, sizes...), f.array(slabsOf(sizes, 0)), f.array(slabsOf(sizes, axis))
	from, to := src.Local().Shape(), dst.Local().Shape()
	f.must(nd.Copy(src.Local(), whole.Window(src.Starts(), from)))
	before, want := nd.New[float64](to...), whole.Window(dst.Starts(), to)
	in, out := nd.New[float64](to...).Data(), slices.Clone(src.Local().Data())
	part := slices.Concat(from[:1], to[1:])
	var inTypes, outTypes [2]mpi.Datatype
	for rank := range 2 {
		inAt, outAt := make([]int, len(sizes)), make([]int, len(sizes))
		inAt[0], outAt[axis] = rank*part[0], rank*part[axis]
		inTypes[rank], outTypes[rank] = f.box(to, part, inAt), f.box(from, part, outAt)
	}
	return 8 * len(in), []race.Entrant{
		{Name: "ddt", Check: checkOf(dst.Local().Data(), before, want), Run: race.Repeat(func() error { return dst.CopyFrom(src) })},
		{Name: library, Check: checkOf(in, before, want), Run: func(repeats int) error {
			return transpose(in, out, inTypes, outTypes, repeats)
		}},
	}
}

// accessRows have each rank reach a box of the other's share.
func accessRows() (rows []arrayRow) {
	for kind, name := range accessNames {
		for _, c := range [][2][]int{
			{{512, 512}, {8, 8}}, {{512, 512}, {64, 64}}, {{4096, 40}, {4000, 1}}, {{64, 64, 64}, {16, 16, 16}},
			{{128, 128, 128}, {120, 120, 2}}, {{1024, 1024}, {500, 500}},
		} {
			rows = append(rows, arrayRow{name + "-" + shapeName(c[1]), func(f *fixture) (int, []race.Entrant) {
				return f.access(kind, c[0], c[1])
			}})
		}
	}
	return rows
}

func (f *fixture) access(kind int, shape, box []int) (int, []race.Entrant) {
	rank, other, corner := f.world.Rank(), 1-f.world.Rank(), slices.Repeat([]int{3}, len(shape))
	a := f.array(slabsOf(slices.Concat([]int{2 * shape[0]}, shape[1:]), 0))
	share, data, datatype := ramp(rank, shape...), ramp(2+rank, box...), f.box(shape, box, corner)
	window := openWindow(len(share.Data()))
	f.closers = append(f.closers, closeWindow)
	copy(window, share.Data())
	copy(a.Local().Data(), share.Data())

	want := ramp(rank, shape...)
	f.must(nd.Accumulate(want.Window(corner, box), ramp(2+other, box...), []ddt.Op{ddt.Replace, ddt.Replace, ddt.Sum}[kind]))
	ours, theirs := checkOf(a.Local().Data(), share, want), checkOf(window, share, want)
	if accessNames[kind] == "get" {
		ours = checkOf(data.Data(), nd.New[float64](box...), ramp(other, shape...).Window(corner, box))
		theirs = ours
	}
	call := []func(nd.Array[float64], []int) error{a.Get, a.Put, a.Add}[kind]
	starts := slices.Concat([]int{other*shape[0] + corner[0]}, corner[1:])
	run := race.Repeat(func() error { return call(data, starts) })
	return 8 * len(data.Data()), []race.Entrant{
		{Name: "ddt", Check: ours, Run: func(repeats int) error { return errors.Join(a.Sync(), run(repeats), a.Sync()) }},
		{Name: library, Check: theirs, Run: func(repeats int) error { return reach(kind, data.Data(), datatype, other, repeats) }},
	}
}

const firstAxis = "split on the first"

func saveRows() (rows []arrayRow) {
	for _, sizes := range [][]int{{32, 32, 32}, {192, 192, 192}, {1 << 20, 4}} {
		rows = append(rows, arrayRow{shapeName(sizes), func(f *fixture) (int, []race.Entrant) {
			whole := ramp(0, sizes...)
			return 4 * len(whole.Data()), []race.Entrant{f.save("ddt", whole, len(sizes)-1), f.save(firstAxis, whole, 0)}
		}})
	}
	return rows
}

// save writes a new file each time, since one that replaces another waits for the disk.
func (f *fixture) save(name string, whole nd.Array[float64], axis int) race.Entrant {
	a := f.array(slabsOf(whole.Shape(), axis))
	f.must(nd.Copy(a.Local(), whole.Window(a.Starts(), a.Local().Shape())))
	id, err := mpi.AllreduceValue(f.world, os.Getpid(), ddt.Max)
	path := filepath.Join(os.TempDir(), fmt.Sprintf("exchange-%d.npy", id))
	remove := func() error {
		if f.world.Rank() == 0 {
			return os.Remove(path)
		}
		return nil
	}
	f.must(err)
	got := make([]float64, len(whole.Data()))
	check := checkOf(got, nd.New[float64](len(got)), whole)
	check.Collect = func() error {
		saveErr := a.Save(path)
		saved, err := npy.Load[float64](path)
		copy(got, saved.Data())
		return errors.Join(saveErr, err, a.Sync(), remove())
	}
	return race.Entrant{Name: name, Check: check, Run: race.Repeat(func() error { return errors.Join(a.Save(path), remove()) })}
}
