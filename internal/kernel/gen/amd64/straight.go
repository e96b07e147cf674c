package amd64

import (
	"fmt"
	"slices"

	"github.com/ddt/ddt/internal/kernel/gen/catalog"
)

const (
	// Every mix of moves has a kernel up to maxMixed of them, and like moves up to
	// maxAlike, for which the registers suffice only if the source has no gaps.
	// A move's width is an instruction, so it cannot be a parameter.
	maxMixed = 5
	maxAlike = 8
)

// A straightMove is a kernel.moveClass, and its letter in a kernel's name.
type straightMove struct {
	class, width int
	letter       string
}

var (
	plainMoves   = []straightMove{{1, 16, "X"}, {2, 8, "Q"}, {3, 4, "L"}, {4, 2, "W"}, {5, 1, "B"}}
	swappedMoves = []straightMove{{5, 1, "B"}, {6, 16, "Xs"}, {7, 8, "Qs"}, {8, 4, "Ls"}, {9, 2, "Ws"}}
)

// straightClasses generates the record kernels that need no interpreting.
func (g *generator) straightClasses() {
	for _, moves := range mixes(nil, plainMoves) {
		if len(moves) > maxMixed {
			g.straightClass(moves, catalog.Unpack)
		} else {
			g.straightClass(moves, catalog.Pack, catalog.Unpack)
		}
	}
	for _, moves := range mixes(nil, swappedMoves) {
		if moves[len(moves)-1] != swappedMoves[0] && len(moves) <= maxMixed {
			g.straightClass(moves)
		}
	}
}

// mixes returns the sorted lists of two or more moves that extend a prefix.
func mixes(prefix, choices []straightMove) [][]straightMove {
	var all [][]straightMove
	for i, move := range choices {
		if len(prefix) < maxMixed || len(prefix) < maxAlike && move == prefix[0] {
			longer := append(slices.Clone(prefix), move)
			if len(longer) > 1 {
				all = append(all, longer)
			}
			all = append(all, mixes(longer, choices[i:])...)
		}
	}
	return all
}

func (g *generator) straightClass(moves []straightMove, lists ...catalog.Direction) {
	var letters, key string
	for _, move := range moves {
		letters, key = letters+move.letter, key+fmt.Sprintf(`\x%02x`, move.class)
	}
	m := g.mover("record "+letters, g.straightBody(moves), lists...)
	g.level.Add("straight", fmt.Sprintf(`{"%s", %s}`, key, m))
}

// straightBody runs a kernel.recordTable whose classes it knows.
func (g *generator) straightBody(moves []straightMove) body {
	return body{unroll: 1, crowded: len(moves) > maxMixed, streams: true, oneRow: true, setup: func(t, dst, src gp) func(dst, src mem) {
		table := g.load(field(g.load(field(t, "table_record")), "recordTable_moves"))
		entry := func(i int, name string) mem {
			return field(table, fmt.Sprintf("recordMove_%s+%d*recordMove__size", name, i))
		}
		g.ADDQ(entry(0, "dst"), dst)
		g.ADDQ(entry(0, "src"), src)
		classes := g.moveClasses()
		emit, targets, sources := make([]func(dst, src mem), len(moves)), make([]gp, len(moves)), make([]gp, len(moves))
		for i, move := range moves {
			emit[i] = classes[move.class](entry(i, "shuffle"))
			if i > 0 {
				if targets[i] = g.load(entry(i, "dst")); len(moves) <= maxMixed {
					sources[i] = g.load(entry(i, "src"))
				}
			}
		}
		return func(dst, src mem) {
			dst, src = g.plain(dst), g.plain(src)
			if width := moves[0].width; len(moves) > maxMixed && width < 8 {
				g.dealOut(dst, targets, src, width)
				return
			}
			emit[0](dst, src)
			for i := 1; i < len(moves); i++ {
				from := src.Offset(i * moves[i].width)
				if sources[i] != nil {
					from = src.Idx(sources[i], 1)
				}
				emit[i](dst.Idx(targets[i], 1), from)
			}
		}
	}}
}

// dealOut stores narrow neighbours at their targets. It loads as many at once as a
// register holds, because loads and stores compete for the same ports.
func (g *generator) dealOut(dst mem, targets []gp, src mem, width int) {
	word, held := g.GP64(), 0
	for i, target := range targets {
		if held > 0 {
			g.SHRQ(imm(8*width), word)
		} else {
			for held = 8; held > (len(targets)-i)*width; {
				held /= 2
			}
			g.loadInteger(held, src.Offset(i*width), word)
		}
		to := dst
		if i > 0 {
			to = dst.Idx(target, 1)
		}
		g.storeInteger(width, word, to)
		held -= width
	}
}
