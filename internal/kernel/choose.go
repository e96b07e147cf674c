package kernel

import (
	"unsafe"

	"github.com/ddt/ddt/internal/plan"
)

type compiler struct {
	*Program
	op    Op
	scale Scale
	isa   *isa
	// footprint estimates the bytes of cache lines that the first root touches.
	footprint int
}

func (c *compiler) compile(n *plan.Node) {
	if n == nil || c.routines[n.ID].run != nil {
		return
	}
	c.compile(n.Child)
	for _, child := range n.Children {
		c.compile(child)
	}
	c.routines[n.ID] = c.choose(n)
}

// choose is the one place where a node gets its kernel. It begins with a routine
// that can run anything, and offers the node to ever more special ones. Each
// returns the routine so far if it does not suit, and keeps it for the counts
// and the edges that it cannot do.
func (c *compiler) choose(n *plan.Node) routine {
	if n.Kind == plan.Block {
		return c.contiguous(n)
	}
	r := c.eachItem(n)
	if grain(n) > 0 {
		r = c.bounded(n, func(ahead bool) routine {
			k := chooser{c, n, ahead}
			return k.shuffled(k.shortRows(k.records(k.tabled(k.blocks(r)))))
		})
	}
	return c.transposed(n, r)
}

// A chooser picks among the kernels that run many items of n in one call.
type chooser struct {
	*compiler
	n *plan.Node
	// ahead asks for the kernels that prefetch.
	ahead bool
}

// eachItem leaves the work to the routines of n's children.
func (c *compiler) eachItem(n *plan.Node) routine {
	dir, routines := c.dir, c.routines
	if n.Kind == plan.Loop {
		child, items := routines[n.Child.ID], n.Child.Count
		dstStep, srcStep := dir.sides(n.Stride, n.Child.Size)
		return routine{batch: child.batch, run: func(dst, src unsafe.Pointer, _, count int) {
			for i := range count {
				child.run(unsafe.Add(dst, i*dstStep), unsafe.Add(src, i*srcStep), 0, items)
			}
		}}
	}
	r := routine{run: func(dst, src unsafe.Pointer, first, count int) {
		for i := first; i < first+count; i++ {
			item := n.Whole(0).Item(i)
			d, s := dir.between(n, first, i)
			routines[item.Node.ID].run(unsafe.Add(dst, d), unsafe.Add(src, s), 0, item.Count)
		}
	}}
	for _, child := range append(n.Children[:len(n.Children):len(n.Children)], n.Child) {
		if child != nil {
			r.batch = max(r.batch, routines[child.ID].batch)
		}
	}
	return r
}

const (
	cacheLine = 64
	pageSize  = 4096
	// maxTouched bounds the memory that one call into assembly touches. Go
	// cannot preempt it, and this much takes under 100 µs even from DRAM.
	maxTouched = 256 << 10
	// secondLevel is what fits the second cache level, with room for the stream.
	secondLevel = 384 << 10
	// beyondCaches is the memory touched from which prefetching pays.
	beyondCaches = 8 << 20
)

// touched estimates the bytes of cache lines that an item of n brings in.
func touched(n *plan.Node) int {
	item := n.Child
	if item.Size > maxTouched {
		return item.Size
	}
	lines := item.Size + item.Segments*cacheLine
	if n.Kind == plan.Loop && item.Span() <= abs(n.Stride) {
		// An item that names bytes twice is longer in the stream than in memory.
		lines = min(lines, max(abs(n.Stride), item.Size))
	}
	return lines
}

// grain returns how many items of n one call may move.
func grain(n *plan.Node) int {
	if n.Kind == plan.Seq {
		return 0
	}
	return maxTouched / touched(n)
}

// isSparse reports whether n takes a cache line or so for each of many blocks, in a
// layout that overflows the second cache level. Prefetching then pays in every run,
// for those kernels that know which side to fetch.
func (c *compiler) isSparse(n *plan.Node) bool {
	return c.footprint > secondLevel && n.IsLeaf() && n.Count >= longRow && n.Span()/n.Count >= cacheLine &&
		(n.Kind == plan.Index || c.dir == Pack && c.bunch(n) != nil)
}

// bounded cuts long runs into calls of a grain each, and gives to kernels that
// prefetch the very long ones, the sparse ones, and all of a vast job.
func (c *compiler) bounded(n *plan.Node, build func(ahead bool) routine) routine {
	dir, step, farCount := c.dir, grain(n), beyondCaches/touched(n)
	fetchedAnyway := c.isa.hardwareReadsAhead && dir == Pack && n.Kind == plan.Loop && abs(n.Stride) <= cacheLine
	mayBeFar := n.Count >= farCount && n.Kind != plan.Ragged && !fetchedAnyway
	r := build(c.isSparse(n) || mayBeFar && c.scale == Vast)
	if n.Count <= step {
		return r
	}
	// Keep whole vectors and groups together.
	if step > 128 {
		step &^= 31
	}
	near, far := r.run, r.run
	if mayBeFar && c.scale != Vast {
		far = build(true).run
	}
	r.whole = Shortcut{}
	r.run = func(dst, src unsafe.Pointer, first, count int) {
		if count <= step {
			near(dst, src, first, count)
			return
		}
		run := near
		if count >= farCount {
			run = far
		}
		// The last item's number may be so large that a whole step past it overflows.
		for i, end := first, first+count; i < end; i += min(step, end-i) {
			d, s := dir.between(n, first, i)
			run(unsafe.Add(dst, d), unsafe.Add(src, s), i, min(step, end-i))
		}
	}
	return r
}

func abs(x int) int { return max(x, -x) }

func ceilDiv(a, b int) int { return (a + b - 1) / b }
