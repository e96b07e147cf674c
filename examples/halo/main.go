// Halo solves the heat equation on a periodic 3-D grid that is cut into
// subdomains, as a cluster would cut it, and exchanges their halos with ddt.
// It checks the result against the undivided grid, and times the exchange beside
// a loop written by hand.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"time"

	"github.com/ddt/ddt"
)

func main() {
	side := flag.Int("side", 64, "cells along each axis of a subdomain")
	split := flag.Int("split", 2, "subdomains along each axis")
	steps := flag.Int("steps", 40, "time steps")
	flag.Parse()
	if err := run(os.Stdout, *side, *split, *steps); err != nil {
		fmt.Fprintln(os.Stderr, "halo:", err)
		os.Exit(1)
	}
}

// maxCells bounds the side of the whole grid, which is in memory several times.
const maxCells = 384

func run(out io.Writer, side, split, steps int) error {
	if side < 1 || split < 1 || steps < 1 || side > maxCells/split-2 {
		return fmt.Errorf("-side, -split and -steps must be positive, and (side+2) × split at most %d", maxCells)
	}
	want := solveUndivided(side*split, steps)

	d := newDomain(side, split)
	exchange, err := d.exchangeWithDDT()
	if err != nil {
		return err
	}
	withDDT, err := d.solve(steps, exchange, want)
	if err != nil {
		return fmt.Errorf("with ddt: %w", err)
	}
	byHand, err := d.solve(steps, d.exchangeByHand, want)
	if err != nil {
		return fmt.Errorf("by hand: %w", err)
	}
	_, err = fmt.Fprintf(out, `%d steps of heat flow on %d³ cells, in %d subdomains
kernels:       %s
result:        the same as on the undivided grid, bit for bit
halo exchange: %v a step with ddt, %v by hand (median)
`, steps, side*split, len(d.blocks), ddt.Kernels(), withDDT.Round(time.Microsecond), byHand.Round(time.Microsecond))
	return err
}

// A domain is split³ blocks. Each has side³ cells inside a halo one cell thick.
type domain struct {
	side, split int
	blocks      [][]float64
}

func newDomain(side, split int) *domain {
	d := &domain{side, split, make([][]float64, split*split*split)}
	for i := range d.blocks {
		d.blocks[i] = make([]float64, (side+2)*(side+2)*(side+2))
	}
	return d
}

// A link carries a layer of one block into the halo of its neighbour.
type link struct {
	from, to                 []float64
	axis, fromLayer, toLayer int
}

func (d *domain) links(yield func(link) bool) {
	for i, block := range d.blocks {
		for axis := range 3 {
			at := coordinates(i, d.split)
			at[axis] = (at[axis] + 1) % d.split
			next := d.blocks[index(at, d.split)]
			if !yield(link{block, next, axis, d.side, 0}) || !yield(link{next, block, axis, 1, d.side + 1}) {
				return
			}
		}
	}
}

// face describes one layer of a block, across an axis.
func (d *domain) face(axis, layer int) *ddt.Type {
	n := d.side
	subsizes, starts := []int{n, n, n}, []int{1, 1, 1}
	subsizes[axis], starts[axis] = 1, layer
	return ddt.Subarray([]int{n + 2, n + 2, n + 2}, subsizes, starts, ddt.RowMajor, ddt.Float64)
}

// exchangeWithDDT binds every face once. An exchange is then a Copy for each.
func (d *domain) exchangeWithDDT() (func() error, error) {
	var halos, faces []ddt.View
	for l := range d.links {
		halo, haloErr := ddt.Bind(l.to, d.face(l.axis, l.toLayer), 1)
		face, faceErr := ddt.Bind(l.from, d.face(l.axis, l.fromLayer), 1)
		if err := errors.Join(haloErr, faceErr); err != nil {
			return nil, err
		}
		halos, faces = append(halos, halo), append(faces, face)
	}
	return func() error {
		for i, halo := range halos {
			if _, err := ddt.Copy(halo, faces[i]); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

// exchangeByHand copies whole rows where a face has them.
func (d *domain) exchangeByHand() error {
	n := d.side
	row, plane := n+2, (n+2)*(n+2)
	for l := range d.links {
		across := [3]int{plane, row, 1}[l.axis]
		to, from := l.to[l.toLayer*across:], l.from[l.fromLayer*across:]
		for i := 1; i <= n; i++ {
			switch l.axis {
			case 0:
				copy(to[i*row+1:][:n], from[i*row+1:])
			case 1:
				copy(to[i*plane+1:][:n], from[i*plane+1:])
			default:
				for at := i*plane + row; at <= i*plane+n*row; at += row {
					to[at] = from[at]
				}
			}
		}
	}
	return nil
}

// solve runs from the initial state, checks the result, and returns the median
// time of an exchange.
func (d *domain) solve(steps int, exchange func() error, want []float64) (time.Duration, error) {
	for _, block := range d.blocks {
		clear(block)
	}
	for cell, at := range d.cells {
		*cell = initial(at)
	}
	times, scratch := make([]time.Duration, steps), make([]float64, len(d.blocks[0]))
	for step := range steps {
		start := time.Now()
		if err := exchange(); err != nil {
			return 0, err
		}
		times[step] = time.Since(start)
		for _, block := range d.blocks {
			copy(scratch, block)
			diffuseBlock(block, scratch, d.side)
		}
	}
	for cell, at := range d.cells {
		if right := want[index(at, d.side*d.split)]; math.Float64bits(*cell) != math.Float64bits(right) {
			return 0, fmt.Errorf("cell %v is %v, and %v on the undivided grid", at, *cell, right)
		}
	}
	slices.Sort(times)
	return times[steps/2], nil
}

// cells yields each cell that is not in a halo, with its place in the whole grid.
func (d *domain) cells(yield func(*float64, [3]int) bool) {
	n := d.side
	for b, block := range d.blocks {
		corner := coordinates(b, d.split)
		for i := range n * n * n {
			at := coordinates(i, n)
			cell := &block[index([3]int{at[0] + 1, at[1] + 1, at[2] + 1}, n+2)]
			if !yield(cell, [3]int{corner[0]*n + at[0], corner[1]*n + at[1], corner[2]*n + at[2]}) {
				return
			}
		}
	}
}
