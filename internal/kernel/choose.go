package kernel

import (
	"unsafe"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel/asm"
	"github.com/ddt/ddt/internal/plan"
)

// A chooser finds the routine for one node. The routine must take any count, but it may
// be made for the count that was asked for when the node proved hot.
type chooser struct {
	call
	variant
	n     *plan.Node
	count int
	// jumps is the cycles that an item loses if it is walked in stream order, where that
	// order misses the cache.
	jumps float32
}

// A candidate returns its routine for the node, or nil if it does not suit. It may leave
// edges and odd counts to rest, which is the best so far.
type candidate func(k *chooser, rest *routine) *routine

// choose is the one place where a node gets its routine. It begins with one that can run
// anything, and takes each candidate that costs less.
func (c call) choose(n *plan.Node, count int, v variant) *routine {
	generates := c.config.generates() && v.style != prebuiltOnly
	k := &chooser{call: c, variant: v, n: n, count: count, jumps: jumpCost(n)}
	best := k.general()
	best.cost += k.jumps
	offer := func(extra float32, candidates ...candidate) (taken bool) {
		for _, try := range candidates {
			if r := try(k, best); r != nil && r.cost+extra < best.cost {
				r.cost += extra
				best, taken = r, true
			}
		}
		return taken
	}
	takesItems := n.Kind != plan.Block && grain(n) > 0
	if takesItems {
		offer(k.jumps, (*chooser).blocks, (*chooser).ragged)
	}
	// Generated loops do all that the kernels with tables do, so those are only their stand-ins.
	if isGenerated := generates && offer(k.jumps, (*chooser).generatedLoops); takesItems && !isGenerated {
		offer(k.jumps, (*chooser).tabled, (*chooser).records, (*chooser).shuffled)
	}
	if v.style != inStreamOrder {
		offer(0, (*chooser).tiles)
	}
	if generates && v.style != inStreamOrder {
		offer(0, (*chooser).generatedChannels)
	}
	if generates {
		offer(k.jumps, (*chooser).generatedItem, (*chooser).generatedCount)
	}
	return best
}

// general returns the routine that can run any node: for all but a block, it leaves each item
// to the node's children.
func (k *chooser) general() *routine {
	c, n := k.call, k.n
	if n.Kind == plan.Block {
		return k.contiguous()
	}
	return &routine{
		cost: k.itemCost(n) + callCost,
		run:  func(dst, src unsafe.Pointer, first, count int) { c.eachItem(n, dst, src, first, count) },
	}
}

// itemCost guesses the cycles for an item of n once its own nodes are hot. A kernel for
// n itself is preferred, unless the items are so long that their calls do not count.
func (k *chooser) itemCost(n *plan.Node) float32 {
	const longRow = 2048 // cycles
	cost := directCost(n) / float32(n.Count)
	if cost > longRow && n.Child != nil && n.Child.Kind != plan.Block {
		return cost / 3
	}
	return cost
}

// The cycles that prebuilt kernels take. They are a little above the best that a CPU can do, since
// a table or a register stands where generated code has a constant.
const (
	moveCost = 1.25 // a load and a store
	rowCost  = 5    // going from one row of a grid to the next
)

// blockCost estimates the cycles for one block on the block kernels.
func blockCost(op elem.Op, e elem.Elem, level *asm.Level, size int) float32 {
	switch a := actionOf(op, e); {
	case a == asm.CopyBytes && size > shortBlock:
		return moveCost*float32(size)/cacheLine + 3*rowCost // It aligns its stores, at the price of some branches.
	case a == asm.CopyBytes || blockClass(level, a, size, -1) != nil:
		moves := arith.CeilDiv(size, asm.VectorSize)
		if size < asm.VectorSize && size&(size-1) != 0 {
			moves++
		}
		return moveCost * float32(moves) * (1 + float32(size)/float32(size+asm.VectorSize))
	}
	return appliedCost(e, size)
}

// appliedCost estimates the cycles for a block that takes a call of a Go function.
func appliedCost(e elem.Elem, size int) float32 { return float32(size/e.Size()) + 20 }

// prefetches reports whether a prebuilt kernel should ask for cache lines ahead.
func (k *chooser) prefetches() bool {
	return k.prefetch == prefetchBoth || k.prefetch == prefetchAsTuned && k.scale >= k.config.prefetchFrom
}

// split gives the first items of a run to bulk, which counts them in groups, and at least the
// last spare ones to rest.
func (k *chooser) split(bulk *routine, group, spare int, rest *routine) *routine {
	if group == 1 && spare == 0 {
		return bulk
	}
	n, dir := k.n, k.dir
	return &routine{
		name: bulk.name, cost: bulk.cost, grain: grain(n), prefetch: bulk.prefetch,
		accepts: func(count int) bool { return count >= group+spare }, rest: rest,
		run: func(dst, src unsafe.Pointer, first, count int) {
			done := 0
			if groups := max(count-spare, 0); groups >= group {
				if group > 1 {
					groups = int(uint32(groups) / uint32(group))
				}
				bulk.run(dst, src, first, groups)
				done = groups * group
			}
			if done < count {
				d, s := dir.between(n, first, first+done)
				rest.forCount(count-done).run(unsafe.Add(dst, d), unsafe.Add(src, s), first+done, count-done)
			}
		},
	}
}

// ascent returns the least step from an item of n to the next, if all steps go
// up and leave no gap that could hold a page. Then a kernel may read a little
// past an item, provided that enough items follow it.
func ascent(n *plan.Node) (leastStep int, ok bool) {
	least, most := n.MinStep, n.MaxStep
	if n.Kind == plan.Loop {
		least, most = n.Stride, n.Stride
	}
	return least, least > 0 && most <= pageSize
}
