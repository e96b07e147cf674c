package kernel

import "github.com/ddt/ddt/internal/plan"

// A bunchClass copies small blocks of one size in one direction, count at a time,
// with few and wide accesses to the stream.
type bunchClass struct {
	dir         Direction
	size, count int
	mover
}

func (c *compiler) takes(class *bunchClass, block *plan.Node) bool {
	return class.dir == c.dir && block.Kind == plan.Block && class.size == block.Size && actionOf(c.op, c.elem(block)) == copyBytes
}

// bunch returns the class for the blocks of n, or nil.
func (c *compiler) bunch(n *plan.Node) *bunchClass {
	for i := range c.isa.bunches {
		class := &c.isa.bunches[i]
		if class.count <= n.Count && c.takes(class, n.Child) && (n.Kind == plan.Loop || class.list[c.dir] != nil) {
			return class
		}
	}
	return nil
}

// rowMover is blockMover for the blocks of a leaf, which are neighbours in the stream.
func (c *compiler) rowMover(leaf *plan.Node) (mover, *table) {
	m, t := c.blockMover(c.elem(leaf.Child), leaf.Child.Size)
	if class := c.bunch(leaf); class != nil {
		m = class.mover
	}
	return m, t
}

// shortRow returns the class whose item is all of row, or nil.
func (c *compiler) shortRow(row *plan.Node) *bunchClass {
	if row.Kind != plan.Loop {
		return nil
	}
	for i := range c.isa.shortRows {
		if class := &c.isa.shortRows[i]; class.count == row.Count && c.takes(class, row.Child) {
			return class
		}
	}
	return nil
}

// shortRows runs items that are a short loop over small blocks.
func (k chooser) shortRows(rest routine) routine {
	row := k.n.Child
	if class := k.shortRow(row); class != nil {
		if r, ok := k.place(class.mover, &table{dstLine: row.Stride, srcLine: row.Stride}); ok {
			return r
		}
	}
	return rest
}
