package kernel

import (
	"unsafe"

	"github.com/ddt/ddt/internal/plan"
)

// elem returns the element of n's blocks. Packed booleans are just bytes.
func (c *compiler) elem(n *plan.Node) plan.Elem {
	if n.Elem == plan.Bool && c.dir == Pack {
		return plan.Byte
	}
	return n.Elem
}

// actionOf says what op does to the bytes of a block of e.
func actionOf(op Op, e plan.Elem) action {
	switch {
	case op == Replace && e == plan.Byte:
		return copyBytes
	case op == Replace && e.IsSwap():
		return swapBytes
	case op != Sum:
		return otherAction
	}
	switch e.Scalar() {
	case plan.Float32:
		return addFloat32
	case plan.Float64:
		return addFloat64
	case plan.Int32, plan.Uint32:
		return addInt32
	case plan.Int64, plan.Uint64, plan.Long, plan.UnsignedLong:
		return addInt64
	default:
		return otherAction
	}
}

var swapShuffles = func() (shuffles [4][16]byte) {
	for e := plan.Swap2; e <= plan.Swap16; e++ {
		for i := range 16 {
			shuffles[e-plan.Swap2][i] = byte(i ^ (e.Size() - 1))
		}
	}
	return shuffles
}()

func (s *isa) blockClass(a action, size int) (mover, bool) {
	for i := range s.blocks {
		if class := &s.blocks[i]; class.action == a && class.min <= size && size <= class.max {
			return class.mover, true
		}
	}
	return mover{}, false
}

// blockMover returns the kernels for blocks of one size, and a table for them.
func (c *compiler) blockMover(e plan.Elem, size int) (mover, *table) {
	t := &table{size: size, apply: portableBlock(c.dir, c.op, e)}
	if e.IsSwap() {
		t.swap = &swapShuffles[e-plan.Swap2]
	}
	return c.isa.blockMover(actionOf(c.op, e), e, size), t
}

func (s *isa) blockMover(a action, e plan.Elem, size int) mover {
	m := portableMover(a, e, size)
	if vector, ok := s.blockClass(a, size); ok {
		m.name, m.grid = vector.name, vector.grid
		for dir, list := range vector.list {
			if list != nil {
				m.list[dir] = list
			}
		}
	}
	return m
}

// blocks runs one level of blocks, or a loop over a loop of them.
func (k chooser) blocks(rest routine) routine {
	n, child := k.n, k.n.Child
	switch {
	case n.Kind == plan.Ragged:
		if n.IsLeaf() {
			return k.ragged(rest)
		}
	case n.IsLeaf():
		if r, ok := k.place(k.blockMover(k.elem(child), child.Size)); ok {
			return r
		}
	case n.Kind == plan.Loop && child.Kind == plan.Loop && child.IsLeaf():
		// Long rows are better left to their own kernel, which may shuffle.
		if child.Count < longRow {
			m, t := k.blockMover(k.elem(child), child.Child.Size)
			return k.rows(m, t, child.Count, 1)
		}
	}
	return rest
}

// longRow is the number of blocks beside which a call costs little.
const longRow = 256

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
