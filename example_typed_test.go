package ddt_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"log"

	"github.com/ddt/ddt"
)

// Write and read a slice of records, in place of binary.Append and binary.Decode.
func Example_encodingBinary() {
	type Reading struct {
		Sensor uint16
		Value  float32
	}
	sent, received := []Reading{{1, 0.5}, {2, -2}}, make([]Reading, 2)

	out, err1 := ddt.Bind(sent, ddt.Of[Reading](), len(sent))
	wire := make([]byte, out.Size())
	_, err2 := out.As(ddt.BigEndian).Pack(wire)

	in, err3 := ddt.Bind(received, ddt.Of[Reading](), len(received))
	_, err4 := in.As(ddt.BigEndian).Unpack(wire)

	fmt.Printf("%x %v %v\n", wire, received, errors.Join(err1, err2, err3, err4))
	// Output: 00013f0000000002c0000000 [{1 0.5} {2 -2}] <nil>
}

// Turn an array of structs into columns, and back.
func Example_structsToColumns() {
	type Particle struct {
		Name string
		Mass float64
		ID   int32
	}
	particles := []Particle{{"a", 1.5, 10}, {"b", 2.5, 20}}
	n := len(particles)
	masses, ids := make([]float64, n), make([]int32, n)

	massField, err1 := ddt.Bind(particles, ddt.Of[Particle]("Mass"), n)
	idField, err2 := ddt.Bind(particles, ddt.Of[Particle]("ID"), n)
	massColumn, err3 := ddt.Bind(masses, ddt.Float64, n)
	idColumn, err4 := ddt.Bind(ids, ddt.Int32, n)
	fields, err5 := ddt.Concat(massField, idField)
	columns, err6 := ddt.Concat(massColumn, idColumn)
	if err := errors.Join(err1, err2, err3, err4, err5, err6); err != nil {
		log.Fatal(err)
	}

	_, err := ddt.Copy(columns, fields)
	fmt.Println(masses, ids, err)
	masses[1], ids[0] = 9, 11
	_, err = ddt.Copy(fields, columns)
	fmt.Println(particles, err)
	// Output:
	// [1.5 2.5] [10 20] <nil>
	// [{a 1.5 11} {b 9 20}] <nil>
}

// Crop an image, flip it upside down and turn RGBA into BGR, in one pass.
func Example_image() {
	img := image.NewRGBA(image.Rect(0, 0, 4, 3))
	for i := range img.Pix {
		img.Pix[i] = byte(i)
	}
	crop := image.Rect(1, 1, 3, 3)

	bgr := ddt.IndexedBlock(1, []int{2, 1, 0}, ddt.Uint8)
	bottomUp := ddt.Strided([]int{crop.Dy(), crop.Dx()}, []int{-img.Stride, 4}, bgr)
	v, err1 := ddt.BindAt(img.Pix, img.PixOffset(crop.Min.X, crop.Max.Y-1), bottomUp, 1)
	pixels := make([]byte, v.Size())
	_, err2 := v.Pack(pixels)

	fmt.Printf("%d %v\n", pixels, errors.Join(err1, err2))
	// Output: [38 37 36 42 41 40 22 21 20 26 25 24] <nil>
}

// Split interleaved little-endian stereo into one slice for each channel.
func Example_audioChannels() {
	const frames = 3
	pcm := []byte{1, 0, 0xff, 0xff, 2, 0, 0xfe, 0xff, 3, 0, 0xfd, 0xff}
	planar := make([]int16, 2*frames)

	// A frame puts one sample in each half of planar.
	frame := ddt.Resized(0, 2, ddt.Vector(2, 1, frames, ddt.Int16))
	v, err1 := ddt.Bind(planar, frame, frames)
	_, err2 := v.As(ddt.LittleEndian).Unpack(pcm)

	fmt.Println(planar[:frames], planar[frames:], errors.Join(err1, err2))
	// Output: [1 2 3] [-1 -2 -3] <nil>
}

func ExampleOf() {
	type Body struct {
		Name string
		Pos  struct{ X, Y float64 }
		Mass float32
	}
	fmt.Println(ddt.Of[Body]("Mass", "Pos.X").Size())
	fmt.Println(ddt.Of[Body]().Err())
	// Output:
	// 12
	// ddt: Of[ddt_test.Body]: field Name (string) holds a pointer
}

func ExampleView_As_external32() {
	longs := []int64{1, -2}
	v, err := ddt.Bind(longs, ddt.Long, len(longs))
	if err != nil {
		log.Fatal(err)
	}
	v = v.As(ddt.External32)
	wire := make([]byte, v.Size())
	_, err = v.Pack(wire)
	fmt.Printf("%x %v\n", wire, err)

	longs[0] = 1 << 40
	_, err = v.Pack(wire)
	fmt.Println(err)
	// Output:
	// 00000001fffffffe <nil>
	// ddt: the long 1099511627776 does not fit the 4 bytes that it has in external32
}

func ExampleConvert() {
	stereo, left := []int16{100, -1, 200, -2, 300, -3}, make([]float32, 3)
	src, err1 := ddt.Bind(stereo, ddt.Vector(3, 1, 2, ddt.Int16), 1)
	dst, err2 := ddt.Bind(left, ddt.Float32, 3)
	_, err3 := ddt.Convert(dst, src)
	fmt.Println(left, errors.Join(err1, err2, err3))
	// Output: [100 200 300] <nil>
}

// An index list with repeats makes a scatter-add.
func ExampleAccumulate() {
	totals, bins, weights := make([]float64, 3), []int{2, 0, 2, 2}, []float64{1, 2, 3, 4}
	dst, err1 := ddt.Bind(totals, ddt.IndexedBlock(1, bins, ddt.Float64), 1)
	src, err2 := ddt.Bind(weights, ddt.Float64, len(weights))
	_, err3 := ddt.Accumulate(dst, src, ddt.Sum)
	fmt.Println(totals, errors.Join(err1, err2, err3))
	// Output: [2 0 8] <nil>
}

func ExampleAccumulate_minLoc() {
	type Bid struct {
		Price  float64
		Bidder int32
	}
	best, offers := []Bid{{5, 0}, {3, 7}}, []Bid{{4, 1}, {3, 2}}
	dst, err1 := ddt.Bind(best, ddt.Of[Bid](), 2)
	src, err2 := ddt.Bind(offers, ddt.Of[Bid](), 2)
	_, err3 := ddt.Accumulate(dst, src, ddt.MinLoc)
	fmt.Println(best, errors.Join(err1, err2, err3))
	// Output: [{4 1} {3 2}] <nil>
}

func ExampleType_MarshalText() {
	type Header struct{ Layout *ddt.Type }
	text, err1 := json.Marshal(Header{ddt.Vector(3, 2, 5, ddt.Float64)})
	var h Header
	err2 := json.Unmarshal(text, &h)
	fmt.Println(string(text), h.Layout.Size(), errors.Join(err1, err2))
	// Output: {"Layout":"vector(3, 2, 5, float64)"} 48 <nil>
}
