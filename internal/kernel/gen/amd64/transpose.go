package amd64

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
)

// A tile is height source lines of width elements of size bytes.
type tile struct{ size, height, width int }

// isHalf reports whether t fills only the low lanes.
func (t tile) isHalf() bool { return t.height*t.size == 16 }

func (g *generator) tileClasses() {
	for _, t := range []tile{
		{1, 32, 8}, {1, 16, 8}, {2, 16, 8}, {2, 8, 8}, {4, 16, 4}, {4, 8, 4}, {4, 4, 4}, {8, 8, 2}, {8, 4, 2}, {16, 4, 1}, {16, 2, 1},
	} {
		grid := g.grid(fmt.Sprintf("tile %d by %d of %d", t.height, t.width, t.size), g.tileBody(t))
		g.level.Add("tiles", fmt.Sprintf("{%d, %d, %d, %s}", t.size, t.height, t.width, grid))
	}
}

// tileBody transposes two squares at a time, one in each 16-byte lane. Loads put
// the lines into their lanes, so no shuffle has to cross between them.
func (g *generator) tileBody(t tile) body {
	return body{unroll: 1, crowded: true, streams: true, setup: func(table, _, _ gp) func(dst, src mem) {
		dstLine, srcLine := g.stride(field(table, "table_dstLine")), g.stride(field(table, "table_srcLine"))
		return func(dst, src mem) {
			source := g.walk(src, srcLine)
			columns := make([][]vec, max(t.height*t.size/32, 1))
			for c := range columns {
				columns[c] = g.transposeLanes(g.loadLanes(t, source), max(t.size, 2))
			}
			target := g.walk(dst, dstLine)
			for line := range t.width {
				to := target()
				for c, column := range columns {
					if t.isHalf() {
						g.VMOVDQU(column[line].AsX(), to)
					} else {
						g.VMOVDQU(column[line], to.Offset(32*c))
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
	vectors := make([]vec, t.width)
	for i := range vectors {
		vectors[i] = lane()
	}
	for _, v := range vectors {
		if !t.isHalf() {
			g.VPBLENDD(operand.U8(0xf0), lane(), v, v)
		}
	}
	return vectors
}

// transposeLanes riffles the two halves of the vectors until it has transposed them.
func (g *generator) transposeLanes(vectors []vec, size int) []vec {
	unpack := map[int][2]func(...operand.Op){
		1: {g.VPUNPCKLBW, g.VPUNPCKHBW}, 2: {g.VPUNPCKLWD, g.VPUNPCKHWD}, 4: {g.VPUNPCKLDQ, g.VPUNPCKHDQ}, 8: {g.VPUNPCKLQDQ, g.VPUNPCKHQDQ},
	}[size]
	for round := 1; round < len(vectors); round *= 2 {
		next := make([]vec, len(vectors))
		for i := range next {
			next[i] = g.YMM()
			unpack[i%2](vectors[i/2+len(vectors)/2], vectors[i/2], next[i])
		}
		vectors = next
	}
	return vectors
}

func (g *generator) weaveClasses() {
	for channels := 2; channels <= 8; channels *= 2 {
		for size := 1; size <= 8; size *= 2 {
			join := g.grid(fmt.Sprintf("join %d of %d", channels, size), g.riffleBody(channels, size))
			g.level.Add("weaves", fmt.Sprintf("{%d, %d, nil, %s}", channels, size, join))
		}
	}
	for channels := 2; channels <= 8; channels++ {
		split := "nil" // Eight channels are the width of a tile.
		if channels < 8 {
			split = g.grid(fmt.Sprint("split ", channels), g.weaveBody(channels, true))
		}
		join := "nil"
		if channels&(channels-1) != 0 {
			join = g.grid(fmt.Sprint("join ", channels), g.weaveBody(channels, false))
		}
		g.level.Add("weaves", fmt.Sprintf("{%d, 0, %s, %s}", channels, split, join))
	}
}

// weaveBody runs a kernel.weaveTable. The low lanes take the first half of the
// interleaved bytes, and the high lanes the second.
func (g *generator) weaveBody(channels int, splits bool) body {
	return body{unroll: 1, streams: true, setup: func(t, _, _ gp) func(dst, src mem) {
		table, masks := g.load(field(t, "table_weave")), make([]operand.Op, channels*channels)
		for i := range masks {
			if masks[i] = at(table).Offset(32 * i); channels <= 3 && splits {
				held := g.YMM()
				g.VMOVDQU(masks[i], held)
				masks[i] = held
			}
		}
		line := g.stride(field(t, map[bool]string{true: "table_dstLine", false: "table_srcLine"}[splits]))
		return func(dst, src mem) {
			source, target, in := g.walk(src, line), g.walk(dst, line), make([]vec, channels)
			for i := range in {
				if in[i] = g.YMM(); splits {
					g.VBROADCASTI128(src.Offset(16*i), in[i])
					g.VINSERTI128(imm(1), src.Offset(16*(channels+i)), in[i], in[i])
				} else {
					g.VMOVDQU(source(), in[i])
				}
			}
			outs := make([]vec, channels)
			for o := range channels {
				out := g.YMM()
				g.VPSHUFB(masks[o*channels], in[0], out)
				for i := 1; i < channels; i++ {
					part := g.YMM()
					g.VPSHUFB(masks[o*channels+i], in[i], part)
					g.VPOR(part, out, out)
				}
				if outs[o] = out; splits {
					g.VMOVDQU(out, target())
				}
			}
			if !splits {
				g.storeLanes(outs, dst)
			}
		}
	}}
}

// riffleBody joins a power of two of channels, which takes no table.
func (g *generator) riffleBody(channels, size int) body {
	return body{unroll: 1, streams: true, setup: func(t, _, _ gp) func(dst, src mem) {
		line := g.stride(field(t, "table_srcLine"))
		return func(dst, src mem) {
			source, in := g.walk(src, line), make([]vec, channels)
			for i := range in {
				in[i] = g.YMM()
				g.VMOVDQU(source(), in[i])
			}
			g.storeLanes(g.transposeLanes(in, size), dst)
		}
	}}
}

// storeLanes stores the low lanes of the vectors and then the high ones, in pairs.
func (g *generator) storeLanes(vectors []vec, dst mem) {
	n := len(vectors)
	for i := range n {
		a, b, pair := 2*i, 2*i+1, g.YMM()
		g.VPERM2I128(operand.U8(a/n|(2+b/n)<<4), vectors[b%n], vectors[a%n], pair)
		g.VMOVDQU(pair, dst.Offset(32*i))
	}
}
