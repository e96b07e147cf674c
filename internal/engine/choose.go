package engine

import (
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/nest"
)

// A candidate is one way to run some Problems.
type candidate struct {
	// routine returns nil if the Problem does not suit. It may leave edges and odd counts to rest,
	// which is the best so far.
	routine func(k *chooser, rest *routine) *routine
	tier    tier
	// reorders says that it follows memory and not the axes, and so pays for no jumps.
	reorders bool
	// takes is the flags that it can heed.
	takes nest.Flags
}

type tier uint8

const (
	prebuilt tier = iota
	// A stand-in does nothing that generated loops do not, so it is asked only where those have lost.
	standIn
	generatedCode
)

var candidates = [...]candidate{
	{(*chooser).blocks, prebuilt, false, nest.Listed},
	{(*chooser).generatedLoops, generatedCode, false, nest.Listed | nest.Columns | generable},
	{(*chooser).loop, prebuilt, false, nest.Converts | nest.Scaled | nest.SwappedSrc},
	{(*chooser).fewRecords, standIn, false, nest.Masks},
	{(*chooser).bitsApart, standIn, false, nest.Masks},
	{(*chooser).tabled, standIn, false, 0},
	{(*chooser).records, standIn, false, nest.Listed},
	{(*chooser).keptColumns, standIn, false, nest.Columns},
	{(*chooser).shuffled, standIn, false, 0},
	{(*chooser).tiles, prebuilt, true, 0},
	{(*chooser).generatedChannels, generatedCode, true, 0},
	{(*chooser).generatedBoxes, generatedCode, true, generable},
	{(*chooser).generatedWhole, generatedCode, false, generable &^ nest.Scaled},
	{(*chooser).inBuffers, prebuilt, true, 0},
}

// choose is the one place where a Problem gets its routine. It begins with the one that a cold call
// runs on, and takes each candidate that costs less.
func (c *call) choose(p *nest.Problem, count int, v Variant) *routine {
	k := c.chooserOf(p, count, v)
	best := k.direct()
	offer := func(r *routine, extra float32) {
		if r != nil && r.cost+extra < best.cost {
			r.cost += extra
			best = r
		}
	}
	if p.IsRagged() {
		offer(k.ragged(best), 0)
		return best
	}
	generates := c.generates() && v.style != prebuiltOnly
	for _, try := range candidates {
		switch {
		case p.Flags&^try.takes != 0 || p.Op >= elem.MinLoc:
		case try.tier == generatedCode && !generates, try.tier == standIn && (best.code != nil || k.grain == 0):
		case try.reorders:
			offer(try.routine(k, best), 0)
		default:
			offer(try.routine(k, best), k.jumps)
		}
	}
	return best
}
