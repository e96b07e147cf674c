package kernel

import "github.com/ddt/ddt/internal/plan"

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
	a := actionOf(c.op, e)
	if c.isa.bypassesCaches(c.scale, a, size) {
		return c.isa.uncached, t
	}
	return c.isa.blockMover(a, e, size), t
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
		if r, ok := k.place(k.rowMover(n)); ok {
			return r
		}
	case n.Kind == plan.Loop && child.Kind == plan.Loop && child.IsLeaf():
		// Long rows are better left to their own kernel, which may shuffle.
		if child.Count < longRow {
			m, t := k.rowMover(child)
			return k.rows(m, t, child.Count, 1)
		}
	}
	return rest
}

// longRow is the number of blocks beside which a call costs little.
const longRow = 256
