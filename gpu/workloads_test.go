package gpu_test

import (
	"github.com/ddt/ddt"
	"github.com/ddt/ddt/gpu/internal/driver"
)

// A workload is one layout, as each contender describes it.
type workload struct {
	name string
	typ  *ddt.Type
	box  driver.Box // zero if it is none
	// tensor is for PyTorch: a strided tensor, and indices to select on one axis.
	tensor tensor
}

type tensor struct {
	Element        string
	Shape, Strides []int
	Start          int
	Axis           int
	Indices        []int
}

// strided returns the workload of a tensor, whose start and strides count elements.
func strided(name string, element *ddt.Type, start int, shape, strides []int, box driver.Box) workload {
	bytes := make([]int, len(strides))
	for i, stride := range strides {
		bytes[i] = stride * element.Size()
	}
	typ := ddt.HIndexedBlock(1, []int{start * element.Size()}, ddt.Strided(shape, bytes, element))
	box.Start = start * element.Size()
	return workload{name, typ, box, tensor{Element: element.String(), Shape: shape, Strides: strides, Start: start}}
}

// workloads have their full size when n is 512. The faces of the n³ grid then pack to 2 MiB, those
// named for it to 1 GiB, and the others to 100 MiB or more, which is far beyond the L2 cache.
func workloads(n int) []workload {
	transposition := func(name string, element *ddt.Type, rows, columns int) workload {
		return strided("transpose-"+name, element, 0, []int{columns, rows}, []int{1, columns}, driver.Box{})
	}
	rows := func(name string, element *ddt.Type, start, height, width, pitch int) workload {
		size := element.Size()
		return strided(name, element, start, []int{height, width}, []int{pitch, 1}, driver.Box{Width: width * size, Height: height, Pitch: pitch * size})
	}
	var fields, picks []int
	for i := range 49 {
		if i < 24 || i >= 32 && i < 36 || i == 48 {
			fields = append(fields, i)
		}
	}
	for i := range 4 * n * n {
		picks = append(picks, i*7919%(8*n*n))
	}
	return []workload{
		transposition("uint8", ddt.Uint8, 32*n, 32*n),
		transposition("uint8-odd", ddt.Uint8, 32*n-1, 32*n-3),
		transposition("float16", ddt.Float16, 16*n, 32*n),
		transposition("float32", ddt.Float32, 16*n, 16*n),
		transposition("float32-1GiB", ddt.Float32, 32*n, 32*n),
		transposition("float64", ddt.Float64, 8*n, 16*n),
		transposition("complex128", ddt.Complex128, 8*n, 8*n),
		strided("rgb-planes", ddt.Uint8, 0, []int{3, 256 * n * n}, []int{1, 3}, driver.Box{}),
		rows("rgb-crop", ddt.Uint8, 3*101, 16*n, 3*(16*n+1), 3*(20*n+1)),
		rows("odd-rows-of-129", ddt.Uint8, 1, 4*n*n, 129, 201),
		rows("float32-rows-of-132", ddt.Float32, 1, 4*n*n, 33, 50),
		rows("float16-every-2nd", ddt.Float16, 0, 256*n*n, 1, 2),
		rows("float64-every-2nd", ddt.Float64, 0, 64*n*n, 1, 2),
		rows("tile-1GiB", ddt.Float64, 100, 16*n, 32*n, 40*n),
		rows("face-x", ddt.Float64, 1, n*n, 1, n),
		rows("face-y", ddt.Float64, n, n, n, n*n),
		rows("face-z", ddt.Float64, n*n, 1, n*n, n*n),
		strided("octant", ddt.Float64, 0, []int{n / 2, n / 2, n / 2}, []int{n * n, n, 1},
			driver.Box{Width: 4 * n, Height: n / 2, Depth: n / 2, Pitch: 8 * n, Rows: n}),
		{"particles", ddt.Contiguous(16*n*n, must(ddt.Parse(particle))), driver.Box{},
			tensor{Element: "uint8", Shape: []int{16 * n * n, 49}, Strides: []int{56, 1}, Axis: 1, Indices: fields}},
		{"picked-rows-of-128", ddt.IndexedBlock(1, picks, ddt.Contiguous(16, ddt.Float64)), driver.Box{},
			tensor{Element: "float64", Shape: []int{8 * n * n, 16}, Strides: []int{16, 1}, Indices: picks}},
	}
}

// reach returns the bytes of memory that w needs.
func (w workload) reach() int {
	lb, span := w.typ.TrueExtent()
	return lb + span
}
