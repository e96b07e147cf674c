package jit

import (
	"slices"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/jit/step"
)

const (
	// maxGroupSize bounds the bytes of a group that is built in vectors.
	maxGroupSize = 512
	// maxListedGroup bounds the items of a group that follows a list.
	maxListedGroup = 16
	// maxTerms is how many terms join a running total before it goes back to memory.
	maxTerms = 32
)

// A method is one way to move a group.
type method uint8

const (
	byFields method = iota
	byWidenedFields
	byMaskedFields
	byShifts
	byInserts
	byNarrowInserts
	byShuffles
	byPermutes
)

func (m method) String() string {
	return [...]string{"moves", "wide moves", "masked moves", "shifts", "inserts", "inserts", "shuffles", "permutes"}[m]
}

// A body is the steps that move a group.
type body struct {
	method method
	steps  []step.Step
	items  int
	spare  int     // items that must follow
	cost   float32 // cycles for each item
}

// A search keeps the cheapest body that it is offered.
type search struct {
	before, after int // as in a builder
	best          body
	scratch       []step.Step
}

func (s *search) try(g *group, m method) {
	if g.Style == Plain && m != byFields {
		return
	}
	b := builder{group: g, steps: s.scratch[:0], before: s.before, after: s.after}
	// More steps than this could not even be issued in the time of the best.
	limit := maxGroupSize
	if s.best.items > 0 {
		limit = min(limit, int(s.best.cost*float32(g.items)/g.costs.Issue))
	}
	var ok bool
	switch m {
	case byFields:
		ok = b.byFields(overlapped)
	case byWidenedFields:
		ok = g.dense && b.byFields(widened)
	case byMaskedFields:
		ok = g.masks && b.byFields(masked)
	case byShifts:
		ok = b.byShifts()
	case byInserts:
		ok = b.byVectors(min(g.width, 2*laneSize), (*builder).byInserts, limit)
	case byNarrowInserts:
		ok = b.byVectors(laneSize, (*builder).byInserts, limit)
	case byShuffles:
		ok = b.byVectors(g.width, (*builder).byShuffles, limit)
	case byPermutes:
		ok = b.byVectors(g.width, (*builder).byPermutes, limit)
	}
	if s.scratch = b.steps; !ok || g.stalls(b.steps) {
		return
	}
	stride := [2]int{g.items*g.stride[0] | g.outer[0], g.items*g.stride[1] | g.outer[1]}
	for side, listed := range g.Listed {
		if listed {
			stride[side] = min(g.size&-g.size, wordSize) // a guess at how its items are aligned
		}
	}
	if cost := g.costs.estimate(b.steps, g.origin, stride) / float32(g.items); s.best.items == 0 || cost < s.best.cost {
		s.scratch, s.best = s.best.steps, body{m, b.steps, g.items, b.spare, cost}
	}
}

// stalls reports whether a reduction could load a vector that overlaps a recent masked store.
// Such a load waits until the store has reached the cache.
func (g *group) stalls(steps []step.Step) bool {
	return !g.Reduction.Replaces() && g.Listed[step.Dst] &&
		slices.ContainsFunc(steps, func(s step.Step) bool { return s.Op == step.Store && s.Mask != 0 })
}

func (s *search) tryFields(g *group) {
	s.try(g, byFields)
	if slices.ContainsFunc(g.pieces, func(p Field) bool { return p.Size&(p.Size-1) != 0 }) {
		s.try(g, byWidenedFields)
		s.try(g, byMaskedFields)
	}
}

// bestBody searches the groups of up to most items, and the ways to move them.
func (r *row) bestBody(most, after int) body {
	s, groups := search{after: after}, map[int]*group{}
	try := func(items int, methods ...method) {
		if items < 1 || items > most || items*r.size > maxGroupSize || r.Listed != [2]bool{} && items > maxListedGroup {
			return
		}
		if groups[items] == nil {
			groups[items] = r.group(items)
		}
		for _, m := range methods {
			s.try(groups[items], m)
		}
	}
	groups[1] = r.group(1)
	s.tryFields(groups[1])
	if r.stride[step.Dst] == 0 && !r.Reduction.Replaces() {
		try(min(most, maxTerms), byFields)
	}
	for _, items := range r.groupSizes() {
		try(items, byPermutes, byShuffles)
	}
	if r.Columns[step.Src] || !r.dense && r.size >= 2*laneSize && r.size <= wordSize*len(r.fields) {
		try(1, byInserts, byNarrowInserts)
	}
	for items := 4; items <= 16 && r.Columns[step.Dst]; items *= 2 {
		try(items, byPermutes, byShuffles, byInserts)
	}
	if r.dense {
		try(2*laneSize/arith.GCD(r.size, 2*laneSize), byInserts)
		try(laneSize/arith.GCD(r.size, laneSize), byNarrowInserts)
	} else {
		try(wordSize/arith.GCD(r.size, wordSize), byShifts)
	}
	return s.best
}

// groupSizes proposes numbers of items: those that just fill some vectors of either side,
// and those after which a side's place in a vector repeats. The largest come first, since
// they are mostly best, and a good start cuts the other tries short.
func (r *row) groupSizes() []int {
	sizes := []int{1}
	for _, stride := range r.stride {
		if stride = arith.Abs(stride); stride > 0 && stride <= 4*r.width {
			sizes = append(sizes, r.width/stride, 2*r.width/stride, r.width/arith.GCD(stride, r.width))
			if r.width < step.MaxWidth {
				sizes = append(sizes, 3*r.width/stride)
			}
		}
	}
	slices.Sort(sizes)
	slices.Reverse(sizes)
	return slices.Compact(sizes)
}

// bodyOf returns the best body for exactly so many items, for the end of a loop whose
// main body is known.
func (r *row) bodyOf(items int, main body, before, after int) body {
	s, g := search{before: before, after: after}, r.group(items)
	if s.tryFields(g); main.method >= byShifts && items*r.size <= maxGroupSize {
		s.try(g, main.method)
	}
	return s.best
}
