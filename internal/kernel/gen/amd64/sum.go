package amd64

import (
	"github.com/mmcloughlin/avo/operand"

	"github.com/ddt/ddt/internal/kernel/gen/catalog"
)

// A summand is an element that can be added. Unlike moves, sums must not overlap.
type summand struct {
	constant, name string
	size           int
	add            func(...operand.Op)
	// addOne adds one element straight from memory, where an instruction can.
	addOne func(...operand.Op)
}

func (g *generator) sumClasses() {
	for _, s := range []summand{
		{"AddFloat32", "sum float32", 4, g.VADDPS, g.VADDSS},
		{"AddFloat64", "sum float64", 8, g.VADDPD, g.VADDSD},
		{"AddInt32", "sum int32", 4, g.VPADDD, nil},
		{"AddInt64", "sum int64", 8, g.VPADDQ, nil},
	} {
		g.level.AddBlocks(s.constant, s.size, s.size, g.mover(s.name+" single", g.singleSum(s), catalog.Directions...))
		g.level.AddBlocks(s.constant, s.size, catalog.Unbounded, g.mover(s.name, g.anySum(s), catalog.Directions...))
	}
}

// add loads narrow operands with zeros above them, which add up harmlessly.
func (g *generator) add(s summand, width int, dst, src mem) {
	total, move := g.vector(width)
	move(dst, total)
	switch {
	case width >= 16:
		s.add(src, total, total)
	case width == s.size && s.addOne != nil:
		s.addOne(src, total, total)
	default:
		term := g.XMM()
		move(src, term)
		s.add(term, total, total)
	}
	move(total, dst)
}

func (g *generator) singleSum(s summand) body {
	return body{unroll: 2, size: s.size, noPrefetch: true, setup: func(_, _, _ gp) func(dst, src mem) {
		return func(dst, src mem) { g.add(s, s.size, dst, src) }
	}}
}

func (g *generator) anySum(s summand) body {
	return body{unroll: 1, noPrefetch: true, setup: func(t, _, _ gp) func(dst, src mem) {
		size := g.load(field(t, "Table_Size"))
		// pairs is where the last two vectors that are added together begin, and negative if there are none.
		pairs := g.address(at(size).Offset(-64))
		return func(dst, src mem) {
			dst, src = g.plain(dst), g.plain(src)
			i, short, rest, done := g.GP64(), g.label("short"), g.label("rest"), g.label("added")
			g.XORL(i.As32(), i.As32())
			g.CMPQ(pairs, imm(-32))
			g.JL(short)
			g.CMPQ(i, pairs)
			g.JG(rest)
			loop := g.here("vectors")
			g.add(s, 32, dst.Idx(i, 1), src.Idx(i, 1))
			g.add(s, 32, dst.Idx(i, 1).Offset(32), src.Idx(i, 1).Offset(32))
			g.ADDQ(imm(64), i)
			g.CMPQ(i, pairs)
			g.JLE(loop)
			g.CMPQ(i, size)
			g.JE(done)
			g.mark(rest)
			for width := 32; width >= s.size; width /= 2 {
				if width == 16 {
					g.mark(short)
				}
				skip := g.label("skip")
				g.TESTB(imm(width), size.As8())
				g.JZ(skip)
				g.add(s, width, dst.Idx(i, 1), src.Idx(i, 1))
				g.ADDQ(imm(width), i)
				g.mark(skip)
			}
			g.mark(done)
		}
	}}
}
