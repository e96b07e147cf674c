package engine

import (
	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/kernel/asm"
	"github.com/ddt/ddt/internal/nest"
)

// This file runs a transposition plane by plane, each in tiles.

const (
	// minPlane is the least bytes of a plane that repay setting it up.
	minPlane = 512
	// lineRun is how much of each line a tile of the caches takes.
	lineRun = 512
	// farLineRun is the same beyond the caches, where the hardware prefetches.
	farLineRun = 2048
	// tlbPages is what the first TLB holds on any CPU.
	tlbPages = 64
)

// transposes reports whether the two sides of one field lie closest along unlike axes, and so close
// that they share cache lines.
func transposes(p *nest.Problem) bool {
	if len(p.Axes) < 2 || len(p.Fields) > 1 || p.Has(nest.Listed|nest.Overlaps|nest.Checks) {
		return false
	}
	across, along := p.Finest(nest.Dst), p.Finest(nest.Src)
	return across != along && min(across, along) >= 0 &&
		max(p.Fields[0].Size(nest.Dst), arith.Abs(p.Axes[across].Dst), arith.Abs(p.Axes[along].Src)) < 2*cacheLine
}

// asPlanes puts the axes of a plain transposition in the order that suits memory, with the finest of
// the source and then that of the destination last. It reports false for any other Problem.
func asPlanes(p *nest.Problem) bool {
	if !p.OnlyMoves() || p.Fields[0].To != p.Fields[0].From || !transposes(p) || p.Repeats() > 0 || !p.IsDisjoint() {
		return false
	}
	p.Sort(nest.Dst)
	p.FuseAxes()
	along := p.Finest(nest.Src)
	if along == len(p.Axes)-1 {
		return false
	}
	p.MoveAxis(along, len(p.Axes)-2)
	return true
}

// planes are a transposition, ready to run.
type planes struct {
	room  nest.Room
	outer []nest.Axis
	tiling
}

// set reports false if tiles cannot help count turns of p.
func (t *planes) set(c *call, p *nest.Problem, count int, aligned bool) bool {
	q := t.room.With(p, count)
	if !asPlanes(&q) {
		return false
	}
	rank := len(q.Axes)
	t.outer, t.dst, t.src = q.Axes[:rank-2], p.Fields[0].Dst, p.Fields[0].Src
	along, across := &q.Axes[rank-2], &q.Axes[rank-1]
	ok := t.transpose(c, blockOf(p), axis{along.Count, along.Dst, along.Src}, axis{across.Count, across.Dst, across.Src},
		rank > 2, aligned)
	if ok && rank > 2 && t.rows.count == 1 && t.cols.count <= t.across*t.width {
		// Short rows of channels, as of a cropped image, go many to a call, and each asks for a later one.
		rows := &q.Axes[rank-3]
		t.outer, t.rows, t.down = t.outer[:rank-3], axis{rows.Count, rows.Dst, rows.Src}, t.across*t.width/t.cols.count
		t.table.SrcAhead = 2 * rows.Src
	}
	return ok
}

func (t *planes) run(at Operands) { eachTurn(t.outer, at, t.tiling.run) }

func isAligned(at Operands) bool { return (uintptr(at.Dst)|uintptr(at.Src))%cacheLine == 0 }

// inTiles is the method for a transposition. It does nothing and reports false if tiles cannot help.
func (c *call) inTiles(p *nest.Problem, at Operands, count int) bool {
	var t planes
	ok := t.set(c, p, count, isAligned(at))
	if ok {
		t.run(at)
	}
	return ok
}

// describeTiles returns the name of what inTiles does, and its cycles for a turn of the first axis.
func (c *call) describeTiles(p *nest.Problem, count int) (name string, cost float32, ok bool) {
	var t planes
	if !t.set(c, p, count, false) {
		return "", 0, false
	}
	turn := float32(nest.Turns(p.Axes[1:])) * float32(p.Fields[0].Size(nest.Dst))
	return t.name, t.cost*turn + callCost*float32(nest.Turns(t.outer))/float32(count), true
}

// tiles is the candidate that keeps the tiling of the hot count, for aligned memory and for other.
func (k *chooser) tiles(rest *routine) *routine {
	name, cost, ok := k.describeTiles(k.p, k.count)
	if !ok || k.style == inGivenOrder {
		return nil
	}
	kept := new([2]planes)
	kept[0].set(k.call, k.p, k.count, false)
	kept[1].set(k.call, k.p, k.count, true)
	return k.onlyHot(&routine{name: name, cost: cost, run: func(_ *call, at Operands, _, _ int) {
		if isAligned(at) {
			kept[1].run(at)
		} else {
			kept[0].run(at)
		}
	}}, rest)
}

// transpose sets g to run a plane. along runs along the lines of the source, and across along the
// destination's. It reports false if tiles cannot help.
func (g *tiling) transpose(c *call, b kernel.Block, along, across axis, isStacked, aligned bool) bool {
	size := b.Size
	if along.count*across.count*size < minPlane {
		return false
	}
	if along.src < 0 {
		g.reverse(&along)
	}
	if across.dst < 0 {
		g.reverse(&across)
	}
	g.table.DstLine, g.table.SrcLine = along.dst, across.src
	if b.To == elem.Byte && along.src == size && across.dst == size {
		if g.interleave(c, along, across, size) {
			return true
		}
		for i := range c.kernels.Tiles {
			class := &c.kernels.Tiles[i]
			if class.Size == size && class.Height <= across.count && class.Width <= along.count {
				g.inRegisters(class, along, across, isStacked, c.level == large, aligned)
				return true
			}
		}
	}
	if min(arith.Abs(across.src), arith.Abs(along.dst)) <= asm.VectorSize && c.hasVectors() {
		return false // A few channels, which shuffles take one by one.
	}
	g.name, g.cost = "transposition in blocks", c.blockCost(b, kernel.InGrid)/float32(size)
	g.kernel, g.rows, g.cols, g.height, g.width = c.kernels.Mover(b, kernel.InGrid, &g.table).Grid, along, across, 1, 1
	if across.count < min(along.count, 8) {
		g.rows, g.cols = across, along
	}
	g.down, g.across = max(lineRun/size, 8), 8
	if g.rows.count < 8 {
		g.across = lineRun
	}
	return true
}

// reverse makes an axis run from its last iteration.
func (g *tiling) reverse(a *axis) {
	g.dst, g.src = g.dst+(a.count-1)*a.dst, g.src+(a.count-1)*a.src
	a.dst, a.src = -a.dst, -a.src
}

// interleave sets g to interleave or deinterleave a plane, if one of its sides is a few interleaved channels.
func (g *tiling) interleave(c *call, along, across axis, size int) bool {
	name, channels, frames := "deinterleaving", along.count, across
	deinterleaves := across.src == channels*size && channels <= asm.MaxChannels && frames.count*size >= asm.VectorSize
	if !deinterleaves {
		name, channels, frames = "interleaving", across.count, along
		if along.dst != channels*size || channels > asm.MaxChannels || frames.count*size < asm.VectorSize {
			return false
		}
	}
	g.kernel, g.table.Interleave = c.kernels.Interleaver(size, channels, deinterleaves)
	if g.kernel == nil {
		return false
	}
	g.name, g.cost = name, float32(min(max(channels, 3), 4))/asm.VectorSize
	g.rows.count, g.height, g.down = 1, 1, 1
	g.cols, g.width, g.across = frames, asm.VectorSize/size, maxTouched/(2*asm.VectorSize*asm.MaxChannels)
	return true
}

// inRegisters chooses the order of the tiles in a plane whose lines are dense on
// both sides.
func (g *tiling) inRegisters(class *asm.TileClass, along, across axis, isStacked, isLarge, aligned bool) {
	size := class.Size
	g.name, g.cost = "transposition in tiles", 3/float32(min(class.Height*size, asm.VectorSize))
	g.kernel, g.rows, g.cols, g.height, g.width = class.Grid, across, along, class.Height, class.Width
	bytes, run := along.count*across.count*size, lineRun
	switch cached := min(linesCached(across.src), linesCached(along.dst)); {
	case bytes >= 4<<20 || isLarge:
		run = farLineRun
	case isStacked && bytes <= leastFirstLevel:
		g.inBands(class, along, across)
		return
	case bytes <= leastFirstLevel || across.count <= 32 || cached <= 32 && along.count*size < lineRun:
		run = max(run, leastFirstLevel/2/across.count)
	case cached <= 32 && !aligned:
		// Only narrow strips come back in time for the lines that tiles share.
		run = max(cacheLine, min(32*size, 2*cacheLine))
	case cached <= 16 && size >= 4 && along.count >= 32:
		g.cell = cacheLine / size
	default:
		g.inBands(class, along, across)
		return
	}
	g.across, g.down = run/(size*class.Width), max(maxTouched/4/run/class.Height, 1)
}

// inBands reads a band of source lines side by side, to write longer runs. The band keeps to
// half of the first cache level, and to the first TLB.
func (g *tiling) inBands(class *asm.TileClass, along, across axis) {
	linesInPage := min(max(pageSize/max(arith.Abs(across.src), 1), 1), 4)
	band := min(max(linesCached(across.src)/2, 16, cacheLine/class.Size), tlbPages*linesInPage)
	g.rows, g.cols, g.height, g.width = along, across, class.Width, class.Height
	g.across, g.down = max(band/class.Height, 1), max(maxTouched/4/max(band, class.Height)/(class.Width*class.Size), 1)
}
