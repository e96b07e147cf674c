package amd64

import (
	"fmt"
)

func (g *generator) shuffleClasses() {
	for _, class := range [][2]int{{1, 2}, {1, 3}, {1, 4}, {1, 6}, {1, 8}, {2, 3}, {2, 4}, {3, 3}} {
		stores, windows := class[0], class[1]
		m := g.mover(fmt.Sprintf("shuffle %d by %d", stores, windows), g.shuffleBody(stores, windows))
		g.level.Add("Shuffles", fmt.Sprintf("{%d, %d, %s}", 32*stores, windows, m))
	}
}

// shuffleBody runs a asm.ShuffleTable. A window is loaded into both lanes,
// which costs nothing and lets its bytes go anywhere in the vector.
func (g *generator) shuffleBody(stores, windows int) body {
	total := stores * windows
	return body{unroll: max(4/total, 1), noPrefetch: true, busy: total > 4 && total <= 7, crowded: total > 7, repeatable: true, setup: func(t, dst, src gp) func(dst, src mem) {
		table := g.load(field(t, "Table_Shuffle"))
		g.ADDQ(field(table, "ShuffleTable_Dst"), dst)
		g.ADDQ(field(table, "ShuffleTable_Src"), src)
		masks, offsets := make([]vec, total), make([]gp, total)
		for w := range total {
			masks[w] = g.YMM()
			g.VMOVDQU(field(table, "ShuffleTable_Masks").Offset(32*w), masks[w])
			if w > 0 {
				offsets[w] = g.load(field(table, "ShuffleTable_Offsets").Offset(8 * w))
			}
		}
		return func(dst, src mem) {
			if total > 1 {
				src = g.plain(src)
			}
			for s := range stores {
				parts := make([]vec, windows)
				for i := range parts {
					w, window := s*windows+i, src
					if w > 0 {
						window = src.Idx(offsets[w], 1)
					}
					parts[i] = g.YMM()
					g.VBROADCASTI128(window, parts[i])
					g.VPSHUFB(masks[w], parts[i], parts[i])
					if i > 0 {
						g.VPOR(parts[i], parts[0], parts[0])
					}
				}
				g.VMOVDQU(parts[0], dst.Offset(32*s))
			}
		}
	}}
}

// permuteKinds follows the order of asm.PermuteTwoPasses and PermuteTwoSources.
func (g *generator) permuteKinds() {
	for sources := 1; sources <= 2; sources++ {
		for passes := 1; passes <= 2; passes++ {
			g.level.Add("Permutes", g.mover(fmt.Sprintf("permute %d in %d", 64*sources, passes), g.permuteBody(sources, passes)))
		}
	}
}

// permuteBody runs a asm.PermuteTable.
func (g *generator) permuteBody(sources, passes int) body {
	return body{unroll: 1, noPrefetch: true, repeatable: true, setup: func(t, dst, src gp) func(dst, src mem) {
		table := g.load(field(t, "Table_Permute"))
		g.ADDQ(field(table, "PermuteTable_Dst"), dst)
		g.ADDQ(field(table, "PermuteTable_Src"), src)
		constant := func(name string, i int) vec {
			v := g.ZMM()
			g.VMOVDQU64(field(table, "PermuteTable_"+name).Offset(64*i), v)
			return v
		}
		var words, bytes []vec
		for pass := range passes {
			words, bytes = append(words, constant("Words", pass)), append(bytes, constant("Bytes", pass))
		}
		limits, storeMask, lowMask, highMask := constant("Limits", 0), g.K(), g.K(), g.K()
		g.KMOVQ(field(table, "PermuteTable_StoreMask"), storeMask)
		g.KMOVQ(field(table, "PermuteTable_LoadMasks"), lowMask)
		g.KMOVQ(field(table, "PermuteTable_LoadMasks").Offset(8), highMask)

		return func(dst, src mem) {
			low, high, out := g.ZMM(), g.ZMM(), []vec{g.ZMM(), g.ZMM()}
			g.VMOVDQU8_Z(src, lowMask, low)
			if sources == 2 {
				g.VMOVDQU8_Z(src.Offset(64), highMask, high)
			}
			for pass := range passes {
				if sources == 2 {
					g.VMOVDQA64(low, out[pass])
					g.VPERMT2W(high, words[pass], out[pass])
				} else {
					g.VPERMW(low, words[pass], out[pass])
				}
				g.VPSHUFB(bytes[pass], out[pass], out[pass])
			}
			if passes == 2 {
				g.VPORQ(out[1], out[0], out[0])
			}
			g.VPMINUB(limits, out[0], out[0])
			g.VMOVDQU8(out[0], storeMask, dst)
		}
	}}
}
