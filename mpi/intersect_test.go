package mpi

import (
	"errors"
	"maps"
	"runtime"
	"slices"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/typetest"
)

// RandomDecomposition and NumberedShare also serve the tests that run under MPI.

// RandomDecomposition uses up to maxRanks ranks.
func RandomDecomposition(s *typetest.Source, sizes []int, maxRanks int) Decomposition {
	n := len(sizes)
	d := Decomposition{sizes, make([]int, n), make([]ddt.Distribution, n), s.Ints(n, 0, 4), typetest.Pick(s, ddt.RowMajor, ddt.ColumnMajor)}
	for _, axis := range s.Perm(n) {
		d.Grid[axis] = min(s.Between(1, 5), maxRanks)
		switch d.Distributions[axis] = typetest.Pick(s, ddt.DistNone, ddt.DistBlock, ddt.DistBlock, ddt.DistCyclic, ddt.DistCyclic); {
		case d.Distributions[axis] == ddt.DistNone:
			d.Grid[axis] = 1
		case d.Distributions[axis] == ddt.DistBlock && d.Blocklens[axis] > 0:
			d.Blocklens[axis] += sizes[axis] / d.Grid[axis]
		}
		maxRanks /= d.Grid[axis]
	}
	return d
}

// NumberedShare returns a share whose elements are their row-major places in the
// whole array. It goes by the naive type map.
func NumberedShare(d Decomposition, rank int) []int32 {
	share := []int32{}
	for _, entry := range typetest.MapOf(d.Type(rank, ddt.Byte), 1).Entries {
		place := entry.Disp
		if d.Order == ddt.ColumnMajor {
			place = 0
			for _, size := range d.Sizes {
				place, entry.Disp = place*size+entry.Disp%size, entry.Disp/size
			}
		}
		share = append(share, int32(place))
	}
	return share
}

func TestIntersectionsMoveEveryElementOnce(t *testing.T) {
	const ranks = 12
	s := typetest.NewSource(1)
	for range 200 {
		n := s.Between(1, 3)
		sizes := s.Ints(n, typetest.Pick(s, 1, 1, 1, 0), []int{1: 300, 2: 30, 3: 9}[n])
		from, to := RandomDecomposition(s, sizes, ranks), RandomDecomposition(s, sizes, ranks)
		var shares [ranks][]int32
		var sends [ranks]map[int]*ddt.Type
		for rank := range ranks {
			shares[rank], sends[rank] = NumberedShare(from, rank), maps.Collect(intersections(from, rank, to, to.Order, ddt.Int32))
		}
		for rank := range ranks {
			want := NumberedShare(to, rank)
			got, moved := slices.Repeat([]int32{-1}, len(want)), 0
			for sender, part := range intersections(to, rank, from, to.Order, ddt.Int32) {
				dst, dstErr := ddt.Bind(got, part, 1)
				src, srcErr := ddt.Bind(shares[sender], sends[sender][rank], 1)
				size, err := ddt.Copy(dst, src)
				if err := errors.Join(dstErr, srcErr, err); err != nil || size == 0 {
					t.Fatalf("%+v to %+v, rank %d to %d: %d bytes, %v", from, to, sender, rank, size, err)
				}
				moved += size / 4
				delete(sends[sender], rank)
			}
			if !slices.Equal(got, want) || moved != len(want) {
				t.Fatalf("%+v to %+v, rank %d: got %v in %d moves, want %v", from, to, rank, got, moved, want)
			}
		}
		for rank, left := range sends {
			if len(left) > 0 {
				t.Fatalf("%+v to %+v: nobody receives %v from rank %d", from, to, left, rank)
			}
		}
	}
}

func TestIntersectionsDoNotGrowWithTheArray(t *testing.T) {
	line := func(dist ddt.Distribution, blocklen int) Decomposition {
		return Decomposition{Sizes: []int{1 << 30}, Grid: []int{64}, Distributions: []ddt.Distribution{dist}, Blocklens: []int{blocklen}}
	}
	all := []Decomposition{line(ddt.DistBlock, 0), line(ddt.DistCyclic, 1), line(ddt.DistCyclic, 7)}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for _, from := range all {
		for _, to := range all {
			size := 0
			for _, part := range intersections(from, 5, to, ddt.RowMajor, ddt.Byte) {
				size += part.Size()
			}
			if want := from.Type(5, ddt.Byte).Size(); size != want {
				t.Errorf("%+v to %+v: the parts have %d bytes, want %d", from, to, size, want)
			}
		}
	}
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 4<<20 {
		t.Errorf("planning allocated %d bytes", after.TotalAlloc-before.TotalAlloc)
	}
}

func TestIndicesAndShape(t *testing.T) {
	d := Decomposition{Sizes: []int{5, 7}, Grid: []int{2, 2}, Distributions: []ddt.Distribution{ddt.DistBlock, ddt.DistCyclic}, Blocklens: []int{0, 2}}
	for rank, want := range [][][]int{1: {{0, 1, 2}, {2, 3, 6}}, 2: {{3, 4}, {0, 1, 4, 5}}, 4: {{}, {}}} {
		indices, err := d.Indices(rank)
		shape, _ := d.Shape(rank)
		if want != nil && (err != nil || !slices.EqualFunc(indices, want, slices.Equal) || !slices.Equal(shape, []int{len(want[0]), len(want[1])})) {
			t.Errorf("rank %d: got %v of shape %v, %v; want %v", rank, indices, shape, err, want)
		}
	}
	for _, bad := range []Decomposition{
		{},
		{Sizes: []int{4}},
		{Sizes: []int{4}, Grid: []int{0}},
		{Sizes: []int{-4}, Grid: []int{1}},
		{Sizes: []int{9}, Grid: []int{2}, Blocklens: []int{4}},
		{Sizes: []int{4}, Grid: []int{2}, Distributions: []ddt.Distribution{ddt.DistNone}},
	} {
		if _, err := bad.Shape(3); !errors.Is(err, ddt.ErrInvalid) {
			t.Errorf("%+v: got %v", bad, err)
		}
	}
	if _, err := d.Indices(-1); !errors.Is(err, ddt.ErrInvalid) {
		t.Errorf("rank -1: got %v", err)
	}
}
