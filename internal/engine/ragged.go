package engine

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/kernel/asm"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/nest"
)

// This file runs a list of blocks of unlike sizes, which some kernel takes. The field is the longest.

// raggedKernel returns the kernel for any such blocks, or nil, and fills in its table.
func (c *call) raggedKernel(p *nest.Problem, t *asm.Table) (kernel asm.RaggedKernel, name string) {
	t.Offsets, t.Starts = &p.List.Offsets[0], &p.List.Starts[0]
	return c.kernels.RaggedKernel(blockOf(p), placement(p), t)
}

// inRaggedBlocks is the method for such a list.
func (c *call) inRaggedBlocks(p *nest.Problem, at Operands, first, count int) {
	var t asm.Table
	kernel, _ := c.raggedKernel(p, &t)
	runRagged(p, kernel, mem.OnStack(&t), at, first, first, first+count)
}

// runRagged takes the blocks from start to end, with the pointers of block first.
func runRagged(p *nest.Problem, kernel asm.RaggedKernel, t *asm.Table, at Operands, first, start, end int) {
	most := maxTouched >> bits.Len(uint(p.Fields[0].Size(nest.Dst)+cacheLine))
	for ; start < end; start += min(most, end-start) {
		dst, src, done := at.Dst, at.Src, p.List.Starts[start]-p.List.Starts[first]
		if !p.Has(nest.ListedDst) {
			dst = unsafe.Add(dst, done)
		} else if !p.Has(nest.ListedSrc) {
			src = unsafe.Add(src, done)
		}
		kernel(dst, src, start, min(most, end-start), t)
		mem.AllowPreemption()
	}
}

const (
	// longList is the number of blocks from which their sizes are worth a look.
	longList = 128
	// branchCost is what a block loses to the branches that its size mispredicts.
	branchCost = 3
)

// describeRagged returns the name of what inRaggedBlocks does, and its cycles for a block.
func (c *call) describeRagged(p *nest.Problem) (name string, cost float32) {
	b, n := blockOf(p), len(p.List.Offsets)
	b.Size = p.List.Starts[n] / n
	_, name = c.raggedKernel(p, new(asm.Table))
	return "ragged " + name, c.blockCost(b, kernel.InGrid) + 2 + branchCost
}

// ragged is the candidate for the kernels that suit only some sizes, or only some lists.
func (k *chooser) ragged(*routine) *routine {
	p, list, t := k.p, k.p.List, new(asm.Table)
	if blockOf(p).Action() != asm.CopyBytes || len(list.Offsets) < longList {
		return nil
	}
	leastSize, mostSize, leastGrowth := math.MaxInt, 0, math.MaxInt
	for i, end := 0, 0; i < len(list.Offsets); i++ {
		size := list.Starts[i+1] - list.Starts[i]
		leastSize, mostSize = min(leastSize, size), max(mostSize, size)
		leastGrowth, end = min(leastGrowth, list.Offsets[i]+size-end), list.Offsets[i]+size
	}
	r := new(routine)
	r.name, r.cost = k.describeRagged(p)
	exact, _ := k.raggedKernel(p, t)
	bulk, spare, variant := exact, 0, ""
	for _, class := range k.kernels.Clamped {
		suitsLeast := class.Min <= leastSize && (leastSize < 2*class.Min || class.Min == asm.VectorSize)
		if clamped := class.Kernels[placement(p)]; clamped != nil && suitsLeast && mostSize <= class.Max {
			bulk, exact, variant = clamped, clamped, " without branches"
		}
	}
	// Copying past a block's end needs a vector of memory and of stream after it.
	leastStep, ascends := ascent(p)
	if k.kernels.RaggedWide != nil && placement(p) == kernel.SrcListed && ascends && list.Ascending && leastGrowth > 0 {
		bulk, variant = k.kernels.RaggedWide, " whole vectors"
		spare = arith.CeilDiv(asm.VectorSize, min(leastStep, leastGrowth, leastSize))
	}
	r.name, r.cost = r.name+variant, r.cost-branchCost
	r.run = func(_ *call, at Operands, first, count int) {
		middle := first + max(count-spare, 0)
		runRagged(p, bulk, t, at, first, first, middle)
		if spare > 0 {
			runRagged(p, exact, t, at, first, middle, first+count)
		}
	}
	return r
}
