package npy_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/npy"
)

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// Save a matrix, and read a box of it back.
func Example() {
	ctx := context.Background()
	f, err := os.CreateTemp("", "*.npy")
	check(err)
	defer func() { check(f.Close()); check(os.Remove(f.Name())) }()

	dtype, err := npy.ParseDType(">f4")
	check(err)
	h := npy.Header{DType: dtype, Shape: []int{3, 4}, Order: ddt.ColumnMajor}
	header, err := h.MarshalBinary()
	check(err)
	_, err = f.WriteAt(header, 0)
	check(err)
	matrix, err := ddt.Bind([]float32{0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23}, ddt.Float32, 12)
	check(err)
	check(file.Write(ctx, f, h.Layout(int64(len(header))), matrix, nil))

	h, offset, err := npy.ReadHeader(f)
	check(err)
	box := make([]float32, 4)
	v, err := ddt.Bind(box, ddt.Float32, len(box))
	check(err)
	check(file.Read(ctx, v, f, h.Box(offset, []int{2, 2}, []int{1, 2}), nil)) // a[1:3, 2:4]
	fmt.Println(box)
	// Output: [12 13 22 23]
}

func ExampleReadHeader() {
	saved := "\x93NUMPY\x01\x00\x3a\x00{'descr': '>i2', 'fortran_order': True, 'shape': (5, 7), }"
	h, offset, err := npy.ReadHeader(bytes.NewReader([]byte(saved)))
	check(err)
	fmt.Println(h.DType.Type(), h.DType.Encoding(), h.Shape, h.Strides(), offset)
	// Output: int16 big-endian [5 7] [2 10] 68
}

func ExampleHeader_MarshalBinary() {
	dtype, err := npy.ParseDType("<f8")
	check(err)
	header, err := npy.Header{DType: dtype, Shape: []int{2, 3}}.MarshalBinary()
	check(err)
	fmt.Printf("%d bytes: %s\n", len(header), bytes.TrimSpace(header[10:]))
	// Output: 128 bytes: {'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), }
}

// The second column of a 2 × 3 array, whose data begins at byte 128.
func ExampleHeader_Box() {
	dtype, err := npy.ParseDType("<f8")
	check(err)
	column := npy.Header{DType: dtype, Shape: []int{2, 3}}.Box(128, []int{2, 1}, []int{0, 1})
	fmt.Println(column.Bounds())
	// Output: 136 168 <nil>
}

func ExampleParseDType() {
	d, err := npy.ParseDType("[('id', '<u4'), ('', '|V4'), ('pos', '<f8', (3,))]")
	check(err)
	fmt.Println(d.Type())
	// Output: resized(0, 32, struct([1, 3], [0, 8], [uint32, float64]))
}

func ExampleDType_Select() {
	d, err := npy.ParseDType("[('id', '<u4'), ('mass', '<f4'), ('pos', '<f8', (3,))]")
	check(err)
	selected, pick, err := d.Select("pos", "id")
	check(err)
	fmt.Println(selected)
	fmt.Println(pick)
	// Output:
	// [('pos', '<f8', (3,)), ('id', '<u4')]
	// resized(0, 32, hindexed([24, 4], [8, 0], byte))
}
