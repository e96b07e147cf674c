// Slab-tcp streams a slab of a 3-D grid over a loopback TCP connection, followed
// by its CRC-32C. The receiver stores it transposed. Neither side ever holds a
// packed copy.
package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net"
	"os"

	"github.com/ddt/ddt"
)

// The grid has n³ cells. The slab is rows first to first+thickness of each plane.
const (
	n         = 192
	first     = 40
	thickness = 32
)

var (
	// In the grid the slab is n long segments, which go out by writev as they lie.
	slabInGrid = ddt.Subarray([]int{n, n, n}, []int{n, thickness, n}, []int{0, first, 0}, ddt.RowMajor, ddt.Float64)
	// The receiver's array has the same axes, but the first varies fastest.
	slabTransposed = ddt.Strided([]int{n, thickness, n}, []int{8, 8 * n, 8 * n * thickness}, ddt.Float64)

	castagnoli  = crc32.MakeTable(crc32.Castagnoli)
	errChecksum = errors.New("the checksum does not match")
)

func main() {
	if err := run(os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "slab-tcp:", err)
		os.Exit(1)
	}
}

func checksum(v ddt.View) (uint32, error) {
	hash := crc32.New(castagnoli)
	_, err := v.WriteTo(hash)
	return hash.Sum32(), err
}

// send writes v and its checksum. The wire is little-endian, which costs nothing
// on a machine that is.
func send(w io.Writer, v ddt.View) error {
	v = v.As(ddt.LittleEndian)
	sum, err := checksum(v)
	if err != nil {
		return err
	}
	if _, err := v.WriteTo(w); err != nil {
		return err
	}
	return binary.Write(w, binary.LittleEndian, sum)
}

// receive fills v, and checks the sum against what is then in memory.
func receive(r io.Reader, v ddt.View) (uint32, error) {
	v = v.As(ddt.LittleEndian)
	if _, err := v.ReadFull(r); err != nil {
		return 0, err
	}
	var sent uint32
	if err := binary.Read(r, binary.LittleEndian, &sent); err != nil {
		return 0, err
	}
	sum, err := checksum(v)
	if err == nil && sum != sent {
		err = fmt.Errorf("%w: %08x was sent, and the data has %08x", errChecksum, sent, sum)
	}
	return sum, err
}

func run(out io.Writer) error {
	grid, slab := make([]float64, n*n*n), make([]float64, n*thickness*n)
	for i := range grid {
		grid[i] = float64(i)
	}
	from, fromErr := ddt.Bind(grid, slabInGrid, 1)
	to, toErr := ddt.Bind(slab, slabTransposed, 1)
	if err := errors.Join(fromErr, toErr); err != nil {
		return err
	}

	client, server, err := connect()
	if err != nil {
		return err
	}
	sent := make(chan error, 1)
	go func() { sent <- errors.Join(send(client, from), client.Close()) }()
	sum, err := receive(server, to)
	if err := errors.Join(err, server.Close(), <-sent); err != nil {
		return err
	}

	for i, got := range slab {
		x, y, z := i%n, i/n%thickness, i/(n*thickness)
		if want := grid[(x*n+first+y)*n+z]; got != want {
			return fmt.Errorf("cell (%d, %d, %d) of the slab is %v, and should be %v", x, y, z, got, want)
		}
	}
	_, err = fmt.Fprintf(out, "sent %d bytes from %d segments into %d, CRC-32C %08x: every cell is in place\n",
		from.Size(), from.NumSegments(), to.NumSegments(), sum)
	return err
}

// connect returns the two ends of a loopback connection.
func connect() (client, server net.Conn, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, listener.Close()) }()
	if client, err = net.Dial("tcp", listener.Addr().String()); err != nil {
		return nil, nil, err
	}
	if server, err = listener.Accept(); err != nil {
		return nil, nil, errors.Join(err, client.Close())
	}
	return client, server, nil
}
