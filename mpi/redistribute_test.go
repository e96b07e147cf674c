//go:build mpi

package mpi_test

import (
	"slices"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/typetest"
	"github.com/ddt/ddt/mpi"
)

func TestRedistribution(t *testing.T) {
	bothWays(t, func(t *testing.T, c *mpi.Comm) {
		s := typetest.NewSource(3)
		for range 100 {
			n := s.Between(1, 3)
			sizes := s.Ints(n, 1, []int{1: 5000, 2: 70, 3: 16}[n])
			from, to := mpi.RandomDecomposition(s, sizes, c.Size()), mpi.RandomDecomposition(s, sizes, c.Size())
			share := mpi.NumberedShare(from, c.Rank(), -2)
			var e *mpi.Exchange
			for range 3 {
				want := mpi.NumberedShare(to, c.Rank(), -1)
				src, dst := slices.Clone(share), slices.Repeat([]int32{-1}, len(want))
				if s.OneIn(3) {
					src = append(src, dst...)
					dst = src[:len(want)]
					for i := range want {
						if want[i] == -1 {
							want[i] = dst[i]
						}
					}
					src = src[:len(share)]
				}
				var err error
				if e == nil {
					e, err = mpi.NewRedistribution(c, dst, to, src, from, 9)
				} else {
					err = mpi.RebindRedistribution(e, dst, src)
				}
				check(t, err)
				if check(t, typetest.Pick(s, runners...)(e)); !slices.Equal(dst, want) {
					t.Errorf("%+v to %+v: rank %d has wrong values", from, to, c.Rank())
				}
			}
			check(t, e.Close())
		}
	})
}

func TestSlabsToPencilsWithoutAllocating(t *testing.T) {
	sizes, across := []int{24, 20, 18}, 2-world.Size()%2
	slabs := mpi.Decomposition{Sizes: sizes, Grid: []int{world.Size(), 1, 1}}
	for _, order := range []ddt.Order{ddt.RowMajor, ddt.ColumnMajor} {
		pencils := mpi.Decomposition{Sizes: sizes, Grid: []int{1, across, world.Size() / across}, Order: order}
		src, want := mpi.NumberedShare(slabs, world.Rank(), 0), mpi.NumberedShare(pencils, world.Rank(), 0)
		got, other := make([]int32, len(want)), make([]int32, len(want))
		e, err := mpi.NewRedistribution(world, got, pencils, src, slabs, 0)
		check(t, err)
		allocations := usualAllocations(func() {
			got, other = other, got
			check(t, mpi.RebindRedistribution(e, got, src))
			check(t, e.Run())
		})
		if right := slices.Equal(got, want) && slices.Equal(other, want); allocations > 0 || !right {
			t.Errorf("order %v: %v allocations a run; the values are right: %v", order, allocations, right)
		}
		wantError(t, mpi.RebindRedistribution(e, got[1:], src), ddt.ErrBounds, "dst has")
		wantError(t, mpi.RebindRedistribution(e, []float32{}, nil), ddt.ErrMismatch, "moves int32")
		wantError(t, e.Rebind(nil, nil), ddt.ErrInvalid, "RebindRedistribution")
		check(t, e.Close())
	}
}

func TestBadRedistributions(t *testing.T) {
	line := func(size, ranks int) mpi.Decomposition {
		return mpi.Decomposition{Sizes: []int{size}, Grid: []int{ranks}}
	}
	memory, even := make([]byte, 12), line(12*world.Size(), world.Size())
	_, err := mpi.NewRedistribution(world, memory, line(63, 1), memory, even, 0)
	wantError(t, err, ddt.ErrMismatch, "[63]")
	_, err = mpi.NewRedistribution(world, memory, line(even.Sizes[0], world.Size()+1), memory, even, 0)
	wantError(t, err, ddt.ErrInvalid, "grid")
	_, err = mpi.NewRedistribution(world, memory[:1], even, memory, even, 0)
	wantError(t, err, ddt.ErrBounds, "dst has 1 elements")
	_, err = mpi.NewRedistribution(world, make([]string, 12), even, make([]string, 12), even, 0)
	wantError(t, err, ddt.ErrPointer, "string")
	ghosted, long := even, make([]byte, 15)
	ghosted.Ghosts = []int{1}
	_, err = mpi.NewRedistribution(world, memory, even, long, ghosted, 0)
	wantError(t, err, ddt.ErrMismatch, "src has 15 elements")
	_, err = mpi.NewRedistribution(world, long[:13], even, memory, even, 0)
	wantError(t, err, ddt.ErrMismatch, "ghost cells in Ghosts")
	_, err = mpi.NewRedistribution(world, long[:12], even, long[:14], even, 0)
	wantError(t, err, ddt.ErrMismatch, "ghost cells in Ghosts")

	if world.Size() == 2 {
		size := 64 - 2*world.Rank()
		e, err := mpi.NewRedistribution(world, make([]byte, 64), line(size, 1), make([]byte, size/2), line(size, 2), 0)
		check(t, err)
		if err := e.Run(); world.Rank() == 0 {
			wantError(t, err, ddt.ErrMismatch, "disagree")
		}
		check(t, e.Close())
	}
}
