// Package race checks contenders, times them in turn, and reports how they compare.
package race

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"
)

// An Entrant is one way to do a job. Of several with one name, the fastest counts.
type Entrant struct {
	Name  string
	Run   func(repeats int) error
	Check Check
	// Excuse, if set, says in a word why the entrant does not run.
	Excuse string
}

// A Check judges one run: Got starts as a copy of Before, and must end as Want.
type Check struct {
	Before, Got, Want []byte
	// Prepare, if set, restores the input of the run.
	Prepare func()
	// Collect, if set, brings the result of the run into Got.
	Collect func() error
}

// Verify runs e once and checks what it did.
func (e Entrant) Verify() error {
	c := e.Check
	if bytes.Equal(c.Before, c.Want) {
		return errors.New("its check would pass without a run")
	}
	if c.Prepare != nil {
		c.Prepare()
	}
	copy(c.Got, c.Before)
	if err := e.Run(1); err != nil {
		return err
	}
	if c.Collect != nil {
		if err := c.Collect(); err != nil {
			return err
		}
	}
	if bytes.Equal(c.Got, c.Want) {
		return nil
	}
	for i := range min(len(c.Got), len(c.Want)) {
		if c.Got[i] != c.Want[i] {
			return fmt.Errorf("byte %d of %d is %#02x, want %#02x", i, len(c.Want), c.Got[i], c.Want[i])
		}
	}
	return fmt.Errorf("the output has %d bytes, want %d", len(c.Got), len(c.Want))
}

// A Method says how long and how often entrants are timed.
type Method struct {
	Rounds int
	Round  time.Duration // what an entrant's turn should take, if one repeat is shorter
	// Mean scores an entrant by all its rounds, where interference is what is
	// measured. Otherwise its best round counts.
	Mean bool
}

// A Result is the outcome of one race.
type Result struct {
	Bytes   int                // that one repeat moves
	Scores  map[string]float64 // by entrant: nanoseconds for one repeat
	Excuses map[string]string  // by entrant: why it has no score
}

// Run checks the entrants, and times those that pass. The error names the others.
func (m Method) Run(bytes int, entrants []Entrant) (Result, error) {
	result := Result{Bytes: bytes, Scores: map[string]float64{}, Excuses: map[string]string{}}
	var failures error
	fail := func(e Entrant, err error) {
		result.Excuses[e.Name] = "FAILED"
		failures = errors.Join(failures, fmt.Errorf("%s: %w", e.Name, err))
	}
	var lanes []*lane
	for _, e := range entrants {
		if e.Excuse != "" {
			result.Excuses[e.Name] = e.Excuse
		} else if err := e.Verify(); err != nil {
			fail(e, err)
		} else {
			lanes = append(lanes, &lane{Entrant: e, repeats: 1})
		}
	}
	runtime.GC() // so that the garbage of setting up is not collected on anyone's time
	for _, l := range lanes {
		l.calibrate(m.Round)
	}
	for range m.Rounds {
		for _, l := range lanes {
			l.times = append(l.times, float64(l.lap())/float64(l.repeats))
		}
	}
	for _, l := range lanes {
		if l.err != nil {
			fail(l.Entrant, l.err)
		} else if best, ok := result.Scores[l.Name]; !ok || m.score(l.times) < best {
			result.Scores[l.Name] = m.score(l.times)
		}
	}
	for name := range result.Excuses {
		delete(result.Scores, name)
	}
	return result, failures
}

func (m Method) score(times []float64) float64 {
	if !m.Mean {
		return slices.Min(times)
	}
	var sum float64
	for _, t := range times {
		sum += t
	}
	return sum / float64(len(times))
}

// A lane is an entrant while it is timed.
type lane struct {
	Entrant
	repeats int
	times   []float64
	err     error
}

func (l *lane) lap() time.Duration {
	start := time.Now()
	if l.err == nil {
		l.err = l.Run(l.repeats)
	}
	return max(time.Since(start), 1)
}

// calibrate finds the repeats that fill a round.
func (l *lane) calibrate(round time.Duration) {
	for round > 0 && l.err == nil {
		took := l.lap()
		if took < 4*round {
			// One interruption must not leave the entrant with rounds too short to time.
			took = min(took, l.lap())
		}
		if took >= round/8 {
			l.repeats = max(1, int(float64(l.repeats)*float64(round)/float64(took)))
			return
		}
		l.repeats *= 4
	}
}

// Repeat makes an [Entrant.Run] of once, for jobs long enough to hide a call.
func Repeat(once func() error) func(repeats int) error {
	return func(repeats int) error {
		for range repeats {
			if err := once(); err != nil {
				return err
			}
		}
		return nil
	}
}
