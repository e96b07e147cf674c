package workload

import (
	"encoding/binary"
	"math"

	"github.com/ddt/ddt"
)

// A Record is a Row over a slice of ordinary Go structs, in a big-endian stream.
type Record struct {
	Row
	// Bind binds memory as the slice of structs that it holds, through ddt.Of.
	Bind func(memory []byte) (ddt.View, error)
	// Slice returns that slice, for encoding/binary.
	Slice func(memory []byte) any
}

type (
	trade struct {
		Time  int64
		Price float64
		Size  int32
		Side  uint8
	}
	body struct {
		Pos  [3]float64
		Vel  [3]float32
		Kind uint8
		ID   uint32
	}
	reading struct {
		Time    uint32
		X, Y, Z int16
	}
)

// Records returns the rows that encoding/binary can do.
func Records() []Record {
	return []Record{
		record[trade]("trades", 4096, trades),
		record[body]("bodies", 2048, bodies),
		record[reading]("readings", 8192, readings),
	}
}

func record[T any](name string, count int, loop Loop) Record {
	return Record{
		Row:   Row{Name: name, Count: count, Type: ddt.Of[T](), Encoding: ddt.BigEndian, Go: loop},
		Bind:  func(memory []byte) (ddt.View, error) { return ddt.Bind(As[T](memory), ddt.Of[T](), count) },
		Slice: func(memory []byte) any { return As[T](memory)[:count] },
	}
}

func trades(memory, stream []byte) (pack, unpack func()) {
	const size = 21
	records := As[trade](memory)[:len(stream)/size]
	return func() {
			for i := range records {
				r, b := &records[i], stream[i*size:][:size]
				binary.BigEndian.PutUint64(b, uint64(r.Time))
				binary.BigEndian.PutUint64(b[8:], math.Float64bits(r.Price))
				binary.BigEndian.PutUint32(b[16:], uint32(r.Size))
				b[20] = r.Side
			}
		}, func() {
			for i := range records {
				r, b := &records[i], stream[i*size:][:size]
				r.Time = int64(binary.BigEndian.Uint64(b))
				r.Price = math.Float64frombits(binary.BigEndian.Uint64(b[8:]))
				r.Size = int32(binary.BigEndian.Uint32(b[16:]))
				r.Side = b[20]
			}
		}
}

func bodies(memory, stream []byte) (pack, unpack func()) {
	const size = 41
	records := As[body](memory)[:len(stream)/size]
	return func() {
			for i := range records {
				r, b := &records[i], stream[i*size:][:size]
				binary.BigEndian.PutUint64(b, math.Float64bits(r.Pos[0]))
				binary.BigEndian.PutUint64(b[8:], math.Float64bits(r.Pos[1]))
				binary.BigEndian.PutUint64(b[16:], math.Float64bits(r.Pos[2]))
				binary.BigEndian.PutUint32(b[24:], math.Float32bits(r.Vel[0]))
				binary.BigEndian.PutUint32(b[28:], math.Float32bits(r.Vel[1]))
				binary.BigEndian.PutUint32(b[32:], math.Float32bits(r.Vel[2]))
				b[36] = r.Kind
				binary.BigEndian.PutUint32(b[37:], r.ID)
			}
		}, func() {
			for i := range records {
				r, b := &records[i], stream[i*size:][:size]
				r.Pos[0] = math.Float64frombits(binary.BigEndian.Uint64(b))
				r.Pos[1] = math.Float64frombits(binary.BigEndian.Uint64(b[8:]))
				r.Pos[2] = math.Float64frombits(binary.BigEndian.Uint64(b[16:]))
				r.Vel[0] = math.Float32frombits(binary.BigEndian.Uint32(b[24:]))
				r.Vel[1] = math.Float32frombits(binary.BigEndian.Uint32(b[28:]))
				r.Vel[2] = math.Float32frombits(binary.BigEndian.Uint32(b[32:]))
				r.Kind = b[36]
				r.ID = binary.BigEndian.Uint32(b[37:])
			}
		}
}

func readings(memory, stream []byte) (pack, unpack func()) {
	const size = 10
	records := As[reading](memory)[:len(stream)/size]
	return func() {
			for i := range records {
				r, b := &records[i], stream[i*size:][:size]
				binary.BigEndian.PutUint32(b, r.Time)
				binary.BigEndian.PutUint16(b[4:], uint16(r.X))
				binary.BigEndian.PutUint16(b[6:], uint16(r.Y))
				binary.BigEndian.PutUint16(b[8:], uint16(r.Z))
			}
		}, func() {
			for i := range records {
				r, b := &records[i], stream[i*size:][:size]
				r.Time = binary.BigEndian.Uint32(b)
				r.X = int16(binary.BigEndian.Uint16(b[4:]))
				r.Y = int16(binary.BigEndian.Uint16(b[6:]))
				r.Z = int16(binary.BigEndian.Uint16(b[8:]))
			}
		}
}
