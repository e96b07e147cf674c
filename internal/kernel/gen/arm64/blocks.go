package arm64

import "github.com/ddt/ddt/internal/kernel/gen/catalog"

// swapShuffle is the vector register that holds Table.Swap.
const swapShuffle = 31

// Blocks of one word or less are left to Go, which compiles to the same loop.
func (g *generator) blockClasses() {
	for _, class := range []struct {
		action, name string
		widths       []int
	}{{"CopyBytes", "copy", []int{16, 32}}, {"SwapBytes", "swap", []int{4, 8, 16, 32}}} {
		swaps := class.name == "swap"
		add := func(least, most int, b body) {
			description := class.name + " " + catalog.Sizes(least, most)
			g.level.AddBlocks(class.action, least, most, g.level.Mover(description, g.grid(description, b), nil))
		}
		for _, width := range class.widths {
			add(width, width, body{g.blockSetup(swaps, width), func() { g.move(swaps, width, dst, src) }})
			add(width+1, 2*width-1, body{g.blockSetup(swaps, width), func() {
				g.move(swaps, width, dst, src)
				g.moveLast(swaps, width)
			}})
		}
		add(64, catalog.Unbounded, body{g.blockSetup(swaps, 32), func() { g.long(swaps) }})
	}
}

// last holds the offset of a block's last move.
const last = "R11"

func (g *generator) blockSetup(swaps bool, width int) func() {
	return func() {
		g.op("MOVD", field("Size"), last)
		g.op("SUB", imm(width), last)
		if swaps {
			g.op("MOVD", field("Swap"), "R12")
			g.op("FMOVQ", at("R12", 0), whole(swapShuffle))
		}
	}
}

func (g *generator) move(swaps bool, width int, to, from string) {
	load, store, registers := "FLDPQ", "FSTPQ", "(F0, F1)"
	if width < 32 {
		load = map[int]string{4: "FMOVS", 8: "FMOVD", 16: "FMOVQ"}[width]
		store, registers = load, whole(0)
	}
	g.op(load, at(from, 0), registers)
	for i := 0; swaps && 16*i < width; i++ {
		g.op("VTBL", bytes(swapShuffle), "["+bytes(i)+"]", bytes(i))
	}
	g.op(store, registers, at(to, 0))
}

func (g *generator) moveAt(swaps bool, width int, offset string) {
	g.op("ADD", offset, dst, "R12")
	g.op("ADD", offset, src, "R13")
	g.move(swaps, width, "R12", "R13")
}

func (g *generator) moveLast(swaps bool, width int) { g.moveAt(swaps, width, last) }

func (g *generator) long(swaps bool) {
	const done = "R14"
	g.op("MOVD", "ZR", done)
	g.mark("vectors")
	g.moveAt(swaps, 32, done)
	g.op("ADD", imm(32), done)
	g.op("CMP", last, done)
	g.op("BLT", "vectors")
	g.moveLast(swaps, 32)
}
