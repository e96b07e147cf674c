// Package tile cuts work on files into boxes, and deals them out to goroutines. It is the
// one scheduler of package file and of the arrays in files.
package tile

import "slices"

// A Box is a block of an array.
type Box struct{ Starts, Sizes []int }

// Whole returns the Box that is all of an array.
func Whole(shape []int) Box { return Box{make([]int, len(shape)), shape} }

// Count returns the items in an array of a shape.
func Count(shape []int) int {
	count := 1
	for _, n := range shape {
		count *= n
	}
	return count
}

// A Grid hands out the tiles of an array that is not empty.
type Grid struct {
	Counts []int // of the array
	Shape  []int // of a full tile
	// Order lists the axes along which the tiles advance, the slowest first. Nil is row-major.
	Order []int
	// Cut, if it is not nil, moves the end of a tile back to where the last axis may be cut.
	Cut func(end int) int

	corner []int // of the next tile
	done   bool
}

// Next returns the next tile.
func (g *Grid) Next() (Box, bool) {
	if g.done {
		return Box{}, false
	}
	rank := len(g.Counts)
	if g.corner == nil {
		g.corner = make([]int, rank)
	}
	b := Box{slices.Clone(g.corner), make([]int, rank)}
	for i, size := range g.Shape {
		b.Sizes[i] = min(size, g.Counts[i]-g.corner[i])
	}
	last := rank - 1
	if g.Cut != nil && b.Starts[last]+b.Sizes[last] < g.Counts[last] {
		b.Sizes[last] = g.Cut(b.Starts[last]+b.Sizes[last]) - b.Starts[last]
	}
	g.done = !g.advance(b.Sizes)
	return b, true
}

func (g *Grid) advance(sizes []int) bool {
	for i := range slices.Backward(sizes) {
		if g.Order != nil {
			i = g.Order[i]
		}
		g.corner[i] += sizes[i]
		if g.corner[i] < g.Counts[i] {
			return true
		}
		g.corner[i] = 0
	}
	return false
}

// Range returns the boxes that make up count items of a row-major array from the first-th
// on, in order. There are at most two for each axis.
func Range(shape []int, first, count int) (boxes []Box) {
	for count > 0 {
		b := Box{make([]int, len(shape)), slices.Repeat([]int{1}, len(shape))}
		position, items, growing := first, 1, true
		for i, n := range slices.Backward(shape) {
			position, b.Starts[i] = position/n, position%n
			if growing {
				b.Sizes[i] = min(n-b.Starts[i], count/items)
				items *= b.Sizes[i]
				growing = b.Sizes[i] == n
			}
		}
		boxes = append(boxes, b)
		first, count = first+items, count-items
	}
	return boxes
}
