// Checkpoint races ddt convert against a PyTorch script and against cp, from the page cache to
// a new file, and package ndfile against a plain read. Run it in the bench directory:
//
//	go run ./checkpoint -python DIR/bin/python
//	go run ./checkpoint -python DIR/bin/python -check
//
// "micromamba create -p DIR -c conda-forge pytorch-cpu safetensors" installs the peer.
package main

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ddt/ddt/bench/internal/process"
	"github.com/ddt/ddt/bench/internal/race"
)

//go:embed peer.py
var peerScript string

type settings struct {
	mib, rounds       int
	dir, python, only string
	check             bool
}

// The files of a run, in its own directory.
const (
	command        = "./ddt.exe"
	plainModel     = "plain.safetensors"
	quantisedModel = "quantised.safetensors"
	shardedModel   = "sharded"
	outputs        = "out"
	output         = outputs + "/model.safetensors"
)

// The scores of a race.
const (
	ddtTime, peerTime     = "ddt, ms", "peer, ms"
	ddtMemory, peerMemory = "ddt, MiB", "peer, MiB"
)

// allowed is the memory that ddt gets in the run whose output is checked.
const allowed = 128 << 20

func main() {
	var s settings
	flag.IntVar(&s.mib, "mib", 512, "size of the model in bfloat16, in MiB")
	flag.IntVar(&s.rounds, "rounds", 5, "timed runs of each contender; the best counts")
	flag.StringVar(&s.dir, "dir", "", "where to keep the models (default: the temporary directory)")
	flag.StringVar(&s.python, "python", "python3", "a Python that has PyTorch and safetensors, by its name or its full path")
	flag.StringVar(&s.only, "run", "", "run only the cases that match this `regexp`")
	flag.BoolVar(&s.check, "check", false, "check the outputs and the bound on memory, and time nothing")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := s.run(ctx, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "checkpoint:", err)
		os.Exit(1)
	}
}

// A job is the arguments of ddt convert, and another way to do as much.
type job struct {
	name       string
	args, peer []string
}

func (s settings) jobs() []job {
	script := func(job, in string) []string { return []string{s.python, "-c", peerScript, job, in, output} }
	cp := []string{"cp", plainModel, output}
	return []job{
		{"cast", []string{plainModel, "--as", "float16"}, script("cast", plainModel)},
		{"dequantize", []string{quantisedModel, "--dequantize"}, script("dequantize", quantisedModel)},
		{"merge", []string{shardedModel}, cp},
		{"shard", []string{plainModel, "--shard-size", fmt.Sprint(shardSize(s.mib))}, cp},
	}
}

func (j job) command() []string { return append([]string{command, "convert", "-o", output}, j.args...) }

func (s settings) run(ctx context.Context, report io.Writer) (err error) {
	only, err := regexp.Compile(s.only)
	if err != nil {
		return err
	}
	jobs := slices.DeleteFunc(s.jobs(), func(j job) bool { return !only.MatchString(j.name) })
	loads := slices.DeleteFunc(slices.Clone(allLoads), func(l load) bool { return !only.MatchString(l.name) })
	if len(jobs)+len(loads) == 0 || s.mib < minMiB || s.mib%minMiB != 0 || s.rounds < 1 {
		return fmt.Errorf("-run must match a case, -mib be a multiple of %d, and -rounds be at least 1", minMiB)
	}
	if s.dir, err = os.MkdirTemp(s.dir, "ddt-checkpoint"); err != nil {
		return err
	}
	if s.dir, err = filepath.Abs(s.dir); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(s.dir)) }()
	if err := s.prepare(ctx); err != nil {
		return err
	}
	table := race.Table{
		Title: "Checkpoints",
		Caption: fmt.Sprintf("A model of %d MiB in bfloat16: the best time of %d, and the peak resident memory. The peer of "+
			"cast and dequantize is PyTorch, timed without Python's start, and that of the others is cp.", s.mib, s.rounds),
		Sides:   []string{""},
		Columns: append(race.Scores(1e6, ddtTime, peerTime), race.Speedup("ddt's speed over the peer's", ddtTime, peerTime)),
	}
	table.Columns = append(table.Columns, race.Scores(1<<20, ddtMemory, peerMemory)...)
	for _, j := range jobs {
		if err := j.check(ctx); err != nil {
			return fmt.Errorf("%s: %w", j.name, err)
		}
		if s.check {
			continue
		}
		result, err := j.race(ctx, s.rounds)
		if err != nil {
			return fmt.Errorf("%s: %w", j.name, err)
		}
		table.Lines = append(table.Lines, race.Line{Name: j.name, Results: []race.Result{result}})
	}
	// These come last, since a child's peak memory starts at that of this process.
	loaded, err := s.raceLoads(ctx, loads)
	if err != nil {
		return err
	}
	text := fmt.Sprintf("%d outputs are right, with %d MiB of memory allowed\n", len(jobs), allowed>>20)
	if !s.check {
		text = table.Markdown() + "\n" + loaded.Markdown()
	}
	_, err = io.WriteString(report, text)
	return err
}

// prepare builds the command and the models, and makes their directory the current one.
func (s settings) prepare(ctx context.Context) error {
	if err := process.BuildCommand(ctx, filepath.Join(s.dir, command)); err != nil {
		return err
	}
	if err := errors.Join(os.Chdir(s.dir), os.Mkdir(filepath.Join(s.dir, shardedModel), 0o777)); err != nil {
		return err
	}
	return writeModels(ctx, s.mib)
}

// produce runs a command line that writes into an empty folder.
func produce(ctx context.Context, args ...string) (process.Result, error) {
	if err := errors.Join(os.RemoveAll(outputs), os.Mkdir(outputs, 0o777)); err != nil {
		return process.Result{}, err
	}
	return process.Run(ctx, args...)
}

// check demands the peer's file, byte for byte, of a ddt that has too little memory for the model.
func (j job) check(ctx context.Context) error {
	if _, err := produce(ctx, j.peer...); err != nil {
		return err
	}
	want, err := digest(output)
	if err != nil {
		return err
	}
	// The limit counts all of each thread's stack, though little of it is touched.
	limited := []string{"sh", "-c", fmt.Sprintf(`ulimit -s 1024 && ulimit -d %d && exec "$@"`, allowed>>10), "sh"}
	used, err := produce(ctx, append(limited, j.command()...)...)
	if err != nil {
		return err
	}
	if used.Resident > allowed {
		return fmt.Errorf("ddt took %.0f MiB", used.Resident/(1<<20))
	}
	if slices.Contains(j.args, "--shard-size") {
		if _, err := process.Run(ctx, command, "convert", outputs, "-o", output); err != nil {
			return err
		}
	}
	got, err := digest(output)
	if err == nil && got != want {
		return errors.New("ddt's file differs from the peer's")
	}
	return err
}

func digest(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	_, err = io.Copy(sum, f)
	return string(sum.Sum(nil)), errors.Join(err, f.Close())
}

func (j job) race(ctx context.Context, rounds int) (race.Result, error) {
	scores := map[string]float64{ddtTime: math.Inf(1), peerTime: math.Inf(1)}
	for range rounds {
		for _, c := range []struct {
			time, memory string
			args         []string
		}{{ddtTime, ddtMemory, j.command()}, {peerTime, peerMemory, j.peer}} {
			used, err := produce(ctx, c.args...)
			if err != nil {
				return race.Result{}, err
			}
			nanoseconds := float64(used.Time)
			if seconds, err := strconv.ParseFloat(strings.TrimSpace(used.Stdout), 64); err == nil {
				nanoseconds = seconds * 1e9 // the script times itself
			}
			scores[c.time], scores[c.memory] = min(scores[c.time], nanoseconds), max(scores[c.memory], used.Resident)
		}
	}
	return race.Result{Scores: scores}, nil
}
