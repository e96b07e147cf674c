//go:build mpi

package mpi_test

import (
	"bytes"
	"io"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/typetest"
	"github.com/ddt/ddt/mpi"
)

func noise(rank, n int) []byte { return typetest.NewSource(uint64(rank)).Bytes(n) }

func TestRandomLayoutsTravel(t *testing.T) {
	bothWays(t, func(t *testing.T, c *mpi.Comm) {
		_, previous := ring(c)
		s := typetest.NewSource(1)
		for range 150 {
			layout, count := s.Layout()
			encoding := typetest.Pick(s, ddt.Native, ddt.Native, ddt.BigEndian)
			places := typetest.MapOf(layout, count).Places(encoding)
			size, origin := room(layout, count)
			sent := typetest.Pick(s, len(places), len(places), s.Between(0, len(places)))

			got := noise(-1, size)
			want := slices.Clone(got)
			places[:sent].Unpack(want, origin, places[:sent].Pack(noise(previous, size), origin))

			out, err := ddt.BindAt(noise(c.Rank(), size), origin, layout, count)
			check(t, err)
			out, err = out.As(encoding).Slice(0, sent)
			check(t, err)
			in, err := ddt.BindAt(got, origin, layout, count)
			check(t, err)
			status, err := shift(t, c, out, in.As(encoding))
			if err != nil || status != (mpi.Status{Rank: previous, Tag: 1, Size: sent}) || !bytes.Equal(got, want) {
				t.Errorf("%d bytes of %d × %v, %v: %+v, %v; memory is right: %v", sent, count, layout, encoding, status, err, bytes.Equal(got, want))
			}
		}
	})
}

func TestLongMessageWritesNothing(t *testing.T) {
	bothWays(t, func(t *testing.T, c *mpi.Comm) {
		for _, size := range []int{1, 100, 10_000, 1_000_000} {
			for _, layout := range []*ddt.Type{ddt.Contiguous(0, ddt.Byte), ddt.Contiguous(size-1, ddt.Byte), ddt.Vector(2, size/4, size/2, ddt.Byte)} {
				memory := make([]byte, size)
				status, err := shift(t, c, whole(t, noise(0, size)), bind(t, memory, layout, 1))
				wantError(t, err, mpi.ErrTooLong, "the View holds")
				if status.Size != size || !bytes.Equal(memory, make([]byte, size)) {
					t.Errorf("%d bytes into %v: the size is given as %d, or memory was written", size, layout, status.Size)
				}
			}
		}
	})
}

func TestSendsReadMemoryBeforeReceivesWriteIt(t *testing.T) {
	const half = 200_000
	bothWays(t, func(t *testing.T, c *mpi.Comm) {
		_, previous := ring(c)
		for _, layout := range []*ddt.Type{ddt.Contiguous(half, ddt.Byte), ddt.Vector(half/1000, 1000, 1500, ddt.Byte)} {
			memory, want := noise(c.Rank(), 2*half), noise(c.Rank(), 2*half)
			_, err := ddt.Copy(bind(t, want[700:], layout, 1), bind(t, noise(previous, 2*half), layout, 1))
			check(t, err)
			_, err = shift(t, c, bind(t, memory, layout, 1), bind(t, memory[700:], layout, 1))
			if err != nil || !bytes.Equal(memory, want) {
				t.Errorf("%v: wrong bytes, or %v", layout, err)
			}
		}
	})
}

func TestViewsOverSeveralObjects(t *testing.T) {
	type cell struct {
		Name   *string
		Values [600]float64
	}
	bothWays(t, func(t *testing.T, c *mpi.Comm) {
		name := "kept"
		cells, head, tail := []cell{{Name: &name}, {Name: &name}}, make([]byte, 5000), make([]byte, 3)
		traversal, err := ddt.BindSeq(slices.Values([][]byte{head, tail}))
		check(t, err)
		in, err := ddt.Concat(traversal, bind(t, cells, ddt.Of[cell]("Values"), 2))
		check(t, err)
		want := noise(7, in.Size())
		_, err = shift(t, c, whole(t, want), in)
		check(t, err)
		runtime.GC()
		got := make([]byte, len(want))
		_, err = shift(t, c, in, whole(t, got))
		if err != nil || !bytes.Equal(got, want) || *cells[1].Name != "kept" {
			t.Errorf("wrong bytes, or %v", err)
		}
	})
}

func TestBoolsArriveAsZeroOrOne(t *testing.T) {
	memory := make([]byte, 10_000)
	_, err := shift(t, world, whole(t, bytes.Repeat([]byte{7}, len(memory))), bind(t, memory, ddt.Bool, len(memory)))
	if err != nil || !bytes.Equal(memory, bytes.Repeat([]byte{1}, len(memory))) {
		t.Errorf("got %v..., %v", memory[:4], err)
	}
}

func TestExchangeWithAllRanksRepeatsWithoutAllocating(t *testing.T) {
	const n = 300
	bothWays(t, func(t *testing.T, c *mpi.Comm) {
		out, in := make([]int32, n*c.Size()), make([]int32, 2*n*c.Size())
		sends, receives := []mpi.Message{{View: whole(t, out), Rank: mpi.NoRank}}, []mpi.Message{}
		for rank := range c.Size() {
			sends = append(sends, mpi.Message{View: bind(t, out[rank:], ddt.Vector(n, 1, c.Size(), ddt.Int32), 1), Rank: rank, Tag: 5})
			receives = append(receives, mpi.Message{View: bind(t, in[2*n*rank:], ddt.Vector(n, 1, 2, ddt.Int32), 1), Rank: rank, Tag: 5})
		}
		e, err := c.NewExchange(sends, append(receives, mpi.Message{View: whole(t, in), Rank: mpi.NoRank}))
		check(t, err)
		value := func(step, from, to, i int) int32 { return int32(((step*100+from)*100+to)*n + i) }
		step, wrong := 0, 0
		allocations := testing.AllocsPerRun(20, func() {
			step++
			for i := range out {
				out[i] = value(step, c.Rank(), i%c.Size(), i/c.Size())
			}
			check(t, e.Start())
			check(t, e.Wait())
			for i := range n * c.Size() {
				if in[2*i] != value(step, i/n, c.Rank(), i%n) || in[2*i+1] != 0 {
					wrong++
				}
			}
		})
		if none := e.Status(c.Size()); wrong > 0 || allocations > 0 || none.Rank != mpi.NoRank || none.Size != 0 {
			t.Errorf("%d wrong values, %v allocations a step, and from no rank %+v", wrong, allocations, none)
		}
	})
}

func TestReceivesMatchInOrder(t *testing.T) {
	next, previous := ring(world)
	for range 100 {
		out, in := []int64{10, 11, 12, 13}, make([]int64, 4)
		var sends, receives []mpi.Message
		for i, tags := range [][2]int{{1, mpi.AnyTag}, {2, 2}, {2, 2}, {3, mpi.AnyTag}} {
			sends = append(sends, mpi.Message{View: whole(t, out[i:i+1]), Rank: next, Tag: tags[0]})
			receives = append(receives, mpi.Message{View: whole(t, in[i:i+1]), Rank: []int{previous, mpi.AnySource}[i%2], Tag: tags[1]})
		}
		e, err := world.NewExchange(nil, receives)
		check(t, err)
		check(t, e.Start())
		check(t, world.Barrier())
		for _, m := range sends {
			check(t, world.Send(m.View, m.Rank, m.Tag))
		}
		check(t, e.Wait())
		if last := e.Status(3); !slices.Equal(in, out) || last != (mpi.Status{Rank: previous, Tag: 3, Size: 8}) {
			t.Errorf("got %v, the last as %+v", in, last)
		}
		check(t, e.Close())
	}
}

// Long sends block until they are received, so this hangs if a waiting goroutine
// keeps the others out of MPI.
func TestGoroutinesWaitSideBySide(t *testing.T) {
	const size = 300_000
	next, previous := ring(world)
	var group sync.WaitGroup
	for tag := range 3 {
		got := make([]byte, 2*size)
		out, in := whole(t, noise(tag, size)), bind(t, got, ddt.Vector(size, 1, 2, ddt.Byte), 1)
		group.Go(func() {
			if err := world.Send(out, next, tag); err != nil {
				t.Error(err)
			}
		})
		group.Go(func() {
			runtime.GC()
			_, err := world.Recv(in, previous, tag)
			if stream, _ := io.ReadAll(in.Cursor()); err != nil || !bytes.Equal(stream, noise(tag, size)) {
				t.Errorf("tag %d: wrong bytes, or %v", tag, err)
			}
		})
	}
	group.Wait()
}

func TestMisuse(t *testing.T) {
	v := whole(t, []int64{1 << 40})
	wantError(t, world.Send(v, world.Size(), 0), ddt.ErrInvalid, "ranks run from 0")
	wantError(t, world.Send(v, -1, 0), ddt.ErrInvalid, "rank -1")
	wantError(t, world.Send(v, mpi.AnySource, 0), ddt.ErrInvalid, "any rank")
	wantError(t, world.Send(v, 0, mpi.AnyTag), ddt.ErrInvalid, "tags run from 0")
	wantError(t, world.Send(bind(t, []int64{1 << 40}, ddt.Long, 1).As(ddt.External32), 0, 0), ddt.ErrRange, "send to rank 0")
	cut, _ := v.Slice(1, 3)
	_, err := world.NewExchange(nil, []mpi.Message{{View: v}, {View: cut.As(ddt.BigEndian)}})
	wantError(t, err, ddt.ErrSplit, "receive from rank 0")
	_, err = mpi.Init()
	wantError(t, err, ddt.ErrInvalid, "Adopt")
	wantError(t, new(mpi.Comm).Barrier(), ddt.ErrInvalid, "not open")
	wantError(t, new(mpi.Exchange).Run(), ddt.ErrInvalid, "NewExchange")

	c, err := mpi.Adopt(world.Handle())
	check(t, err)
	e, err := c.NewExchange(nil, nil)
	check(t, err)
	wantError(t, e.Wait(), ddt.ErrInvalid, "not been started")
	check(t, e.Start())
	for _, err := range []error{e.Start(), e.Run(), e.Close(), c.Close(), mpi.Finalize()} {
		wantError(t, err, ddt.ErrInvalid, "in flight")
	}
	check(t, e.Wait())
	check(t, c.Close())
	wantError(t, e.Run(), ddt.ErrInvalid, "closed")
	check(t, e.Close())
	wantError(t, c.Send(v, 0, 0), ddt.ErrInvalid, "not open")

	t.Setenv("DDT_MPI_LONG_BLOCK", "4k")
	_, err = mpi.Adopt(world.Handle())
	wantError(t, err, ddt.ErrInvalid, "DDT_MPI_LONG_BLOCK")
}

// One end of each message is packed, and the other is handed to MPI.
func TestMessagesPast2GiB(t *testing.T) {
	if !*huge || world.Size() != 2 {
		t.Skip("needs -huge and two ranks")
	}
	const block, blocks = 1021, 2_110_000
	const size = block * blocks
	pattern := noise(0, block+blocks)
	memory := make([]byte, size+blocks)
	stride := block + world.Rank()
	v := bind(t, memory, ddt.Vector(blocks, block, stride, ddt.Byte), 1)
	for sender := range 2 {
		if world.Rank() == sender {
			for i := 0; i < blocks && sender == 0; i++ {
				copy(memory[i*stride:][:block], pattern[i:])
			}
			check(t, world.Send(v, 1-sender, 0))
			clear(memory)
			continue
		}
		status, err := world.Recv(v, sender, 0)
		if runtime.GC(); err != nil || status.Size != size {
			t.Errorf("got %+v, %v", status, err)
		}
		for i := range blocks {
			if !bytes.Equal(memory[i*stride:][:block], pattern[i:][:block]) {
				t.Errorf("block %d from rank %d is wrong", i, sender)
				break
			}
		}
	}
}
