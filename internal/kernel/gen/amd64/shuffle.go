package amd64

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"

	"github.com/ddt/ddt/internal/kernel/gen/catalog"
)

type shuffleKind int

const (
	fromWindows shuffleKind = iota
	fromVectors
	halves // fromWindows, but only the low lane is stored
)

func (g *generator) shuffleClasses() {
	for _, windows := range []int{1, 2, 3, 4, 5, 6, 8} {
		m := g.mover(fmt.Sprint("shuffle half by ", windows), g.shuffleBody(1, windows, halves, nil), catalog.Pack)
		g.level.Add("shuffles", fmt.Sprintf("{copyBytes, 16, %d, %s}", windows, m))
	}
	for _, class := range [][2]int{{1, 2}, {1, 3}, {1, 4}, {1, 5}, {1, 6}, {1, 7}, {1, 8}, {2, 2}, {2, 3}, {2, 4}, {3, 3}} {
		stores, windows := class[0], class[1]
		m := g.mover(fmt.Sprintf("shuffle %d by %d", stores, windows), g.shuffleBody(stores, windows, fromWindows, nil), catalog.Pack)
		g.level.Add("shuffles", fmt.Sprintf("{copyBytes, %d, %d, %s}", 32*stores, windows, m))
	}
}

func (g *generator) gatherClasses() {
	for loads := 2; loads <= 4; loads++ {
		m := g.mover(fmt.Sprint("gather ", 32*loads), g.shuffleBody(1, loads, fromVectors, nil), catalog.Pack)
		g.level.Add("gathers", fmt.Sprintf("{copyBytes, 32, %d, %s}", loads, m))
	}
}

// shuffledSums adds whole vectors of a strided layout to a stream.
func (g *generator) shuffledSums(s summand) {
	// Three loads hold only four 8-byte elements, which windows fetch as fast.
	for loads := 2; loads <= 4-s.size/4; loads++ {
		m := g.mover(fmt.Sprint(s.name, " gather ", 32*loads), g.shuffleBody(1, loads, fromVectors, s.add))
		g.level.Add("gathers", fmt.Sprintf("{%s, 32, %d, %s}", s.constant, loads, m))
	}
	m := g.mover(s.name+" shuffle", g.shuffleBody(1, 32/s.size, fromWindows, s.add))
	g.level.Add("shuffles", fmt.Sprintf("{%s, 32, %d, %s}", s.constant, 32/s.size, m))
}

// shuffleBody runs a kernel.shuffleTable. A window is loaded into both lanes,
// which costs nothing and lets its bytes go anywhere in the vector. Whole vectors
// take a permutation at the end instead. If add is given, the result is added.
func (g *generator) shuffleBody(stores, windows int, kind shuffleKind, add func(...operand.Op)) body {
	total := stores * windows
	return body{unroll: [...]int{4, 4, 2, 2, 2, 1}[min(total, 5)], busy: total > 4 && total <= 7, crowded: total > 7, repeatable: add == nil, setup: func(t, dst, src gp) func(dst, src mem) {
		table := g.load(field(t, "table_shuffle"))
		g.ADDQ(field(table, "shuffleTable_dst"), dst)
		g.ADDQ(field(table, "shuffleTable_src"), src)
		masks, offsets := make([]vec, total), make([]gp, total)
		for w := range total {
			masks[w] = g.YMM()
			g.VMOVDQU(field(table, "shuffleTable_masks").Offset(32*w), masks[w])
			if w > 0 {
				offsets[w] = g.load(field(table, "shuffleTable_offsets").Offset(8 * w))
			}
		}
		load, dwords := g.VBROADCASTI128, g.YMM()
		if kind == fromVectors {
			load = g.VMOVDQU
			g.VMOVDQU(field(table, "shuffleTable_dwords"), dwords)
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
					load(window, parts[i])
					g.VPSHUFB(masks[w], parts[i], parts[i])
					if i > 0 {
						g.VPOR(parts[i], parts[0], parts[0])
					}
				}
				if kind == fromVectors {
					g.VPERMD(parts[0], dwords, parts[0])
				}
				if add != nil {
					add(dst, parts[0], parts[0])
				}
				if kind == halves {
					g.VMOVDQU(parts[0].AsX(), dst)
				} else {
					g.VMOVDQU(parts[0], dst.Offset(32*s))
				}
			}
		}
	}}
}

// permuteKinds follows the order of kernel's permuteTwoPasses and permuteTwoSources.
func (g *generator) permuteKinds() {
	for _, kind := range []struct {
		sources, passes int
		lists           []catalog.Direction // those that can need it, and have no cheaper shuffle
	}{
		{1, 1, catalog.Directions},
		{1, 2, []catalog.Direction{catalog.Unpack}},
		{2, 1, []catalog.Direction{catalog.Pack}},
		{2, 2, []catalog.Direction{catalog.Pack}},
	} {
		description := fmt.Sprintf("permute %d in %d", 64*kind.sources, kind.passes)
		g.level.Add("permutes", g.mover(description, g.permuteBody(kind.sources, kind.passes), kind.lists...))
	}
}

// permuteBody runs a kernel.permuteTable.
func (g *generator) permuteBody(sources, passes int) body {
	return body{unroll: 2, repeatable: true, setup: func(t, dst, src gp) func(dst, src mem) {
		table := g.load(field(t, "table_permute"))
		g.ADDQ(field(table, "permuteTable_dst"), dst)
		g.ADDQ(field(table, "permuteTable_src"), src)
		constant := func(name string, i int) vec {
			v := g.ZMM()
			g.VMOVDQU64(field(table, "permuteTable_"+name).Offset(64*i), v)
			return v
		}
		var words, bytes []vec
		for pass := range passes {
			words, bytes = append(words, constant("words", pass)), append(bytes, constant("bytes", pass))
		}
		limits, storeMask, lowMask, highMask := constant("limits", 0), g.K(), g.K(), g.K()
		g.KMOVQ(field(table, "permuteTable_storeMask"), storeMask)
		g.KMOVQ(field(table, "permuteTable_loadMasks"), lowMask)
		g.KMOVQ(field(table, "permuteTable_loadMasks").Offset(8), highMask)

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
