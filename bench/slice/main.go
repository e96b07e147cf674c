// Slice races ddt's slice, put and concat against NumPy, each as a whole process,
// on arrays in the page cache. Run it in the bench directory:
//
//	go run ./slice
//	go run ./slice -mib 10240 -rounds 1
//
// It needs free disk space of three times the size, and memory to match.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"

	"github.com/ddt/ddt/bench/internal/process"
	"github.com/ddt/ddt/bench/internal/race"
)

type settings struct {
	mib, rounds       int
	dir, python, only string
}

func main() {
	var s settings
	flag.IntVar(&s.mib, "mib", 1024, "size of each array, in MiB")
	flag.IntVar(&s.rounds, "rounds", 5, "timed runs of each contender; the best counts")
	flag.StringVar(&s.dir, "dir", "", "where to keep the arrays (default: the temporary directory)")
	flag.StringVar(&s.python, "python", "/usr/bin/python3", "a Python that has NumPy")
	flag.StringVar(&s.only, "run", "", "run only the cases that match this `regexp`")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := s.run(ctx, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "slice:", err)
		os.Exit(1)
	}
}

// The scores of a race.
const (
	ddtTime, numpyTime     = "ddt, ms", "NumPy, ms"
	ddtMemory, numpyMemory = "ddt, MiB", "NumPy, MiB"
)

func (s settings) run(ctx context.Context, report io.Writer) (err error) {
	only, err := regexp.Compile(s.only)
	if err != nil {
		return err
	}
	if s.mib < 1 || s.rounds < 1 {
		return errors.New("-mib and -rounds must be at least 1")
	}
	if s.dir, err = os.MkdirTemp(s.dir, "ddt-slice"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(s.dir)) }()
	command := filepath.Join(s.dir, "ddt.exe")
	if err := process.BuildCommand(ctx, command); err != nil {
		return err
	}

	table := race.Table{
		Title: "The command on array files",
		Caption: fmt.Sprintf("Whole processes on arrays of %d MiB in the page cache: the best time of %d, and the peak resident memory.",
			s.mib, s.rounds),
		Sides:   []string{""},
		Columns: append(race.Scores(1e6, ddtTime, numpyTime), race.Speedup("ddt's speed over NumPy's", ddtTime, numpyTime)),
	}
	table.Columns = append(table.Columns, race.Scores(1<<20, ddtMemory, numpyMemory)...)
	for _, j := range jobs(s.mib) {
		if !only.MatchString(j.name) {
			continue
		}
		result, err := s.race(ctx, command, j)
		if err != nil {
			return fmt.Errorf("%s: %w", j.name, err)
		}
		table.Lines = append(table.Lines, race.Line{Name: j.name, Results: []race.Result{result}})
	}
	if table.Lines == nil {
		return fmt.Errorf("no case matches %q", s.only)
	}
	_, err = io.WriteString(report, table.Markdown())
	return err
}

// A contender is a command line that writes a file.
type contender struct {
	time, memory string // the names of its scores
	out          string
	args         []string
}

func (s settings) race(ctx context.Context, command string, j job) (race.Result, error) {
	var ins []string
	for i := range j.inputs {
		ins = append(ins, filepath.Join(s.dir, fmt.Sprintf("in%d.npy", i)))
	}
	ours, theirs := filepath.Join(s.dir, "ddt.npy"), filepath.Join(s.dir, "numpy.npy")
	contenders := []contender{
		{ddtTime, ddtMemory, ours, append([]string{command}, j.command(ins, ours)...)},
		{numpyTime, numpyMemory, theirs, append([]string{s.python, "-c", j.numpyScript(), theirs}, ins...)},
	}
	result := race.Result{Scores: map[string]float64{ddtTime: math.Inf(1), numpyTime: math.Inf(1)}}
	if err := s.create(ctx, j.input, 0, ins...); err != nil {
		return result, err
	}
	for _, c := range contenders {
		if j.target != nil {
			if err := s.create(ctx, *j.target, -1<<30, c.out); err != nil {
				return result, err
			}
		}
		if _, err := process.Run(ctx, c.args...); err != nil {
			return result, err
		}
	}
	if err := errors.Join(compare(ours, theirs), j.settle(ours), j.settle(theirs)); err != nil {
		return result, err
	}
	for range s.rounds {
		for _, c := range contenders {
			used, err := process.Run(ctx, c.args...)
			if err = errors.Join(err, j.settle(c.out)); err != nil {
				return result, err
			}
			result.Scores[c.time] = min(result.Scores[c.time], float64(used.Time))
			result.Scores[c.memory] = max(result.Scores[c.memory], used.Resident)
		}
	}
	for _, path := range append(ins, ours, theirs) {
		if err := os.RemoveAll(path); err != nil {
			return result, err
		}
	}
	return result, nil
}

func (s settings) create(ctx context.Context, a array, first int, paths ...string) error {
	_, err := process.Run(ctx, append([]string{s.python, "-c", a.createScript(first)}, paths...)...)
	return err
}

// settle spares the next run the write-back of an output: it removes it, or flushes a target.
func (j job) settle(out string) error {
	if j.target == nil {
		return os.Remove(out)
	}
	f, err := os.OpenFile(out, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
