package kernel

import (
	"slices"
	"unsafe"

	"github.com/ddt/ddt/internal/plan"
)

// A moveClass is one kind of load and store in the record kernels.
type moveClass uint8

// The record kernels run the classes in this order.
const (
	move32 moveClass = iota
	move16
	move8
	move4
	move2
	move1
	moveShuffled16
	moveSwapped8
	moveSwapped4
	moveSwapped2
	moveBool

	numMoveClasses = iota
)

// A recordTable is a little program: the moves that make up one record, sorted
// by class. The kernels do each move on a group of records before the next, so
// that reading the table costs little.
type recordTable struct {
	moves *recordMove
	// last points at the last move of each class, or of the classes before it.
	last [numMoveClasses]*recordMove
}

type recordMove struct {
	dst, src int
	shuffle  [16]byte
	class    moveClass
}

const (
	// The record kernels take whole groups of these many records.
	stridedGroup = 8
	indexedGroup = 4
	// maxRecordSize is where fields get long enough to run one by one.
	maxRecordSize = 1024
	// columnBatch records of the portable kernel stay in the first cache level.
	columnBatch = 128
	// longColumns is the length of an inner loop that runs better as a row.
	longColumns = 8
)

// records runs a loop or an index list over a small item of several blocks.
func (k chooser) records(rest routine) routine {
	n, item := k.n, k.n.Child
	if n.Kind == plan.Ragged || item.Kind == plan.Block || item.Size > maxRecordSize ||
		item.Kind == plan.Loop && item.IsLeaf() && item.Count >= longColumns && n.Kind == plan.Loop {
		return rest
	}
	fields, ok := k.fieldsOf(item)
	if !ok {
		return rest
	}
	group := stridedGroup
	if n.Kind == plan.Index {
		group = indexedGroup
	}
	if k.onlyMoves(fields) {
		// The straight kernels do not prefetch, which far work needs more than their speed.
		if !k.ahead || n.Kind != plan.Loop || k.isa.records.grid == nil || !k.mayReorder(n, group) {
			if r, ok := k.straightRecords(fields); ok {
				return r
			}
		}
		moves := newRecordTable(k.recordMoves(fields, vectorSize))
		if r, ok := k.place(k.isa.records, &table{record: moves}); ok && k.mayReorder(n, group) {
			return k.inGroups(r, group, rest)
		}
	}
	if n.Kind == plan.Index {
		return k.indexedFields(fields)
	}
	if k.mayReorder(n, columnBatch) {
		return k.columns(fields, rest)
	}
	return rest
}

// inGroups finishes with a group that overlaps the one before, as copying twice
// does no harm.
func (k chooser) inGroups(bulk routine, group int, rest routine) routine {
	n, dir := k.n, k.dir
	return routine{name: bulk.name, run: func(dst, src unsafe.Pointer, first, count int) {
		if count < group {
			rest.run(dst, src, first, count)
			return
		}
		whole := count &^ (group - 1)
		if bulk.run(dst, src, first, whole); whole < count {
			last := first + count - group
			d, s := dir.between(n, first, last)
			bulk.run(unsafe.Add(dst, d), unsafe.Add(src, s), last, group)
		}
	}}
}

// recordMoves returns the moves for the fields in stream order, none wider than widest.
func (c *compiler) recordMoves(fields []field, widest int) []recordMove {
	moves := make([]recordMove, 0, len(fields))
	for _, f := range fields {
		for at := 0; at < f.size; {
			class, width := f.nextMove(f.size-at, widest)
			at = min(at, f.size-width)
			m := recordMove{class: class}
			m.dst, m.src = c.dir.sides(f.memory+at, f.stream+at)
			if class == moveShuffled16 {
				m.shuffle = swapShuffles[f.elem-plan.Swap2]
			}
			moves, at = append(moves, m), at+width
		}
	}
	return moves
}

// newRecordTable takes over moves, and sorts them by class.
func newRecordTable(moves []recordMove) *recordTable {
	slices.SortStableFunc(moves, func(a, b recordMove) int { return int(a.class) - int(b.class) })
	t := &recordTable{moves: &moves[0]}
	for i, m := range moves {
		for class := m.class; class < numMoveClasses; class++ {
			t.last[class] = &moves[i]
		}
	}
	return t
}

// nextMove covers as much as it can of the left last bytes of f. It may reach
// back over bytes that have been moved, to finish in one.
func (f field) nextMove(left, widest int) (moveClass, int) {
	switch {
	case f.elem == plan.Bool:
		return moveBool, 1
	case f.elem.IsSwap() && f.size >= 16 && left > f.elem.Size(), f.elem == plan.Swap16:
		return moveShuffled16, 16
	case f.elem.IsSwap():
		return moveSwapped2 - moveClass(f.elem-plan.Swap2), f.elem.Size()
	}
	class, width := move1, 1
	for width < widest && width < left && 2*width <= f.size {
		class, width = class-1, 2*width
	}
	return class, width
}

// columns runs a batch of records field by field, on the block kernels.
func (k chooser) columns(fields []field, rest routine) routine {
	type column struct {
		grid     gridKernel
		table    *table
		dst, src int
	}
	n, dir := k.n, k.dir
	dstStep, srcStep := dir.sides(n.Stride, n.Child.Size)
	var columns []column
	for _, f := range fields {
		// Go has fast loops for swapped elements, but not for blocks of them.
		size := f.size
		if _, ok := k.isa.blockClass(swapBytes, size); !ok && f.elem.IsSwap() && size <= longColumns*f.elem.Size() {
			size = f.elem.Size()
		}
		m, t := k.blockMover(f.elem, size)
		t.dstStep, t.srcStep = dstStep, srcStep
		for at := 0; at < f.size; at += size {
			d, s := dir.sides(f.memory+at, f.stream+at)
			columns = append(columns, column{m.grid, t, d, s})
		}
	}
	return routine{name: "strided records by column", run: func(dst, src unsafe.Pointer, first, count int) {
		if count == 1 {
			rest.run(dst, src, first, count)
			return
		}
		for done := 0; done < count; done += columnBatch {
			for _, c := range columns {
				c.grid(unsafe.Add(dst, done*dstStep+c.dst), unsafe.Add(src, done*srcStep+c.src), 1, min(columnBatch, count-done), c.table)
			}
		}
	}}
}

// indexedFields runs the records of an index list in order, without a walk.
func (k chooser) indexedFields(fields []field) routine {
	n, dir := k.n, k.dir
	apply := make([]blockFunc, len(fields))
	for i, f := range fields {
		apply[i] = portableBlock(dir, k.op, f.elem)
	}
	return routine{name: "indexed portable records", run: func(dst, src unsafe.Pointer, first, count int) {
		for i := range count {
			memory, stream := n.Offset(first+i)-n.Offset(first), i*n.Child.Size
			for j, f := range fields {
				d, s := dir.sides(memory+f.memory, stream+f.stream)
				apply[j](unsafe.Add(dst, d), unsafe.Add(src, s), f.size)
			}
		}
	}}
}
