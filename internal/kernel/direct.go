package kernel

import (
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel/asm"
	"github.com/ddt/ddt/internal/plan"
)

// This file runs a plan as it stands, with nothing prepared and nothing allocated.

// callCost is the cycles that it takes to get from a node to its kernel.
const callCost = 40

// directCost estimates the cycles for all of n on runDirectly.
func directCost(n *plan.Node) float32 {
	calls := float32(0)
	if !n.IsLeaf() {
		calls = float32(n.Segments)
		if row := n.Child; row != nil && row.IsLeaf() {
			calls = float32(n.Count)
		}
	}
	return float32(n.Size)/16 + 2*float32(n.Segments) + callCost*calls
}

func (c call) level() *asm.Level {
	if c.program != nil {
		return c.config.level
	}
	return active().level
}

// runDirectly takes whole elements.
func (c call) runDirectly(n *plan.Node, dst, src unsafe.Pointer, first, count int) {
	// So few items of a block are within any grain, which spares the division.
	if n.Kind == plan.Seq || n.Kind == plan.Block && count <= pageSize {
		c.runGrain(n, dst, src, first, count)
		return
	}
	if most := max(grain(n), 1); count > most {
		c.inGrains(n, most, dst, src, first, count, func(dst, src unsafe.Pointer, first, count int) { c.runGrain(n, dst, src, first, count) })
	} else {
		c.runGrain(n, dst, src, first, count)
	}
}

func (c call) runGrain(n *plan.Node, dst, src unsafe.Pointer, first, count int) {
	switch {
	case n.Kind == plan.Block:
		c.moveBlock(n.Elem, dst, src, count)
	case !c.hasBlockKernel(n):
		c.eachItem(n, dst, src, first, count)
	default:
		var t asm.Table
		c.runBlocks(n, c.blockKernels(n, c.level(), &t), dst, src, first, count, onStack(&t))
	}
}

// eachItem leaves the work to n's children.
func (c call) eachItem(n *plan.Node, dst, src unsafe.Pointer, first, count int) {
	memory, stream := n.Offset(first), n.Start(first)
	for i := first; i < first+count; i++ {
		d, s := c.dir.sides(n.Offset(i)-memory, n.Start(i)-stream)
		item := n.ChildAt(i)
		switch items := item.Count; {
		case n.Kind == plan.Ragged:
			items = n.Whole(0).Item(i).Count
			fallthrough
		case item.Kind != plan.Block || item.Elem != elem.Byte || c.op != elem.Replace || items > shortBlock:
			c.run(item, unsafe.Add(dst, d), unsafe.Add(src, s), 0, items)
		default:
			copyBlock(unsafe.Add(dst, d), unsafe.Add(src, s), items)
		}
	}
}

// shortBlock is the size up to which a block's own routine would gain nothing.
const shortBlock = 256

// moveBlock moves size stream bytes of whole elements.
func (c call) moveBlock(e elem.Elem, dst, src unsafe.Pointer, size int) {
	e = c.dir.elem(e)
	if e == elem.Byte && c.op == elem.Replace {
		copyBlock(dst, src, size)
		return
	}
	var t asm.Table
	blockMover(c.level(), c.dir, c.op, e, size, &t).Grid(dst, src, 1, 1, onStack(&t))
}

// runCutBlock runs a range of a block that begins or ends inside an element.
func (c call) runCutBlock(n *plan.Node, dst, src unsafe.Pointer, first, count int) {
	unit := n.Elem.Size()
	for at, end := first, first+count; at < end; {
		d, s := c.dir.between(n, first, at)
		size := (end - at) / unit * unit
		if skip := at % unit; skip > 0 || size == 0 {
			size = min(end-at, unit-skip)
			movePart(c.dir, n.Elem, unsafe.Add(dst, d), unsafe.Add(src, s), skip, size)
		} else {
			c.run(n, unsafe.Add(dst, d), unsafe.Add(src, s), at, size)
		}
		at += size
	}
}

// movePart moves size stream bytes of one swapped or converted element, after
// the first skip. A converted element can only be packed in part.
func movePart(dir Direction, e elem.Elem, dst, src unsafe.Pointer, skip, size int) {
	if dir == Pack {
		var whole [16]byte
		portableBlock(Pack, elem.Replace, e)(NoEscape(unsafe.Pointer(&whole)), unsafe.Add(src, -e.MemorySize(skip)), e.Size())
		copy(bytesAt(dst, size), whole[skip:])
		return
	}
	for i, b := range bytesAt(src, size) {
		*(*byte)(unsafe.Add(dst, e.Size()-1-(skip+i)-skip)) = b
	}
}
