package engine

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/ddt/ddt/internal/jit"
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/nest"
	"github.com/ddt/ddt/internal/setting"
	"github.com/ddt/ddt/internal/trial"
)

// This file has the life of a Problem that recurs. It enters each stage only once that would have
// saved about what it costs to set up.

// heat counts the cycles that the next stage could have saved.
type heat struct{ saved atomic.Int64 }

// reaches adds a call, and reports whether the sum has come to a threshold.
func (h *heat) reaches(cycles float32, threshold int64) bool {
	if cycles > 1<<40 {
		cycles = 1 << 40 // The function min is slow on floats.
	}
	return h.saved.Add(int64(cycles)) >= threshold
}

// A Site is a Problem that has proved warm, with a routine for each cache level.
type Site struct {
	problem    *nest.Problem
	arithmetic *kernel.Arithmetic
	// size and footprint are the bytes that a turn of the first axis writes, and takes of the caches.
	size      int
	footprint int64
	states    [numCacheLevels]atomic.Pointer[state]
}

// NewSite keeps a Problem, which is on the heap and does not change.
func NewSite(p *nest.Problem) *Site {
	size := nest.Turns(p.Axes[1:]) * p.ItemSize(nest.Dst)
	return &Site{problem: p, size: size, footprint: footprint(p, nest.Dst) + footprint(p, nest.Src)}
}

// A state is a routine at some stage.
type state struct {
	routine
	heat
	stage stage
	// variant gave the routine.
	variant Variant
	// waits counts how often the next stage has been put off. Each makes the wait longer.
	waits uint8
}

type stage uint8

const (
	// prepared has prebuilt kernels with tables, and waits for generated code.
	prepared stage = iota
	// chosen has the best routine by the estimates or by a trial, and waits for a trial.
	chosen
	onTrial
	// settled has its last routine, and counts nothing.
	settled
)

const (
	// leastCompileCost is the cycles for finding code that has been generated before.
	leastCompileCost = 50_000
	// gain says that the next stage saves about a fifth of a kernel's time, and most of a short one's.
	gain = 5
	// leastTimed is the cycles below which a clock says little about a call.
	leastTimed = 100
	// leastRetimed is the cycles of a call beside which counting it costs nothing. Such a routine is timed
	// again at ever longer intervals, in case its trial ran on a busy core.
	leastRetimed = 4000
	// cyclesPerNanosecond is near enough on any CPU.
	cyclesPerNanosecond = 3
)

func (s *Site) run(c *call, at Operands, first, count int) {
	now := s.states[c.level].Load()
	if now != nil && now.stage >= onTrial {
		now.call(c, &s.problem.Axes[0], at, first, count)
		return
	}
	now = s.warm(c, now, count)
	if !now.isTimed(count) {
		now.call(c, &s.problem.Axes[0], at, first, count)
		return
	}
	start := time.Now()
	now.call(c, &s.problem.Axes[0], at, first, count)
	now.saved.Add(min(int64(time.Since(start))*cyclesPerNanosecond/gain, c.threshold(now)/4))
}

// isTimed reports whether a call is long enough to be counted by the clock. The estimates are at their
// worst where a routine is at its slowest.
func (now *state) isTimed(count int) bool {
	return now.stage < onTrial && now.cost*float32(count) >= 8*leastRetimed
}

// threshold returns the heat at which a state gives way to the next.
func (c *call) threshold(now *state) int64 {
	cost := max(c.compileCost.Load(), leastCompileCost) << now.waits
	if now.stage == prepared {
		return 2 * cost
	}
	return c.TrialAfter * cost
}

// warm counts a call that is about to be made, and returns the state for it.
func (s *Site) warm(c *call, before *state, count int) *state {
	now := before
	if now == nil && c.JIT == setting.Eager && c.generates() {
		now = s.generate(c, new(state), count)
	} else if now == nil {
		now = s.enter(c, count, Variant{style: prebuiltOnly}, c.generates())
	}
	// One long call does not show that there will be more.
	cost := now.cost * float32(count)
	threshold, saved := c.threshold(now), callCost+min(cost, shortLoop)+cost/gain
	if now.isTimed(count) {
		saved = 0
	}
	switch isHot := now.reaches(min(saved, float32(threshold/4)), threshold); {
	case isHot && now.stage == prepared:
		now = s.generate(c, now, count)
	case isHot && now.stage == chosen:
		now = s.trialRound(c, now, count, 0)
	}
	// Of racing goroutines one wins.
	if now != before {
		s.states[c.level].CompareAndSwap(before, now)
	}
	return now
}

// enter returns the state of a variant.
func (s *Site) enter(c *call, count int, v Variant, awaitsCode bool) *state {
	next := &state{routine: *c.choose(s.problem, count, v), stage: chosen, variant: v}
	if awaitsCode {
		next.stage = prepared
	} else if c.TrialAfter < 0 || next.cost*float32(count) < leastTimed {
		next.stage = settled
	}
	return next
}

// generate enters the generated tier, and measures what that costs. Where there is no room for more code,
// it leaves the site to try again later.
func (s *Site) generate(c *call, now *state, count int) *state {
	start := time.Now()
	next := s.enter(c, count, c.First, false)
	if jit.IsFull() && next.forCount(count).code == nil {
		next.stage, next.waits = prepared, min(now.waits+1, 8)
		return next
	}
	// One measurement that was interrupted must not count for much.
	before := max(c.compileCost.Load(), leastCompileCost)
	c.compileCost.Store((3*before + min(int64(time.Since(start))*cyclesPerNanosecond, 8*before)) / 4)
	return next
}

var trialRules = trial.Rules{Rounds: 5, Calls: 4, Untimed: 1, Margin: 1.02}

// maxOddCalls is how long a trial waits for the count that it was begun for.
const maxOddCalls = 1000

// trialRound returns the state that holds a round of trials, or else the one that follows them all. They
// are of prefetching, then of styles, and then of prefetching again if the style has changed.
func (s *Site) trialRound(c *call, leader *state, count, round int) *state {
	if round > 2 {
		last := &state{routine: leader.routine, stage: settled, variant: leader.variant, waits: min(leader.waits+4, 28)}
		if leader.cost*float32(count) >= leastRetimed {
			last.stage = chosen
		}
		return last
	}
	entrants := s.entrants(c, leader, count, round == 1)
	if len(entrants) == 1 {
		return s.trialRound(c, leader, count, round+1+round%2)
	}
	t, holder := trial.New(len(entrants), trialRules), &state{stage: onTrial}
	var odd atomic.Int32
	holder.run = func(c *call, at Operands, first, n int) {
		run := func(i int) { entrants[i].call(c, &s.problem.Axes[0], at, first, n) }
		// The ends of a run would spoil the timings. But the usual count may not come again.
		if n < count/2 && odd.Add(1) < maxOddCalls {
			run(t.Leader())
		} else if t.Run(max(n, 1)*max(min(s.size, 1<<10), 1), run) {
			next := round + 1
			if round == 1 && t.Leader() == 0 {
				next++
			}
			s.states[c.level].CompareAndSwap(holder, s.trialRound(c, entrants[t.Leader()], count, next))
		}
	}
	return holder
}

// entrants returns leader, and then those of its variants in style or in prefetching that differ.
func (s *Site) entrants(c *call, leader *state, count int, ofStyle bool) []*state {
	all := []*state{leader}
	for _, v := range Variants() {
		switch l := leader.variant; {
		case v == l, ofStyle && v.prefetch != l.prefetch, !ofStyle && (v.style != l.style || v.prefetch == prefetchAsTuned):
			continue
		case v.style == narrowVectors && !c.CPU.ISA.HasNarrowStyle(), (v.style < prebuiltOnly || v.style == boxed) && !c.generates():
			continue
		}
		next := s.enter(c, count, v, false)
		next.waits = leader.waits
		isSame := func(o *state) bool {
			a, b := o.forCount(count), next.forCount(count)
			return a.name == b.name && a.cost == b.cost && a.prefetch == b.prefetch
		}
		if !slices.ContainsFunc(all, isSame) {
			all = append(all, next)
		}
	}
	return all
}
