package workload

import (
	"encoding/binary"
	"math"
)

// The byte order is spelled out in each loop, since only then are the calls of
// encoding/binary inlined.

// The blank fields are the gaps of particleType and tickType.
type (
	particle struct {
		Pos  [3]float64
		_    [8]byte
		ID   int32
		_    [12]byte
		Kind uint8
		_    [7]byte
	}
	tick struct {
		Time  int64
		Side  uint8
		_     [7]byte
		Price float64
		Size  int32
		_     [2]byte
		Venue int16
	}
)

func particles(memory, stream []byte) (pack, unpack func()) {
	const size = 29
	records := As[particle](memory)[:len(stream)/size]
	return func() {
			for i := range records {
				r, b := &records[i], stream[i*size:][:size]
				binary.NativeEndian.PutUint64(b, math.Float64bits(r.Pos[0]))
				binary.NativeEndian.PutUint64(b[8:], math.Float64bits(r.Pos[1]))
				binary.NativeEndian.PutUint64(b[16:], math.Float64bits(r.Pos[2]))
				binary.NativeEndian.PutUint32(b[24:], uint32(r.ID))
				b[28] = r.Kind
			}
		}, func() {
			for i := range records {
				r, b := &records[i], stream[i*size:][:size]
				r.Pos[0] = math.Float64frombits(binary.NativeEndian.Uint64(b))
				r.Pos[1] = math.Float64frombits(binary.NativeEndian.Uint64(b[8:]))
				r.Pos[2] = math.Float64frombits(binary.NativeEndian.Uint64(b[16:]))
				r.ID = int32(binary.NativeEndian.Uint32(b[24:]))
				r.Kind = b[28]
			}
		}
}

func bigEndianParticles(memory, stream []byte) (pack, unpack func()) {
	const size = 29
	records := As[particle](memory)[:len(stream)/size]
	return func() {
			for i := range records {
				r, b := &records[i], stream[i*size:][:size]
				binary.BigEndian.PutUint64(b, math.Float64bits(r.Pos[0]))
				binary.BigEndian.PutUint64(b[8:], math.Float64bits(r.Pos[1]))
				binary.BigEndian.PutUint64(b[16:], math.Float64bits(r.Pos[2]))
				binary.BigEndian.PutUint32(b[24:], uint32(r.ID))
				b[28] = r.Kind
			}
		}, func() {
			for i := range records {
				r, b := &records[i], stream[i*size:][:size]
				r.Pos[0] = math.Float64frombits(binary.BigEndian.Uint64(b))
				r.Pos[1] = math.Float64frombits(binary.BigEndian.Uint64(b[8:]))
				r.Pos[2] = math.Float64frombits(binary.BigEndian.Uint64(b[16:]))
				r.ID = int32(binary.BigEndian.Uint32(b[24:]))
				r.Kind = b[28]
			}
		}
}

func ticks(memory, stream []byte) (pack, unpack func()) {
	const size = 23
	records := As[tick](memory)[:len(stream)/size]
	return func() {
			for i := range records {
				r, b := &records[i], stream[i*size:][:size]
				binary.NativeEndian.PutUint64(b, uint64(r.Time))
				b[8] = r.Side
				binary.NativeEndian.PutUint64(b[9:], math.Float64bits(r.Price))
				binary.NativeEndian.PutUint32(b[17:], uint32(r.Size))
				binary.NativeEndian.PutUint16(b[21:], uint16(r.Venue))
			}
		}, func() {
			for i := range records {
				r, b := &records[i], stream[i*size:][:size]
				r.Time = int64(binary.NativeEndian.Uint64(b))
				r.Side = b[8]
				r.Price = math.Float64frombits(binary.NativeEndian.Uint64(b[9:]))
				r.Size = int32(binary.NativeEndian.Uint32(b[17:]))
				r.Venue = int16(binary.NativeEndian.Uint16(b[21:]))
			}
		}
}

func bigEndianTicks(memory, stream []byte) (pack, unpack func()) {
	const size = 23
	records := As[tick](memory)[:len(stream)/size]
	return func() {
			for i := range records {
				r, b := &records[i], stream[i*size:][:size]
				binary.BigEndian.PutUint64(b, uint64(r.Time))
				b[8] = r.Side
				binary.BigEndian.PutUint64(b[9:], math.Float64bits(r.Price))
				binary.BigEndian.PutUint32(b[17:], uint32(r.Size))
				binary.BigEndian.PutUint16(b[21:], uint16(r.Venue))
			}
		}, func() {
			for i := range records {
				r, b := &records[i], stream[i*size:][:size]
				r.Time = int64(binary.BigEndian.Uint64(b))
				r.Side = b[8]
				r.Price = math.Float64frombits(binary.BigEndian.Uint64(b[9:]))
				r.Size = int32(binary.BigEndian.Uint32(b[17:]))
				r.Venue = int16(binary.BigEndian.Uint16(b[21:]))
			}
		}
}

// bigEndianRows is rows of float64 in a big-endian stream.
func bigEndianRows(count, width, stride, start int) Loop {
	return func(memory, stream []byte) (pack, unpack func()) {
		data := As[float64](memory)[start:]
		return func() {
				for i := range count {
					b := stream[8*i*width:]
					for j, v := range data[i*stride:][:width] {
						binary.BigEndian.PutUint64(b[8*j:], math.Float64bits(v))
					}
				}
			}, func() {
				for i := range count {
					row, b := data[i*stride:][:width], stream[8*i*width:]
					for j := range row {
						row[j] = math.Float64frombits(binary.BigEndian.Uint64(b[8*j:]))
					}
				}
			}
	}
}
