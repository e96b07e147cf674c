package workload

import (
	"math"
	"math/rand/v2"
)

// A Nest is three loops over two slices, in elements. They are in the order in which a programmer would write them.
type Nest struct {
	Shape, Dst, Src [3]int
	SrcStart        int
}

// An Axis is one loop of a Nest.
type Axis struct{ Count, Dst, Src int }

// An Arrangement is a kind of Nest, at any size.
type Arrangement struct {
	Name string
	// Reduces says that it names its destination more than once.
	Reduces bool
	// of returns the Nest with about h × w elements.
	of func(h, w int) Nest
}

// ArrangementRoom bounds how many times its elements a side of an Arrangement spans.
const ArrangementRoom = 4

// Arrangements returns the kinds of layout that array programs move.
func Arrangements() []Arrangement {
	type three = [3]int
	line := func(n, dst, src int) Nest {
		return Nest{Shape: three{1, 1, n}, Dst: three{0, 0, dst}, Src: three{0, 0, src}}
	}
	plane := func(h, w, dstRow, dst, srcRow, src int) Nest {
		return Nest{Shape: three{1, h, w}, Dst: three{0, dstRow, dst}, Src: three{0, srcRow, src}}
	}
	return []Arrangement{
		{"dense", false, func(h, w int) Nest { return line(h*w, 1, 1) }},
		{"from-every-2nd", false, func(h, w int) Nest { return line(h*w, 1, 2) }},
		{"to-every-3rd", false, func(h, w int) Nest { return line(h*w, 3, 1) }},
		{"reversed", false, func(h, w int) Nest {
			n := line(h*w, 1, -1)
			n.SrcStart = h*w - 1
			return n
		}},
		{"window", false, func(h, w int) Nest { return plane(h, w, w, 1, w+13, 1) }},
		{"subsample", false, func(h, w int) Nest { return plane(h, w, w, 1, 3*w, 2) }},
		{"5-of-8", false, func(h, w int) Nest { return plane(h*w/5, 5, 5, 1, 8, 1) }},
		{"to-3-of-4", false, func(h, w int) Nest { return plane(h*w/3, 3, 4, 1, 3, 1) }},
		{"short-rows", false, func(h, w int) Nest { return plane(h*w/24, 24, 37, 1, 29, 1) }},
		{"turned-to-every-2nd", false, func(h, w int) Nest { return plane(h, w, 2*w, 2, 1, h) }},
		{"transposed", false, func(h, w int) Nest { return plane(h, w, w, 1, 1, h) }},
		{"to-planes", false, func(h, w int) Nest { return plane(3, h*w/3, h*w/3, 1, 1, 3) }},
		{"from-planes", false, func(h, w int) Nest { return plane(4, h*w/4, 1, 4, h*w/4, 1) }},
		{"three-axes", false, func(h, w int) Nest {
			h /= 6
			return Nest{Shape: three{h, w, 6}, Dst: three{6 * w, 6, 1}, Src: three{1, 6 * h, h}}
		}},
		{"one-row", false, func(h, w int) Nest { return plane(h, w, w, 1, 0, 1) }},
		{"one-column", false, func(h, w int) Nest { return plane(h, w, w, 1, 1, 0) }},
		{"down-columns", true, func(h, w int) Nest { return plane(h, w, 0, 1, w, 1) }},
		{"along-rows", true, func(h, w int) Nest { return plane(h, w, 1, 0, w, 1) }},
	}
}

// Nests returns one of about so many elements, or if it changes, a power of two of random shapes with one to two
// times as many.
func (a Arrangement) Nests(elements int, changes bool) []Nest {
	side, random := int(math.Sqrt(float64(elements))), rand.New(rand.NewPCG(uint64(elements), 5))
	if !changes {
		return []Nest{a.of(side, elements/side)}
	}
	nests := make([]Nest, 1<<12)
	for i := range nests {
		h, count := side/2+random.IntN(3*side/2), elements+random.IntN(elements)
		nests[i] = a.of(h, count/h)
	}
	return nests
}
