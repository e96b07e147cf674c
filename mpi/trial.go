package mpi

// This file lets an Exchange that runs often time short blocks packed against short blocks in
// place. Which is faster depends on the CPU, and on where the ranks' cores lie.

import (
	"math"

	"github.com/ddt/ddt/internal/trial"
)

// The variants.
const (
	packed = iota
	inPlace
	numVariants
)

// Trials begin at this run, and then ever more seldom, so that their share of the time falls.
const firstTrial, trialBackoff = 128, 4

// Going in place must be clearly faster to win, since it makes Rebind dearer. Where ranks do not
// run in step, only speed differs.
var trialRules = trial.Rules{Rounds: 3, Calls: 8, Untimed: 2, Margin: 1.05, Lockstep: true}

type schedule struct {
	runs, start int          // start is the run at which the next trial begins
	trial       *trial.Trial // nil between trials
	variant     int          // that the Exchange is laid out for, or -1 before a trial's first run
}

// runOnTrial is run, with the trials that are due.
func (e *Exchange) runOnTrial() (err error) {
	s := &e.schedule
	if s.runs == s.start {
		s.trial, s.variant = trial.New(numVariants, trialRules), -1
		s.start = min(s.start, math.MaxInt/trialBackoff) * trialBackoff
	}
	s.runs++
	if s.trial == nil {
		return e.run()
	}
	ends := s.trial.Run(1, func(variant int) {
		e.take(variant)
		err = e.run()
	})
	if ends {
		e.take(s.trial.Leader())
		s.trial = nil
	}
	return err
}

func (e *Exchange) take(variant int) {
	if variant != e.schedule.variant && readiness().err() == nil {
		e.schedule.variant, e.policy = variant, e.policy.with(variant)
		e.planner.place(e.transfers, e.policy)
	}
}
