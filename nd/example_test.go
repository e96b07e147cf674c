package nd_test

import (
	"fmt"
	"image"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/nd"
)

func Example() {
	data := []float32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}

	a, out := nd.Of(data, 3, 4), nd.New[float32](2, 2)
	err := nd.Copy(out, a.Index("1:, ::2").Transpose())
	fmt.Println(out.Data(), err)
	// Output: [4 8 6 10] <nil>
}

func ExampleAddAt() {
	totals, weights, bins := make([]float64, 3), []float64{1, 2, 4}, []int32{2, 0, 2}

	err := nd.AddAt(nd.Of(totals, -1), nd.Of(weights, -1), bins)
	fmt.Println(totals, err)
	// Output: [2 0 5] <nil>
}

// Sum each row of a matrix.
func ExampleAccumulate() {
	matrix := nd.Of([]int{1, 2, 3, 4, 5, 6}, 2, 3)

	sums := nd.New[int](2, 1)
	err := nd.Accumulate(sums.Broadcast(2, 3), matrix, ddt.Sum)
	fmt.Println(sums.Data(), err)
	// Output: [6 15] <nil>
}

// Dequantise a matrix that has a scale for each block.
func ExampleConvertWith_blocks() {
	const rows, cols, block = 2, 4, 2
	quantised, scales := nd.Of([]int8{1, 2, 3, 4, 5, 6, 7, 8}, rows, cols), []float64{0.5, 10}

	weights := nd.New[nd.BFloat16](rows, cols)
	blocks := []int{rows / block, block, cols / block, block}
	each := nd.Conversion{Scale: nd.Of(scales, rows/block, 1, cols/block, 1)}
	err := nd.ConvertWith(weights.Reshape(blocks...), quantised.Reshape(blocks...), each)
	fmt.Println(weights.Data(), err)
	// Output: [0.5 1 30 40 2.5 3 70 80] <nil>
}

// Make a normalised tensor of planes from a part of an image.
func ExampleConvertWith_image() {
	mean, deviation := []float64{0.5, 0.5, 0}, []float64{0.5, 0.25, 1}
	whole := image.NewRGBA(image.Rect(0, 0, 3, 2))
	copy(whole.Pix[whole.PixOffset(1, 1):], []uint8{255, 0, 51, 255, 102, 255, 0, 255})
	img := whole.SubImage(image.Rect(1, 1, 3, 2)).(*image.RGBA)

	h, w := img.Rect.Dy(), img.Rect.Dx()
	planes := nd.Strided(img.Pix, 0, []int{3, h, w}, []int{1, img.Stride, 4}) // leaves out alpha
	scale, offset := nd.New[float64](3, 1, 1), nd.New[float64](3, 1, 1)
	for c := range 3 { // (x/255 - mean) / deviation
		scale.Set(1/(255*deviation[c]), c, 0, 0)
		offset.Set(-mean[c]/deviation[c], c, 0, 0)
	}
	tensor := nd.New[nd.Float16](3, h, w)
	err := nd.ConvertWith(tensor, planes, nd.Conversion{Scale: scale, Offset: offset})
	fmt.Println(tensor.Data(), err)
	// Output: [1 -0.19995117 -2 2 0.19995117 0] <nil>
}
