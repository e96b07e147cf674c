package kernel

import (
	"unsafe"

	"github.com/ddt/ddt/internal/plan"
)

// A blockFunc moves size stream bytes, which hold whole elements.
type blockFunc func(dst, src unsafe.Pointer, size int)

// contiguous runs a block. Its items are stream bytes, so this is the one
// routine that may be given part of an element.
func (c *compiler) contiguous(n *plan.Node) routine {
	dir, e := c.dir, c.elem(n)
	name, move := c.wholeElements(e)
	if a := actionOf(c.op, e); c.isa.bypassesCaches(c.scale, a, n.Size) {
		name, move = c.isa.uncached.name, c.isa.uncachedBlock
	}
	if n.Size > maxTouched/2 {
		move = inGrains(dir, e, move)
	}
	unit := e.Size()
	// The mask spares the common sizes a division. For any other it lets nothing pass.
	mask := unit - 1
	if unit&mask != 0 {
		mask = -1
	}
	return routine{name: name, run: func(dst, src unsafe.Pointer, first, count int) {
		if (first|count)&mask == 0 {
			move(dst, src, count)
			return
		}
		for at, end := first, first+count; at < end; {
			d, s := dir.between(n, first, at)
			size := (end - at) / unit * unit
			if skip := at % unit; skip > 0 || size == 0 {
				size = min(end-at, unit-skip)
				movePart(dir, e, unsafe.Add(dst, d), unsafe.Add(src, s), skip, size)
			} else {
				move(unsafe.Add(dst, d), unsafe.Add(src, s), size)
			}
			at += size
		}
	}}
}

// wholeElements runs a long block as a row of short ones, where assembly has
// kernels for those.
func (c *compiler) wholeElements(e plan.Elem) (string, blockFunc) {
	const bulkSize = 128
	a, unit := actionOf(c.op, e), e.Scalar().Size()
	if a == copyBytes {
		return "memmove", copyBlock
	}
	if _, ok := c.isa.blockClass(a, bulkSize); !ok {
		return "portable " + e.String(), portableBlock(c.dir, c.op, e)
	}
	bulk, bulkTable := c.blockMover(e, bulkSize)
	tail, tailTable := c.blockMover(e, unit)
	bulkTable.dstStep, bulkTable.srcStep = bulkSize, bulkSize
	tailTable.dstStep, tailTable.srcStep = unit, unit
	return "contiguous " + bulk.name, func(dst, src unsafe.Pointer, size int) {
		if size >= bulkSize {
			bulk.grid(dst, src, 1, size/bulkSize, bulkTable)
		}
		if left := size % bulkSize; left > 0 {
			tail.grid(unsafe.Add(dst, size-left), unsafe.Add(src, size-left), 1, left/unit, tailTable)
		}
	}
}

// uncachedBlock copies a block of a vast job.
func (s *isa) uncachedBlock(dst, src unsafe.Pointer, size int) {
	if size < leastUncached {
		copyBlock(dst, src, size)
		return
	}
	t := table{size: size}
	s.uncached.grid(dst, src, 1, 1, (*table)(NoEscape(unsafe.Pointer(&t))))
}

func inGrains(dir Direction, e plan.Elem, move blockFunc) blockFunc {
	step := maxTouched / 2 / e.Size() * e.Size()
	return func(dst, src unsafe.Pointer, size int) {
		for done := 0; done < size; done += min(step, size-done) {
			d, s := dir.sides(e.MemorySize(done), done)
			move(unsafe.Add(dst, d), unsafe.Add(src, s), min(step, size-done))
		}
	}
}

// movePart moves size stream bytes of one swapped or converted element, after
// the first skip. A converted element can only be packed in part.
func movePart(dir Direction, e plan.Elem, dst, src unsafe.Pointer, skip, size int) {
	if dir == Pack {
		var whole [16]byte
		portableBlock(Pack, Replace, e)(NoEscape(unsafe.Pointer(&whole)), unsafe.Add(src, -e.MemorySize(skip)), e.Size())
		copy(bytesAt(dst, size), whole[skip:])
		return
	}
	for i, b := range bytesAt(src, size) {
		*(*byte)(unsafe.Add(dst, e.Size()-1-(skip+i)-skip)) = b
	}
}

func bytesAt(p unsafe.Pointer, size int) []byte { return unsafe.Slice((*byte)(p), size) }
