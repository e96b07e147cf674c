package amd64

import (
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
)

// A tile is height source lines of width elements of size bytes.
type tile struct{ size, height, width int }

// run is the bytes that t gives to each destination line.
func (t tile) run() int { return t.height * t.size }

func (g *generator) tileClasses() {
	for _, t := range []tile{
		{1, 32, 8}, {1, 16, 8}, {1, 8, 8}, {2, 16, 8}, {2, 8, 8}, {4, 16, 4}, {4, 8, 4}, {4, 4, 4}, {8, 8, 2}, {8, 4, 2}, {16, 4, 1}, {16, 2, 1},
	} {
		grid := g.grid(fmt.Sprintf("tile %d by %d of %d", t.height, t.width, t.size), g.tileBody(t))
		g.level.Add("Tiles", fmt.Sprintf("{%d, %d, %d, %s}", t.size, t.height, t.width, grid))
	}
	g.level.Add("Tiles", fmt.Sprintf("{3, 8, 8, %s}", g.grid("tile 8 by 8 of 3", g.pixelTileBody())))
}

// tileBody transposes two squares at a time, one in each 16-byte lane. Loads put
// the lines into their lanes, so no shuffle has to cross between them.
func (g *generator) tileBody(t tile) body {
	return body{unroll: 1, busy: t.height > 4, noPrefetch: true, repeatable: true, setup: func(table, _, _ gp) func(dst, src mem) {
		dstLine, srcLine := g.stride(field(table, "Table_DstLine")), g.stride(field(table, "Table_SrcLine"))
		return func(dst, src mem) {
			g.prefetchLines(dst, dstLine, t.width, t.run())
			source := g.walk(src, srcLine)
			columns := make([][]vec, max(t.run()/32, 1))
			for c := range columns {
				lanes := g.loadLanes(t, source)
				columns[c] = g.riffle(lanes, max(t.size, 2), len(lanes))
			}
			target := g.walk(dst, dstLine)
			for line := range t.width {
				to := target()
				for c, column := range columns {
					switch {
					case t.run() > 16:
						g.VMOVDQU(column[line], to.Offset(32*c))
					case t.run() == 16:
						g.VMOVDQU(column[line].AsX(), to)
					case line%2 == 0:
						g.VMOVQ(column[line/2].AsX(), to)
					default:
						g.VMOVHPS(column[line/2].AsX(), to)
					}
				}
			}
		}
	}}
}

// prefetchLines asks for the lines that a tile is about to write. Stores that miss the cache
// wait for each other, and prefetches do not. Where a run straddles two, the tile before had the first.
func (g *generator) prefetchLines(dst mem, line stride, lines, run int) {
	next := g.walk(dst, line)
	for range lines {
		g.PREFETCHT0(next().Offset(run - 1))
	}
}

// pixelTileBody transposes 8 × 8 pixels of three bytes. It pads them to four, transposes those,
// and closes them up again. Each line is read as two windows, which overlap so as to end with it.
func (g *generator) pixelTileBody() body {
	return body{unroll: 1, busy: true, noPrefetch: true, repeatable: true, setup: func(table, _, _ gp) func(dst, src mem) {
		dstLine, srcLine := g.stride(field(table, "Table_DstLine")), g.stride(field(table, "Table_SrcLine"))
		pad := [2]vec{
			g.constant("padFirst", func(i int) int { return i%16/4*3 + min(i%4, 2) }),
			g.constant("padLast", func(i int) int { return 4 + i%16/4*3 + min(i%4, 2) }),
		}
		unpad := g.constant("unpad", func(i int) int { return min(i%16/3*4+i%16%3, 15) })
		join := g.constant("joinLanes", func(i int) int { return [...]int{0, 1, 2, 4, 5, 6, 7, 7}[i/4] * ((4 - i%4) / 4) })
		return func(dst, src mem) {
			g.prefetchLines(dst, dstLine, 8, 24)
			target := g.walk(dst, dstLine)
			for half, shuffle := range pad {
				lanes := g.loadLanes(tile{4, 8, 4}, g.walk(src.Offset(8*half), srcLine))
				for _, v := range lanes {
					g.VPSHUFB(shuffle, v, v)
				}
				for _, v := range g.riffle(lanes, 4, len(lanes)) {
					to, high := target(), g.XMM()
					g.VPSHUFB(unpad, v, v)
					g.VPERMD(v, join, v)
					g.VEXTRACTI128(imm(1), v, high)
					g.VMOVDQU(v.AsX(), to)
					g.VMOVQ(high, to.Offset(16))
				}
			}
		}
	}}
}

// constant loads a vector whose bytes a function gives.
func (g *generator) constant(name string, byteAt func(i int) int) vec {
	data := g.StaticGlobal(name)
	g.DataAttributes(attr.RODATA | attr.NOPTR)
	for word := range 4 {
		var value uint64
		for i := range 8 {
			value |= uint64(byteAt(8*word+i)) << (8 * i)
		}
		g.AppendDatum(operand.U64(value))
	}
	v := g.YMM()
	g.VMOVDQU(data, v)
	return v
}

// loadLanes fills the low lanes of t.width vectors with successive lines, and
// then the high lanes. Bytes come in pairs of lines, and go on as 16-bit words.
func (g *generator) loadLanes(t tile, source func() mem) []vec {
	lane := func() vec {
		v, other := g.YMM(), g.YMM()
		if t.size > 1 {
			g.VBROADCASTI128(source(), v)
			return v
		}
		g.VPBROADCASTQ(source(), v)
		g.VPBROADCASTQ(source(), other)
		g.VPUNPCKLBW(other, v, v)
		return v
	}
	vectors := make([]vec, min(t.width, t.run()/2))
	for i := range vectors {
		vectors[i] = lane()
	}
	for _, v := range vectors {
		if t.run() > 16 {
			g.VPBLENDD(operand.U8(0xf0), lane(), v, v)
		}
	}
	return vectors
}

// riffle transposes, in each lane, a matrix of so many rows that fills the vectors.
// Each round interleaves their two halves.
func (g *generator) riffle(vectors []vec, size, rows int) []vec {
	unpack := map[int][2]func(...operand.Op){
		1: {g.VPUNPCKLBW, g.VPUNPCKHBW}, 2: {g.VPUNPCKLWD, g.VPUNPCKHWD}, 4: {g.VPUNPCKLDQ, g.VPUNPCKHDQ}, 8: {g.VPUNPCKLQDQ, g.VPUNPCKHQDQ},
	}[size]
	for round := 1; round < rows; round *= 2 {
		next := make([]vec, len(vectors))
		for i := range next {
			next[i] = g.YMM()
			unpack[i%2](vectors[i/2+len(vectors)/2], vectors[i/2], next[i])
		}
		vectors = next
	}
	return vectors
}
