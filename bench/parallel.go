package main

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/ddt/ddt/bench/internal/race"
	"github.com/ddt/ddt/bench/internal/workload"
)

// spinVariable makes the command a load for another run of itself.
const spinVariable = "DDT_BENCH_SPIN"

// A load keeps every core but one busy, until it is stopped.
type load struct {
	name  string
	start func() (stop func() error, err error)
}

// parallelTable shows what asking for a second thread costs when there is no
// core for it.
func parallelTable(s *session) error {
	for _, l := range []load{{"another process", startSpinningProcess}, {"other goroutines", startSpinning}} {
		t := &race.Table{
			Title: "Parallel, beside " + l.name, Sides: packUnpack,
			Caption: "GB/s as the mean of all rounds, with all cores but one kept busy by " + l.name + ".",
			Columns: append(race.Speeds(subject, twoThreads), race.Speedup("× one thread", twoThreads, subject)),
		}
		// A round spans several of the scheduler's time slices.
		method := s.method(defaultRounds, 20*roundTime)
		method.Mean = true
		err := eachFixture(s.selected(workload.Large()), func(_ int, f *fixture) error {
			f.enter(subject, f.ddt(1))
			f.enter(twoThreads, f.ddt(2))
			stop, err := l.start()
			if err != nil {
				return err
			}
			s.race(t, method, f.Name, f.Size(), f.entrants[:]...)
			return stop()
		})
		if err != nil {
			return err
		}
		s.report(t)
	}
	return nil
}

func startSpinning() (stop func() error, err error) {
	var (
		stopped  atomic.Bool
		spinners sync.WaitGroup
	)
	for range runtime.NumCPU() - 1 {
		spinners.Go(func() { spin(&stopped) })
	}
	return func() error {
		stopped.Store(true)
		spinners.Wait()
		return nil
	}, nil
}

func spin(stopped *atomic.Bool) {
	for !stopped.Load() { //nolint:revive // being busy is the job
	}
}

// startSpinningProcess returns once the child is spinning. The child ends when
// its input closes, so it cannot outlive this process.
func startSpinningProcess() (stop func() error, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	child := exec.Command(self)
	child.Env = append(os.Environ(), spinVariable+"=1")
	input, inputErr := child.StdinPipe()
	output, outputErr := child.StdoutPipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		return nil, err
	}
	if err := child.Start(); err != nil {
		return nil, err
	}
	stop = func() error { return errors.Join(input.Close(), child.Wait()) }
	if _, err := output.Read(make([]byte, 1)); err != nil {
		return nil, errors.Join(err, stop())
	}
	return stop, nil
}

// spinUntilEOF is all that the child does.
func spinUntilEOF() {
	for range runtime.NumCPU() - 1 {
		go spin(new(atomic.Bool))
	}
	if _, err := os.Stdout.WriteString("spinning\n"); err == nil {
		_, _ = io.Copy(io.Discard, os.Stdin) // an error ends the wait as EOF does
	}
}
