//go:build mpi

package mpi_test

import (
	"bytes"
	"errors"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/typetest"
	"github.com/ddt/ddt/mpi"
	"github.com/ddt/ddt/mpi/internal/plain"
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
			status, err := shiftBy(typetest.Pick(s, runners...), t, c, out, in.As(encoding))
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
				for i, run := range runners {
					memory := make([]byte, size)
					status, err := shiftBy(run, t, c, whole(t, noise(0, size)), bind(t, memory, layout, 1))
					wantError(t, err, mpi.ErrTooLong, "the View holds")
					isBound := i >= 1 && !isOpenMPI && status.Size > layout.Size()+64<<10 && status.Size < size && strings.Contains(err.Error(), "at least")
					if status.Size != size && !isBound || !bytes.Equal(memory, make([]byte, size)) {
						t.Errorf("%d bytes into %v: the size is given as %d, or memory was written", size, layout, status.Size)
					}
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
		check(t, errors.Join(e.Run(), startAndWait(e)))
		step, wrong := 0, 0
		allocations := usualAllocations(func() {
			step++
			for i := range out {
				out[i] = value(step, c.Rank(), i%c.Size(), i/c.Size())
			}
			check(t, runners[step%2](e))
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

// Rank 0 is in a blocking call of C while its peers wait for their sends to complete.
func TestStartedExchangeAdvancesInOtherCalls(t *testing.T) {
	bothWays(t, func(t *testing.T, c *mpi.Comm) {
		next, previous := ring(c)
		for _, size := range []int{8, 8000, 2_000_000} {
			for _, layout := range []*ddt.Type{ddt.Contiguous(size, ddt.Byte), ddt.Vector(size/8, 8, 16, ddt.Byte)} {
				got, stream := bind(t, make([]byte, 2*size), layout, 1), make([]byte, size)
				e, err := c.NewExchange([]mpi.Message{{View: whole(t, noise(c.Rank(), size)), Rank: next}}, []mpi.Message{{View: got, Rank: previous}})
				check(t, err)
				if c.Rank() == 0 {
					check(t, e.Start())
					plain.Allreduce()
					check(t, e.Wait())
				} else {
					check(t, e.Run())
					plain.Allreduce()
				}
				if _, err := got.Pack(stream); err != nil || !bytes.Equal(stream, noise(previous, size)) {
					t.Errorf("%v: wrong bytes, or %v", layout, err)
				}
				check(t, e.Close())
			}
		}
	})
}

func TestRebindSwapsGridsWithoutAllocating(t *testing.T) {
	const n = 70
	bothWays(t, func(t *testing.T, c *mpi.Comm) {
		next, previous := ring(c)
		var grids [2][]float64
		var sends, receives [2][]mpi.Message
		faces := []*ddt.Type{ddt.Vector(n, n-10, 2*n, ddt.Float64), ddt.Vector(n, 1, 2*n, ddt.Float64), ddt.Contiguous(5, ddt.Float64)}
		starts := []int{0, n - 9, n - 8}
		for g := range grids {
			grids[g] = make([]float64, 2*n*n)
			for i, face := range faces {
				sends[g] = append(sends[g], mpi.Message{View: bind(t, grids[g][starts[i]:], face, 1), Rank: next})
				receives[g] = append(receives[g], mpi.Message{View: bind(t, grids[g][starts[i]+n:], face, 1), Rank: previous})
			}
		}
		e, err := c.NewExchange(sends[0], receives[0])
		check(t, err)
		check(t, errors.Join(e.Run(), startAndWait(e)))
		step, wrong := 0, 0
		allocations := usualAllocations(func() {
			step++
			grid, other := grids[step%2], grids[1-step%2]
			clear(other)
			for i := range grid {
				grid[i] = float64(step*1e6 + c.Rank()*1e5 + i)
			}
			check(t, e.Rebind(sends[step%2], receives[step%2]))
			check(t, runners[step/2%2](e))
			for i := range grid {
				want, column := step*1e6+c.Rank()*1e5+i, i%(2*n)-n
				if column >= 0 && column < n-10 || column == n-9 || i >= 2*n-8 && i < 2*n-3 {
					want = step*1e6 + previous*1e5 + i - n
				}
				if grid[i] != float64(want) || other[i] != 0 {
					wrong++
				}
			}
		})
		if wrong > 0 || allocations > 0 {
			t.Errorf("%d wrong values, and %v allocations a step", wrong, allocations)
		}
		wantError(t, e.Rebind(sends[0][1:], receives[0]), ddt.ErrMismatch, "3 sends")
		wantError(t, e.Rebind(sends[0], []mpi.Message{{}, {}, {Rank: -1}}), ddt.ErrInvalid, "rank -1")
		check(t, e.Run())
	})
}

// The layouts, their alignment and their overlap change from one binding to the next.
func TestRebindToAnyLayout(t *testing.T) {
	const size = 60_000
	bothWays(t, func(t *testing.T, c *mpi.Comm) {
		next, previous := ring(c)
		e, err := c.NewExchange(make([]mpi.Message, 1), make([]mpi.Message, 1))
		check(t, err)
		s := typetest.NewSource(5)
		layouts := []*ddt.Type{ddt.Contiguous(8000, ddt.Byte), ddt.Vector(100, 80, 160, ddt.Byte), ddt.Vector(2000, 4, 8, ddt.Byte), ddt.HIndexed([]int{5000, 3000}, []int{4000, 0}, ddt.Byte)}
		for range 150 {
			from, to := typetest.Pick(s, layouts...), typetest.Pick(s, layouts...)
			fromAt, toAt := typetest.Pick(s, 0, 3, 16), typetest.Pick(s, 0, 80, 4001, 30_000)
			memory, want := noise(c.Rank(), size), noise(c.Rank(), size)
			_, err := ddt.Copy(bind(t, want[toAt:], to, 1), bind(t, noise(previous, size)[fromAt:], from, 1))
			check(t, err)
			check(t, e.Rebind([]mpi.Message{{View: bind(t, memory[fromAt:], from, 1), Rank: next}}, []mpi.Message{{View: bind(t, memory[toAt:], to, 1), Rank: previous}}))
			if check(t, e.Run()); !bytes.Equal(memory, want) {
				t.Errorf("%v at %d to %v at %d: wrong bytes", from, fromAt, to, toAt)
			}
		}
	})
}

func TestProbeGivesTheSizeAndLeavesTheMessage(t *testing.T) {
	next, previous := ring(world)
	for _, size := range []int{0, 24, 500_000} {
		e, err := world.NewExchange([]mpi.Message{{View: whole(t, noise(world.Rank(), size+world.Rank())), Rank: next, Tag: 6}}, nil)
		check(t, err)
		check(t, e.Start())
		want := mpi.Status{Rank: previous, Tag: 6, Size: size + previous}
		for _, from := range [][2]int{{previous, 6}, {mpi.AnySource, mpi.AnyTag}} {
			if status, err := world.Probe(from[0], from[1]); err != nil || status != want {
				t.Errorf("got %+v, %v; want %+v", status, err, want)
			}
		}
		got := make([]byte, want.Size)
		if status, err := world.Recv(whole(t, got), previous, 6); err != nil || status != want || !bytes.Equal(got, noise(previous, want.Size)) {
			t.Errorf("wrong bytes, or %+v, %v", status, err)
		}
		check(t, errors.Join(e.Wait(), e.Close(), world.Barrier()))
	}
	if status, err := world.Probe(mpi.NoRank, 0); err != nil || status.Rank != mpi.NoRank {
		t.Errorf("from no rank: %+v, %v", status, err)
	}
	_, err := world.Probe(world.Size(), 0)
	wantError(t, err, ddt.ErrInvalid, "probe from rank")
}

// No buffer could hold this View, which names a few bytes over and over.
func TestShortMessageIntoAHugeViewTakesNoBufferForTheView(t *testing.T) {
	next, previous := ring(world)
	memory := make([]byte, 16)
	out, in := whole(t, []byte("12345678")), bind(t, memory, ddt.HVector(math.MaxInt/16, 1, 0, ddt.Vector(8, 1, 2, ddt.Byte)), 1)
	e, err := world.NewExchange([]mpi.Message{{View: out, Rank: next}}, nil)
	check(t, err)
	var status mpi.Status
	allocations := testing.AllocsPerRun(5, func() {
		check(t, e.Start())
		status, err = world.Recv(in, previous, 0)
		check(t, e.Wait())
	})
	check(t, e.Close())
	if err != nil || status.Size != 8 || memory[14] != '8' || allocations > 0 {
		t.Errorf("got %q, %+v, %v, with %v allocations", memory, status, err, allocations)
	}
	wantError(t, world.Send(in, next, 0), ddt.ErrLimit, "no memory")
	wantError(t, world.Bcast(in, 0), ddt.ErrLimit, "no memory")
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

	t.Setenv("DDT_MPI_ZERO_COPY", "please")
	_, err = mpi.Adopt(world.Handle())
	wantError(t, err, ddt.ErrInvalid, "DDT_MPI_ZERO_COPY")
	t.Setenv("DDT_MPI_LONG_BLOCK", "4k")
	_, err = mpi.Adopt(world.Handle())
	wantError(t, err, ddt.ErrInvalid, "DDT_MPI_LONG_BLOCK")
}

// One end of each message is packed, and the other can go in place.
func TestMessagesPast2GiB(t *testing.T) {
	if !*huge || world.Size() != 2 {
		t.Skip("needs -huge and two ranks")
	}
	const block, blocks = 1021, 2_110_000
	const size = block * blocks
	pattern := noise(0, block+blocks)
	memory, err := mpi.Alloc[byte](size + blocks)
	check(t, err)
	defer func() { check(t, mpi.Free(memory)) }()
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
		if sender == 0 { // once posted, and once probed
			e, err := world.NewExchange(nil, []mpi.Message{{View: v}})
			check(t, err)
			check(t, errors.Join(startAndWait(e), e.Close()))
		} else if status, err := world.Recv(v, sender, 0); err != nil || status.Size != size {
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

// Rank 0 has one message early and one late, and sees the first before the run ends.
func TestTestUnpacksWhatHasArrived(t *testing.T) {
	if world.Size() < 2 || world.Rank() > 1 {
		return
	}
	if world.Rank() == 1 {
		check(t, world.Send(whole(t, slices.Repeat([]int32{7}, 100_000)), 0, 1))
		_, err := world.Recv(ddt.View{}, 0, 2)
		check(t, errors.Join(err, world.Send(whole(t, []int32{8}), 0, 3)))
		return
	}
	early, late := make([]int32, 100_000), make([]int32, 1)
	e, err := world.NewExchange(nil, []mpi.Message{
		{View: whole(t, late), Rank: 1, Tag: 3}, {View: whole(t, early), Rank: 1, Tag: 1},
	})
	check(t, err)
	_, err = e.Test()
	wantError(t, err, ddt.ErrInvalid, "not been started")
	check(t, e.Start())
	for ; early[len(early)-1] != 7; plain.Yield() {
		if done, err := e.Test(); done || err != nil {
			t.Fatalf("Test gives %v, %v before the second message was sent", done, err)
		}
	}
	early[0] = 0
	check(t, errors.Join(world.Send(ddt.View{}, 1, 2), e.Wait()))
	if early[0] != 0 || late[0] != 8 {
		t.Errorf("the first message was unpacked twice, or the second not at all: %d, %d", early[0], late[0])
	}
	check(t, e.Close())

	e, err = world.NewExchange(nil, nil)
	check(t, errors.Join(err, startAndTest(e), e.Wait(), e.Close()))
}
