package mpi

import (
	"errors"
	"maps"
	"math"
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
	d := Decomposition{
		Sizes: sizes, Grid: make([]int, n), Distributions: make([]ddt.Distribution, n), Blocklens: s.Ints(n, 0, 4),
		Order: typetest.Pick(s, ddt.RowMajor, ddt.ColumnMajor),
	}
	if s.OneIn(2) {
		d.Cuts = make([][]int, n)
	}
	if s.OneIn(2) {
		d.Ghosts = s.Ints(n, 0, 2)
	}
	for _, axis := range s.Perm(n) {
		d.Grid[axis] = min(s.Between(1, 5), maxRanks)
		switch d.Distributions[axis] = typetest.Pick(s, ddt.DistNone, ddt.DistBlock, ddt.DistBlock, ddt.DistCyclic, ddt.DistCyclic); {
		case d.Distributions[axis] == ddt.DistNone:
			d.Grid[axis] = 1
		case d.Distributions[axis] == ddt.DistBlock && d.Cuts != nil && !s.OneIn(4):
			d.Blocklens[axis], d.Cuts[axis] = 0, append(s.Ints(d.Grid[axis]-1, 0, sizes[axis]), 0, sizes[axis])
			slices.Sort(d.Cuts[axis])
		case d.Distributions[axis] == ddt.DistBlock && d.Blocklens[axis] > 0:
			d.Blocklens[axis] += sizes[axis] / d.Grid[axis]
		}
		maxRanks /= d.Grid[axis]
	}
	return d
}

// NumberedShare returns a share whose elements are their row-major places in the
// whole array, and whose ghost cells hold a value of their own. It goes by the naive type map.
func NumberedShare(d Decomposition, rank int, ghost int32) []int32 {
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
	if d.Ghosts == nil || len(share) == 0 {
		return share
	}
	shape, _ := d.Shape(rank)
	sizes, total := make([]int, len(shape)), 1
	for axis := range sizes {
		sizes[axis] = shape[axis] + 2*d.Ghosts[axis]
		total *= sizes[axis]
	}
	padded := slices.Repeat([]int32{ghost}, total)
	for i, entry := range typetest.MapOf(ddt.Subarray(sizes, shape, d.Ghosts, d.Order, ddt.Byte), 1).Entries {
		padded[entry.Disp] = share[i]
	}
	return padded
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
			shares[rank], sends[rank] = NumberedShare(from, rank, -2), maps.Collect(intersections(from, rank, to, to.Order, ddt.Int32))
		}
		for rank := range ranks {
			want := NumberedShare(to, rank, -1)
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
			if !slices.Equal(got, want) || moved != to.Type(rank, ddt.Byte).Size() {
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
	all := []Decomposition{line(ddt.DistBlock, 0), line(ddt.DistCyclic, 1), line(ddt.DistCyclic, 7), line(ddt.DistBlock, 0).Balanced()}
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

func TestCuts(t *testing.T) {
	line := Decomposition{Sizes: []int{130}, Grid: []int{64}}.Balanced()
	next := 0
	for rank := range 64 {
		want := []int{next, next + 1, next + 2}[:2+max(0, min(1, 2-rank))]
		if got, err := line.Indices(rank); err != nil || !slices.Equal(got[0], want) {
			t.Errorf("rank %d: got %v, %v; want %v", rank, got, err, want)
		}
		next += len(want)
	}

	given := [][]int{{0, 1, 3}, nil, nil}
	d := Decomposition{
		Sizes: []int{3, 4, 2}, Grid: []int{2, 3, 2}, Cuts: given,
		Distributions: []ddt.Distribution{ddt.DistBlock, ddt.DistBlock, ddt.DistCyclic},
	}.Balanced()
	if !slices.EqualFunc(d.Cuts, [][]int{{0, 1, 3}, {0, 2, 3, 4}, nil}, slices.Equal) || given[1] != nil {
		t.Errorf("the cuts are %v, and those given have become %v", d.Cuts, given)
	}
	if got := NumberedShare(d, 7, 0); !slices.Equal(got, []int32{9, 11, 17, 19}) {
		t.Errorf("rank 7 holds %v", got)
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
		{Sizes: []int{4}, Grid: []int{2}, Cuts: [][]int{}},
		{Sizes: []int{4}, Grid: []int{2}, Cuts: [][]int{{0, 4}}},
		{Sizes: []int{4}, Grid: []int{2}, Cuts: [][]int{{1, 2, 4}}},
		{Sizes: []int{4}, Grid: []int{2}, Cuts: [][]int{{0, 2, 3}}},
		{Sizes: []int{4}, Grid: []int{2}, Cuts: [][]int{{0, 5, 4}}},
		{Sizes: []int{4}, Grid: []int{2}, Cuts: [][]int{{0, 2, 4}}, Blocklens: []int{2}},
		{Sizes: []int{4}, Grid: []int{2}, Cuts: [][]int{{0, 2, 4}}, Distributions: []ddt.Distribution{ddt.DistCyclic}},
		{Sizes: []int{4}, Grid: []int{2}, Ghosts: []int{1, 1}},
		{Sizes: []int{4}, Grid: []int{2}, Ghosts: []int{-1}},
		{Sizes: []int{4}, Grid: []int{2}, Ghosts: []int{math.MaxInt / 2}},
	} {
		if _, err := bad.Balanced().Shape(3); !errors.Is(err, ddt.ErrInvalid) || bad.Sizes != nil && !errors.Is(bad.Type(0, ddt.Byte).Err(), ddt.ErrInvalid) {
			t.Errorf("%+v: got %v", bad, err)
		}
	}
	if _, err := d.Indices(-1); !errors.Is(err, ddt.ErrInvalid) {
		t.Errorf("rank -1: got %v", err)
	}
}
