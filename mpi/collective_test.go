//go:build mpi

package mpi_test

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/typetest"
	"github.com/ddt/ddt/mpi"
)

// smallAndLarge also runs a test as if its collectives were past what MPI can count.
func smallAndLarge(t *testing.T, test func(*testing.T)) {
	t.Run("small", test)
	t.Run("large", func(t *testing.T) {
		mpi.SetMaxCount(t, 1000)
		test(t)
	})
}

// spread lays a stream out with a gap after every byte. The gaps hold 0.
func spread(t *testing.T, stream []byte) ([]byte, ddt.View) {
	memory := make([]byte, 2*len(stream))
	for i, b := range stream {
		memory[2*i] = b
	}
	return memory, bind(t, memory, ddt.Vector(len(stream), 1, 2, ddt.Byte), 1)
}

func TestCollectivesMoveEveryPart(t *testing.T) {
	smallAndLarge(t, func(t *testing.T) {
		s, me, n := typetest.NewSource(2), world.Rank(), world.Size()
		for round := range 25 {
			root, sizes := s.Between(0, n-1), make([]int, n*n)
			for i := range sizes {
				sizes[i] = typetest.Pick(s, 0, s.Between(0, 30), s.Between(0, 30), s.Between(0, 20_000)*(round%2))
			}
			part := func(from, to int) []byte { return noise(from*n+to, sizes[from*n+to]) }
			out := func(from, to int) ddt.View { _, v := spread(t, part(from, to)); return v }
			var got, want [][]byte
			in := func(from, to int) ddt.View {
				memory, v := spread(t, make([]byte, len(part(from, to))))
				filled, _ := spread(t, part(from, to))
				got, want = append(got, memory), append(want, filled)
				return v
			}
			each := func(view func(rank int) ddt.View) (views []ddt.View) {
				for rank := range n {
					views = append(views, view(rank))
				}
				return views
			}
			verify := func(name string, err error) {
				if err != nil || !slices.EqualFunc(got, want, bytes.Equal) {
					t.Errorf("%s with sizes %v and root %d: wrong bytes on rank %d, or %v", name, sizes, root, me, err)
				}
				got, want = nil, nil
			}

			if me == root {
				verify("Bcast", world.Bcast(out(root, 0), root))
				verify("Gather", world.Gather(each(func(r int) ddt.View { return in(r, root) }), out(me, root), root))
				verify("Scatter", world.Scatter(in(root, me), each(func(r int) ddt.View { return out(root, r) }), root))
			} else {
				verify("Bcast", world.Bcast(in(root, 0), root))
				verify("Gather", world.Gather(nil, out(me, root), root))
				verify("Scatter", world.Scatter(in(root, me), nil, root))
			}
			verify("Allgather", world.Allgather(each(func(r int) ddt.View { return in(r, 0) }), out(me, 0)))
			verify("Alltoall", world.Alltoall(each(func(r int) ddt.View { return in(r, me) }), each(func(r int) ddt.View { return out(me, r) })))
		}
	})
}

func TestAlltoallInPlace(t *testing.T) {
	memory := make([]int, world.Size())
	var parts []ddt.View
	for rank := range memory {
		memory[rank] = 100*world.Rank() + rank
		parts = append(parts, whole(t, memory[rank:rank+1]))
	}
	check(t, world.Alltoall(parts, parts))
	for rank, got := range memory {
		if got != 100*rank+world.Rank() {
			t.Errorf("got %v", memory)
		}
	}
}

const numOperands = 300

// operands returns elements that differ from rank to rank. Floats are small whole
// numbers, so that the order of the ranks does not matter.
func operands(t *testing.T, element *ddt.Type, rank int) []byte {
	const count = numOperands
	memory := noise(rank, count*element.Size())
	small := make([]int8, len(memory))
	for i, b := range memory {
		small[i] = int8(b%5) - 2
	}
	switch element {
	case ddt.Float16, ddt.BFloat16, ddt.Float32, ddt.Float64, ddt.LongDouble:
		clear(memory)
		_, err := ddt.Convert(bind(t, memory, element, count), whole(t, small[:count]))
		check(t, err)
	case ddt.Complex64, ddt.Complex128:
		for i := range small {
			small[i] = small[i]*2 + 7 // no zero, whose sign would depend on the order
		}
		_, err := ddt.Convert(bind(t, memory, ddt.ElementOf(ddt.ClassFloat, element.Size()/2), 2*count), whole(t, small[:2*count]))
		check(t, err)
	case ddt.Bool:
		for i := range memory {
			memory[i] %= 2
		}
	}
	return memory
}

func TestReductionsEqualAccumulate(t *testing.T) {
	const count = numOperands
	elements := []*ddt.Type{
		ddt.Bool, ddt.Byte, ddt.Int8, ddt.Uint8, ddt.Int16, ddt.Uint16, ddt.Int32, ddt.Uint32, ddt.Int64, ddt.Uint64, ddt.Long, ddt.UnsignedLong,
		ddt.Float16, ddt.BFloat16, ddt.Float32, ddt.Float64, ddt.Complex64, ddt.Complex128, ddt.Int24, ddt.Uint24,
	}
	smallAndLarge(t, func(t *testing.T) {
		for i, element := range elements {
			for op := ddt.Sum; op <= ddt.BitXor; op++ {
				want := operands(t, element, 0)
				_, unsuited := ddt.Accumulate(bind(t, slices.Clone(want), element, count), bind(t, want, element, count), op)
				for rank := 1; rank < world.Size() && unsuited == nil; rank++ {
					_, err := ddt.Accumulate(bind(t, want, element, count), bind(t, operands(t, element, rank), element, count), op)
					check(t, err)
				}
				got, root := operands(t, element, world.Rank()), i%world.Size()
				v := bind(t, got, element, count)
				var err error
				if (i+int(op))%2 == 0 {
					err = world.Allreduce(v, v, op)
				} else if err = world.Reduce(v, v, op, root); world.Rank() != root {
					want = operands(t, element, world.Rank())
				}
				if unsuited != nil {
					wantError(t, err, ddt.ErrMismatch, "does not apply")
				} else if err != nil || !bytes.Equal(got, want) {
					t.Errorf("%v of %v: wrong bytes on rank %d, or %v", op, element, world.Rank(), err)
				}
			}
		}
	})
}

func TestReduceBetweenLayouts(t *testing.T) {
	n := float64(world.Size())
	src, dst := []float64{1, -1, float64(world.Rank()), -1}, make([]float64, 5)
	check(t, world.Allreduce(bind(t, dst, ddt.IndexedBlock(1, []int{4, 1}, ddt.Float64), 1), bind(t, src, ddt.Vector(2, 1, 2, ddt.Float64), 1), ddt.Sum))
	if want := []float64{0, n * (n - 1) / 2, 0, 0, n}; !slices.Equal(dst, want) {
		t.Errorf("got %v, want %v", dst, want)
	}
	wire := []byte{0, 0, 0, 255}
	v := bind(t, wire, ddt.Int32, 1).As(ddt.BigEndian)
	if check(t, world.Allreduce(v, v, ddt.Sum)); int(wire[2])<<8|int(wire[3]) != 255*world.Size() {
		t.Errorf("big-endian: got %v", wire)
	}
	check(t, world.Allreduce(ddt.View{}, ddt.View{}, ddt.Sum))
}

func TestAllreduceValue(t *testing.T) {
	me, n := world.Rank(), world.Size()
	if got, err := mpi.AllreduceValue(world, me+1, ddt.Sum); err != nil || got != n*(n+1)/2 {
		t.Errorf("Sum: got %v, %v", got, err)
	}
	if got, err := mpi.AllreduceValue(world, me > 0, ddt.LogicalAnd); err != nil || got {
		t.Errorf("LogicalAnd: got %v, %v", got, err)
	}
	for poisoned := range n {
		residual := [2]float64{float64(me), float64(me)}
		if me == poisoned {
			residual[0] = math.NaN()
		}
		if got, err := mpi.AllreduceValue(world, residual, ddt.Max); err != nil || !math.IsNaN(got[0]) || got[1] != float64(n-1) {
			t.Errorf("Max with a NaN on rank %d: got %v, %v", poisoned, got, err)
		}
	}
	type located struct {
		Value float64
		Rank  int32
	}
	if got, err := mpi.AllreduceValue(world, located{float64(me % 2), int32(me)}, ddt.MaxLoc); err != nil || got != (located{float64(min(n-1, 1)), int32(min(n-1, 1))}) {
		t.Errorf("MaxLoc: got %v, %v", got, err)
	}
	_, err := mpi.AllreduceValue(world, located{}, ddt.Sum)
	wantError(t, err, ddt.ErrMismatch, "only float64")
	_, err = mpi.AllreduceValue(world, 1.0, ddt.MinLoc)
	wantError(t, err, ddt.ErrMismatch, "pairs")
	_, err = mpi.AllreduceValue(world, 1, ddt.Replace)
	wantError(t, err, ddt.ErrInvalid, "Replace")
	_, err = mpi.AllreduceValue(world, "one", ddt.Sum)
	wantError(t, err, ddt.ErrPointer, "string")
}

func TestRanksThatDisagreeAllGetAnError(t *testing.T) {
	n, odd := world.Size(), 0
	if n == 1 {
		t.Skip("needs several ranks")
	} else if world.Rank() == n-1 {
		odd = 1
	}
	for _, count := range []int{1, 100_000} {
		memory := make([]float64, count+1)
		out, usual, in := whole(t, slices.Repeat([]float64{1}, count+odd)), whole(t, memory[:count]), whole(t, memory[:count+odd])
		all := func(v ddt.View) []ddt.View { return slices.Repeat([]ddt.View{v}, n) }
		for _, err := range []error{
			world.Bcast([]ddt.View{usual, out}[odd], n-1), world.Bcast(in, 0), world.Reduce(in, out, ddt.Sum, 0), world.Allreduce(in, out, ddt.Max),
			world.Gather(all(usual), out, 0), world.Scatter(usual, all(out), n-1), world.Allgather(all(usual), out),
			world.Allgather(all(in), usual), world.Alltoall(all(usual), all(out)),
		} {
			wantError(t, err, ddt.ErrMismatch, "disagree about sizes")
		}
		if slices.Max(memory) != 0 {
			t.Error("memory was written")
		}
	}

	v, ints := whole(t, []float64{1}), whole(t, []int64{1})
	elements := []ddt.View{v, ints}[odd]
	for _, err := range []error{world.Bcast(v, odd), world.Allreduce(v, v, ddt.Sum+ddt.Op(odd)), world.Allreduce(elements, elements, ddt.Sum)} {
		wantError(t, err, ddt.ErrMismatch, "disagree about the collective")
	}

	// A fault on one rank is told in full there, and ends the call on the others.
	for _, test := range []struct {
		err, want error
		mention   string
	}{
		{world.Bcast(v, -odd), ddt.ErrInvalid, "the root is -1"},
		{world.Allgather(slices.Repeat([]ddt.View{v}, n+odd), v), ddt.ErrInvalid, "Views for"},
		{world.Allreduce(elements, v, ddt.Sum), ddt.ErrMismatch, "only float64"},
		{world.Bcast(bind(t, []int64{1 << 40}, ddt.Long, 1).As(ddt.External32), n-1), ddt.ErrRange, "bcast"},
	} {
		if odd == 0 {
			test.want, test.mention = ddt.ErrMismatch, "failed on rank"
		}
		wantError(t, test.err, test.want, test.mention)
	}
}

// The root's two parts are together past what a C int counts.
func TestCollectivePast2GiB(t *testing.T) {
	if !*huge || world.Size() != 2 {
		t.Skip("needs -huge and two ranks")
	}
	const repeats = 1_100_000
	part := func(rank int) []byte { return noise(rank, 1001) }
	got := [][]byte{make([]byte, 1001), make([]byte, 1001)}
	again := ddt.HVector(repeats, 1001, 0, ddt.Byte)
	err := world.Gather([]ddt.View{bind(t, got[0], again, 1), bind(t, got[1], again, 1)}, bind(t, part(world.Rank()), again, 1), 0)
	if err != nil || world.Rank() == 0 && !slices.EqualFunc(got, [][]byte{part(0), part(1)}, bytes.Equal) {
		t.Errorf("wrong bytes, or %v", err)
	}
}

func TestSplitAndDup(t *testing.T) {
	me, n := world.Rank(), world.Size()
	half, err := world.Split(me%2, -me)
	check(t, err)
	largest, err := mpi.AllreduceValue(half, me, ddt.Max)
	if err != nil || half.Size() != (n+1-me%2)/2 || largest%2 != me%2 || half.Rank() != (largest-me)/2 {
		t.Errorf("rank %d is %d of %d, where the largest is %d: %v", me, half.Rank(), half.Size(), largest, err)
	}
	adopted, err := mpi.Adopt(half.Handle())
	check(t, err)
	wantError(t, half.Close(), ddt.ErrInvalid, "adopted")
	check(t, errors.Join(adopted.Close(), half.Close()))

	// The last Comm is left for Finalize to free.
	for _, color := range []int{-1, mpi.NoRank} {
		if me > 0 {
			color = 0
		}
		rest, err := world.Split(color, 0)
		if (rest == nil) != (me == 0) || errors.Is(err, ddt.ErrInvalid) != (color == -1) || rest != nil && rest.Size() != n-1 {
			t.Errorf("color %d: got %v, %v", color, rest, err)
		}
	}

	// The goroutines reach their collectives in any order.
	var comms []*mpi.Comm
	for range 3 {
		dup, err := world.Dup()
		check(t, err)
		comms = append(comms, dup)
	}
	var group sync.WaitGroup
	for i, c := range comms {
		group.Go(func() {
			v := slices.Repeat([]float64{float64(i * me)}, 10_000)
			err := c.Allreduce(whole(t, v), whole(t, v), ddt.Max)
			if err != nil || slices.Min(v) != float64(i*(n-1)) {
				t.Errorf("Comm %d: got %v, %v", i, v[0], err)
			}
		})
	}
	group.Wait()
	for _, c := range comms {
		check(t, c.Close())
	}
}
