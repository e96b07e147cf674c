package ddt_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/ddt/ddt"
)

// Pack a column of a matrix, and unpack it into another.
func Example_matrixColumn() {
	matrix := []int32{
		1, 2, 3,
		4, 5, 6,
		7, 8, 9,
	}
	column := ddt.Vector(3, 1, 3, ddt.Int32)
	first, err := ddt.Bind(matrix, column, 1)
	if err != nil {
		log.Fatal(err)
	}
	last, err := ddt.Bind(matrix[2:], column, 1)
	if err != nil {
		log.Fatal(err)
	}
	wire := make([]byte, first.Size())
	if _, err := first.Pack(wire); err != nil {
		log.Fatal(err)
	}
	if _, err := last.Unpack(wire); err != nil {
		log.Fatal(err)
	}
	fmt.Println(matrix)
	// Output: [1 2 1 4 5 4 7 8 7]
}

// A transposition is a matrix read with its axes swapped.
func Example_transposition() {
	const rows, cols = 2, 3
	matrix := []float64{
		1, 2, 3,
		4, 5, 6,
	}
	transposed := make([]float64, len(matrix))
	src, err1 := ddt.Bind(matrix, ddt.Strided([]int{cols, rows}, []int{8, 8 * cols}, ddt.Float64), 1)
	dst, err2 := ddt.Bind(transposed, ddt.Float64, len(transposed))
	_, err3 := ddt.Copy(dst, src)
	fmt.Println(transposed, errors.Join(err1, err2, err3))
	// Output: [1 4 2 5 3 6] <nil>
}

// printStream prints the stream of count instances of a Type of bytes over the alphabet.
func printStream(t *ddt.Type, count int) {
	v, err := ddt.Bind([]byte("abcdefghijklmnopqrstuvwxyz"), t, count)
	if err != nil {
		log.Fatal(err)
	}
	stream := make([]byte, v.Size())
	if _, err := v.Pack(stream); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", stream)
}

func ExampleBind() {
	grid := make([]float64, 9)
	column := ddt.Named("column", ddt.Vector(3, 1, 3, ddt.Float64))
	fmt.Println(ddt.Bind(grid[2:], column, 1))
	_, err := ddt.Bind(grid[3:], column, 1)
	fmt.Println(errors.Is(err, ddt.ErrBounds), err)
	// Output:
	// 24 bytes of 1 × "column" <nil>
	// true ddt: 1 × "column" needs bytes 0 to 56, and the buffer has 48
}

func ExampleBindAt() {
	word := []byte("stressed")
	backwards, err := ddt.BindAt(word, len(word)-1, ddt.Vector(len(word), 1, -1, ddt.Byte), 1)
	if err != nil {
		log.Fatal(err)
	}
	// Source and destination may share memory.
	if _, err := backwards.Pack(word); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", word)
	// Output: desserts
}

func ExampleView_Pack() {
	v := orExit(ddt.Bind([]byte("a-b-c"), ddt.Vector(3, 1, 2, ddt.Byte), 1))
	wire := make([]byte, v.Size())
	n, err := v.Pack(wire)
	fmt.Println(string(wire), n, err)
	// Output: abc 3 <nil>
}

// The gaps keep their bytes.
func ExampleView_Unpack() {
	memory := []byte("a-b-c")
	v := orExit(ddt.Bind(memory, ddt.Vector(3, 1, 2, ddt.Byte), 1))
	n, err := v.Unpack([]byte("XYZ"))
	fmt.Println(string(memory), n, err)
	// Output: X-Y-Z 3 <nil>
}

func ExampleView_As() {
	v := orExit(ddt.Bind([]uint16{0x0102, 0x0304}, ddt.Uint16, 2))
	wire := make([]byte, v.Size())
	for _, e := range []ddt.Encoding{ddt.BigEndian, ddt.LittleEndian} {
		orExit(v.As(e).Pack(wire))
		fmt.Printf("% x %v\n", wire, e)
	}
	// Output:
	// 01 02 03 04 big-endian
	// 02 01 04 03 little-endian
}

// Up to four goroutines share a large transposition.
func ExampleView_Parallel() {
	const n = 512
	matrix, transposed := make([]float64, n*n), make([]float64, n*n)
	matrix[2*n+5] = 7
	src := orExit(ddt.Bind(matrix, ddt.Strided([]int{n, n}, []int{8, 8 * n}, ddt.Float64), 1))
	dst := orExit(ddt.Bind(transposed, ddt.Float64, n*n))
	orExit(ddt.Copy(dst.Parallel(4), src))
	fmt.Println(transposed[5*n+2])
	// Output: 7
}

func ExampleContiguous() {
	printStream(ddt.Contiguous(3, ddt.Byte), 2) // over "abcdef..."
	// Output: abcdef
}

func ExampleVector() {
	printStream(ddt.Vector(3, 2, 5, ddt.Byte), 1) // over "abcdef..."
	// Output: abfgkl
}

func ExampleIndexed() {
	printStream(ddt.Indexed([]int{1, 3}, []int{25, 0}, ddt.Byte), 1) // over "abcdef..."
	// Output: zabc
}

func ExampleIndexedBlock() {
	printStream(ddt.IndexedBlock(1, []int{3, 3, 19}, ddt.Byte), 1) // over "abcdef..."
	// Output: ddt
}

func ExampleSubarray() {
	// a b c d e
	// f g h i j
	// k l m n o
	printStream(ddt.Subarray([]int{3, 5}, []int{2, 3}, []int{1, 2}, ddt.RowMajor, ddt.Byte), 1)
	// Output: hijmno
}

func ExampleStrided() {
	// Windows of three that slide by one, over "abcdef..."
	printStream(ddt.Strided([]int{3, 3}, []int{1, 1}, ddt.Byte), 1)
	// Output: abcbcdcde
}

func ExampleDarray() {
	// Eleven letters, dealt to three processes two at a time.
	for rank := range 3 {
		printStream(ddt.Darray(3, rank, []int{11}, []ddt.Distribution{ddt.DistCyclic}, []int{2}, []int{3}, ddt.RowMajor, ddt.Byte), 1)
	}
	// Output:
	// abgh
	// cdij
	// efk
}

func ExampleResized() {
	// a b c
	// d e f
	column := ddt.Vector(2, 1, 3, ddt.Byte)
	printStream(ddt.Resized(0, 1, column), 3) // Each column starts one byte after the last.
	// Output: adbecf
}

func ExampleStruct() {
	t := ddt.Struct([]int{3, 1}, []int{0, 24}, []*ddt.Type{ddt.Float64, ddt.Int32})
	_, extent := t.Extent()
	_, trueExtent := t.TrueExtent()
	fmt.Println(t.Size(), trueExtent, extent)
	// Output: 28 28 32
}

func ExampleRecord() {
	// struct { char tag; double x[2]; short n; }
	record := ddt.Record(ddt.Int8, ddt.Contiguous(2, ddt.Float64), ddt.Int16)
	fmt.Println(record.Extent())
	for disp, length := range record.Segments(1, 0) {
		fmt.Println(length, "at", disp)
	}
	// Output:
	// 0 32
	// 1 at 0
	// 18 at 8
}

func ExampleType_Err() {
	t := ddt.Resized(0, 8, ddt.Vector(-3, 1, 2, ddt.Float64))
	fmt.Println(t.Err())
	// Output: ddt: vector: count is negative: -3
}

func ExampleType_IsDisjoint() {
	column := ddt.Resized(0, 8, ddt.Vector(1000, 1, 1000, ddt.Float64))
	fmt.Println(column.IsDisjoint(1000), column.IsDisjoint(1001))
	// Output: true false
}

func ExampleType_Contents() {
	c := ddt.IndexedBlock(2, []int{0, 7}, ddt.Float32).Contents()
	fmt.Println(c.Constructor, c.Ints, c.Lists, c.Types)
	// Output: indexed_block [2] [[0 7]] [float32]
}

func ExampleType_Elements() {
	counts := ddt.Vector(100, 1, 2, ddt.Record(ddt.Float64, ddt.Float64, ddt.Int32)).Elements()
	fmt.Println(counts[ddt.Float64], counts[ddt.Int32])
	// Output: 200 100
}

func ExampleType_ElementsIn() {
	t := ddt.Record(ddt.Float64, ddt.Int32)
	fmt.Println(t.ElementsIn(22))
	fmt.Println(t.SizeOfElements(3))
	// Output:
	// 3 2 <nil>
	// 20 <nil>
}

func ExampleSameElements() {
	column := ddt.Vector(100, 1, 100, ddt.Float64)
	fmt.Println(ddt.SameElements(column, 2, ddt.Float64, 200), ddt.SameElements(column, 2, ddt.Int64, 200))
	// Output: true false
}

func ExampleParse() {
	fmt.Println(ddt.Parse(`
		cell = contiguous(5, double);  # a name shares a subtree
		struct([1, 2], [0, 80], [cell, cell])`))
	_, err := ddt.Parse("vector(3, 2, 5, flaot64)")
	fmt.Println(err)
	// Output:
	// t1 = contiguous(5, float64); struct([1, 2], [0, 80], [t1, t1]) <nil>
	// ddt: line 1, column 17: unknown name "flaot64"; did you mean float64?
}

func ExampleDecode() {
	data, err := ddt.Resized(0, 100, ddt.IndexedBlock(2, []int{10, 7}, ddt.Float64)).MarshalBinary()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("% x\n", data)
	fmt.Println(ddt.Decode(data))
	// Output:
	// 64 64 74 01 02 05 04 02 14 05 0d 0b 00 c8 01 40 41 04 66 8f 26
	// resized(0, 100, indexed_block(2, [10, 7], float64)) <nil>
}
