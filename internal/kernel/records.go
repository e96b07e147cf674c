package kernel

import (
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel/asm"
	"github.com/ddt/ddt/internal/plan"
)

const (
	// The record kernels take whole groups of these many records.
	stridedGroup = 8
	indexedGroup = 4
	// maxRecordSize is where fields get long enough to run one by one.
	maxRecordSize = 1024
	// columnBatch records of the portable kernel stay in the first cache level.
	columnBatch = 128
	// longColumns is the length from which a field of swapped elements is one column.
	longColumns = 8
)

// records is the candidate for a loop or an index list over a small item of several blocks.
func (k *chooser) records(rest *routine) *routine {
	n, item := k.n, k.n.Child
	if n.Kind == plan.Ragged || item.Kind == plan.Block || item.Size > maxRecordSize {
		return nil
	}
	fields, ok := fieldsOf(item, k.dir, maxFields)
	switch {
	case !ok:
		return nil
	case k.onlyMoves(fields):
		if r := k.interpreted(fields, rest); r != nil {
			return r
		}
	}
	if n.Kind == plan.Index {
		return k.indexedFields(fields)
	}
	if k.mayReorder(n, columnBatch) {
		return k.columns(fields, rest)
	}
	return nil
}

// interpreted runs groups of records on the kernel that reads a table of moves. It finishes
// with a group that overlaps the one before, as copying twice does no harm.
func (k *chooser) interpreted(fields []field, rest *routine) *routine {
	n, dir, m, group := k.n, k.dir, &k.config.level.Records, stridedGroup
	if n.Kind == plan.Index {
		group = indexedGroup
	}
	if m.Grid == nil || n.Kind == plan.Index && (n.Narrow == nil || m.List[dir] == nil) || !k.mayReorder(n, group) {
		return nil
	}
	moves := k.recordMoves(fields)
	t := &asm.Table{Size: n.Child.Size, Record: newRecordTable(moves)}
	name, bulk := "indexed ", func(dst, src unsafe.Pointer, first, count int) {
		dst, src = dir.listBase(dst, src, int(n.Narrow[first]))
		m.List[dir](dst, src, &n.Narrow[first], count, t)
	}
	if n.Kind == plan.Loop {
		t.DstStep, t.SrcStep = dir.sides(n.Stride, n.Child.Size)
		k.lookAhead(t, false)
		name, bulk = "strided ", func(dst, src unsafe.Pointer, _, count int) { m.Grid(dst, src, 1, count, t) }
	}
	return &routine{
		name: name + m.Name, cost: (moveCost+2/float32(group))*float32(len(moves)) + float32(n.Child.Size)/cacheLine, grain: grain(n),
		prefetch: [2]bool{t.DstAhead != 0, t.SrcAhead != 0}, accepts: func(count int) bool { return count >= group }, rest: rest,
		run: func(dst, src unsafe.Pointer, first, count int) {
			if count < group { // the end of a long run
				rest.forCount(count).run(dst, src, first, count)
				return
			}
			whole := count &^ (group - 1)
			if bulk(dst, src, first, whole); whole < count {
				last := first + count - group
				d, s := dir.between(n, first, last)
				bulk(unsafe.Add(dst, d), unsafe.Add(src, s), last, group)
			}
		},
	}
}

// recordMoves returns the moves for the fields in stream order.
func (k *chooser) recordMoves(fields []field) []asm.RecordMove {
	moves := make([]asm.RecordMove, 0, len(fields))
	for _, f := range fields {
		for at := 0; at < f.size; {
			class, width := f.nextMove(f.size - at)
			at = min(at, f.size-width)
			m := asm.RecordMove{Class: class}
			m.Dst, m.Src = k.dir.sides(f.memory+at, f.stream+at)
			if class == asm.MoveShuffled16 {
				m.Shuffle = swapShuffles[f.elem-elem.Swap2]
			}
			moves, at = append(moves, m), at+width
		}
	}
	return moves
}

// newRecordTable lists the moves class by class. A generic sort would add its code to every program.
func newRecordTable(moves []asm.RecordMove) *asm.RecordTable {
	listed := make([]asm.RecordMove, len(moves))
	t, next := &asm.RecordTable{Moves: &listed[0]}, 0
	for class := range asm.MoveClass(asm.NumMoveClasses) {
		for _, m := range moves {
			if m.Class == class {
				listed[next] = m
				next++
			}
		}
		if next > 0 {
			t.Last[class] = &listed[next-1]
		}
	}
	return t
}

// nextMove covers as much as it can of the left last bytes of f. It may reach
// back over bytes that have been moved, to finish in one.
func (f field) nextMove(left int) (asm.MoveClass, int) {
	switch {
	case f.elem == elem.Bool:
		return asm.MoveBool, 1
	case f.elem.IsSwap() && f.size >= 16 && left > f.elem.Size(), f.elem == elem.Swap16:
		return asm.MoveShuffled16, 16
	case f.elem.IsSwap():
		return asm.MoveSwapped2 - asm.MoveClass(f.elem-elem.Swap2), f.elem.Size()
	}
	class, width := asm.Move1, 1
	for width < asm.VectorSize && width < left && 2*width <= f.size {
		class, width = class-1, 2*width
	}
	return class, width
}

// columns runs a batch of records field by field, on the block kernels.
func (k *chooser) columns(fields []field, rest *routine) *routine {
	type column struct {
		grid     asm.GridKernel
		table    *asm.Table
		dst, src int
	}
	n, dir := k.n, k.dir
	dstStep, srcStep := dir.sides(n.Stride, n.Child.Size)
	var columns []column
	var cost float32
	for _, f := range fields {
		// Go has fast loops for swapped elements, but not for blocks of them.
		size := f.size
		if blockClass(k.config.level, asm.SwapBytes, size, -1) == nil && f.elem.IsSwap() && size <= longColumns*f.elem.Size() {
			size = f.elem.Size()
		}
		t := new(asm.Table)
		m := blockMover(k.config.level, dir, k.op, f.elem, size, t)
		t.DstStep, t.SrcStep = dstStep, srcStep
		for at := 0; at < f.size; at += size {
			d, s := dir.sides(f.memory+at, f.stream+at)
			columns, cost = append(columns, column{m.Grid, t, d, s}), cost+blockCost(k.op, f.elem, k.config.level, size)+0.25
		}
	}
	r := &routine{name: "strided records by column", cost: cost, grain: grain(n), accepts: func(count int) bool { return count > 1 }, rest: rest}
	r.run = func(dst, src unsafe.Pointer, _, count int) {
		for done := 0; done < count; done += columnBatch {
			for _, c := range columns {
				c.grid(unsafe.Add(dst, done*dstStep+c.dst), unsafe.Add(src, done*srcStep+c.src), 1, min(columnBatch, count-done), c.table)
			}
		}
	}
	return r
}

// indexedFields runs the records of an index list in order, without a walk.
func (k *chooser) indexedFields(fields []field) *routine {
	n, dir := k.n, k.dir
	apply := make([]blockFunc, len(fields))
	for i, f := range fields {
		apply[i] = portableBlock(dir, k.op, f.elem)
	}
	return &routine{name: "indexed portable records", cost: 6*float32(len(fields)) + float32(n.Child.Size)/16, grain: grain(n), run: func(dst, src unsafe.Pointer, first, count int) {
		for i := range count {
			memory, stream := n.Offset(first+i)-n.Offset(first), i*n.Child.Size
			for j, f := range fields {
				d, s := dir.sides(memory+f.memory, stream+f.stream)
				apply[j](unsafe.Add(dst, d), unsafe.Add(src, s), f.size)
			}
		}
	}}
}
