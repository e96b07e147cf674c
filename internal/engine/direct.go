package engine

import (
	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/kernel/asm"
	"github.com/ddt/ddt/internal/nest"
)

// This file runs a Problem as it stands, with nothing prepared and nothing allocated. Counts and
// strides are all arguments here, so this is also what a shape that never comes again runs on.

// A method is a way to do that.
type method uint8

const (
	inBlocks method = iota
	inRaggedBlocks
	inShiftedBlocks
	byDoubling
	inTiles // or else in blocks or in turns
	inTurns
	inItems
	inColumns
	inOneRow
	throughBuffer
)

const (
	// fewItems is the count of blocks below which a call of a kernel does not pay.
	fewItems = 8
	// fewTurns is the count below which a call for each field costs more than going item by item.
	fewTurns = 32
	// longTurn is the blocks of a turn beside which solving it by itself counts for little.
	longTurn = 2048
	// longRow is the same for one axis whose blocks lie so close that vectors take several at once.
	longRow = 96
)

// methodFor picks the method by plain conditions, which end in the one that can run anything.
func (c *call) methodFor(p *nest.Problem, count int) method {
	f := &p.Fields[0]
	switch {
	case p.IsRagged():
		return inRaggedBlocks
	case p.Has(nest.Overlaps):
		if len(p.Fields) == 1 && p.OnlyMoves() && f.To == elem.Byte && (f.Count >= 2*cacheLine || p.IsDense()) {
			return inShiftedBlocks
		}
		if p.Has(nest.Converts) && !hasColumns(p) && isOneRow(p) {
			return inOneRow
		}
		return throughBuffer
	case gathersFields(p, count):
		return throughBuffer
	case hasColumns(p):
		return methodForFields(p, count)
	case p.Has(nest.Listed) && !hasListKernel(p) && nest.Turns(p.Axes[1:]) < fewItems && f.Size(nest.Dst) <= longBlock:
		return inItems
	case p.Has(nest.Listed) && !hasListKernel(p):
		return inTurns
	case p.Has(nest.Listed):
		return inBlocks
	case p.Has(nest.Converts) && isOneRow(p):
		return inOneRow
	case p.Has(nest.Converts|nest.Swapped) || p.Op != elem.Replace && c.gainsByBuffer(p, count):
		return throughBuffer
	case repeatsBlock(p, count):
		return byDoubling
	case len(p.Axes) == 1:
		return inBlocks
	case p.Op == elem.Replace && count*nest.Turns(p.Axes[1:])*f.Size(nest.Dst) >= minPlane && transposes(p):
		return inTiles
	}
	return inOrder(p)
}

func methodForFields(p *nest.Problem, count int) method {
	interprets := !p.Has(nest.Converts|nest.Swapped|nest.Columns) && p.Op < elem.MinLoc && p.ItemSize(nest.Dst) <= longBlock
	switch {
	case !interprets && p.Has(nest.Listed):
		return inTurns
	case !interprets:
		return inColumns
	case p.Has(nest.Listed) || count*nest.Turns(p.Axes[1:]) < fewTurns || !mayReorder(p, min(count, 1024)):
		return inItems
	}
	return inColumns
}

// inOrder takes one field, in several axes whose order stays.
func inOrder(p *nest.Problem) method {
	last := &p.Axes[len(p.Axes)-1]
	isClose := max(arith.Abs(last.Dst), arith.Abs(last.Src)) <= asm.VectorSize
	if isClose && last.Count >= longRow || len(p.Axes) > 2 && nest.Turns(p.Axes[1:]) >= longTurn {
		return inTurns
	}
	return inBlocks
}

// gainsByBuffer reports whether a reduction is faster on dense rows than where its elements lie.
func (c *call) gainsByBuffer(p *nest.Problem, count int) bool {
	f := &p.Fields[0]
	if count*nest.Turns(p.Axes[1:])*f.Count < 8*leastRow || p.IsDense() {
		return false
	}
	var room nest.Room
	q := room.With(p, count)
	if q.Finest(nest.Dst) < 0 || !q.IsDisjoint() {
		return false
	}
	// Vectors gather short elements and rows faster than plain Go combines them.
	b := blockOf(p)
	isInGo := b.Action() == asm.OtherAction && c.hasVectors() && b.Size <= shortRow &&
		(q.Fills(nest.Dst) || f.Count > 1 && f.Count < leastRow && q.Repeats() == 0)
	cost := c.blockCost(b, kernel.InGrid) / moveCost
	getsCode := c.generates() && len(p.Axes) > 1 && inOrder(p) == inTurns
	if isInGo && (b.Size < 4 || f.Count > 1 || cost > 2 && !getsCode) || cost > 4*float32(f.Count) {
		return true
	}
	return transposes(&q) && q.Repeats() < 2 && f.Size(nest.Dst) < asm.VectorSize && q.Axes[q.Finest(nest.Dst)].Count*f.Count > 2
}

// runBy does count turns of p by a method, as a runner does.
func (c *call) runBy(m method, p *nest.Problem, at Operands, first, count int) {
	switch m {
	case inBlocks:
		c.inBlocks(p, at, first, count)
	case inRaggedBlocks:
		c.inRaggedBlocks(p, at, first, count)
	case inShiftedBlocks:
		c.shiftBlocks(p, at, count)
	case byDoubling:
		c.byDoubling(p, at, count)
	case inTiles:
		if !c.inTiles(p, at, count) {
			c.runBy(inOrder(p), p, at, first, count)
		}
	case inTurns:
		c.inTurns(p, at, first, count)
	case inItems:
		c.inItems(p, at, first, count)
	case inColumns:
		c.inColumns(p, at, first, count)
	case inOneRow:
		if start := at.Plus(p.Fields[0].Distance); p.Has(nest.Overlaps) && start.Dst != start.Src {
			c.throughBuffer(p, at, count)
		} else {
			c.inOneRow(p, at, count)
		}
	case throughBuffer:
		c.throughBuffer(p, at, count)
	}
}

// describe returns the name of what a method does, and its cycles for a turn of the first axis.
func (c *call) describe(m method, p *nest.Problem, count int) (name string, cost float32) {
	switch m {
	case inBlocks:
		name, cost = c.describeBlocks(p, count)
	case inRaggedBlocks:
		return c.describeRagged(p)
	case inShiftedBlocks:
		return "memmove", 0
	case byDoubling:
		cost = float32(nest.Turns(p.Axes[1:])*p.ItemSize(nest.Dst)) / asm.VectorSize
		if rank := len(p.Axes); rank > 1 && !isOneValue(p) {
			cost += 5 * callCost * float32(nest.Turns(p.Axes[1:rank-1]))
		}
		return "doubling", cost
	case inTiles:
		if name, cost, ok := c.describeTiles(p, count); ok {
			return name, cost
		}
		return c.describe(inOrder(p), p, count)
	case inTurns:
		// A routine for all of p is preferred, unless the turns are so long that their calls do not count.
		name, cost = "turn by turn", plainCost(p)+callCost
		if cost > longTurn {
			cost /= 3
		}
	case inItems:
		name, cost = "field by field", 3*plainCost(p)
		if p.Op != elem.Replace {
			cost += callCost * float32(len(p.Fields)*nest.Turns(p.Axes[1:]))
		}
	case inColumns:
		name, cost = "column by column", plainCost(p)+2*callCost*float32(len(p.Fields))/float32(min(count, max(columnBatch(p), 1)))
	case inOneRow, throughBuffer:
		return c.describeBuffer(p, count)
	}
	return name, cost + jumpCost(p)
}

// direct returns the routine that does no more than a cold call does, which is what every candidate must beat.
func (k *chooser) direct() *routine {
	p, hot := k.p, k.count
	m := k.methodFor(p, hot)
	if k.style == inGivenOrder && (m == inTiles || m == throughBuffer && !p.Has(nest.Converts|nest.Swapped|nest.Overlaps)) {
		m = inOrder(p)
	}
	r := new(routine)
	if m == throughBuffer {
		r = k.staged()
	}
	staged := r.run
	r.run = func(c *call, at Operands, first, count int) {
		switch {
		case count != hot:
			c.runBy(c.methodFor(p, count), p, at, first, count)
		case staged != nil:
			staged(c, at, first, count)
		default:
			c.runBy(m, p, at, first, count)
		}
	}
	r.name, r.cost = k.describe(m, p, hot)
	r.cost += callCost / float32(hot)
	return r
}
