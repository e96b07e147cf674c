package engine

import (
	"github.com/ddt/ddt/internal/jit"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/nest"
)

// A runFunc is the method of a runner.
type runFunc func(c *call, at Operands, first, count int)

// A routine is one way to run a Problem.
type routine struct {
	name string
	run  runFunc
	cost float32 // estimated cycles for a turn of the first axis
	// grain is the most turns for one call of run, or 0 if it bounds its own work. A table may hold no
	// more, so one routine reaches another through call.
	grain int
	// accepts, if set, says which counts the routine takes. It leaves the others to rest.
	accepts func(count int) bool
	rest    *routine
	// code is the generated code that run calls, if it does no more than that. Its count is that of
	// run, unless it is straight.
	code     *jit.Kernel
	straight bool
	// prefetch marks the sides whose cache lines it asks for ahead.
	prefetch [2]bool
}

func (r *routine) forCount(count int) *routine {
	for r.accepts != nil && !r.accepts(count) {
		r = r.rest
	}
	return r
}

// call runs any count of turns, of an axis with a stride. It cuts them into grains, between which
// Go can preempt it.
func (r *routine) call(c *call, stride *nest.Axis, at Operands, first, count int) {
	r = r.forCount(count)
	if r.grain == 0 || count <= r.grain {
		r.run(mem.OnStack(c), at, first, count)
		return
	}
	for done := 0; done < count; done += min(r.grain, count-done) {
		r.call(c, stride, at.Plus(stride.Times(done)), first+done, min(r.grain, count-done))
	}
}

// A chooser finds the routine for a Problem. That must take any count, but it may be made for the
// one that proved hot.
type chooser struct {
	*call
	Variant
	p     *nest.Problem
	count int
	// grain is that of p, and jumps its jumpCost.
	grain int
	jumps float32
}

func (c *call) chooserOf(p *nest.Problem, count int, v Variant) *chooser {
	kept := mem.OnStack(c).newCall(mem.OnStack(c).kernels.Arithmetic)
	kept.level = c.level
	return &chooser{&kept, v, p, count, grain(p), jumpCost(p)}
}

// onlyHot makes r leave all counts but the hot one to rest.
func (k *chooser) onlyHot(r, rest *routine) *routine {
	hot := k.count
	r.accepts, r.rest = func(count int) bool { return count == hot }, rest
	return r
}

// split gives the first turns of a run to bulk, which counts them in groups, and at least the
// last spare ones to rest.
func (k *chooser) split(bulk *routine, group, spare int, rest *routine) *routine {
	if group == 1 && spare == 0 {
		return bulk
	}
	axis := &k.p.Axes[0]
	return &routine{
		name: bulk.name, cost: bulk.cost, grain: k.grain, prefetch: bulk.prefetch,
		accepts: func(count int) bool { return count >= group+spare }, rest: rest,
		run: func(c *call, at Operands, first, count int) {
			groups := count - spare
			if group > 1 {
				groups = int(uint32(groups) / uint32(group))
			}
			bulk.run(c, at, first, groups)
			if done := groups * group; done < count {
				rest.call(c, axis, at.Plus(axis.Times(done)), first+done, count-done)
			}
		},
	}
}

// endWithOverlap takes at least a group of turns. bulk does all but a last one or more, and last does
// the final group, since moving again what is done does no harm.
func (k *chooser) endWithOverlap(bulk *routine, group int, last runFunc, rest *routine) *routine {
	axis := &k.p.Axes[0]
	return &routine{
		name: bulk.name, cost: bulk.cost, grain: k.grain, prefetch: bulk.prefetch,
		accepts: func(count int) bool { return count >= group }, rest: rest,
		run: func(c *call, at Operands, first, count int) {
			if count > group {
				bulk.run(c, at, first, count-1)
			}
			last(c, at.Plus(axis.Times(count-group)), first+count-group, group)
		},
	}
}

// prefetches reports whether a prebuilt kernel should ask for cache lines ahead.
func (k *chooser) prefetches() bool {
	// Along short axes it would look past the end, where each page that is not mapped takes a walk of the tables.
	rank := len(k.p.Axes)
	isShort := rank > 2 && nest.Turns(k.p.Axes[rank-2:])*k.p.ItemSize(nest.Dst) < prefetchDistance/4
	return k.prefetch == prefetchBoth || k.prefetch == prefetchAsTuned && k.level >= k.tuning.prefetchFrom && !isShort
}

// ascent returns the least step from the source of a turn to the next, if all steps go up and leave
// no gap that could hold a page. Then a kernel may read a little past a turn, provided that enough follow it.
func ascent(p *nest.Problem) (leastStep int, ok bool) {
	least, most := p.Axes[0].Src, p.Axes[0].Src
	if p.Has(nest.ListedSrc) && p.List != nil {
		least, most = p.List.MinStep, p.List.MaxStep
	}
	return least, least > 0 && most <= pageSize
}
