package file

import (
	"cmp"
	"iter"
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/plan"
)

// An item is an entry of a list, with its bounds and its offset in the tile.
type item struct {
	plan.Piece
	lo, hi, at int
}

func newItem(p plan.Piece, at int) item {
	lo, hi := p.Bounds()
	return item{p, lo, hi, at}
}

func byPlace(a, b item) int { return cmp.Compare(a.lo, b.lo) }

// itemsOf yields the items of a list whose first byte is at an offset in the tile.
func itemsOf(p plan.Piece, at int) iter.Seq[item] {
	return func(yield func(item) bool) {
		start := p.Node.Start(p.First)
		for i := range p.Count {
			if !yield(newItem(p.Item(i), at+p.Node.Start(p.First+i)-start)) {
				return
			}
		}
	}
}

// maxUnit leaves half the window to the axes, which would otherwise make a list
// that they shift by a little be read again for every iteration.
func (m *mover) maxUnit() int { return m.window / 2 }

// fitsOneCall reports whether a piece with the given span can be part of a unit.
func (m *mover) fitsOneCall(p plan.Piece, span int) bool {
	return span <= m.maxUnit() && m.types.widestGap(p) <= m.gap
}

func (m *mover) moveList(axes []axis, p plan.Piece, at int) error {
	n := p.Node
	if p.Count == n.Count && m.fitsOneCall(p, n.Span()) {
		u := unit{file: m.types.of(n), count: 1, size: n.Size, lo: n.Lo, span: n.Span(), hasGaps: m.types.widestGap(p) > 0}
		return m.batcher.move(axes, u, &m.shapes, p.Disp, at)
	}
	if m.inOrder {
		return m.each(axes, p.Disp, at, func(disp, at int) error {
			p.Disp = disp
			return m.moveItems(axes[len(axes):], itemsOf(p, at), p.Count)
		})
	}
	axes, items := m.liftLoops(axes, p, at)
	return m.moveItems(axes, items, p.Count)
}

// liftLoops makes axes of the loops inside a list whose items interleave, as
// columns do. Taken one by one, each column would pass over the whole file.
func (m *mover) liftLoops(axes []axis, p plan.Piece, at int) ([]axis, iter.Seq[item]) {
	n, items := p.Node, itemsOf(p, at)
	entry, iterate := n.Child, false
	if n.Kind == plan.Ragged && entry.Kind == plan.Loop {
		entry, iterate = entry.Child, true
	} else if n.Kind != plan.Index {
		return axes, items
	}
	spacing := (n.Span() - entry.Span()) / (n.Size/entry.Size - 1)
	inner := entry
	for inner.Kind == plan.Loop && spacing < inner.Span() && !m.fitsOneCall(inner.Whole(0), inner.Span()) {
		axes, inner = append(axes, axis{inner.Count, inner.Stride, inner.Child.Size}), inner.Child
	}
	if inner == entry {
		return axes, items
	}
	return axes, func(yield func(item) bool) {
		for it := range items {
			entries := 1
			if iterate {
				entries = it.Count
			}
			for i := range entries {
				if !yield(newItem(inner.Whole(it.Disp+it.Node.Offset(i)), it.at+i*entry.Size)) {
					return
				}
			}
		}
	}
}

// moveItems takes items in lots that fit the budget, and sorts each if it may.
func (m *mover) moveItems(axes []axis, items iter.Seq[item], expected int) error {
	lot := make([]item, 0, min(expected, m.items))
	flush := func() error {
		if !m.inOrder {
			slices.SortFunc(lot, byPlace)
		}
		for rest := lot; len(rest) > 0; {
			n, err := m.moveCluster(axes, rest)
			if err != nil {
				return err
			}
			rest = rest[n:]
		}
		lot = lot[:0]
		return nil
	}
	for it := range items {
		if lot = append(lot, it); len(lot) == m.items {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	return flush()
}

// moveCluster moves as many of the first items as one call can cover, and
// returns their number.
func (m *mover) moveCluster(axes []axis, items []item) (int, error) {
	first := items[0]
	lo, hi := first.lo, first.hi
	var u unit
	n, sideBySide := 0, true
	for _, it := range items {
		gap := max(it.lo-hi, lo-it.hi)
		if gap > m.gap || !m.fitsOneCall(it.Piece, max(hi, it.hi)-min(lo, it.lo)) {
			break
		}
		u.hasGaps = u.hasGaps || gap > 0 || m.types.widestGap(it.Piece) > 0
		sideBySide = sideBySide && it.at == first.at+u.size
		lo, hi, n = min(lo, it.lo), max(hi, it.hi), n+1
		u.size += it.Size()
	}
	if n <= 1 {
		return 1, m.move(axes, first.Piece, first.at)
	}
	u.file, u.count, u.span = m.types.ofItems(items[:n], lo), 1, hi-lo
	if !sideBySide {
		sizes, offsets := make([]int, n), make([]int, n)
		for i, it := range items[:n] {
			sizes[i], offsets[i] = it.Size(), it.at-first.at
		}
		u.stream = ddt.HIndexed(sizes, offsets, ddt.Byte)
	}
	var shapes shapeCache // of a unit that will not be met again
	return n, m.batcher.move(axes, u, &shapes, lo, first.at)
}
