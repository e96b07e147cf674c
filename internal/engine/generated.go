package engine

import (
	"math"
	"slices"
	"unsafe"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/jit"
	"github.com/ddt/ddt/internal/jit/step"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/nest"
)

// This file has the candidates of the generated tier.

const (
	// All of a Problem of up to so many blocks and bytes may become straight code.
	maxStraightBlocks = 32
	maxStraightSize   = 512
	// shortLoop is the cycles up to which a loop may get code for its own count.
	shortLoop = 400
	// maxChannels is the longest axis that is moved inside a longer one, and not in tiles.
	maxChannels = 16
	// maxStoreStreams is the most planes that are written side by side at full speed, and
	// channelRun the source bytes that more planes take in turn.
	maxStoreStreams = 4
	channelRun      = 8 << 10
)

// compile returns the routine for the code of m, if a turn of m's first axis costs
// less than limit. That turn is so many of the Problem's, whose hot count takes so many calls besides the first.
func (k *chooser) compile(m *lowering, turns float32, calls int, limit float32) *routine {
	m.Style = [numStyles]jit.Style{narrowVectors: jit.Narrow, plainMoves: jit.Plain}[k.style]
	m.Prefetch = [2]bool{step.Dst: k.prefetch >= prefetchDst, step.Src: k.prefetch == prefetchBoth}
	if k.prefetch == prefetchAsTuned {
		isDense := k.level >= k.tuning.prefetchDenseFrom && fillsCacheLines(&m.Move) || k.level > inFirstLevel && k.p.Has(nest.Columns)
		m.Prefetch = [2]bool{step.Dst: k.prefetches() || isDense, step.Src: k.prefetches()}
	}
	if m.channels != nil {
		calls = 8 * max(calls, 1) // Each fills in the scales.
	}
	perCall := callCost * float32(calls) / float32(k.count)
	code := jit.Compile(&m.Move, jit.Target{ISA: k.CPU.ISA, Costs: &k.tuning.costs}, (limit-perCall)*turns)
	if code == nil {
		return nil
	}
	r := &routine{
		name: "generated " + k.CPU.Name + " " + code.Method, run: m.runOf(code), cost: code.Cost/turns + perCall, prefetch: m.Prefetch,
	}
	if m.channels == nil {
		r.code = code
	}
	return r
}

// fillsCacheLines reports whether the destination of m skips no cache line, but between a few planes.
func fillsCacheLines(m *jit.Move) bool {
	if m.Listed[step.Dst] || len(m.Axes) == 0 {
		return false
	}
	run := 0
	for _, f := range m.Fields {
		run += f.Size
	}
	for _, a := range slices.Backward(m.Axes[1:]) {
		if stride := arith.Abs(a.Dst); stride <= run+cacheLine {
			run += stride * (a.Count - 1)
		} else if a.Count > maxChannels {
			return false
		}
	}
	return arith.Abs(m.Axes[0].Dst) < run+cacheLine
}

// generatedLoops is the candidate for any count of turns.
func (k *chooser) generatedLoops(rest *routine) *routine {
	p := k.p
	m := lower(p)
	if m == nil || k.grain == 0 || isOneRow(p) &&
		(p.Has(nest.Converts) || p.OnlyMoves() && p.Fields[0].To == elem.Byte && !p.Has(nest.Masks)) {
		return nil
	}
	r := k.compile(m, 1, 0, rest.cost)
	if r == nil {
		return nil
	}
	code := r.code
	r.grain = k.grain
	switch {
	case p.Has(nest.Listed):
		r.run = func(c *call, at Operands, first, count int) { code.Run(at.Dst, at.Src, count, c.listAt(first)) }
	case p.Has(nest.Columns):
		r.code, r.run = nil, func(c *call, at Operands, first, count int) {
			var columns [MaxColumns]unsafe.Pointer
			for i, column := range c.columns(len(p.Fields)) {
				columns[i] = unsafe.Add(column, first*p.Fields[i].Count)
			}
			code.Run(at.Dst, at.Src, count, (*int32)(mem.Start(columns[:])))
		}
	}
	return r
}

// generatedWhole is the candidate for a short Problem with its hot count, whose end is a large part of
// its time. With the count known, that is one step and not a chain of loops. The offsets of a list stay
// arguments, since they are what changes.
func (k *chooser) generatedWhole(rest *routine) *routine {
	if k.count > k.grain {
		return nil
	}
	var room nest.Room
	p := room.With(k.p, k.count)
	room.Own(&p)
	if k.count == 1 {
		p.Axes[0].Distance = nest.Distance{}
	} else {
		p.Axes = append([]nest.Axis{{Count: 1}}, p.Axes...)
	}
	if k.p.Has(nest.Masks) && k.count > 1 {
		return nil
	}
	if k.p.IsDense() {
		p.Axes, p.Fields[0].Count = p.Axes[:1], p.Fields[0].Count*k.count
	}
	// Beside straight code, any other routine also pays for setting up its loops.
	saved := float32(callCost)
	item, isStraight := p.Unrolled(1, max(maxStraightBlocks, len(p.Fields)))
	isRecord := len(p.Axes) == 1 && len(p.Fields) > 1
	isStraight = isStraight && (isRecord || item.ItemSize(nest.Dst) <= maxStraightSize)
	switch {
	case isStraight:
		p = item
	case rest.code == nil || rest.accepts != nil || rest.cost*float32(k.count) > shortLoop:
		return nil
	default:
		saved /= 2
	}
	m := lower(&p)
	if m == nil {
		return nil
	}
	if isStraight && len(m.Axes) == 1 {
		m.Axes = nil
	}
	r := k.compile(m, float32(k.count), 0, rest.cost+saved/float32(k.count))
	if r == nil {
		return nil
	}
	code := r.code
	r.cost, r.straight = min(r.cost, (rest.cost-k.jumps)*0.99), true
	r.run = func(_ *call, at Operands, _, _ int) { code.Run(at.Dst, at.Src, 1, nil) }
	return k.onlyHot(r, rest)
}

// generatedChannels is the candidate for a transposition with one short side, of channels. They
// are moved together, so that each cache line comes from afar only once.
func (k *chooser) generatedChannels(rest *routine) *routine {
	var room nest.Room
	p := room.With(k.p, k.count)
	if k.style == inGivenOrder || !asPlanes(&p) {
		return nil
	}
	outer := slices.Clone(p.Axes[:len(p.Axes)-2])
	channels, frames, run := p.Axes[len(outer)], p.Axes[len(outer)+1], 1
	if channels.Count > frames.Count {
		channels, frames = frames, channels
	} else if channels.Count > maxStoreStreams {
		// Each plane gets a run of frames at a time, whose source stays in the first cache level.
		run = min(max(channelRun/max(arith.Abs(frames.Src), 1)&^63, 64), frames.Count)
	}
	if channels.Count > maxChannels {
		return nil
	}
	runs := nest.Axis{Count: frames.Count / run, Distance: frames.Times(run)}
	p.Axes = []nest.Axis{runs, channels, {Count: run, Distance: frames.Distance}}
	m := lower(&p)
	if m == nil {
		return nil
	}
	r := k.compile(m, float32(run*channels.Count)/float32(nest.Turns(k.p.Axes[1:])), nest.Turns(outer), rest.cost)
	if r == nil {
		return nil
	}
	bulk, last := routine{grain: max(grain(&p), 1), run: r.run}, (*routine)(nil)
	if odd := frames.Count % run; odd > 0 {
		m.Axes[2].Count = odd
		last = k.compile(m, 1, 0, math.MaxFloat32)
		if last == nil {
			return nil
		}
	}
	r.name, r.code = r.name+" of channels", nil
	r.run = func(c *call, at Operands, _, _ int) {
		eachTurn(outer, at, func(at Operands) {
			bulk.call(c, &runs, at, 0, runs.Count)
			if last != nil {
				last.run(c, at.Plus(runs.Times(runs.Count)), 0, 1)
			}
		})
	}
	return k.onlyHot(r, rest)
}
