// Package arraytext writes the values of an array as NumPy prints them, or as JSON.
package arraytext

import (
	"slices"

	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/index"
)

// NumPy prints only the first and last edgeItems of each axis, of an array of more
// than threshold items.
const (
	threshold = 1000
	edgeItems = 3
)

// A Sample is the items of an array that NumPy would print.
type Sample struct {
	dtype *dtype.DType
	shape []int // of the array
	items []byte
}

// NewSample takes the shape of a whole array, and the items that [Shown] selects of it.
func NewSample(d *dtype.DType, shape []int, items []byte) Sample { return Sample{d, shape, items} }

// isAbridged reports whether items are left out of an array of a shape.
func isAbridged(shape []int) bool { return dtype.Field{Shape: shape}.Count() > threshold }

// Shown returns the part of an array that a [Sample] holds.
func Shown(s index.Selection) index.Selection {
	if isAbridged(s.Shape()) {
		return s.Edges(edgeItems)
	}
	return s
}

// Printable reports whether the part that [Shown] selects, of a shape, is little enough to
// print. It may not be, with many axes or huge items.
func Printable(d *dtype.DType, shown []int) bool {
	const maxValues, maxBytes = 1 << 17, 4 << 20
	return dtype.Field{DType: d, Shape: shown}.Size() <= maxBytes && shownValues(d, shown) <= maxValues
}

// shownValues counts in floating point, as subarrays of no bytes may be countless.
func shownValues(d *dtype.DType, shape []int) float64 {
	values := 1.0
	for _, f := range d.Fields() {
		values += shownValues(f.DType, f.Shape)
	}
	for _, n := range shape {
		if isAbridged(shape) {
			n = min(n, 2*edgeItems)
		}
		values *= float64(n)
	}
	return values
}

// IsAbridged reports whether items of the array are left out.
func (s Sample) IsAbridged() bool {
	return isAbridged(s.shape) && slices.Max(s.shape) > 2*edgeItems
}

// A grid is items in memory, with the positions of each axis that are shown.
type grid struct {
	shape []int // as it lies in items
	cut   []bool
	items []byte
}

func (s Sample) grid() grid {
	g := subarray(s.shape, s.items)
	for i, cut := range g.cut {
		if cut {
			g.shape[i] = 2 * edgeItems
		}
	}
	return g
}

func subarray(shape []int, items []byte) grid {
	g := grid{slices.Clone(shape), make([]bool, len(shape)), items}
	for i, n := range shape {
		g.cut[i] = n > 2*edgeItems && isAbridged(shape)
	}
	return g
}

func fieldOf(item []byte, f dtype.Field) grid {
	return subarray(f.Shape, item[f.Offset:][:f.Size()])
}

func (g grid) isEmpty() bool { return slices.Contains(g.shape, 0) }

// rows yields each shown position of the first axis, and nil where some are left out.
func (g grid) rows(yield func(*grid) bool) {
	n := g.shape[0]
	for i := 0; i < n; i++ {
		if g.cut[0] && i == edgeItems {
			if i = n - edgeItems; !yield(nil) {
				return
			}
		}
		size := len(g.items) / n
		if !yield(&grid{g.shape[1:], g.cut[1:], g.items[i*size:][:size]}) {
			return
		}
	}
}

// appendShown appends each item that is shown.
func (g grid) appendShown(items [][]byte) [][]byte {
	switch {
	case len(g.shape) == 0:
		return append(items, g.items)
	case g.isEmpty():
		return items
	}
	for row := range g.rows {
		if row != nil {
			items = row.appendShown(items)
		}
	}
	return items
}
