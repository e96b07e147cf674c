package record_test

import (
	"fmt"
	"log"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/record"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleCodec() {
	type Header struct {
		Kind   uint8
		Length uint32 `ddt:"bytes=3"`
		_      [2]byte
		Check  uint16 `ddt:"le"`
		Peer   string `ddt:"-"`
	}
	codec, err := record.NewCodec[Header](ddt.BigEndian)
	check(err)
	wire, err := codec.Append(nil, Header{Kind: 1, Length: 258, Check: 7}) // 01 00 01 02 00 00 07 00
	check(err)
	var got [1]Header
	_, err = codec.Decode(got[:], wire)
	fmt.Printf("% x %v %v\n", wire, got[0].Length, err)
	// Output: 01 00 01 02 00 00 07 00 258 <nil>
}

func ExampleSplit() {
	type Particle struct {
		Name string
		Pos  [3]float32
		Mass float64
	}
	particles := []Particle{{"a", [3]float32{1, 2, 3}, 10}, {"b", [3]float32{4, 5, 6}, 20}}
	var columns struct {
		Pos  [][3]float32
		Mass []float64
	}
	check(record.Split(&columns, particles))
	columns.Mass[1] *= 2
	check(record.Join(particles, &columns))
	fmt.Println(columns.Pos, particles)
	// Output: [[1 2 3] [4 5 6]] [{a [1 2 3] 10} {b [4 5 6] 40}]
}

// Read the bytes that a C program wrote with fwrite, padding and all.
func Example_paddedStructs() {
	contents := []byte{
		1, 0xee, 0xee, 0xee, 10, 0, 0, 0, 2, 0, 0xee, 0xee,
		3, 0xee, 0xee, 0xee, 20, 0, 0, 0, 4, 0, 0xee, 0xee,
	}
	type Entry struct { // struct { uint8_t tag; int32_t value; int16_t unit; }
		Tag   uint8
		Value int32
		Unit  int16
	}
	inFile := ddt.Record(ddt.Uint8, ddt.Int32, ddt.Int16) // padded as C does
	_, size := inFile.Extent()
	entries := make([]Entry, len(contents)/size)
	src, _ := ddt.Bind(contents, inFile, len(entries))
	dst, _ := ddt.BindSlice(entries)
	_, err := ddt.Copy(dst, src.As(ddt.LittleEndian))
	fmt.Println(entries, err)
	// Output: [{1 10 2} {3 20 4}] <nil>
}
