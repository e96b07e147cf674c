package kernel

import (
	"math"
	"slices"
	"unsafe"
)

// A clampedClass copies ragged blocks with sizes from min to max without a branch.
type clampedClass struct {
	min, max int
	kernels  [NumDirections]raggedKernel
}

// longList is the number of blocks from which their sizes are worth a look.
const longList = 128

// ragged runs a list of blocks of unlike sizes.
func (k chooser) ragged(rest routine) routine {
	n := k.n
	_, t := k.blockMover(k.elem(n), 0)
	a := actionOf(k.op, k.elem(n))
	kernel, level := k.isa.ragged[a][k.dir], k.isa.name
	if kernel == nil && a == copyBytes {
		kernel, level = portableRagged[k.dir], portable.name
	}
	if kernel == nil {
		return rest
	}
	exact := k.raggedRoutine("ragged "+level, kernel, t)
	if a != copyBytes || n.Count < longList {
		return exact
	}
	leastSize, mostSize := math.MaxInt, 0
	for i, start := range n.Starts[1:] {
		leastSize, mostSize = min(leastSize, start-n.Starts[i]), max(mostSize, start-n.Starts[i])
	}
	if kernel := k.clamped(leastSize, mostSize); kernel != nil {
		exact = k.raggedRoutine("ragged "+level+" without branches", kernel, t)
	}

	// Running ahead needs a vector of memory and of stream after each block.
	leastStep, ascends := ascent(n)
	if k.isa.raggedAhead == nil || k.dir != Pack || !ascends || !n.Ascending {
		return exact
	}
	for i := 1; i < n.Count; i++ {
		leastStep = min(leastStep, n.Offsets[i]+n.Starts[i+1]-n.Starts[i]-(n.Offsets[i-1]+n.Starts[i]-n.Starts[i-1]))
	}
	if leastStep == 0 {
		return exact
	}
	bulk := k.raggedRoutine("ragged "+level+" whole vectors", k.isa.raggedAhead, t)
	return k.split(bulk, 1, ceilDiv(vectorSize, min(leastStep, leastSize)), exact)
}

// clamped returns the kernel with the fewest moves for a range of sizes, or nil.
func (k chooser) clamped(least, most int) raggedKernel {
	i := slices.IndexFunc(k.isa.clamped, func(class clampedClass) bool {
		return class.min <= least && (least < 2*class.min || class.min == vectorSize) && most <= class.max
	})
	if i < 0 {
		return nil
	}
	return k.isa.clamped[i].kernels[k.dir]
}

func (k chooser) raggedRoutine(name string, kernel raggedKernel, t *table) routine {
	t.offsets, t.starts = k.n.Offsets, k.n.Starts
	dstBack, srcBack := k.dir.sides(-1, 0)
	return routine{name: name, whole: Shortcut{gridKernel(kernel), 0, k.n.Count, t}, run: func(dst, src unsafe.Pointer, first, count int) {
		at := t.offsets[first]
		kernel(unsafe.Add(dst, at*dstBack), unsafe.Add(src, at*srcBack), first, count, t)
	}}
}
