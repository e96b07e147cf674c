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
		{"addFloat32", "sum float32", 4, g.VADDPS, g.VADDSS},
		{"addFloat64", "sum float64", 8, g.VADDPD, g.VADDSD},
		{"addInt32", "sum int32", 4, g.VPADDD, nil},
		{"addInt64", "sum int64", 8, g.VPADDQ, nil},
	} {
		for size := s.size; size <= 8*s.size; size += s.size {
			g.level.AddBlocks(s.constant, size, size, g.mover(s.name+" of "+catalog.Sizes(size, size), g.fixedSum(s, size), catalog.Directions...))
		}
		g.shuffledSums(s)
		g.level.AddBlocks(s.constant, 128, 128, g.mover(s.name+" of 128", g.fixedSum(s, 128)))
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

func (g *generator) fixedSum(s summand, size int) body {
	b := body{unroll: 4, size: size, simple: true}
	if size > 32 {
		b.unroll = 2
	}
	b.setup = func(_, _, _ gp) func(dst, src mem) {
		return func(dst, src mem) {
			for done, width := 0, 32; done < size; width /= 2 {
				for ; size-done >= width; done += width {
					g.add(s, width, dst.Offset(done), src.Offset(done))
				}
			}
		}
	}
	return b
}

func (g *generator) anySum(s summand) body {
	return body{unroll: 1, neverAhead: true, setup: func(t, _, _ gp) func(dst, src mem) {
		size := g.load(field(t, "table_size"))
		vectors := g.load(size)
		g.ANDQ(imm(-32), vectors)
		return func(dst, src mem) {
			dst, src = g.plain(dst), g.plain(src)
			i, rest := g.GP64(), g.label("rest")
			step := func(width int) {
				g.add(s, width, dst.Idx(i, 1), src.Idx(i, 1))
				g.ADDQ(imm(width), i)
			}
			g.XORL(i.As32(), i.As32())
			g.TESTQ(vectors, vectors)
			g.JZ(rest)
			loop := g.here("vectors")
			step(32)
			g.CMPQ(i, vectors)
			g.JL(loop)
			g.mark(rest)
			for width := 16; width >= s.size; width /= 2 {
				skip := g.label("skip")
				g.TESTB(imm(width), size.As8())
				g.JZ(skip)
				step(width)
				g.mark(skip)
			}
		}
	}}
}
