// Package workload holds the layouts that are raced, with the plain Go loop for
// each. The first nine of Cache follow the application patterns of DDTBench; the
// rest are what Go programs do with images, audio and records.
package workload

import (
	"math/rand/v2"
	"slices"

	"github.com/ddt/ddt"
)

// A Row is one workload.
type Row struct {
	Name     string
	Count    int
	Type     *ddt.Type
	Encoding ddt.Encoding
	Skew     int // bytes by which the buffers miss the start of a page

	Go    Loop // as a programmer would write it; nil in the sweep
	Gonum Loop // of the transpositions that gonum can do
}

// Size returns the bytes of the stream.
func (r Row) Size() int { return r.Count * r.Type.Size() }

// A Loop returns the functions that pack and unpack between two buffers.
type Loop func(memory, stream []byte) (pack, unpack func())

var (
	particleType = ddt.Resized(0, 56, ddt.Struct([]int{3, 1, 1}, []int{0, 32, 48},
		[]*ddt.Type{ddt.Float64, ddt.Int32, ddt.Uint8}))
	tickType = ddt.Struct([]int{1, 1, 1, 1, 1}, []int{0, 8, 16, 24, 30},
		[]*ddt.Type{ddt.Int64, ddt.Uint8, ddt.Float64, ddt.Int32, ddt.Int16})
)

// Cache returns the rows that fit in the caches.
func Cache() []Row {
	field := ddt.Subarray([]int{40, 65, 46}, []int{34, 65, 3}, []int{3, 0, 3}, ddt.RowMajor, ddt.Float32)
	wrf := ddt.Struct([]int{1, 1, 1}, []int{0, 478400, 956800}, []*ddt.Type{field, field, field})

	atoms := Pick(2000, 20000)
	position, scalar := ddt.IndexedBlock(3, times(3, atoms), ddt.Float64), ddt.IndexedBlock(1, atoms, ddt.Float64)
	lammps := ddt.Struct([]int{1, 1, 1, 1}, []int{0, 480000, 640000, 800000}, []*ddt.Type{position, scalar, scalar, scalar})

	points, triples := Pick(8000, 60000), Pick(4000, 30000)
	lengths, starts := Ragged(1000, 25)
	thirds := times(3, Pick(8192, 8192))

	deep := ddt.Vector(8, 1, 2, ddt.Int32)
	for range 4 {
		deep = ddt.Vector(4, 1, 2, deep)
	}
	return []Row{
		{Name: "face-x", Count: 1, Type: face(64, 64, 1), Go: faceX},
		{Name: "face-y", Count: 1, Type: face(64, 1, 64), Go: rows[float64](64, 64, 66*66, 66*66+66+1)},
		{Name: "lu-y", Count: 1, Type: ddt.Vector(1024, 5, 330, ddt.Float64), Go: cells[[5]float64](66)},
		{Name: "milc", Count: 1, Type: ddt.HVector(2, 1, 393216, ddt.Vector(64, 8, 128, ddt.Contiguous(6, ddt.Float32))), Go: milc},
		{Name: "wrf", Count: 1, Type: wrf, Go: wrfHalo},
		{Name: "lammps", Count: 1, Type: lammps, Go: atomData(atoms)},
		{Name: "specfem-1", Count: 1, Type: ddt.IndexedBlock(1, points, ddt.Float32), Go: picked[float32](points)},
		{Name: "specfem-3", Count: 1, Type: ddt.IndexedBlock(3, times(3, triples), ddt.Float32), Go: picked[[3]float32](triples)},
		{Name: "fft", Count: 256, Type: column(256, 256, ddt.Complex128), Go: transposed[complex128](256, 256), Gonum: gonumComplex(256)},
		{Name: "transpose", Count: 512, Type: column(512, 512, ddt.Float32), Go: transposed[float32](512, 512)},
		{Name: "ragged", Count: 1, Type: ddt.Indexed(lengths, starts, ddt.Float64), Go: raggedBlocks(lengths, starts)},
		{Name: "hidden-stride", Count: 1, Type: ddt.IndexedBlock(1, thirds, ddt.Float32), Go: picked[float32](thirds)},
		{Name: "every-2nd", Count: 1, Type: ddt.Vector(8192, 1, 2, ddt.Float64), Go: cells[float64](2)},
		{Name: "stereo", Count: 1, Type: ddt.Vector(32768, 1, 2, ddt.Int16), Go: cells[int16](2)},
		{Name: "rgb-channel", Count: 1, Type: ddt.Vector(65536, 1, 3, ddt.Uint8), Go: cells[uint8](3)},
		{Name: "rgba-rgb", Count: 32768, Type: ddt.Resized(0, 4, ddt.Contiguous(3, ddt.Uint8)), Go: dropAlpha},
		{Name: "planar", Count: 3, Type: column(32768, 3, ddt.Uint8), Go: planes},
		{Name: "particles", Count: 2048, Type: particleType, Go: particles},
		{Name: "ticks", Count: 4096, Type: tickType, Go: ticks},
		{Name: "deep", Count: 1, Type: deep, Go: fiveDeep},
	}
}

// Large returns the rows that reach main memory.
func Large() []Row {
	tile := ddt.Subarray([]int{4096, 4096}, []int{2048, 2048}, []int{100, 100}, ddt.RowMajor, ddt.Float64)
	return []Row{
		{Name: "big-every-2nd", Count: 1, Type: ddt.Vector(4194304, 1, 2, ddt.Float64), Go: cells[float64](2)},
		{Name: "big-tile", Count: 1, Type: tile, Go: rows[float64](2048, 2048, 4096, 100*4096+100)},
		{Name: "big-particles", Count: 1048576, Type: particleType, Go: particles},
		{Name: "big-transpose", Count: 2048, Type: column(2048, 2048, ddt.Float64), Go: transposed[float64](2048, 2048), Gonum: gonumReal(2048)},
	}
}

// Tiny returns the rows whose time is all overhead.
func Tiny() []Row {
	return []Row{
		{Name: "tiny-column", Count: 1, Type: ddt.Vector(8, 1, 10, ddt.Float64), Go: cells[float64](10)},
		{Name: "tiny-record", Count: 1, Type: particleType, Go: particles},
	}
}

// Swap returns the rows whose stream is big-endian.
func Swap() []Row {
	return []Row{
		{Name: "swap-floats", Count: 16384, Type: ddt.Float64, Encoding: ddt.BigEndian, Go: bigEndianRows(1, 16384, 0, 0)},
		{Name: "swap-face", Count: 1, Type: face(64, 1, 64), Encoding: ddt.BigEndian, Go: bigEndianRows(64, 64, 66*66, 66*66+66+1)},
		{Name: "swap-particles", Count: 2048, Type: particleType, Encoding: ddt.BigEndian, Go: bigEndianParticles},
		{Name: "swap-ticks", Count: 4096, Type: tickType, Encoding: ddt.BigEndian, Go: bigEndianTicks},
	}
}

// face is a face of a 64³ grid that has a halo.
func face(subsizes ...int) *ddt.Type {
	return ddt.Subarray([]int{66, 66, 66}, subsizes, []int{1, 1, 1}, ddt.RowMajor, ddt.Float64)
}

// column is a column of a row-major matrix. As many instances as the matrix is
// wide are its transposition.
func column(height, width int, element *ddt.Type) *ddt.Type {
	return ddt.Resized(0, element.Size(), ddt.Vector(height, 1, width, element))
}

func seeded(a, b int) *rand.Rand { return rand.New(rand.NewPCG(uint64(a), uint64(b))) }

// Shuffled returns a seeded sample of k numbers below n, in random order.
func Shuffled(k, n int) []int { return seeded(k, n).Perm(n)[:k] }

// Pick returns a seeded, sorted sample of k numbers below n.
func Pick(k, n int) []int { return slices.Sorted(slices.Values(Shuffled(k, n))) }

// Ragged returns n seeded blocks whose lengths and gaps are 1 to longest.
func Ragged(n, longest int) (lengths, starts []int) {
	random, end := seeded(n, longest), 0
	lengths, starts = make([]int, n), make([]int, n)
	for i := range n {
		lengths[i], starts[i] = 1+random.IntN(longest), end
		end += lengths[i] + 1 + random.IntN(longest)
	}
	return lengths, starts
}

func times(factor int, list []int) []int {
	products := make([]int, len(list))
	for i, v := range list {
		products[i] = factor * v
	}
	return products
}
