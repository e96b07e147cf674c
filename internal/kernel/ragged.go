package kernel

import "unsafe"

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

	// Running ahead needs a vector of memory and of stream after each block.
	leastStep, ascends := ascent(n)
	if k.isa.raggedAhead == nil || k.dir != Pack || a != copyBytes || !ascends || !n.Ascending || n.Count < 4*vectorSize {
		return exact
	}
	leastSize := vectorSize
	for i := range n.Count {
		leastSize = min(leastSize, n.Starts[i+1]-n.Starts[i])
		if i > 0 {
			leastStep = min(leastStep, n.Offsets[i]+n.Starts[i+1]-n.Starts[i]-(n.Offsets[i-1]+n.Starts[i]-n.Starts[i-1]))
		}
	}
	if leastStep == 0 {
		return exact
	}
	bulk := k.raggedRoutine("ragged "+level+" whole vectors", k.isa.raggedAhead, t)
	return k.split(bulk, 1, ceilDiv(vectorSize, min(leastStep, leastSize)), exact)
}

func (k chooser) raggedRoutine(name string, kernel raggedKernel, t *table) routine {
	t.offsets, t.starts = k.n.Offsets, k.n.Starts
	dstBack, srcBack := k.dir.sides(-1, 0)
	return routine{name: name, whole: Shortcut{gridKernel(kernel), 0, k.n.Count, t}, run: func(dst, src unsafe.Pointer, first, count int) {
		at := t.offsets[first]
		kernel(unsafe.Add(dst, at*dstBack), unsafe.Add(src, at*srcBack), first, count, t)
	}}
}
