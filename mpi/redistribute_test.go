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
			allocations := testing.AllocsPerRun(3, func() {
				clear(dst)
				copy(src, share)
				check(t, e.Run())
			})
			if !slices.Equal(dst, want) || allocations > 0 {
				t.Errorf("%+v to %+v: rank %d has wrong values, or made %v allocations", from, to, c.Rank(), allocations)
			}
			check(t, e.Close())
		}
	})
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
