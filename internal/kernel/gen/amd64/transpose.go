package amd64

import (
	"fmt"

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
}

// tileBody transposes two squares at a time, one in each 16-byte lane. Loads put
// the lines into their lanes, so no shuffle has to cross between them.
func (g *generator) tileBody(t tile) body {
	return body{unroll: 1, busy: t.height > 4, noPrefetch: true, repeatable: true, setup: func(table, _, _ gp) func(dst, src mem) {
		dstLine, srcLine := g.stride(field(table, "Table_DstLine")), g.stride(field(table, "Table_SrcLine"))
		return func(dst, src mem) {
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
