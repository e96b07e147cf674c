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
func ExampleNewCCodec() {
	contents := []byte{
		1, 0xee, 0xee, 0xee, 10, 0, 0, 0, 2, 0, 0xee, 0xee,
		3, 0xee, 0xee, 0xee, 20, 0, 0, 0, 4, 0, 0xee, 0xee,
	}
	type Entry struct { // struct { uint8_t tag; int32_t value; int16_t unit; }
		Tag   uint8
		Value int32
		Unit  int16
	}
	codec, err := record.NewCCodec[Entry](ddt.LittleEndian)
	check(err)
	entries := make([]Entry, len(contents)/codec.Size())
	_, err = codec.Decode(entries, contents)
	fmt.Println(entries, err)
	// Output: [{1 10 2} {3 20 4}] <nil>
}

// Parse the IPv4 and TCP headers of a packet.
func Example_packet() {
	packet := []byte{
		0x45, 0x00, 0x00, 0x28, 0x1c, 0x46, 0x40, 0x00, 0x40, 0x06, 0x32, 0x53, 192, 0, 2, 1, 198, 51, 100, 2,
		0xc0, 0x01, 0x01, 0xbb, 0, 0, 0, 1, 0, 0, 0, 0, 0x50, 0x02, 0xff, 0xff, 0x01, 0xee, 0, 0,
	}
	type IPv4 struct {
		Version, Words  uint8 `ddt:"bits=4"`
		DSCP            uint8 `ddt:"bits=6"`
		ECN             uint8 `ddt:"bits=2"`
		Length, ID      uint16
		_, Whole, More  bool   `ddt:"bits=1"`
		Fragment        uint16 `ddt:"bits=13"`
		TTL, Protocol   uint8
		Checksum        uint16
		Source, Address [4]byte
	}
	type TCP struct {
		From, To                               uint16
		Sequence, Acknowledged                 uint32
		Words, _                               uint8 `ddt:"bits=4"`
		CWR, ECE, URG, ACK, PSH, RST, SYN, FIN bool  `ddt:"bits=1"`
		Window, Checksum, Urgent               uint16
	}
	ipCodec, err := record.NewCodec[IPv4](ddt.BigEndian)
	check(err)
	tcpCodec, err := record.NewCodec[TCP](ddt.BigEndian)
	check(err)

	var ip [1]IPv4
	var tcp [1]TCP
	_, err = ipCodec.Decode(ip[:], packet)
	check(err)
	_, err = tcpCodec.Decode(tcp[:], packet[min(4*int(ip[0].Words), len(packet)):])
	check(err)
	fmt.Println(ip[0].Version, ip[0].Address, ip[0].Whole, tcp[0].To, tcp[0].SYN, tcp[0].ACK)
	// Output: 4 [198 51 100 2] true 443 true false
}
