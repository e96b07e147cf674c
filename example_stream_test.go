package ddt_test

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"log"
	"os"
	"strings"

	"github.com/ddt/ddt"
)

// orExit keeps the examples short.
func orExit[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// A checksum needs no packed copy.
func ExampleView_WriteTo() {
	memory := []byte("123..456..789")
	v := orExit(ddt.Bind(memory, ddt.Vector(3, 3, 5, ddt.Byte), 1))

	hash := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	n := orExit(v.WriteTo(hash))
	fmt.Printf("the CRC-32C of %d bytes is %08x\n", n, hash.Sum32())
	// Output: the CRC-32C of 9 bytes is e3069283
}

func ExampleView_ReadFull() {
	memory := []byte("..|..|..")
	v := orExit(ddt.Bind(memory, ddt.Vector(3, 2, 3, ddt.Byte), 1))

	r := strings.NewReader("aabbccDDE")
	for range 2 {
		n, err := v.ReadFull(r)
		fmt.Println(string(memory), n, err)
	}
	// Output:
	// aa|bb|cc 6 <nil>
	// DD|Eb|cc 3 unexpected EOF
}

// A range may start and end inside a block.
func ExampleView_ReadAt() {
	v := orExit(ddt.Bind([]byte("123..456..789"), ddt.Vector(3, 3, 5, ddt.Byte), 1))
	piece := make([]byte, 5)
	orExit(v.ReadAt(piece, 2))
	fmt.Println(string(piece))
	// Output: 34567
}

// Pieces may arrive in any order.
func ExampleView_WriteAt() {
	memory := []byte("___..___")
	v := orExit(ddt.Bind(memory, ddt.Vector(2, 3, 5, ddt.Byte), 1))
	orExit(v.WriteAt([]byte("cdef"), 2))
	orExit(v.WriteAt([]byte("ab"), 0))
	fmt.Println(string(memory))
	// Output: abc..def
}

func ExampleView_Segments() {
	v := orExit(ddt.Bind([]byte("one..two..six"), ddt.Vector(3, 3, 5, ddt.Byte), 1))
	for segment := range v.Segments() {
		fmt.Println(string(segment))
	}
	// Output:
	// one
	// two
	// six
}

func ExampleView_Cursor() {
	memory := []byte("one..two..six")
	v := orExit(ddt.Bind(memory, ddt.Vector(3, 3, 5, ddt.Byte), 1))
	cursor := v.Cursor()

	orExit(io.CopyN(os.Stdout, cursor, 4))
	fmt.Println(", now in segment", cursor.Segment())

	orExit(cursor.Seek(int64(v.SegmentOffset(2)), io.SeekStart))
	orExit(io.Copy(cursor, strings.NewReader("ten")))
	fmt.Println(string(memory))
	// Output:
	// onet, now in segment 1
	// one..two..ten
}

// A bounded list of segments at a time, as writev takes them.
func ExampleCursor_NextSegments() {
	v := orExit(ddt.Bind([]byte("aa.bb.cc.dd.ee"), ddt.Vector(5, 2, 3, ddt.Byte), 1))
	cursor, list := v.Cursor(), make([][]byte, 2)
	for {
		n, err := cursor.NextSegments(list)
		if err != nil {
			fmt.Println(err)
			break
		}
		fmt.Printf("%s\n", list[:n])
	}
	// Output:
	// [aa bb]
	// [cc dd]
	// [ee]
	// EOF
}

func ExampleView_Slice() {
	v := orExit(ddt.Bind([]byte("abcd..efgh..ijkl"), ddt.Vector(3, 4, 6, ddt.Byte), 1))

	middle := orExit(v.Slice(2, 7))
	fmt.Println(middle.NumSegments(), "segments, of which the first two hold", middle.SegmentOffset(2), "bytes")
	for segment := range middle.Segments() {
		fmt.Printf("%s\n", segment)
	}
	stream, ok := orExit(v.Slice(5, 3)).Bytes()
	fmt.Printf("%s %v\n", stream, ok)
	// Output:
	// 3 segments, of which the first two hold 6 bytes
	// cd
	// efgh
	// i
	// fgh true
}

func ExampleType_Segments() {
	rows := ddt.Vector(3, 2, 5, ddt.Int32)
	for disp, length := range rows.Segments(1, 4) {
		fmt.Println(length, "bytes at", disp)
	}
	// Output:
	// 4 bytes at 4
	// 8 bytes at 20
	// 8 bytes at 40
}

func ExampleType_Leaves() {
	box := ddt.Subarray([]int{9, 9, 9}, []int{2, 4, 3}, []int{0, 0, 0}, ddt.RowMajor, ddt.Float64)
	for leaf := range box.Leaves(1, 0) {
		if disp, length := leaf.Block(0); leaf.Kind() == ddt.LeafStrided {
			fmt.Printf("%d blocks of %d bytes from %d, %d apart\n", leaf.Count(), length, disp, leaf.Stride())
		}
	}
	// Output:
	// 4 blocks of 24 bytes from 0, 72 apart
	// 4 blocks of 24 bytes from 648, 72 apart
}

// One message takes the same particles from two slices.
func ExampleConcat() {
	pos, vel := make([][3]float64, 100), make([][3]float64, 100)
	leaving := ddt.Named("leaving", ddt.IndexedBlock(1, []int{3, 17, 42}, ddt.Contiguous(3, ddt.Float64)))

	message := orExit(ddt.Concat(orExit(ddt.Bind(pos, leaving, 1)), orExit(ddt.Bind(vel, leaving, 1))))
	fmt.Println(message)
	// Output:
	// 144 bytes in parts:
	//   at 0: 72 bytes of 1 × "leaving"
	//   at 72: 72 bytes of 1 × "leaving"
}

func ExampleBindBuffers() {
	header, body := make([]byte, 4), make([]byte, 5)
	v := orExit(ddt.BindBuffers([][]byte{header, body}))
	orExit(v.Unpack([]byte("HEADhello")))
	fmt.Printf("%s %s\n", header, body)
	// Output: HEAD hello
}

func ExampleBindSeq() {
	type node struct {
		text []byte
		next *node
	}
	list := &node{[]byte("a "), &node{[]byte("linked "), &node{[]byte("list"), nil}}}

	v := orExit(ddt.BindSeq(func(yield func([]byte) bool) {
		for n := list; n != nil && yield(n.text); {
			n = n.next
		}
	}))
	var out bytes.Buffer
	orExit(v.WriteTo(&out))
	fmt.Println(v.Size(), out.String())
	// Output: 13 a linked list
}

// The first row of a matrix becomes its last column. They share a corner, which
// is read before it is written.
func ExampleCopy() {
	matrix := []int32{
		1, 2, 3,
		4, 5, 6,
		7, 8, 9,
	}
	row := orExit(ddt.Bind(matrix, ddt.Int32, 3))
	column := orExit(ddt.Bind(matrix[2:], ddt.Vector(3, 1, 3, ddt.Int32), 1))
	orExit(ddt.Copy(column, row))
	fmt.Println(matrix)
	// Output: [1 2 1 4 5 2 7 8 3]
}

// An ARMCI descriptor lists its levels innermost first, and count[0] is in bytes.
func ExampleStrided_armci() {
	count, strides := []int{2, 3, 2}, []int{4, 16}

	t := ddt.Strided([]int{count[2], count[1], count[0]}, []int{strides[1], strides[0], 1}, ddt.Byte)
	v := orExit(ddt.Bind([]byte("aa..bb..cc......dd..ee..ff"), t, 1))
	orExit(v.WriteTo(os.Stdout))
	// Output: aabbccddeeff
}
