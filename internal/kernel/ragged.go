package kernel

import (
	"math"
	"unsafe"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/kernel/asm"
	"github.com/ddt/ddt/internal/plan"
)

// raggedKernel returns the kernel for any blocks of unlike sizes, or nil.
func (c call) raggedKernel(level *asm.Level, n *plan.Node) asm.RaggedKernel {
	a := actionOf(c.op, c.dir.elem(n.Elem))
	if kernel := level.Ragged[a][c.dir]; kernel != nil || a != asm.CopyBytes {
		return kernel
	}
	return portableRagged[c.dir]
}

func (c call) raggedName(n *plan.Node) string {
	if level := c.level(); level.Ragged[actionOf(c.op, c.dir.elem(n.Elem))][c.dir] != nil {
		return "ragged " + level.Name
	}
	return "ragged " + portable.Name
}

const (
	// longList is the number of blocks from which their sizes are worth a look.
	longList = 128
	// branchCost is what a block loses to the branches that its size mispredicts.
	branchCost = 3
)

// ragged is the candidate for a list of blocks of unlike sizes.
func (k *chooser) ragged(*routine) *routine {
	n, level := k.n, k.config.level
	if n.Kind != plan.Ragged || !k.hasBlockKernel(n) {
		return nil
	}
	dir, e, t := k.dir, k.dir.elem(n.Elem), new(asm.Table)
	k.blockKernels(n, level, t)
	cost := blockCost(k.op, e, level, n.Size/n.Count) + 2
	with := func(variant string, kernel asm.RaggedKernel, cost float32) *routine {
		return &routine{name: k.raggedName(n) + variant, cost: cost, grain: grain(n), run: func(dst, src unsafe.Pointer, first, count int) {
			dst, src = dir.listBase(dst, src, n.Offsets[first])
			kernel(dst, src, first, count, t)
		}}
	}
	exact := with("", k.raggedKernel(level, n), cost+branchCost)
	if actionOf(k.op, e) != asm.CopyBytes || n.Count < longList {
		return exact
	}
	leastSize, mostSize := math.MaxInt, 0
	for i, start := range n.Starts[1:] {
		leastSize, mostSize = min(leastSize, start-n.Starts[i]), max(mostSize, start-n.Starts[i])
	}
	for _, class := range level.Clamped {
		if class.Kernels[dir] != nil && class.Min <= leastSize && (leastSize < 2*class.Min || class.Min == asm.VectorSize) && mostSize <= class.Max {
			exact = with(" without branches", class.Kernels[dir], cost+1)
		}
	}

	// Copying past a block's end needs a vector of memory and of stream after it.
	leastStep, ascends := ascent(n)
	if level.RaggedWide == nil || dir != Pack || !ascends || !n.Ascending {
		return exact
	}
	for i := 1; i < n.Count; i++ {
		leastStep = min(leastStep, n.Offsets[i]+n.Starts[i+1]-n.Starts[i]-(n.Offsets[i-1]+n.Starts[i]-n.Starts[i-1]))
	}
	if leastStep == 0 {
		return exact
	}
	return k.split(with(" whole vectors", level.RaggedWide, cost), 1, arith.CeilDiv(asm.VectorSize, min(leastStep, leastSize)), exact)
}
