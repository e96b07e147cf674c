package program

import (
	"fmt"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/nest"
)

const (
	// A tile has at most tileBytes, and tileAccesses on each side. That leaves room for
	// a full load of groups, and keeps a thread's loads in registers.
	tileBytes    = 16 << 10
	tileAccesses = 32 * Threads
)

// tilesKernel returns kernels/tiles.cl, if j is a transposition.
func (j *jointNest) tilesKernel() (Kernel, bool) {
	axes := j.axes[:j.depth]
	x, y := finest(axes)
	all := MaxWidth | j.block | j.to.phase | j.from.phase
	for _, a := range axes {
		all |= a.Dst | a.Src
	}
	width := lowestBit(all)
	if x == y || j.block >= tiledBelow || j.to.fields != "" || j.from.fields != "" ||
		width%j.to.elem.Size() != 0 || width%j.from.elem.Size() != 0 {
		return Kernel{}, false
	}
	toItems, fromItems := 1, 1
	if width == j.block {
		toItems = j.itemsInWord(x, j.to.phase, func(a nest.Axis) int { return a.Dst })
		fromItems = j.itemsInWord(y, j.from.phase, func(a nest.Axis) int { return a.Src })
	}

	// A matrix that is short one way gets tiles that are long the other way.
	items := floorPowerOfTwo(min(tileBytes, tileAccesses*width*min(toItems, fromItems)) / j.block)
	side := 1 << (ceilLog2(items) / 2)
	tileY := min(axes[y].Count, floorPowerOfTwo(items/min(axes[x].Count, side)))
	tileX := min(axes[x].Count, floorPowerOfTwo(items/tileY))
	padding := arith.CeilDiv(j.block, WordSize) * WordSize

	s := newSource(width)
	s.define("LANES", j.block/width).define("TILE_X", tileX).define("TILE_Y", tileY).define("PADDING", padding)
	s.define("TO_X", axes[x].Dst).define("TO_Y", axes[y].Dst).define("TO_ITEMS", toItems).define("TO_ELEMENT", int(elementCode(j.to.elem)))
	s.define("FROM_X", axes[x].Src).define("FROM_Y", axes[y].Src).define("FROM_ITEMS", fromItems).define("FROM_ELEMENT", int(elementCode(j.from.elem)))
	s.sharedBytes = tileX*tileY*j.block + tileX/toItems*padding
	g := grid{axes: axes, x: x, y: y}
	g.perTile[x], g.perTile[y] = tileX, tileY
	return g.kernel(s, fmt.Sprint("tiles", width), "tiles"), true
}

// itemsInWord returns how many blocks one access takes along an axis of a side.
func (j *jointNest) itemsInWord(along, phase int, stride func(nest.Axis) int) int {
	all := phase | j.axes[along].Count*j.block
	for i, a := range j.axes[:j.depth] {
		if i != along {
			all |= stride(a)
		}
	}
	if WordSize%j.block != 0 || stride(j.axes[along]) != j.block || all%WordSize != 0 {
		return 1
	}
	return WordSize / j.block
}
