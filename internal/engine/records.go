package engine

import (
	"unsafe"

	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/kernel/asm"
	"github.com/ddt/ddt/internal/nest"
)

// maxRecordSize is where fields get long enough to run one by one.
const maxRecordSize = 1024

// records is the candidate that runs groups of small turns on the kernel which reads a table of moves.
func (k *chooser) records(rest *routine) *routine {
	m, place, group := &k.kernels.Records, placement(k.p), kernel.StridedGroup
	if place != kernel.InGrid {
		group = kernel.IndexedGroup
	}
	p, ok := k.p.Unrolled(1, maxTabledFields)
	if !ok || len(p.Fields) == 1 || p.ItemSize(nest.Dst) > maxRecordSize || !suitsTables(&p) || m.Grid == nil ||
		place != kernel.InGrid && (m.List[place] == nil || !hasListKernel(&p)) || !mayReorder(&p, group) {
		return nil
	}
	table, moves := kernel.RecordTable(p.Fields)
	t := &asm.Table{Size: p.ItemSize(nest.Dst), DstStep: p.Axes[0].Dst, SrcStep: p.Axes[0].Src, Record: table}
	r := &routine{name: "indexed " + m.Name, cost: (moveCost+2/float32(group))*float32(moves) + float32(t.Size)/cacheLine}
	r.run = func(c *call, at Operands, first, count int) {
		m.List[place](at.Dst, at.Src, c.listAt(first), count&-group, t)
	}
	if place == kernel.InGrid {
		r.name, r.run = "strided "+m.Name, func(_ *call, at Operands, _, count int) { m.Grid(at.Dst, at.Src, 1, count&-group, t) }
		k.lookAhead(r, t)
	}
	return k.endWithOverlap(r, group, r.run, rest)
}

// fewRecords is the candidate for what would otherwise go item by item. Plain Go reads their moves.
func (k *chooser) fewRecords(rest *routine) *routine {
	p, a := k.p, k.p.Axes[0]
	hasLongFields := p.ItemSize(nest.Dst) > max(maxRecordSize, asm.LaneSize*len(p.Fields))
	if k.count >= fewTurns || len(p.Axes) > 1 || len(p.Fields) == 1 || hasLongFields || !suitsTables(p) {
		return nil
	}
	moves := kernel.RecordMoves(p.Fields)
	r := &routine{name: "move by move", accepts: func(count int) bool { return count < fewTurns }, rest: rest}
	for _, m := range moves {
		r.cost += 2 * moveCost
		if m.Class == asm.MoveShuffled16 {
			r.cost += 16 * moveCost
		}
	}
	r.run = func(_ *call, at Operands, _, count int) {
		for i := range count {
			kernel.MoveRecord(moves, unsafe.Add(at.Dst, i*a.Dst), unsafe.Add(at.Src, i*a.Src))
		}
	}
	return r
}
