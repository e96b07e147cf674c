package main

import (
	"fmt"
	"math"
	"runtime"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"github.com/ddt/ddt/bench/internal/race"
	"github.com/ddt/ddt/bench/internal/workload"
)

const (
	stopsPerRound = 50
	floor         = "floor"
)

var quantiles = []struct {
	name  string
	share float64
}{{"median", 0.5}, {"99%", 0.99}, {"longest", 1}}

// latencyTable shows how long a running call keeps the world from stopping, as
// the collector needs it to twice in each cycle.
func latencyTable(s *session) error {
	t := &race.Table{
		Title: "Latency", Sides: packUnpack,
		Caption: "Microseconds to stop the world while ddt runs, rounded up to the runtime's histogram. " +
			"The floor is a loop that can be stopped at once, so it shows the machine's own noise.",
	}
	for _, name := range []string{subject, floor} {
		for _, q := range quantiles {
			t.Columns = append(t.Columns, race.Scores(1e3, name+" "+q.name)...)
		}
	}
	// On one P, the world would only ever be stopped between two calls.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(max(2, runtime.GOMAXPROCS(0))))
	stops := stopsPerRound * s.method(defaultRounds, 0).Rounds
	err := eachFixture(s.selected(workload.Large()), func(_ int, f *fixture) error {
		f.enter(subject, f.ddt(1))
		line := s.race(t, race.Method{Rounds: 1}, f.Name, f.Size(), f.entrants[:]...)
		for side, entrants := range f.entrants {
			for _, e := range append(entrants, race.Entrant{Name: floor, Run: func(int) error { return nil }}) {
				pauses, err := stoppingTimes(e.Run, stops)
				if err != nil {
					return fmt.Errorf("%s: %w", e.Name, err)
				}
				for _, q := range quantiles {
					line.Results[side].Scores[e.Name+" "+q.name] = 1e9 * quantile(pauses, q.share)
				}
			}
		}
		return nil
	})
	s.report(t)
	return err
}

// stoppingTimes stops the world that many times while run repeats, and returns
// the seconds that it took to come to a halt.
func stoppingTimes(run runner, stops int) (*metrics.Float64Histogram, error) {
	var stopped atomic.Bool
	done := make(chan error)
	go func() {
		var err error
		for err == nil && !stopped.Load() {
			err = run(1)
		}
		done <- err
	}()
	before := stoppingHistogram()
	var stats runtime.MemStats
	for range stops {
		time.Sleep(200 * time.Microsecond) // for the other goroutine to get going again
		runtime.ReadMemStats(&stats)       // stops the world, with no collection to wait for
	}
	after := stoppingHistogram()
	stopped.Store(true)
	for i, count := range before.Counts {
		after.Counts[i] -= count
	}
	return after, <-done
}

func stoppingHistogram() *metrics.Float64Histogram {
	sample := []metrics.Sample{{Name: "/sched/pauses/stopping/other:seconds"}}
	metrics.Read(sample)
	return sample[0].Value.Float64Histogram()
}

// quantile returns the upper edge of the bucket that completes a share of h.
func quantile(h *metrics.Float64Histogram, share float64) float64 {
	var total, seen uint64
	for _, count := range h.Counts {
		total += count
	}
	for i, count := range h.Counts {
		if seen += count; count > 0 && float64(seen) >= share*float64(total) {
			return h.Buckets[i+1]
		}
	}
	return math.NaN()
}
