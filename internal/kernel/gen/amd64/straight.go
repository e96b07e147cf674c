package amd64

import (
	"fmt"

	"github.com/ddt/ddt/internal/kernel/gen/catalog"
)

// Like moves have a kernel up to maxAlike of them, for which the registers suffice
// only if the source has no gaps.
const maxAlike = 8

// straightClasses generates the record kernels that need no interpreting.
func (g *generator) straightClasses() {
	for _, mix := range catalog.Mixes(catalog.PlainMoves, maxAlike) {
		if len(mix) > catalog.MaxMixed {
			g.straightClass(mix, catalog.Unpack)
		} else {
			g.straightClass(mix, catalog.Pack, catalog.Unpack)
		}
	}
	for _, mix := range catalog.Mixes(catalog.SwappedMoves, 0) {
		if mix[len(mix)-1] != catalog.SwappedMoves[0] {
			g.straightClass(mix)
		}
	}
}

func (g *generator) straightClass(mix catalog.Mix, lists ...catalog.Direction) {
	m := g.mover(mix.String(), g.straightBody(mix), lists...)
	g.level.Add("straight", fmt.Sprintf("{%s, %s}", mix.Key(), m))
}

// straightBody runs a kernel.recordTable whose classes it knows.
func (g *generator) straightBody(moves catalog.Mix) body {
	return body{unroll: 1, crowded: len(moves) > catalog.MaxMixed, neverAhead: true, oneRow: true, setup: func(t, dst, src gp) func(dst, src mem) {
		table := g.load(field(g.load(field(t, "table_record")), "recordTable_moves"))
		entry := func(i int, name string) mem {
			return field(table, fmt.Sprintf("recordMove_%s+%d*recordMove__size", name, i))
		}
		g.ADDQ(entry(0, "dst"), dst)
		g.ADDQ(entry(0, "src"), src)
		classes := g.moveClasses()
		emit, targets, sources := make([]func(dst, src mem), len(moves)), make([]gp, len(moves)), make([]gp, len(moves))
		for i, move := range moves {
			emit[i] = classes[move.Class](entry(i, "shuffle"))
			if i > 0 {
				if targets[i] = g.load(entry(i, "dst")); len(moves) <= catalog.MaxMixed {
					sources[i] = g.load(entry(i, "src"))
				}
			}
		}
		return func(dst, src mem) {
			dst, src = g.plain(dst), g.plain(src)
			if width := moves[0].Width; len(moves) > catalog.MaxMixed && width < 8 {
				g.dealOut(dst, targets, src, width)
				return
			}
			emit[0](dst, src)
			for i := 1; i < len(moves); i++ {
				from := src.Offset(i * moves[i].Width)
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
