package main

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/ddt/ddt/nd"
)

// Transpose a part of one of gonum's matrices into another. The recipe of docs/arrays.md
// runs here, because this module has gonum.
func Example_gonum() {
	array := func(m *mat.Dense) nd.Array[float64] {
		raw := m.RawMatrix()
		return nd.Strided(raw.Data, 0, []int{raw.Rows, raw.Cols}, []int{raw.Stride, 1})
	}
	part := mat.NewDense(2, 3, []float64{1, 2, 3, 4, 5, 6}).Slice(0, 2, 1, 3).(*mat.Dense)
	transposed := mat.NewDense(2, 2, nil)
	err := nd.Copy(array(transposed), array(part).Transpose())
	fmt.Println(transposed.RawMatrix().Data, mat.Equal(transposed, part.T()), err)
	// Output: [2 5 3 6] true <nil>
}
