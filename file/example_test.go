package file_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/file"
)

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// create returns a file that holds text, and a function that prints and removes it.
func create(text string) (f *os.File, show func()) {
	f, err := os.CreateTemp("", "example")
	check(err)
	_, err = f.WriteString(text)
	check(err)
	return f, func() {
		check(f.Close())
		data, err := os.ReadFile(f.Name())
		check(err)
		check(os.Remove(f.Name()))
		fmt.Printf("%s\n", data)
	}
}

// Read the right channel of big-endian stereo samples that follow a header.
func ExampleRead() {
	f := strings.NewReader("head" + "\x00\x01\x01\x00" + "\x00\x02\x02\x00")
	from := file.Layout{Type: ddt.Resized(0, 4, ddt.Int16), Count: 2, Offset: 4 + 2, Encoding: ddt.BigEndian}

	right := make([]int16, 2)
	v, err := ddt.Bind(right, ddt.Int16, len(right))
	check(err)
	check(file.Read(context.Background(), v, f, from, nil))
	fmt.Println(right)
	// Output: [256 512]
}

// Write a block into the middle of a 3 × 5 array on disk.
func ExampleWrite() {
	f, show := create("..... ..... .....")
	defer show()
	block := ddt.Subarray([]int{3, 6}, []int{2, 3}, []int{1, 1}, ddt.RowMajor, ddt.Byte)

	v, err := ddt.Bind([]byte("abcdef"), ddt.Byte, 6)
	check(err)
	check(file.Write(context.Background(), f, file.Layout{Type: block, Count: 1}, v, nil))
	// Output: ..... .abc. .def.
}

// Transpose a matrix, which could be of any size, from one file to another.
func ExampleCopy() {
	const rows, columns = 2, 3
	in := strings.NewReader("abcdef")
	out, show := create("")
	defer show()

	from := file.Layout{Type: ddt.Strided([]int{columns, rows}, []int{1, columns}, ddt.Byte), Count: 1}
	to := file.Layout{Type: ddt.Byte, Count: rows * columns}
	check(file.Copy(context.Background(), out, to, in, from, &file.Options{Budget: 16 << 20, Parallel: 2}))
	// Output: adbecf
}

func ExamplePack() {
	backwards := file.Layout{Type: ddt.Resized(0, -1, ddt.Byte), Count: 8, Offset: 7}
	check(file.Pack(context.Background(), os.Stdout, strings.NewReader("stressed"), backwards, nil))
	// Output: desserts
}

func ExampleUnpack() {
	f, show := create("a=?, b=?, c=?")
	defer show()
	values := file.Layout{Type: ddt.Resized(0, 5, ddt.Byte), Count: 3, Offset: 2}
	check(file.Unpack(context.Background(), f, values, strings.NewReader("123"), nil))
	// Output: a=1, b=2, c=3
}

func ExampleLayout_Check() {
	fmt.Println(file.Layout{Type: ddt.Float64, Count: 2}.Check(strings.NewReader("too short")))
	// Output: file: the layout needs 16 bytes, and the file has 9
}
