package engine

import (
	"math"
	"slices"
	"sync"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/kernel/asm"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/nest"
)

// An offsetList serves a long list of indices, a part at a time.
type offsetList [1024]int32

var offsetLists = sync.Pool{New: func() any { return new(offsetList) }}

// RunIndexed does a Problem whose first axis follows some indices on one side, the table's. There the
// stride is that of the table, which has so many rows. It may change p.
func RunIndexed[I kernel.Integer](p *nest.Problem, at Operands, table nest.Side, rows int, indices []I, a *kernel.Arithmetic) {
	pitch, c := p.Axes[0].On(table), active().newCall(a)
	var few [fewBlocks]int32
	offsets := mem.OnStack(&few)[:]
	if len(indices) > len(few) {
		many := offsetLists.Get().(*offsetList)
		defer offsetLists.Put(many)
		offsets = many[:]
	}
	c.list = &offsets[0]
	if b, ok := rowOf(p, 1-table); ok && isShortList(b, len(indices)) && uint64(rows)*uint64(arith.Abs(pitch)) <= math.MaxInt32 {
		kernel.ScaleIndices(offsets, indices, int32(pitch))
		c.inOneList(b, at.Plus(p.Origin).Plus(p.Fields[0].Distance), kernel.Placement(1-table), 0, len(indices))
		return
	}
	p.Axes[0].Count = rows
	lo, hi := p.Bounds(table)
	// Axes that lie farther apart in the table than its rows do go around the list.
	outer := 0
	isWider := func(a nest.Axis) bool { return arith.Abs(a.On(table)) > arith.Abs(pitch) && a.Dst != 0 }
	if len(indices) >= fewItems && slices.ContainsFunc(p.Axes, isWider) &&
		(table == nest.Dst && p.IsDisjoint() || table == nest.Src && isDisjointWith(p, len(indices))) {
		for i := 1; i < len(p.Axes); i++ {
			if isWider(p.Axes[i]) {
				p.MoveAxis(i, outer)
				outer++
			}
		}
	}
	var list part
	around := p.Axes[:outer]
	list.Axes, list.Fields, list.Op, list.Origin, list.Flags = p.Axes[outer:], p.Fields, p.Op, p.Origin, nest.ListedDst<<table
	list.Axes[0].Set(table, 0)
	list.Fuse()

	size := nest.Turns(list.Axes[1:]) * list.ItemSize(nest.Dst)
	c.level = min(c.levelOf(0, min(int64(hi-lo), int64(len(indices))*int64(size+cacheLine))), beyondSecondLevel)
	step, chunk := list.Axes[0].Distance, len(offsets)
	isNarrow := hi-lo <= math.MaxInt32
	if !isNarrow {
		chunk = 1
	}
	for done := 0; done < len(indices); done += chunk {
		some := indices[done:min(done+chunk, len(indices))]
		start := step.Times(done)
		if isNarrow {
			kernel.ScaleIndices(offsets, some, int32(pitch))
		} else {
			start.Set(table, int(some[0])*pitch)
		}
		list.Axes[0].Count = len(some)
		eachTurn(around, at.Plus(start), func(at Operands) { c.solve(&list, at) })
	}
}

// isShortList reports whether so many blocks are moved sooner than a better way is found. Plain Go is slow enough
// for that to pay early.
func isShortList(b kernel.Block, count int) bool {
	return b.Size <= shortBlock && (count <= fewTurns || count <= 2*fewBlocks && b.Action() != asm.OtherAction)
}

// rowOf returns a turn of p as one block, if it is that, and the turns have no gaps on one side.
func rowOf(p *nest.Problem, dense nest.Side) (b kernel.Block, ok bool) {
	b, row := blockOf(p), &p.Axes[len(p.Axes)-1]
	ok = len(p.Axes) == 2 && row.Dst == b.Size && row.Src == b.Size
	b.Size *= row.Count
	return b, ok && p.Axes[0].On(dense) == b.Size
}

func isDisjointWith(p *nest.Problem, count int) bool {
	p.Axes[0].Count = count
	return p.Axes[0].Dst != 0 && p.IsDisjoint()
}
