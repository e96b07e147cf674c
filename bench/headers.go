package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"unsafe"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/bench/internal/workload"
	"github.com/ddt/ddt/record"
)

// These records have what tags can say. Their loops are as one would write them, and so check no ranges.

type ipHeader struct {
	Version, Words uint8 `ddt:"bits=4"`
	DSCP           uint8 `ddt:"bits=6"`
	ECN            uint8 `ddt:"bits=2"`
	Length, ID     uint16
	Flags          uint8  `ddt:"bits=3"`
	Fragment       uint16 `ddt:"bits=13"`
	TTL, Protocol  uint8
	Checksum       uint16
	From, To       uint32
}

func (h *ipHeader) put(b []byte) {
	be := binary.BigEndian
	_ = b[19]
	b[0], b[1], b[8], b[9] = h.Version<<4|h.Words, h.DSCP<<2|h.ECN, h.TTL, h.Protocol
	be.PutUint16(b[2:], h.Length)
	be.PutUint16(b[4:], h.ID)
	be.PutUint16(b[6:], uint16(h.Flags)<<13|h.Fragment)
	be.PutUint16(b[10:], h.Checksum)
	be.PutUint32(b[12:], h.From)
	be.PutUint32(b[16:], h.To)
}

func (h *ipHeader) get(b []byte) {
	be := binary.BigEndian
	_ = b[19]
	h.Version, h.Words, h.DSCP, h.ECN, h.TTL, h.Protocol = b[0]>>4, b[0]&15, b[1]>>2, b[1]&3, b[8], b[9]
	h.Length, h.ID, h.Flags, h.Fragment = be.Uint16(b[2:]), be.Uint16(b[4:]), b[6]>>5, be.Uint16(b[6:])&0x1fff
	h.Checksum, h.From, h.To = be.Uint16(b[10:]), be.Uint32(b[12:]), be.Uint32(b[16:])
}

type tcpHeader struct {
	From, To                               uint16
	Sequence, Acknowledged                 uint32
	Words, _                               uint8 `ddt:"bits=4"`
	CWR, ECE, URG, ACK, PSH, RST, SYN, FIN bool  `ddt:"bits=1"`
	Window, Checksum, Urgent               uint16
}

func bit(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}

func (h *tcpHeader) put(b []byte) {
	be := binary.BigEndian
	_ = b[19]
	be.PutUint16(b, h.From)
	be.PutUint16(b[2:], h.To)
	be.PutUint32(b[4:], h.Sequence)
	be.PutUint32(b[8:], h.Acknowledged)
	b[12] = h.Words << 4
	b[13] = bit(h.CWR)<<7 | bit(h.ECE)<<6 | bit(h.URG)<<5 | bit(h.ACK)<<4 | bit(h.PSH)<<3 | bit(h.RST)<<2 | bit(h.SYN)<<1 | bit(h.FIN)
	be.PutUint16(b[14:], h.Window)
	be.PutUint16(b[16:], h.Checksum)
	be.PutUint16(b[18:], h.Urgent)
}

func (h *tcpHeader) get(b []byte) {
	be := binary.BigEndian
	_ = b[19]
	h.From, h.To, h.Sequence, h.Acknowledged = be.Uint16(b), be.Uint16(b[2:]), be.Uint32(b[4:]), be.Uint32(b[8:])
	h.Words, h.Window, h.Checksum, h.Urgent = b[12]>>4, be.Uint16(b[14:]), be.Uint16(b[16:]), be.Uint16(b[18:])
	f := b[13]
	h.CWR, h.ECE, h.URG, h.ACK, h.PSH, h.RST, h.SYN, h.FIN = f&128 != 0, f&64 != 0, f&32 != 0, f&16 != 0, f&8 != 0, f&4 != 0, f&2 != 0, f&1 != 0
}

// A reading has signed integers of three bytes, and a blank.
type reading struct {
	Time    uint64 `ddt:"bytes=6"`
	X, Y, Z int32  `ddt:"bytes=3"`
	_       [2]byte
	Sensor  uint16
}

func (r *reading) put(b []byte) {
	_ = b[18]
	binary.BigEndian.PutUint16(b, uint16(r.Time>>32))
	binary.BigEndian.PutUint32(b[2:], uint32(r.Time))
	b[6], b[7], b[8] = byte(r.X>>16), byte(r.X>>8), byte(r.X)
	b[9], b[10], b[11] = byte(r.Y>>16), byte(r.Y>>8), byte(r.Y)
	b[12], b[13], b[14] = byte(r.Z>>16), byte(r.Z>>8), byte(r.Z)
	b[15], b[16] = 0, 0
	binary.BigEndian.PutUint16(b[17:], r.Sensor)
}

func (r *reading) get(b []byte) {
	be := binary.BigEndian
	_ = b[18]
	r.Time, r.Sensor = be.Uint64(b)>>16, be.Uint16(b[17:])
	r.X, r.Y, r.Z = int32(be.Uint32(b[6:]))>>8, int32(be.Uint32(b[9:]))>>8, int32(be.Uint32(b[12:]))>>8
}

type quote struct {
	Symbol      string `ddt:"bytes=8"`
	Price, Size uint32
}

func (q *quote) put(b []byte) {
	clear(b[copy(b[:8], q.Symbol):8])
	binary.BigEndian.PutUint32(b[8:], q.Price)
	binary.BigEndian.PutUint32(b[12:], q.Size)
}

func (q *quote) get(b []byte) {
	if symbol := bytes.TrimRight(b[:8], "\x00"); q.Symbol != string(symbol) {
		q.Symbol = string(symbol)
	}
	q.Price, q.Size = binary.BigEndian.Uint32(b[8:]), binary.BigEndian.Uint32(b[12:])
}

// Each kind of record has loops of its own, in which its methods are called directly.
func headerDoors() (doors []door, err error) {
	add := func(more []door, failure error) { doors, err = append(doors, more...), errors.Join(err, failure) }
	for _, n := range []int{1, 1024} {
		add(wireDoors("ipv4", n, func(b []byte, all []ipHeader) {
			for i := range all {
				all[i].put(b[20*i:])
			}
		}, func(all []ipHeader, b []byte) {
			for i := range all {
				all[i].get(b[20*i:])
			}
		}))
		add(wireDoors("tcp", n, func(b []byte, all []tcpHeader) {
			for i := range all {
				all[i].put(b[20*i:])
			}
		}, func(all []tcpHeader, b []byte) {
			for i := range all {
				all[i].get(b[20*i:])
			}
		}))
	}
	add(wireDoors("int24", 1, func(b []byte, all []reading) { all[0].put(b) }, func(all []reading, b []byte) { all[0].get(b) }))
	add(wireDoors("text", 1, func(b []byte, all []quote) { all[0].put(b) }, func(all []quote, b []byte) { all[0].get(b) }))
	return doors, err
}

func wireDoors[T comparable](name string, n int, put func([]byte, []T), get func([]T, []byte)) ([]door, error) {
	codec, err := record.NewCodec[T](ddt.BigEndian)
	if err != nil {
		return nil, err
	}
	wire, encoded, in, out := workload.Noise(n*codec.Size(), 1), workload.Alloc(n*codec.Size(), 2048), make([]T, n), make([]T, n)
	get(in, wire)
	decoded := unsafe.Slice((*byte)(unsafe.Pointer(&out[0])), n*int(unsafe.Sizeof(out[0])))
	if q, hasText := any(&out[0]).(*quote); hasText {
		q.Symbol = string(bytes.TrimRight(wire[:8], "\x00"))
		decoded = decoded[unsafe.Sizeof(q.Symbol):] // The check must not overwrite a pointer.
	}
	return []door{{
		name: fmt.Sprintf("append-%s-%d", name, n), output: encoded,
		call: func(int) error {
			_, err := codec.Append(encoded[:0], in...)
			return err
		},
		loop: func(int) error { put(encoded, in); return nil },
	}, {
		name: fmt.Sprintf("decode-%s-%d", name, n), output: decoded,
		call: func(int) error { return onlyError(codec.Decode(out, wire)) },
		loop: func(int) error { get(out, wire); return nil },
	}}, nil
}
