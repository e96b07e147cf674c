package main

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"

	"github.com/ddt/ddt"
)

// signal is noise, so that a misplaced point cannot go unseen.
func signal(x, y, z int) complex128 {
	source := rand.New(rand.NewPCG(uint64(x)<<32|uint64(y), uint64(z)))
	return complex(source.Float64()-0.5, source.Float64()-0.5)
}

// fillWithSignal sets a box of the points, in row-major order.
func fillWithSignal(values []complex128, starts, shape []int) {
	for i := range values {
		values[i] = signal(starts[0]+i/shape[2]/shape[1], starts[1]+i/shape[2]%shape[1], starts[2]+i%shape[2])
	}
}

// check compares a transform with the serial one, and a few of its coefficients with
// the sum that defines them. It returns the worst error, relative to a typical coefficient.
func check(got []complex128, sizes []int) (worst float64, err error) {
	const tolerance = 1e-10
	ny, nz := sizes[1], sizes[2]
	input := make([]complex128, len(got))
	fillWithSignal(input, []int{0, 0, 0}, sizes)
	serial := append([]complex128(nil), input...)
	for axis := range sizes {
		transformAxis(serial, sizes, ddt.RowMajor, axis)
	}
	scale := math.Sqrt(float64(len(got)))
	for i, want := range serial {
		worst = max(worst, cmplx.Abs(got[i]-want)/scale)
	}
	for _, k := range []int{0, len(got) / 3, len(got) * 5 / 7, len(got) - 1} {
		var sum complex128
		for i, value := range input {
			turns := turn(k/nz/ny, i/nz/ny, sizes[0]) + turn(k/nz%ny, i/nz%ny, ny) + turn(k%nz, i%nz, nz)
			sum += value * cmplx.Rect(1, -2*math.Pi*turns)
		}
		worst = max(worst, cmplx.Abs(got[k]-sum)/scale)
	}
	if worst > tolerance || math.IsNaN(worst) {
		return worst, fmt.Errorf("the result is off by %.1g", worst)
	}
	return worst, nil
}

// turn returns the phase of frequency k at point i of n, in whole turns.
func turn(k, i, n int) float64 { return float64(k*i%n) / float64(n) }
