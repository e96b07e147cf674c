package ddt_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"testing/iotest"
	"time"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/typetest"
	"github.com/ddt/ddt/internal/vectored"
)

var errMidStream = errors.New("the other end has failed")

// A fillingWriter takes so many bytes, and then returns short with err.
type fillingWriter struct {
	got  []byte
	room int
	err  error
}

func (w *fillingWriter) Write(p []byte) (int, error) {
	n := min(len(p), w.room-len(w.got))
	w.got = append(w.got, p[:n]...)
	return n, errorIf(n < len(p), w.err)
}

// streamed returns any View, or one with segments long enough to move in place.
func (tr *trial) streamed() subject {
	if !tr.OneIn(12) {
		return tr.smallRegion().encoded().anyView().subject
	}
	r := tr.region(90_000)
	element := typetest.Pick(tr.Source, ddt.Bool, ddt.Int64, ddt.Int64, ddt.Int64)
	s := r.place(ddt.HVector(2, 40_000/element.Size(), typetest.Pick(tr.Source, 40_008, -45_000, 5000), element), 1)
	if tr.OneIn(3) && element != ddt.Bool {
		s.View = check.Must(ddt.BindSeq(s.Segments()))(tr)
	}
	return s
}

func writesMatchModel(tr *trial) {
	s := tr.streamed()
	want := s.stream()
	w := &fillingWriter{room: typetest.Pick(tr.Source, len(want), tr.Between(0, len(want))), err: typetest.Pick(tr.Source, nil, errMidStream)}
	n, err := s.WriteTo(w)
	check.Equal(tr, "written", n, int64(w.room))
	check.Bytes(tr, "stream", w.got, want[:n])
	if w.err == nil {
		w.err = io.ErrShortWrite
	}
	check.Equal(tr, "error", err, errorIf(w.room < len(want), w.err))
}

func TestWritesMatchModel(t *testing.T) { forSeedsAtEveryLevel(t, writesMatchModel) }

// readsMatchModel holds ReadFull's count and error to those of io.ReadFull.
func readsMatchModel(tr *trial) {
	s := tr.streamed()
	data := tr.Bytes(typetest.Pick(tr.Source, s.Size(), s.Size()+5, 0, tr.Between(0, s.Size())))
	end := typetest.Pick(tr.Source, io.EOF, io.EOF, errMidStream, fmt.Errorf("torn: %w", io.EOF))
	wrap := typetest.Pick(tr.Source, iotest.HalfReader, iotest.OneByteReader, iotest.DataErrReader, func(r io.Reader) io.Reader { return r })
	open := func() io.Reader { return wrap(io.MultiReader(bytes.NewReader(data), iotest.ErrReader(end))) }
	wantN, wantErr := io.ReadFull(open(), make([]byte, s.Size()))
	want := s.slice(tr, 0, wantN).after(data)

	r := open()
	n, err := s.ReadFull(r)
	check.Equal(tr, "read", n, int64(wantN))
	check.Equal(tr, "error", err, wantErr)
	check.Bytes(tr, "memory", s.memory, want)
	rest, _ := io.ReadAll(r)
	check.Bytes(tr, "left unread", rest, data[n:])
}

func TestReadsMatchModel(t *testing.T) { forSeedsAtEveryLevel(t, readsMatchModel) }

// tcpPair returns the two ends of a loopback connection.
func tcpPair(t *testing.T) (client, server *net.TCPConn) {
	listener := check.Must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))(t)
	defer func() { check.OK(t, listener.Close()) }()
	client = check.Must(net.DialTCP("tcp", nil, listener.Addr().(*net.TCPAddr)))(t)
	server = check.Must(listener.AcceptTCP())(t)
	closeAtEnd(t, client, server)
	return client, server
}

func closeAtEnd(t *testing.T, ends ...io.Closer) {
	t.Cleanup(func() {
		for _, end := range ends {
			_ = end.Close() // Some tests have closed it already.
		}
	})
}

// A maskedConn has all the methods of a TCPConn, but its own Read and Write.
type maskedConn struct{ *net.TCPConn }

func masked(p []byte) []byte {
	p = bytes.Clone(p)
	for i := range p {
		p[i] ^= 0x5a
	}
	return p
}

func (c *maskedConn) Write(p []byte) (int, error) { return c.TCPConn.Write(masked(p)) }

func (c *maskedConn) Read(p []byte) (int, error) {
	n, err := c.TCPConn.Read(p)
	copy(p, masked(p[:n]))
	return n, err
}

// blocksOf returns count blocks with gaps between them, and their stream.
func blocksOf(t *testing.T, count, length int) (v ddt.View, memory []byte, stream func() []byte) {
	memory = typetest.NewSource(uint64(count)).Bytes(count * (length + 3))
	return check.Must(ddt.Bind(memory, ddt.Vector(count, length, length+3, ddt.Byte), 1))(t), memory, func() []byte {
		var stream []byte
		for block := range slices.Chunk(memory, length+3) {
			stream = append(stream, block[:length]...)
		}
		return stream
	}
}

var transports = map[string]func(t *testing.T) (io.WriteCloser, io.Reader){
	"tcp": func(t *testing.T) (io.WriteCloser, io.Reader) { return tcpPair(t) },
	"wrapped tcp": func(t *testing.T) (io.WriteCloser, io.Reader) {
		client, server := tcpPair(t)
		return &maskedConn{client}, &maskedConn{server}
	},
	"pipe": func(t *testing.T) (io.WriteCloser, io.Reader) {
		r, w, err := os.Pipe()
		check.OK(t, err)
		closeAtEnd(t, r, w)
		return w, r
	},
	"file": func(t *testing.T) (io.WriteCloser, io.Reader) {
		name := filepath.Join(t.TempDir(), "stream")
		w, r := check.Must(os.Create(name))(t), check.Must(os.Open(name))(t)
		closeAtEnd(t, r, w)
		return w, r
	},
}

// send runs write beside the test, or first if w is a file that would not make
// the reader wait. It closes w.
func send(t *testing.T, transport string, w io.Closer, write func() error) {
	sent := make(chan error, 1)
	run := func() { sent <- errors.Join(write(), w.Close()) }
	if transport == "file" {
		run()
	} else {
		go run()
	}
	t.Cleanup(func() {
		if !t.Failed() {
			check.OK(t, <-sent)
		}
	})
}

func TestStreamsOverTransports(t *testing.T) {
	for transport, open := range transports {
		for _, shape := range [][2]int{{70_000, 8}, {2*vectored.MaxSegments + 7, 1100}, {40, 33_000}, {2, 1 << 20}, {1, 5000}} {
			count, length := shape[0], shape[1]
			t.Run(fmt.Sprint(transport, " out ", shape), func(t *testing.T) {
				w, r := open(t)
				v, _, stream := blocksOf(t, count, length)
				short, _, shortStream := blocksOf(t, 3000, 5)
				v = check.Must(ddt.Concat(v, short, v))(t)
				send(t, transport, w, func() error {
					n, err := v.WriteTo(w)
					return errors.Join(err, errorIf(n != int64(v.Size()), fmt.Errorf("WriteTo counted %d of %d", n, v.Size())))
				})
				check.Bytes(t, "stream", check.Must(io.ReadAll(r))(t), slices.Concat(stream(), shortStream(), stream()))
			})
			t.Run(fmt.Sprint(transport, " in ", shape), func(t *testing.T) {
				w, r := open(t)
				v, memory, _ := blocksOf(t, count, length)
				data, want := typetest.NewSource(0).Bytes(v.Size()*5/3), bytes.Clone(memory)
				send(t, transport, w, func() error { return check.ErrOf(w.Write(data)) })
				for i, arriving := range [][]byte{data[:v.Size()], data[v.Size():], nil} {
					for at := 0; at < len(arriving); at += length {
						copy(want[at/length*(length+3):][:length], arriving[at:])
					}
					n, err := v.ReadFull(r)
					check.Equal(t, "error", err, []error{nil, io.ErrUnexpectedEOF, io.EOF}[i])
					check.Equal(t, "read", n, int64(len(arriving)))
					check.Bytes(t, "memory", memory, want)
				}
			})
		}
	}
}

// A datagram is what one system call writes, and what one reads.
func TestLongSegmentsShareOneSystemCall(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs large datagrams and vectored I/O")
	}
	address := &net.UnixAddr{Net: "unixgram", Name: filepath.Join(t.TempDir(), "s")}
	r, w := check.Must(net.ListenUnixgram("unixgram", address))(t), check.Must(net.DialUnix("unixgram", nil, address))(t)
	closeAtEnd(t, r, w)
	check.OK(t, r.SetReadDeadline(time.Now().Add(time.Minute)))
	v, _, stream := blocksOf(t, 2, 40_000)
	check.Must(v.WriteTo(w))(t)
	message := make([]byte, v.Size())
	check.Bytes(t, "datagram", message[:check.Must(r.Read(message))(t)], stream())

	slices.Reverse(message)
	check.Must(w.Write(message))(t)
	check.Must(v.ReadFull(r))(t)
	check.Bytes(t, "received", stream(), message)
}

func TestDeadlinesGiveExactCounts(t *testing.T) {
	for _, length := range []int{8, 4000} {
		client, server := tcpPair(t)
		block, _, stream := blocksOf(t, 400_000/length, length)
		v := check.Must(ddt.Concat(slices.Repeat([]ddt.View{block}, 2000)...))(t)
		check.OK(t, client.SetWriteDeadline(time.Now().Add(50*time.Millisecond)))
		n, err := v.WriteTo(client)
		check.Error(t, err, os.ErrDeadlineExceeded, "write")
		check.OK(t, client.CloseWrite())
		got := check.Must(io.ReadAll(server))(t)
		check.Bytes(t, "arrived", got, bytes.Repeat(stream(), int(n)/block.Size()+1)[:n])

		sent := typetest.NewSource(0).Bytes(9001)
		check.Must(server.Write(sent))(t)
		check.OK(t, client.SetReadDeadline(time.Now().Add(50*time.Millisecond)))
		n, err = block.ReadFull(client)
		check.Error(t, err, os.ErrDeadlineExceeded, "read")
		// On a busy machine the deadline may pass before all has been read.
		check.OK(t, errors.Join(server.Close(), client.SetReadDeadline(time.Time{})))
		check.Bytes(t, "received", slices.Concat(stream()[:n], check.Must(io.ReadAll(client))(t)), sent)
	}
}

func TestClosedEndsGiveTheirOwnErrors(t *testing.T) {
	v, _, _ := blocksOf(t, 8, 4000)
	file := check.Must(os.Create(filepath.Join(t.TempDir(), "closed")))(t)
	conn, _ := tcpPair(t)
	check.OK(t, errors.Join(file.Close(), conn.Close()))
	for end, want := range map[io.ReadWriter]error{file: os.ErrClosed, conn: net.ErrClosed, (*os.File)(nil): os.ErrInvalid} {
		check.Error(t, check.ErrOf(v.WriteTo(end)), want)
		check.Error(t, check.ErrOf(v.ReadFull(end)), want)
	}

	r, w, err := os.Pipe()
	check.OK(t, errors.Join(err, r.Close()))
	closeAtEnd(t, w)
	check.Equal(t, "broken pipe", fmt.Sprint(check.ErrOf(v.WriteTo(w))), fmt.Sprint(check.ErrOf(w.Write([]byte{0}))))
	check.Equal(t, "reading the wrong end fails", check.ErrOf(v.ReadFull(w)) != nil, true)
}

// A miscounter claims the same count whatever it is given.
type miscounter int

func (m miscounter) Read([]byte) (int, error)  { return int(m), nil }
func (m miscounter) Write([]byte) (int, error) { return int(m), nil }

func TestEndsThatMiscount(t *testing.T) {
	for _, length := range []int{8, 40_000} {
		v, _, _ := blocksOf(t, 2, length)
		for _, end := range []miscounter{-1, math.MaxInt} {
			check.Error(t, check.ErrOf(v.WriteTo(end)), io.ErrShortWrite, "claims")
			check.Error(t, check.ErrOf(v.ReadFull(end)), io.ErrNoProgress, "claims")
		}
	}
}

// A spy notes the slices that it is given.
type spy struct{ given [][]byte }

func (s *spy) Read(p []byte) (int, error) { return s.Write(p) }

func (s *spy) Write(p []byte) (int, error) {
	s.given = append(s.given, p)
	return len(p), nil
}

func TestOnlyLongSegmentsMoveInPlace(t *testing.T) {
	for length, calls := range map[int]int{2000: 1, 100_000: 20} {
		v, memory, _ := blocksOf(t, 20, length)
		var out, in spy
		check.Must(v.WriteTo(&out))(t)
		check.Must(v.ReadFull(&in))(t)
		for _, end := range []spy{out, in} {
			check.Equal(t, "calls", len(end.given), calls)
			check.Equal(t, "in place", &end.given[0][0] == &memory[0], calls > 1)
		}
	}
	conn, _ := tcpPair(t)
	isUnix := runtime.GOOS == "linux" || runtime.GOOS == "darwin"
	check.Equal(t, "vectored", [...]bool{vectored.Supports(conn), vectored.Supports(os.Stdout), vectored.Supports(&maskedConn{conn})}, [...]bool{isUnix, isUnix, false})
}

func TestReadFullStoresLongsAcrossBuffers(t *testing.T) {
	// The first byte makes every buffer of the stream end inside a long.
	longs, want := make([]int64, 100_000), make([]int64, 100_000)
	for i := range want {
		want[i] = int64(7*i - 300_000)
	}
	encoded := func(values []int64) ddt.View {
		return check.Must(ddt.Concat(check.Must(ddt.BindBuffers([][]byte{{1}}))(t), check.Must(ddt.Bind(values, ddt.Long, len(values)))(t)))(t).As(ddt.External32)
	}
	var wire bytes.Buffer
	check.Must(encoded(want).WriteTo(&wire))(t)
	check.Equal(t, "read", check.Must(encoded(longs).ReadFull(&wire))(t), 400_001)
	check.Equal(t, "same longs", slices.Equal(longs, want), true)

	want[len(want)-1] = 1 << 40
	check.Error(t, check.ErrOf(encoded(want).WriteTo(&wire)), ddt.ErrRange)
	check.Equal(t, "written before the error", wire.Len(), 0)
}
