package amd64

import (
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/operand"

	"github.com/ddt/ddt/internal/kernel/gen/catalog"
)

// ragged generates a asm.RaggedKernel. block emits the moves of one block, and
// calls next at each of its ends, so that no jump leads back to a common one.
func (g *generator) ragged(description string, dir catalog.Direction, setup func(t gp) func(dst, src mem, size gp, next func())) string {
	name := g.function(description, catalog.RaggedParams)
	dst, src := g.load(g.slot("dst")), g.load(g.slot("src"))
	t := g.load(g.slot("t"))
	block := setup(t)
	// i counts up to zero from the ends of both lists.
	i, offsets, starts := g.load(g.slot("n")), g.load(field(t, "Table_Offsets")), g.load(field(t, "Table_Starts"))
	end := g.load(g.slot("first"))
	g.ADDQ(i, end)
	g.LEAQ(at(offsets).Idx(end, 8), offsets)
	g.LEAQ(at(starts).Idx(end, 8), starts)
	g.NEGQ(i)

	loop := g.here("block")
	offset, size := g.load(at(offsets).Idx(i, 8)), g.load(at(starts).Idx(i, 8).Offset(8))
	g.SUBQ(at(starts).Idx(i, 8), size)
	to, from := sides(dir, dst, src, offset, 0)
	block(g.plain(to), g.plain(from), size, func() {
		g.advanceStream(dir, dst, src, size)
		g.INCQ(i)
		g.JNZ(loop)
		g.finish()
	})
	return name
}

// raggedKernels picks a size class for each block. With masks, all short blocks
// are one class, which spares the branches that short random sizes mispredict.
func (g *generator) raggedKernels(masked bool) {
	for _, a := range g.actions() {
		if masked && a.least > 1 {
			g.level.Add("Ragged", a.constant+": {avx2RaggedSwapPack, avx2RaggedSwapUnpack}")
			continue
		}
		var kernels []string
		for _, dir := range catalog.Directions {
			name := g.ragged("ragged "+a.name+" "+string(dir), dir, func(t gp) func(dst, src mem, size gp, next func()) {
				move := a.setup(t)
				return func(dst, src mem, size gp, next func()) {
					short := g.label("short")
					g.CMPQ(size, imm(32))
					g.JBE(short)
					g.longRagged(move, dst, src, size)
					next()
					g.mark(short)
					if masked {
						g.maskedRagged(dst, src, size)
						next()
					} else {
						g.shortRagged(move, a.least, 16, dst, src, size, next)
					}
				}
			})
			kernels = append(kernels, name)
		}
		g.level.Add("Ragged", fmt.Sprintf("%s: {%s}", a.constant, strings.Join(kernels, ", ")))
	}
}

func (g *generator) longRagged(move moveFunc, dst, src mem, size gp) {
	i, last := g.GP64(), g.address(at(size).Offset(-32))
	g.XORL(i.As32(), i.As32())
	loop := g.here("vectors")
	move(32, dst.Idx(i, 1), src.Idx(i, 1))
	g.ADDQ(imm(32), i)
	g.CMPQ(i, last)
	g.JB(loop)
	move(32, dst.Idx(last, 1), src.Idx(last, 1))
}

// shortRagged moves from least bytes up to twice the widest.
func (g *generator) shortRagged(move moveFunc, least, widest int, dst, src mem, size gp, next func()) {
	for width := widest; width > least; width /= 2 {
		shorter := g.label("shorter")
		g.CMPQ(size, imm(width))
		g.JB(shorter)
		move(width, dst, src)
		move(width, dst.Idx(size, 1).Offset(-width), src.Idx(size, 1).Offset(-width))
		next()
		g.mark(shorter)
	}
	move(least, dst, src)
	next()
}

func (g *generator) maskedRagged(dst, src mem, size gp) {
	bits, mask, v := g.load(imm(-1)), g.K(), g.YMM()
	g.BZHIL(size.As32(), bits.As32(), bits.As32())
	g.KMOVD(bits.As32(), mask)
	g.VMOVDQU8_Z(src, mask, v)
	g.VMOVDQU8(v, mask, dst)
}

// clampedClasses move ragged blocks of one to a few words without a branch, which
// random sizes would mispredict. A word that would pass the end is moved back.
func (g *generator) clampedClasses() {
	for width := 1; width <= 32; width *= 2 {
		const words = 4
		var kernels []string
		for _, dir := range catalog.Directions {
			description := fmt.Sprintf("ragged %d of %d %s", words, width, dir)
			kernels = append(kernels, g.ragged(description, dir, func(gp) func(dst, src mem, size gp, next func()) {
				return func(dst, src mem, size gp, next func()) {
					last := g.address(at(size).Offset(-width))
					g.move(width, dst, src)
					for i := 1; i < words-1; i++ {
						word := g.load(operand.U32(i * width))
						g.CMPQ(word, last)
						g.CMOVQGT(last, word)
						g.move(width, dst.Idx(word, 1), src.Idx(word, 1))
					}
					g.move(width, dst.Idx(last, 1), src.Idx(last, 1))
					next()
				}
			}))
		}
		g.level.Add("Clamped", fmt.Sprintf("{%d, %d, [3]RaggedKernel{%s}}", width, words*width, strings.Join(kernels, ", ")))
	}
}

func (g *generator) raggedWide() {
	g.level.Add("RaggedWide", g.ragged("ragged wide", catalog.Pack, func(gp) func(dst, src mem, size gp, next func()) {
		return func(dst, src mem, size gp, next func()) {
			i := g.GP64()
			g.XORL(i.As32(), i.As32())
			loop := g.here("vectors")
			g.move(32, dst.Idx(i, 1), src.Idx(i, 1))
			g.ADDQ(imm(32), i)
			g.CMPQ(i, size)
			g.JB(loop)
			next()
		}
	}))
}
