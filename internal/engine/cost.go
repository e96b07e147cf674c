package engine

import (
	"math/bits"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/kernel/asm"
	"github.com/ddt/ddt/internal/nest"
)

// This file estimates what a move takes: in cycles, and in bytes of the caches.

const (
	cacheLine  = kernel.CacheLine
	pageSize   = kernel.PageSize
	maxTouched = kernel.MaxTouched
	// longBlock is the most bytes of a block that one call takes: a multiple of every element's size,
	// and of a cache line.
	longBlock = maxTouched / 2 / (3 * cacheLine) * (3 * cacheLine)
	// shortBlock is the size up to which a block's own routine would gain nothing.
	shortBlock = 256
	// leastFirstLevel is the size of the first cache level on any CPU, or less.
	leastFirstLevel = 32 << 10
)

// The cycles that prebuilt kernels take. They are a little above the best that a CPU can do, since
// a table or a register stands where generated code has a constant.
const (
	moveCost = 1.25 // a load and a store
	rowCost  = 5    // going from one row of a grid to the next
	callCost = 40   // getting from a move to its kernel
)

// How far ahead the prebuilt kernels prefetch: in bytes, and in entries of a list.
const (
	prefetchDistance = 2048
	listAhead        = 32
)

// blockCost estimates the cycles for one block on the block kernels.
func (c *call) blockCost(b kernel.Block, place kernel.Placement) float32 {
	size := float32(b.Size)
	switch a := b.Action(); {
	case a == asm.CopyBytes && b.Size > shortBlock:
		return moveCost*size/cacheLine + 3*rowCost // It aligns its stores, at the price of some branches.
	case a == asm.CopyBytes || c.kernels.Class(a, b.Size, place) != nil:
		moves := arith.CeilDiv(b.Size, asm.VectorSize)
		if b.Size < asm.VectorSize && b.Size&(b.Size-1) != 0 {
			moves++
		}
		return moveCost * float32(moves) * (1 + size/(size+asm.VectorSize))
	}
	const applyCost = 20 // a call of a Go function
	n := size / float32(min(b.To.Size(), b.From.Size()))
	if b.Op == elem.Replace {
		return n + applyCost
	}
	switch r := c.kernels.Reductions.Of(b.Op, b.To); {
	case n == 1 && place == kernel.InGrid:
		return r.LoopCost
	case b.Size < 2*cacheLine:
		return n*r.LoopCost + applyCost
	default:
		return n*r.DenseCost + 2*applyCost
	}
}

// plainCost estimates the cycles for a turn of the first axis, block by block. It is quick, and rough.
func plainCost(p *nest.Problem) float32 {
	cost := float32(p.ItemSize(nest.Dst))/16 + 2*float32(len(p.Fields))
	if p.IsDense() {
		return cost - 2
	}
	for i := 1; i < len(p.Axes); i++ {
		cost = cost*float32(p.Axes[i].Count) + rowCost
	}
	return cost
}

// footprint estimates the bytes of cache lines that a turn of the first axis brings in on one side. It
// counts bytes that are named twice, since those take time too.
func footprint(p *nest.Problem, s nest.Side) int64 {
	lo, hi := p.ItemBounds(s)
	span, size, blocks := int64(hi-lo), int64(p.ItemSize(s)), int64(len(p.Fields))
	if p.Has(nest.ColumnsDst << s) {
		return size
	}
	lines := min(size+blocks*cacheLine, max(span, size)+cacheLine)
	for i := len(p.Axes) - 1; i > 0; i-- {
		n := int64(p.Axes[i].Count)
		span, size, blocks = span+int64(arith.Abs(p.Axes[i].On(s)))*(n-1), size*n, blocks*n
		lines = min(lines*n, max(span, size)+cacheLine)
	}
	switch stride := int64(arith.Abs(p.Axes[0].On(s))); {
	case size > vast || lines <= 0:
		return vast
	case p.Has(nest.ListedDst << s):
		return lines
	case span <= stride:
		return min(lines, max(stride, size))
	case lines <= maxTouched/16:
		// Turns that interleave share their lines, but for those of the first.
		return min(lines, max(blocks*min(stride, lines), size))
	}
	return lines
}

// vast is a footprint that fits no cache, and that can still be multiplied.
const vast = 1 << 32

// grain returns how many turns of the first axis one call may take, which is 0 if one is too many.
func grain(p *nest.Problem) int {
	most := int64(maxTouched)
	if p.IsDense() {
		most = longBlock
	}
	turns := int(most / max(footprint(p, nest.Dst), footprint(p, nest.Src)))
	if turns > 256 {
		turns &^= 63 // which keeps whole vectors together
	}
	return turns
}

// levelOf returns where a job that writes size bytes, and takes so many of the caches, finds its memory.
func (cfg *Config) levelOf(size int, footprint int64) cacheLevel {
	switch {
	case size >= cfg.LargeFrom:
		return large
	case footprint > int64(cfg.tuning.secondLevel):
		return beyondSecondLevel
	case footprint > int64(cfg.tuning.firstLevel*3/4):
		return inSecondLevel
	}
	return inFirstLevel
}

// linesCached returns how many cache lines at a stride the first level can hold.
// The larger the power of two in the stride, the fewer of its sets they use.
func linesCached(stride int) int {
	stride |= pageSize
	return shiftDiv(leastFirstLevel, max(stride&-stride, cacheLine))
}

// jumpCost estimates what a turn of the first axis loses in the order of the axes, where the cache lines
// of a transposition are gone before the walk comes back for their other blocks.
func jumpCost(p *nest.Problem) (cost float32) {
	const missCost = 3
	last := len(p.Axes) - 1
	for _, s := range nest.Sides {
		finest := p.Finest(s)
		if finest < 0 || finest == last || arith.Abs(p.Axes[finest].On(s)) >= cacheLine {
			continue
		}
		stride := p.Axes[last].On(s)
		step := float32(min(arith.Abs(stride), cacheLine))
		if float32(nest.Turns(p.Axes[finest+1:]))*step > float32(linesCached(stride)*cacheLine)/4 {
			cost += missCost * float32(nest.Turns(p.Axes[1:])) * step / cacheLine
		}
	}
	return cost
}

func shiftDiv(n, powerOfTwo int) int { return n >> bits.TrailingZeros(uint(powerOfTwo)) }
