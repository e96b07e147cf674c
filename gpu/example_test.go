package gpu_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/gpu"
)

// These examples need a device, so they state no output: TestExamples checks it.

func ExampleDevices() {
	devices, err := gpu.Devices()
	if err != nil {
		fmt.Println(err) // why each back end has none
	}
	for _, d := range devices {
		fmt.Println(d)
	}
}

// Add a matrix to its transpose on the device.
func Example() {
	devices, err := gpu.Devices()
	check(err)
	stream, err := devices[0].NewStream()
	check(err)
	defer func() { check(stream.Close()) }()
	buffer, err := devices[0].Alloc(9 * 4)
	check(err)
	defer func() { check(buffer.Free()) }()

	rows, err := gpu.Bind(buffer, ddt.Float32, 9)
	check(err)
	columns, err := gpu.Bind(buffer, ddt.Strided([]int{3, 3}, []int{4, 12}, ddt.Float32), 1)
	check(err)
	values := []float32{1, 2, 3, 4, 5, 6, 7, 8, 9}
	local, err := ddt.Bind(values, ddt.Float32, 9)
	check(err)

	_, err = stream.Upload(rows, local)
	check(err)
	_, err = stream.Accumulate(rows, columns, ddt.Sum) // A += transpose(A)
	check(err)
	_, err = stream.Download(local, rows)
	check(err)
	fmt.Println(values)
}

// Pack a face of a grid, big-endian, into one piece of device memory.
func ExampleStream_Pack() {
	const n = 8
	devices, err := gpu.Devices()
	check(err)
	stream, err := devices[0].NewStream()
	check(err)
	grid, err := devices[0].Alloc(n * n * n * 8)
	check(err)
	wire, err := devices[0].Alloc(n * n * 8)
	check(err)

	face, err := gpu.Bind(grid, ddt.Subarray([]int{n, n, n}, []int{n, n, 1}, []int{0, 0, 1}, ddt.RowMajor, ddt.Float64), 1)
	check(err)
	size, err := stream.Pack(wire, face.As(ddt.BigEndian))
	check(err)
	err = stream.Wait()
	check(err)
	fmt.Println(size, "bytes")

	check(errors.Join(grid.Free(), wire.Free(), stream.Close()))
}

// Reverse an array from one Buffer into another.
func ExampleStream_Copy() {
	devices, err := gpu.Devices()
	check(err)
	stream, err := devices[0].NewStream()
	check(err)
	first, err := devices[0].Alloc(4 * 4)
	check(err)
	second, err := devices[0].Alloc(4 * 4)
	check(err)

	src, err := gpu.Bind(first, ddt.Int32, 4)
	check(err)
	backwards, err := gpu.BindAt(second, 3*4, ddt.Vector(4, 1, -1, ddt.Int32), 1)
	check(err)
	forwards, err := gpu.Bind(second, ddt.Int32, 4)
	check(err)
	values := []int32{1, 2, 3, 4}
	local, err := ddt.Bind(values, ddt.Int32, 4)
	check(err)

	_, err = stream.Upload(src, local)
	check(err)
	_, err = stream.Copy(backwards, src)
	check(err)
	_, err = stream.Download(local, forwards)
	check(err)
	fmt.Println(values)

	check(errors.Join(first.Free(), second.Free(), stream.Close()))
}

// Fetch a column of a matrix that another library owns, behind that library's own work.
func ExampleDevice_Wrap() {
	devices, err := gpu.Devices()
	check(err)
	// These two stand for the other library's tensor and stream.
	tensor, err := devices[0].Alloc(4 * 4 * 4)
	check(err)
	queue, err := devices[0].NewStream()
	check(err)

	matrix, err := devices[0].Wrap(tensor.Handle(), 4*4*4)
	check(err)
	stream, err := devices[0].WrapStream(queue.Handle())
	check(err)
	column, err := gpu.Bind(matrix, ddt.Vector(4, 1, 4, ddt.Float32), 1)
	check(err)
	local, err := ddt.Bind(make([]float32, 4), ddt.Float32, 4)
	check(err)
	size, err := stream.Download(local, column)
	check(err)
	fmt.Println(size, "bytes")

	// The first two calls leave the memory and the queue with their owner.
	check(errors.Join(stream.Close(), matrix.Free(), queue.Close(), tensor.Free()))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
