package ddt_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"io"
	"slices"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
)

// These tests run the snippets of the docs. TestGoSnippetsInDocsAreRun holds the two together.

func sameValues[E comparable](t *testing.T, got []E, want ...E) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func nativeFloats(t *testing.T, values ...float64) []byte {
	return check.Must(binary.Append(nil, binary.NativeEndian, values))(t)
}

func TestRecipesForMatrices(t *testing.T) {
	const rows, cols, j = 2, 3, 1
	var err error
	matrix := []float64{1, 2, 3, 4, 5, 6}
	wire := make([]byte, 8*rows)

	t.Run("column", func(t *testing.T) {
		column := ddt.Vector(rows, 1, cols, ddt.Float64)
		v, _ := ddt.Bind(matrix[j:], column, 1)
		_, err = v.Pack(wire)
		check.OK(t, err)
		check.Bytes(t, "wire", wire, nativeFloats(t, 2, 5))
	})
	t.Run("transposition", func(t *testing.T) {
		transposed := make([]float64, rows*cols)
		src, _ := ddt.Bind(matrix, ddt.Strided([]int{cols, rows}, []int{8, 8 * cols}, ddt.Float64), 1)
		dst, _ := ddt.Bind(transposed, ddt.Float64, rows*cols)
		_, err = ddt.Copy(dst, src)
		check.OK(t, err)
		sameValues(t, transposed, 1, 4, 2, 5, 3, 6)
	})
	t.Run("header and payload", func(t *testing.T) {
		header, conn := []byte("head"), new(bytes.Buffer)
		head, _ := ddt.Bind(header, ddt.Byte, len(header))
		body, _ := ddt.Bind(matrix, ddt.Vector(rows, 1, cols, ddt.Float64), 1)
		message, _ := ddt.Concat(head, body.As(ddt.LittleEndian))
		_, err = message.WriteTo(conn)
		check.OK(t, err)
		check.Bytes(t, "message", conn.Bytes(), check.Must(binary.Append(header, binary.LittleEndian, []float64{1, 4}))(t))
	})
	t.Run("pieces", func(t *testing.T) {
		v, _ := ddt.Bind(matrix, ddt.Vector(rows, 1, cols, ddt.Float64), 1)
		_, err = v.ReadAt(wire[:5], 3)
		check.OK(t, err)
		check.Bytes(t, "piece", wire[:5], nativeFloats(t, 1)[3:])
		copy(wire, nativeFloats(t, 7)[3:])
		_, err = v.WriteAt(wire[:5], 3)
		check.OK(t, err)
		check.Bytes(t, "stream", pack(t, v), slices.Concat(nativeFloats(t, 1)[:3], wire[:5], nativeFloats(t, 4)))
	})
	t.Run("layout with the data", func(t *testing.T) {
		matrix, wire := make([]float64, rows*cols), nativeFloats(t, 8, 9)
		description, err := ddt.Vector(rows, 1, cols, ddt.Float64).MarshalBinary()
		check.OK(t, err)
		layout, err := ddt.Decode(description)
		check.OK(t, err)
		v, _ := ddt.Bind(matrix, layout, 1)
		_, err = v.Unpack(wire)
		check.OK(t, err)
		sameValues(t, matrix, 8, 0, 0, 9, 0, 0)
	})
}

func TestRecipeForAHalo(t *testing.T) {
	const n = 4
	var err error
	grid := slices.Repeat([]float64{0, 1, 2, 3}, n*n)
	face := func(k int) *ddt.Type {
		return ddt.Subarray([]int{n, n, n}, []int{n, n, 1}, []int{0, 0, k}, ddt.RowMajor, ddt.Float64)
	}
	src, _ := ddt.Bind(grid, face(n-2), 1)
	dst, _ := ddt.Bind(grid, face(0), 1)
	_, err = ddt.Copy(dst, src)
	check.OK(t, err)
	sameValues(t, grid, slices.Repeat([]float64{2, 1, 2, 3}, n*n)...)
}

func TestRecipeForEncodingBinary(t *testing.T) {
	var err error
	conn := new(bytes.Buffer)
	type Reading struct {
		Sensor uint16
		Value  float32
	}
	readings := []Reading{{1, 0.5}, {2, -2}}
	v, _ := ddt.Bind(readings, ddt.Of[Reading](), len(readings))
	_, err = v.As(ddt.BigEndian).WriteTo(conn)
	check.OK(t, err)
	check.Bytes(t, "stream", conn.Bytes(), check.Must(binary.Append(nil, binary.BigEndian, readings))(t))
	clear(readings)
	_, err = v.As(ddt.BigEndian).ReadFull(conn)
	check.OK(t, err)
	sameValues(t, readings, Reading{1, 0.5}, Reading{2, -2})
}

func TestRecipesForFields(t *testing.T) {
	type Particle struct {
		Name           string
		Pos, Mass, Vel float64
	}
	var err error
	particles := []Particle{{"a", 1, 2, 3}, {"b", 4, 5, 6}}

	indices, wire := []int{1, 0}, make([]byte, 32)
	leaving := ddt.IndexedBlock(1, indices, ddt.Of[Particle]("Pos", "Vel"))
	v, _ := ddt.Bind(particles, leaving, 1)
	_, err = v.Pack(wire)
	check.OK(t, err)
	check.Bytes(t, "wire", wire, nativeFloats(t, 4, 6, 1, 3))

	masses := make([]float64, len(particles))
	field, _ := ddt.Bind(particles, ddt.Of[Particle]("Mass"), len(particles))
	column, _ := ddt.Bind(masses, ddt.Float64, len(particles))
	_, err = ddt.Copy(column, field)
	check.OK(t, err)
	sameValues(t, masses, 2, 5)
	masses[1] = 50
	_, err = ddt.Copy(field, column)
	check.OK(t, err)
	sameValues(t, particles, Particle{"a", 1, 2, 3}, Particle{"b", 4, 50, 6})
}

func TestRecipeForAnImage(t *testing.T) {
	var err error
	img, crop, wire := image.NewRGBA(image.Rect(0, 0, 3, 2)), image.Rect(1, 0, 3, 2), make([]byte, 12)
	copy(img.Pix, "....abc.def."+"....ghi.jkl.")
	bgr := ddt.IndexedBlock(1, []int{2, 1, 0}, ddt.Uint8)
	bottomUp := ddt.Strided([]int{crop.Dy(), crop.Dx()}, []int{-img.Stride, 4}, bgr)
	v, _ := ddt.BindAt(img.Pix, img.PixOffset(crop.Min.X, crop.Max.Y-1), bottomUp, 1)
	_, err = v.Pack(wire)
	check.OK(t, err)
	check.Equal(t, "pixels", string(wire), "ihglkj"+"cbafed")
}

func TestRecipeForPCM(t *testing.T) {
	const channels, frames = 2, 2
	var err error
	pcm24, left, pcm16 := []byte{0xc0, 0, 0, 1, 1, 1, 0x7f, 0xff, 0xff, 2, 2, 2}, make([]float32, frames), make([]byte, 2*frames)
	src, _ := ddt.Bind(pcm24, ddt.Vector(frames, 1, channels, ddt.Int24), 1)
	floats, _ := ddt.Bind(left, ddt.Float32, frames)
	_, err = ddt.ConvertWith(floats, src.As(ddt.BigEndian), ddt.Conversion{Scale: []float64{1.0 / (1 << 23)}})
	check.OK(t, err)
	sameValues(t, left, -0.5, 1-0x1p-23)

	dst, _ := ddt.Bind(pcm16, ddt.Int16, frames)
	_, err = ddt.ConvertWith(dst.As(ddt.LittleEndian), floats, ddt.Conversion{Scale: []float64{1 << 15}, Saturate: true})
	check.OK(t, err)
	check.Bytes(t, "samples", pcm16, []byte{0, 0xc0, 0xff, 0x7f})
}

func TestRecipesForStreams(t *testing.T) {
	v := check.Must(ddt.Bind([]byte("123..456..789"), ddt.Vector(3, 3, 5, ddt.Byte), 1))(t)
	t.Run("checksum", func(t *testing.T) {
		hash := crc32.New(crc32.MakeTable(crc32.Castagnoli))
		_, err := v.WriteTo(hash)
		check.OK(t, err)
		check.Equal(t, "the check value of CRC-32C", hash.Sum32(), 0xe3069283)
	})
	t.Run("seek to a segment", func(t *testing.T) {
		cursor, n := v.Cursor(), 2
		_, err := cursor.Seek(int64(v.SegmentOffset(n)), io.SeekStart)
		check.OK(t, err)
		check.Equal(t, "the rest", string(check.Must(io.ReadAll(cursor))(t)), "789")
	})
	t.Run("one list over two slices", func(t *testing.T) {
		pos, vel, leaving := []float64{1, 2, 3}, []float64{4, 5, 6}, ddt.IndexedBlock(1, []int{2, 0}, ddt.Float64)
		p, _ := ddt.Bind(pos, leaving, 1)
		v, _ := ddt.Bind(vel, leaving, 1)
		message, err := ddt.Concat(p, v)
		check.OK(t, err)
		check.Bytes(t, "message", pack(t, message), nativeFloats(t, 3, 1, 6, 4))
	})
}
