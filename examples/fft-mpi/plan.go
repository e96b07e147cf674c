package main

import (
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/mpi"
)

// A pencil is an array of which each rank holds all of one axis.
type pencil struct {
	*mpi.Array[complex128]
	order ddt.Order
}

// values returns this rank's share as it lies in memory.
func (p pencil) values() []complex128 {
	if p.order == ddt.ColumnMajor {
		return p.Local().Transpose().Data()
	}
	return p.Local().Data()
}

// A plan has the pencils along each axis. It takes its input in those along z, and leaves the
// result in those along x.
type plan [3]pencil

func newPlan(world *mpi.Comm, sizes, grid []int) (p plan, err error) {
	for axis, order := range []ddt.Order{ddt.ColumnMajor, ddt.RowMajor, ddt.RowMajor} {
		// Each step keeps one axis divided as it was, so a rank trades only within a row
		// or a column of the grid.
		d := mpi.Decomposition{Sizes: sizes, Grid: slices.Insert(slices.Clone(grid), axis, 1), Order: order}
		a, err := mpi.NewArray[complex128](world, d.Balanced())
		if err != nil {
			return p, err
		}
		p[axis] = pencil{a, order}
	}
	return p, nil
}

func (p plan) forward() error {
	for axis, pencil := range slices.Backward(p[:]) {
		if axis+1 < len(p) {
			if err := pencil.CopyFrom(p[axis+1].Array); err != nil {
				return err
			}
		}
		transformAxis(pencil.values(), pencil.Local().Shape(), pencil.order, axis)
	}
	return p[0].Sync()
}

// transformAxis replaces each line along an axis with its Fourier transform.
func transformAxis(values []complex128, shape []int, order ddt.Order, axis int) {
	faster := shape[axis+1:]
	if order == ddt.ColumnMajor {
		faster = shape[:axis]
	}
	n, stride := shape[axis], 1
	for _, size := range faster {
		stride *= size
	}
	fft, line := fourier.NewCmplxFFT(n), make([]complex128, n)
	for block := 0; block < len(values); block += n * stride {
		for first := block; first < block+stride; first++ {
			for i := range line {
				line[i] = values[first+i*stride]
			}
			for i, coefficient := range fft.Coefficients(line, line) {
				values[first+i*stride] = coefficient
			}
		}
	}
}
