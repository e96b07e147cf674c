// Package trial finds the fastest of some variants, which all give the same bytes, by timing them
// in turn on calls that are made anyway. An estimate cannot know which cache holds a program's
// data, or how that is aligned.
package trial

import (
	"math"
	"slices"
	"sync/atomic"
	"time"
)

// Rules say how a trial is held. In each round, each variant has a turn of some calls.
type Rules struct {
	Rounds, Calls int
	// Untimed is the number of calls at the start of a turn that only pay for the change.
	Untimed int
	// Margin is the factor by which a variant must be faster than variant 0 to win.
	Margin float64
	// Lockstep makes the turns follow the count of calls alone, so that processes which call in
	// step run the same variant at the same time. Otherwise a long call is a turn by itself, and
	// a variant that is far behind drops out.
	Lockstep bool
}

const (
	longCall  = 100 * time.Microsecond
	farBehind = 1.3
)

// A Trial may be run from several goroutines. It times one call at a time.
type Trial struct {
	rules Rules
	// busy guards what follows.
	busy              atomic.Bool
	variants          []timings
	round, turn, call int

	leader atomic.Int32
}

// timings are the nanoseconds that a variant has taken for 10,000 units of work.
type timings struct {
	samples []int
	isOut   bool
}

var epoch = time.Now()

// New returns a trial among so many variants.
func New(variants int, rules Rules) *Trial {
	t := &Trial{rules: rules, variants: make([]timings, variants)}
	for i := range t.variants {
		t.variants[i].samples = make([]int, 0, rules.Rounds*rules.Calls)
	}
	return t
}

// Run has one of the variants do a positive amount of work. It reports true from the one call
// that ends the trial, after which it runs the winner.
func (t *Trial) Run(work int, run func(variant int)) (ends bool) {
	if !t.busy.CompareAndSwap(false, true) {
		run(t.Leader())
		return false
	}
	start := time.Since(epoch)
	run(t.turn)
	if t.record(time.Since(epoch)-start, work) {
		return true // It stays busy for good.
	}
	t.busy.Store(false)
	return false
}

// Leader returns the winner, or 0 while there is none.
func (t *Trial) Leader() int { return int(t.leader.Load()) }

func (t *Trial) record(took time.Duration, work int) (ends bool) {
	isLong := took >= longCall && !t.rules.Lockstep
	if v := &t.variants[t.turn]; t.call >= t.rules.Untimed || isLong {
		v.samples = append(v.samples, int(min(10_000*int64(took)/int64(work), math.MaxInt)))
	}
	t.call++
	if t.call < t.rules.Calls && !isLong {
		return false
	}
	t.call = 0
	for {
		t.turn = (t.turn + 1) % len(t.variants)
		if t.turn == 0 && t.endRound() {
			return true
		}
		if !t.variants[t.turn].isOut {
			return false
		}
	}
}

// endRound puts out the variants that are far behind, and names the winner after the last round.
func (t *Trial) endRound() (ends bool) {
	t.round++
	best, left := t.best(), 0
	for i := range t.variants {
		v := &t.variants[i]
		v.isOut = t.round > 1 && !t.rules.Lockstep && float64(v.samples[0]) > farBehind*t.variants[best].median()
		if !v.isOut {
			left++
		}
	}
	if t.round < t.rules.Rounds && left > 1 {
		return false
	}
	t.leader.Store(int32(best))
	return true
}

// best asks a variant to beat the first both at its median and at its best, which noise alone
// seldom brings about.
func (t *Trial) best() int {
	best, first := 0, &t.variants[0]
	for i, v := range t.variants {
		slices.Sort(v.samples)
		beatsFirst := v.median()*t.rules.Margin < first.median() && v.samples[0] < first.samples[0]
		if beatsFirst && v.median() < t.variants[best].median() {
			best = i
		}
	}
	return best
}

func (v timings) median() float64 { return float64(v.samples[len(v.samples)/2]) }
