package amd64

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
)

func (g *generator) interleaveClasses() {
	for channels := 2; channels <= 4; channels *= 2 {
		for size := 1; size <= 8; size *= 2 {
			split := "nil" // For two narrow channels, a table takes fewer shuffles.
			if channels > 2 || size > 2 {
				split = g.grid(fmt.Sprintf("deinterleave %d of %d", channels, size), g.riffleBody(channels, size, true))
			}
			join := g.grid(fmt.Sprintf("interleave %d of %d", channels, size), g.riffleBody(channels, size, false))
			g.level.Add("Interleavers", fmt.Sprintf("{%d, %d, %s, %s}", channels, size, split, join))
		}
	}
	for size := 1; size <= 2; size++ {
		join := g.grid(fmt.Sprint("interleave 8 of ", size), g.riffleBody(8, size, false))
		g.level.Add("Interleavers", fmt.Sprintf("{8, %d, nil, %s}", size, join))
	}
	for _, channels := range []int{2, 3} {
		split, join := g.grid(fmt.Sprint("deinterleave ", channels), g.interleaveBody(channels, true)), "nil"
		if channels > 2 {
			join = g.grid(fmt.Sprint("interleave ", channels), g.interleaveBody(channels, false))
		}
		g.level.Add("Interleavers", fmt.Sprintf("{%d, 0, %s, %s}", channels, split, join))
	}
}

// channelStride loads the distance between the lines of the channels.
func (g *generator) channelStride(t gp, deinterleaves bool) stride {
	if deinterleaves {
		return g.stride(field(t, "Table_DstLine"))
	}
	return g.stride(field(t, "Table_SrcLine"))
}

// loadChannels loads a vector of each channel. Of interleaved bytes, the low lanes
// take the first half, and the high lanes the second.
func (g *generator) loadChannels(t gp, src mem, line stride, channels int, interleaved bool) []vec {
	for done := 0; interleaved && done < 32*channels; done += 64 {
		g.prefetch(t, "Table_SrcAhead", src.Offset(done))
	}
	source, in := g.walk(src, line), make([]vec, channels)
	for i := range in {
		if in[i] = g.YMM(); interleaved {
			g.VBROADCASTI128(src.Offset(16*i), in[i])
			g.VINSERTI128(imm(1), src.Offset(16*(channels+i)), in[i], in[i])
		} else {
			g.VMOVDQU(source(), in[i])
		}
	}
	return in
}

// interleaveBody runs a asm.InterleaveTable.
func (g *generator) interleaveBody(channels int, deinterleaves bool) body {
	return body{unroll: 1, noPrefetch: true, busy: true, repeatable: true, setup: func(t, _, _ gp) func(dst, src mem) {
		table, masks := g.load(field(t, "Table_Interleave")), make([]operand.Op, channels*channels)
		for i := range masks {
			if masks[i] = at(table).Offset(32 * i); channels <= 3 && deinterleaves {
				held := g.YMM()
				g.VMOVDQU(masks[i], held)
				masks[i] = held
			}
		}
		line := g.channelStride(t, deinterleaves)
		return func(dst, src mem) {
			in, target := g.loadChannels(t, src, line, channels, deinterleaves), g.walk(dst, line)
			outs := make([]vec, channels)
			for o := range channels {
				out := g.YMM()
				g.VPSHUFB(masks[o*channels], in[0], out)
				for i := 1; i < channels; i++ {
					part := g.YMM()
					g.VPSHUFB(masks[o*channels+i], in[i], part)
					g.VPOR(part, out, out)
				}
				if outs[o] = out; deinterleaves {
					g.VMOVDQU(out, target())
				}
			}
			if !deinterleaves {
				g.storeLanes(outs, dst)
			}
		}
	}}
}

// riffleBody interleaves a power of two of channels, which takes no table.
func (g *generator) riffleBody(channels, size int, deinterleaves bool) body {
	return body{unroll: max(4/channels, 1), noPrefetch: true, busy: true, repeatable: true, setup: func(t, _, _ gp) func(dst, src mem) {
		line := g.channelStride(t, deinterleaves)
		return func(dst, src mem) {
			in := g.loadChannels(t, src, line, channels, deinterleaves)
			if !deinterleaves {
				g.storeLanes(g.riffle(in, size, channels), dst)
				return
			}
			target := g.walk(dst, line)
			for _, out := range g.riffle(in, size, 16/size) {
				g.VMOVDQU(out, target())
			}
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
