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
}

const (
	// The record kernels take whole groups of these many records.
	stridedGroup = 8
	indexedGroup = 4
	// Past maxMixedMoves, a straight kernel takes like moves from a source without gaps.
	maxMixedMoves = 5
	// maxRecordSize is where fields get long enough to run one by one.
	maxRecordSize = 1024
	// columnBatch records of the portable kernel stay in the first cache level.
	columnBatch = 64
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
	if k.onlyMoves(fields) && k.isa.records.grid != nil {
		if r, ok := k.straightRecords(fields); ok {
			return r
		}
		moves, _ := k.recordTable(fields, vectorSize)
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

// recordTable returns the moves for the fields, none wider than widest, and a
// byte for the class of each.
func (c *compiler) recordTable(fields []field, widest int) (*recordTable, string) {
	var byClass [numMoveClasses][]recordMove
	for _, f := range fields {
		for at := 0; at < f.size; {
			class, width := f.nextMove(f.size-at, widest)
			at = min(at, f.size-width)
			var m recordMove
			m.dst, m.src = c.dir.sides(f.memory+at, f.stream+at)
			if class == moveShuffled16 {
				m.shuffle = swapShuffles[f.elem-plan.Swap2]
			}
			byClass[class] = append(byClass[class], m)
			at += width
		}
	}
	moves := slices.Concat(byClass[:]...)
	t, classes := &recordTable{moves: &moves[0]}, make([]byte, 0, len(moves))
	for class, some := range byClass {
		for range some {
			classes = append(classes, byte(class))
		}
		if len(classes) > 0 {
			t.last[class] = &moves[len(classes)-1]
		}
	}
	return t, string(classes)
}

// A straightClass runs the records whose moves have these classes, one record
// after another, so that stores to a cache line come together. Its grid has one
// row, and it takes the offsets of the other moves from the first.
type straightClass struct {
	classes string
	mover
}

func (k chooser) straightRecords(fields []field) (routine, bool) {
	t, classes := k.recordTable(fields, windowSize)
	i := slices.IndexFunc(k.isa.straight, func(class straightClass) bool { return class.classes == classes })
	if i < 0 || k.dir != Pack && !k.n.Child.Disjoint() {
		return routine{}, false
	}
	moves := unsafe.Slice(t.moves, len(classes))
	for i := 1; i < len(moves); i++ {
		m := &moves[i]
		m.dst, m.src = m.dst-moves[0].dst, m.src-moves[0].src
		if len(moves) > maxMixedMoves && m.src != i*(vectorSize>>classes[0]) {
			return routine{}, false
		}
	}
	return k.place(k.isa.straight[i].mover, &table{record: t})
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
	columns := make([]column, len(fields))
	for i, f := range fields {
		m, t := k.blockMover(f.elem, f.size)
		t.dstStep, t.srcStep = dstStep, srcStep
		d, s := dir.sides(f.memory, f.stream)
		columns[i] = column{m.grid, t, d, s}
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
