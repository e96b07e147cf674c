package amd64

import (
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"

	"github.com/ddt/ddt/internal/kernel/gen/catalog"
)

// A moveFunc emits one load and one store of a power of two of bytes.
type moveFunc func(width int, dst, src mem)

// An action is a way to move bytes that may be repeated on the same ones, so that
// moves can overlap.
type action struct {
	constant, name string
	least          int // the smallest block
	setup          func(t gp) moveFunc
}

func (g *generator) actions() []action {
	return []action{
		{"CopyBytes", "copy", 1, func(gp) moveFunc { return g.move }},
		{"SwapBytes", "swap", 2, func(t gp) moveFunc {
			shuffle := g.YMM()
			g.VBROADCASTI128(at(g.load(field(t, "Table_Swap"))), shuffle)
			return func(width int, dst, src mem) { g.moveShuffled(width, dst, src, shuffle) }
		}},
	}
}

func (g *generator) move(width int, dst, src mem) {
	if width <= 8 {
		r := g.GP64()
		g.loadInteger(width, src, r)
		g.storeInteger(width, r, dst)
		return
	}
	v, move := g.vector(width)
	move(src, v)
	move(v, dst)
}

func (g *generator) loadInteger(width int, from mem, r gp) {
	switch width {
	case 1:
		g.MOVBLZX(from, r.As32())
	case 2:
		g.MOVWLZX(from, r.As32())
	case 4:
		g.MOVL(from, r.As32())
	default:
		g.MOVQ(from, r)
	}
}

func (g *generator) storeInteger(width int, r gp, to mem) {
	switch width {
	case 1:
		g.MOVB(r.As8(), to)
	case 2:
		g.MOVW(r.As16(), to)
	case 4:
		g.MOVL(r.As32(), to)
	default:
		g.MOVQ(r, to)
	}
}

// vector returns a register, and the instruction that loads or stores width bytes
// of it.
func (g *generator) vector(width int) (vec, func(from, to operand.Op)) {
	switch width {
	case 4:
		return g.XMM(), g.VMOVD
	case 8:
		return g.XMM(), g.VMOVQ
	case 16:
		return g.XMM(), g.VMOVDQU
	case 32:
		return g.YMM(), g.VMOVDQU
	default:
		return g.ZMM(), func(from, to operand.Op) { g.VMOVDQU64(from, to) }
	}
}

func (g *generator) moveShuffled(width int, dst, src mem, shuffle vec) {
	if width == 2 {
		g.moveSwapped(width, dst, src)
		return
	}
	mask := shuffle.AsX()
	if width == 32 {
		mask = shuffle.AsY()
	}
	v, move := g.vector(width)
	move(src, v)
	g.VPSHUFB(mask, v, v)
	move(v, dst)
}

// moveSwapped moves one element of 2, 4 or 8 bytes. It spells out MOVBE, for which
// avo has outdated names.
func (g *generator) moveSwapped(width int, dst, src mem) {
	r := g.GP64()
	g.loadInteger(width, src, r)
	from := map[int]operand.Op{2: r.As16(), 4: r.As32(), 8: r}[width]
	g.Instruction(&ir.Instruction{
		Opcode:   map[int]string{2: "MOVBEW", 4: "MOVBEL", 8: "MOVBEQ"}[width],
		Operands: []operand.Op{from, dst}, Inputs: []operand.Op{from}, Outputs: []operand.Op{dst},
	})
}

// A sizeClass covers a block with whole moves of one width and, unless its size
// is fixed, the last bytes, which may overlap those.
type sizeClass struct{ least, most, width, whole, last int }

func (g *generator) blockClasses() {
	copies, swaps := g.actions()[0], g.actions()[1]
	for _, class := range []sizeClass{
		{1, 1, 1, 1, 0}, {2, 2, 2, 1, 0}, {4, 4, 4, 1, 0}, {8, 8, 8, 1, 0}, {16, 16, 16, 1, 0},
		{3, 3, 2, 1, 1}, {5, 7, 4, 1, 4}, {9, 15, 8, 1, 8}, {17, 32, 16, 1, 16}, {33, 64, 32, 1, 32}, {65, 128, 32, 2, 64},
	} {
		g.blockClass(copies, class.least, class.most, g.fixedBody(copies, class), catalog.Directions...)
		if class.most%2 == 0 || class.least < class.most {
			g.blockClass(swaps, class.least, class.most, g.fixedBody(swaps, class))
		}
	}
	g.blockClass(copies, 129, catalog.Unbounded, g.longBody(copies, 32), catalog.Directions...)
	g.blockClass(swaps, 129, catalog.Unbounded, g.longBody(swaps, 32))
}

func (g *generator) wideBlockClasses() {
	a := g.actions()[0]
	for _, class := range []sizeClass{{65, 128, 64, 1, 64}, {129, 192, 64, 2, 64}, {193, 256, 64, 3, 64}} {
		g.blockClass(a, class.least, class.most, g.fixedBody(a, class))
	}
	g.blockClass(a, 257, catalog.Unbounded, g.longBody(a, 64), catalog.Directions...)
}

func (g *generator) blockClass(a action, least, most int, b body, lists ...catalog.Direction) {
	g.level.AddBlocks(a.constant, least, most, g.mover(a.name+" "+catalog.Sizes(least, most), b, lists...))
}

func (g *generator) fixedBody(a action, class sizeClass) body {
	// Only the commonest sizes get loops that prefetch. The generated tier has them for all.
	prefetches := a.least == 1 && class.least >= 4 && class.most <= 64 && class.least != 5
	b := body{unroll: min(max(64/class.most, 1), 2), noPrefetch: !prefetches, listPrefetch: prefetches && class.most <= 32}
	if class.least == class.most {
		b.size, b.unroll, b.simple = class.least, 4, true
	}
	b.setup = func(t, _, _ gp) func(dst, src mem) {
		move := a.setup(t)
		var size gp
		if b.size == 0 {
			size = g.load(field(t, "Table_Size"))
		}
		return func(dst, src mem) {
			for i := range class.whole {
				move(class.width, dst.Offset(i*class.width), src.Offset(i*class.width))
			}
			switch {
			case class.last == 0:
			case b.size > 0:
				move(class.last, dst.Offset(b.size-class.last), src.Offset(b.size-class.last))
			default:
				dst, src = g.plain(dst).Idx(size, 1), g.plain(src).Idx(size, 1)
				for back := class.last; back > 0; back -= class.width {
					move(class.width, dst.Offset(-back), src.Offset(-back))
				}
			}
		}
	}
	return b
}

// longBody loops over a block of more than four vectors.
func (g *generator) longBody(a action, width int) body {
	return body{unroll: 1, noPrefetch: true, setup: func(t, _, _ gp) func(dst, src mem) {
		move := a.setup(t)
		last := g.load(field(t, "Table_Size"))
		g.SUBQ(imm(width), last)
		return func(dst, src mem) {
			dst, src = g.plain(dst), g.plain(src)
			i := g.GP64()
			moves := func(count int) {
				for k := range count {
					move(width, dst.Idx(i, 1).Offset(k*width), src.Idx(i, 1).Offset(k*width))
				}
				g.ADDQ(imm(count*width), i)
			}
			if a.least == 1 {
				// Go on from where stores no longer straddle cache lines.
				move(width, dst, src)
				g.LEAQ(dst, i)
				g.NOTQ(i)
				g.ANDQ(imm(width-1), i)
				g.INCQ(i)
			} else {
				g.XORL(i.As32(), i.As32())
			}
			limit, single, done := g.address(at(last).Offset(-3*width)), g.label("vectors"), g.label("last")
			g.CMPQ(i, limit)
			g.JGE(single)
			loop := g.here("lines")
			moves(4)
			g.CMPQ(i, limit)
			g.JL(loop)
			g.mark(single)
			g.CMPQ(i, last)
			g.JGE(done)
			moves(1)
			g.JMP(single)
			g.mark(done)
			move(width, dst.Idx(last, 1), src.Idx(last, 1))
		}
	}}
}
