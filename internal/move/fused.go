package move

import (
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/kernel/convert"
)

// This file has the conversions that need no buffer.

// uniformRun returns the one run of a conversion between two bound Types, if it is one.
func (c *conversion) uniformRun() (run convert.Run, ok bool) {
	to, ok := c.to.backing.elems.Only()
	from, alsoOK := c.from.backing.elems.Only()
	return convert.Run{To: to, From: from, First: c.first}, ok && alsoOK && c.dst.backing.plan != nil && c.src.backing.plan != nil
}

// run stores every element, on this goroutine.
func (c *conversion) run() error {
	run, isUniform := c.uniformRun()
	d, s := c.dst.backing, c.src.backing
	switch {
	case !isUniform:
	case d.dense && s.dense && elem.Reals.Has(run.To):
		c.Convert(c.dst.memory(c.dst.off, c.dst.size), c.src.memory(c.src.off, c.src.size), run)
		return nil
	// The pieces of a parallel job all differ. A source that has given way to a copy is dense bytes.
	case !d.recodes && c.isWhole && s.elems == c.from.backing.elems && kernel.Widens(run.To, run.From, c.Scales()) && !c.SettlesNaNs(run) && !c.Clamps(run) && c.widen(run):
		return nil
	}
	return c.throughBuffers()
}

// widen reports whether it has done the conversion: by columns, or as a hot Pair.
func (c *conversion) widen(run convert.Run) bool {
	dst, src := c.dst, c.src
	w := kernel.Widening{From: run.From, BigEndian: src.backing.recodes, Scale: c.Scale, Offset: c.Offset}
	key := kernel.PairKey{DstOff: dst.off, SrcOff: src.off, Size: dst.size, Widening: noEscape(&w)}
	if c.PrefersColumns(run.From, src.backing.recodes) {
		to, from := kernel.Range{Root: dst.root(), Base: dst.base}, kernel.Range{Root: src.root(), Base: src.base}
		return kernel.EachColumn(&key, to, from, func(col convert.Column) {
			c.WidenColumn(col, run.From, src.backing.recodes)
		})
	}
	// A dense side is mostly a plain element, which all of a program shares. So the other keeps the Pair.
	keeper, other := dst.backing.plan.pairs(), src.backing.plan.pairs()
	if key.Source = other.number; dst.backing.dense {
		keeper, key.Source = other, ^keeper.number
	}
	pair := keeper.Find(key)
	if pair == nil {
		pair = keeper.PlanIfHot(key, dst.root(), src.root())
	}
	if pair != nil {
		pair.Run(dst.base, src.base, func(int, int) { _ = c.throughBuffers() }) // Only a traversal can fail.
	}
	return pair != nil
}
