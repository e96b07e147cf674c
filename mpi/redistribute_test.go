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
			share, want := mpi.NumberedShare(from, c.Rank()), mpi.NumberedShare(to, c.Rank())
			src, dst := make([]int32, max(len(share), len(want))), make([]int32, len(want))
			if s.OneIn(3) {
				dst = src[:len(want)]
			}
			e, err := mpi.NewRedistribution(c, dst, to, src, from, 9)
			check(t, err)
			for range 2 {
				clear(dst)
				copy(src, share)
				if check(t, e.Run()); !slices.Equal(dst, want) {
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
		want := mpi.NumberedShare(pencils, world.Rank())
		got := make([]int32, len(want))
		e, err := mpi.NewRedistribution(world, got, pencils, mpi.NumberedShare(slabs, world.Rank()), slabs, 0)
		check(t, err)
		if allocations := testing.AllocsPerRun(10, func() { check(t, e.Run()) }); allocations > 0 || !slices.Equal(got, want) {
			t.Errorf("order %v: %v allocations a run; the values are right: %v", order, allocations, slices.Equal(got, want))
		}
		check(t, e.Close())
	}
}

func TestBadRedistributions(t *testing.T) {
	line := func(size, ranks int) mpi.Decomposition {
		return mpi.Decomposition{Sizes: []int{size}, Grid: []int{ranks}}
	}
	memory, even := make([]byte, 64), line(64, world.Size())
	_, err := mpi.NewRedistribution(world, memory, line(63, 1), memory, even, 0)
	wantError(t, err, ddt.ErrMismatch, "[63]")
	_, err = mpi.NewRedistribution(world, memory, line(64, world.Size()+1), memory, even, 0)
	wantError(t, err, ddt.ErrInvalid, "grid")
	_, err = mpi.NewRedistribution(world, memory[:1], even, memory, even, 0)
	wantError(t, err, ddt.ErrBounds, "dst has 1 elements")
	_, err = mpi.NewRedistribution(world, make([]string, 64), even, make([]string, 64), even, 0)
	wantError(t, err, ddt.ErrPointer, "string")

	if world.Size() == 2 {
		size := 64 - 2*world.Rank()
		e, err := mpi.NewRedistribution(world, make([]byte, 64), line(size, 1), memory, line(size, 2), 0)
		check(t, err)
		if err := e.Run(); world.Rank() == 0 {
			wantError(t, err, ddt.ErrMismatch, "disagree")
		}
		check(t, e.Close())
	}
}
