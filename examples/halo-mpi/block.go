package main

import (
	"fmt"
	"iter"
	"math"

	"github.com/ddt/ddt"
)

// A block is a box of the grid, inside a layer of ghost cells. Those at the
// grid's walls stay at zero.
type block struct {
	start, size [3]int
	padded      [3]int // size with the ghosts
	cells       []float64
}

func newBlock(start, size [3]int) *block {
	b := &block{start: start, size: size, padded: [3]int{size[0] + 2, size[1] + 2, size[2] + 2}}
	b.cells = make([]float64, b.padded[0]*b.padded[1]*b.padded[2])
	for at := range b.all() {
		// No two neighbours start alike, so a misplaced face cannot go unseen.
		b.cells[b.index(at)] = float64((at[0]*37 + at[1]*17 + at[2]*7) % 101)
	}
	return b
}

// all yields the place in the grid of each cell of b.
func (b *block) all() iter.Seq[[3]int] {
	return func(yield func([3]int) bool) {
		for i := range b.size[0] * b.size[1] * b.size[2] {
			x, y, z := i/b.size[2]/b.size[1], i/b.size[2]%b.size[1], i%b.size[2]
			if !yield([3]int{b.start[0] + x, b.start[1] + y, b.start[2] + z}) {
				return
			}
		}
	}
}

func (b *block) index(at [3]int) int {
	return ((at[0]-b.start[0]+1)*b.padded[1]+at[1]-b.start[1]+1)*b.padded[2] + at[2] - b.start[2] + 1
}

func (b *block) box(size, start [3]int) (ddt.View, error) {
	return ddt.Bind(b.cells, ddt.Subarray(b.padded[:], size[:], start[:], ddt.RowMajor, ddt.Float64), 1)
}

func (b *block) interior() (ddt.View, error) { return b.box(b.size, [3]int{1, 1, 1}) }

// face returns one layer across an axis, where layer 0 is the lower ghosts.
func (b *block) face(axis, layer int) (ddt.View, error) {
	size, start := b.size, [3]int{1, 1, 1}
	size[axis], start[axis] = 1, layer
	return b.box(size, start)
}

// diffuse sets b to one step of the heat equation after old, and returns the largest
// change of a cell.
func (b *block) diffuse(old *block) (change float64) {
	const rate = 0.125
	u, row, plane := old.cells, b.padded[2], b.padded[1]*b.padded[2]
	for x := 1; x <= b.size[0]; x++ {
		for y := 1; y <= b.size[1]; y++ {
			first := x*plane + y*row + 1
			for i := first; i < first+b.size[2]; i++ {
				b.cells[i] = u[i] + rate*(u[i-plane]+u[i+plane]+u[i-row]+u[i+row]+u[i-1]+u[i+1]-6*u[i])
				change = max(change, math.Abs(b.cells[i]-u[i]))
			}
		}
	}
	return change
}

// undivided computes the whole grid as one block, with no messages.
func undivided(p problem) (result *block, steps int) {
	size := [3]int{p.n, p.n, p.n}
	now, next := newBlock([3]int{}, size), newBlock([3]int{}, size)
	for change := math.Inf(1); !p.isSolved(steps, change); steps++ {
		change = next.diffuse(now)
		now, next = next, now
	}
	return now, steps
}

// compare demands equality, since both ran the same arithmetic.
func (b *block) compare(whole *block) error {
	for at := range b.all() {
		if got, want := b.cells[b.index(at)], whole.cells[whole.index(at)]; got != want {
			return fmt.Errorf("cell %v is %v, and %v in the undivided grid", at, got, want)
		}
	}
	return nil
}
