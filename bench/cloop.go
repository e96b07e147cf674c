package main

import (
	"errors"
	"os"
	"runtime"
	"slices"
	"sync"

	"github.com/ddt/ddt/bench/internal/native"
	"github.com/ddt/ddt/bench/internal/nest"
	"github.com/ddt/ddt/bench/internal/workload"
)

// scalarFlags make the second build of each C loop: the vectoriser often loses.
var scalarFlags = []string{"-fno-tree-vectorize", "-funroll-loops"}

// cFlags builds for this CPU, or for no more than ddt's kernels are held to.
// Aligning each function makes its speed independent of the others in its file.
func cFlags() []string {
	if runtime.GOARCH == "amd64" && os.Getenv("DDT_CPU") == "avx2" {
		return []string{"-O3", "-march=x86-64-v3", "-mtune=native", "-falign-functions=64"}
	}
	return []string{"-O3", "-march=native", "-falign-functions=64"}
}

// A cJob is a nest, and the C type to add up if it is not to copy.
type cJob struct {
	nest  nest.Nest
	sumOf string
}

// A cBuild is one compilation of a cJob.
type cBuild struct {
	funcs  pair[nest.Func]
	tables []int32
}

func (b cBuild) runs(f *fixture) (runs pair[runner]) {
	for side, fn := range b.funcs {
		runs[side] = func(repeats int) error {
			fn(&f.stream[0], &f.memory[f.origin], b.tables, repeats)
			return nil
		}
	}
	return runs
}

// compile returns the builds of each row's job: none, if the C loop is not raced.
func (s *session) compile(rows []workload.Row, jobOf func(workload.Row) (cJob, error)) ([][]cBuild, error) {
	builds := make([][]cBuild, len(rows))
	if s.cc == nil || !s.wants("c") || len(rows) == 0 {
		return builds, nil
	}
	var source nest.Source
	names, tables := make([]pair[string], len(rows)), make([][]int32, len(rows))
	for i, row := range rows {
		job, err := jobOf(row)
		if err != nil {
			return nil, err
		}
		for side := range names[i] {
			names[i][side], tables[i] = source.Add(job.nest, nest.Action{ToMemory: side == unpacking, SumOf: job.sumOf})
		}
	}
	var (
		libraries [2]native.Library
		errs      [2]error
		compiling sync.WaitGroup
	)
	for i, flags := range [][]string{cFlags(), slices.Concat(cFlags(), scalarFlags)} {
		compiling.Go(func() { libraries[i], errs[i] = s.cc.Load(source.String(), flags...) })
	}
	compiling.Wait()
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	for i := range rows {
		for _, library := range libraries {
			build := cBuild{tables: tables[i]}
			for side, name := range names[i] {
				if err := native.Bind(library, name, &build.funcs[side]); err != nil {
					return nil, err
				}
			}
			builds[i] = append(builds[i], build)
		}
	}
	return builds, nil
}

func copyJob(row workload.Row) (cJob, error) {
	n, err := nestOf(row)
	return cJob{nest: n}, err
}

func memcpyJob(row workload.Row) (cJob, error) { return cJob{nest: nest.Block(row.Size())}, nil }
