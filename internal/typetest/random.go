package typetest

import (
	"math/rand/v2"
	"slices"

	"github.com/ddt/ddt"
)

// A Source makes random choices, from a seed or from a fuzzer's bytes.
type Source struct {
	script []byte
	rand   *rand.Rand
	// Elements are those that the layouts are made of.
	Elements []*ddt.Type
}

// NewSource returns a Source that follows script as long as it lasts, and then
// the seed. Its elements are those that every system has: all but the three that
// External32 converts, and the 24-bit integers.
func NewSource(seed uint64, script ...byte) *Source {
	return &Source{script, rand.New(rand.NewPCG(seed, 1)), []*ddt.Type{
		ddt.Byte, ddt.Bool, ddt.Int8, ddt.Int16, ddt.Int32, ddt.Int64, ddt.Uint8, ddt.Uint16, ddt.Uint32, ddt.Uint64,
		ddt.Float16, ddt.BFloat16, ddt.Float32, ddt.Float64, ddt.Complex64, ddt.Complex128,
	}}
}

// Between returns a number from lo to hi, both included.
func (s *Source) Between(lo, hi int) int {
	n := hi - lo + 1
	if len(s.script) == 0 {
		return lo + s.rand.IntN(n)
	}
	choice := int(s.script[0])
	if s.script = s.script[1:]; n > 256 {
		choice += 256 * s.rand.IntN(n/256+1)
	}
	return lo + choice%n
}

// OneIn is true about once in n times.
func (s *Source) OneIn(n int) bool { return s.Between(1, n) == 1 }

// Pick returns one of the choices.
func Pick[T any](s *Source, choices ...T) T { return choices[s.Between(0, len(choices)-1)] }

// Fill fills p with noise.
func (s *Source) Fill(p []byte) {
	var noise uint64
	for i := range p {
		if i%8 == 0 {
			noise = s.rand.Uint64()
		}
		p[i], noise = byte(noise), noise>>8
	}
}

// Bytes returns n bytes of noise.
func (s *Source) Bytes(n int) []byte {
	p := make([]byte, n)
	s.Fill(p)
	return p
}

// Ints returns n numbers from lo to hi.
func (s *Source) Ints(n, lo, hi int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = s.Between(lo, hi)
	}
	return list
}

// Perm returns the numbers below n in random order.
func (s *Source) Perm(n int) []int { return s.rand.Perm(n) }

func (s *Source) element() *ddt.Type { return Pick(s, s.Elements...) }

// Layout returns a Type and a count that are small enough to expand: a Tangle or
// a Workload.
func (s *Source) Layout() (*ddt.Type, int) {
	const maxSize, maxSpan = 1 << 16, 1 << 20
	for {
		t, count := s.Tangle(s.Between(1, 4)), s.Between(0, 4)
		if s.OneIn(2) {
			t, count = s.Workload()
		}
		all := ddt.Contiguous(count, t)
		if _, span := all.TrueExtent(); all.Err() == nil && all.Size() <= maxSize && t.Size() <= maxSize && span <= maxSpan {
			return t, count
		}
	}
}

// Tangle nests constructors with small arguments of any sign, to reach corners.
func (s *Source) Tangle(depth int) *ddt.Type {
	if depth == 0 {
		return s.element()
	}
	t := s.Tangle(s.Between(depth/2, depth-1))
	n := s.Between(0, 5)
	length := func() int { return Pick(s, 1, 1, 2, 2, 3, 4, 0) }
	// Displacements that are multiples of the extent make neighbours touch.
	_, extent := t.Extent()
	disps := func(n int) []int {
		list, unit := s.Ints(n, -6, 12), Pick(s, 1, 8, extent, t.Size())
		for i := range list {
			list[i] *= unit
		}
		return list
	}
	switch s.Between(0, 13) {
	case 0:
		return ddt.Contiguous(length(), t)
	case 1:
		return ddt.Vector(length(), length(), s.Between(-4, 6), t)
	case 2:
		return ddt.HVector(length(), length(), disps(1)[0], t)
	case 3:
		return ddt.Indexed(s.Ints(n, 0, 3), s.Ints(n, -6, 12), t)
	case 4:
		return ddt.HIndexed(s.Ints(n, 0, 3), disps(n), t)
	case 5:
		return ddt.IndexedBlock(length(), s.Ints(n, -3, 8), t)
	case 6:
		return ddt.HIndexedBlock(length(), disps(n), t)
	case 7, 8:
		types := make([]*ddt.Type, n)
		for i := range types {
			types[i] = Pick(s, t, s.element(), s.Tangle(depth/2))
		}
		return ddt.Struct(s.Ints(n, 0, 3), disps(n), types)
	case 9:
		return ddt.Resized(s.Between(-9, 9), disps(1)[0], t)
	case 10:
		rank := s.Between(0, 3)
		return ddt.Strided(s.Ints(rank, 1, 4), disps(rank), t)
	case 11:
		return s.subarray(s.Between(1, 3), 4, t)
	case 12:
		return s.darray(t)
	default:
		if extent < 0 {
			return ddt.Named("backwards", t)
		}
		return Pick(s, ddt.Dup(t), ddt.Record(s.element(), t, s.element()), ddt.PackedRecord(t, s.element()))
	}
}

func (s *Source) subarray(rank, side int, t *ddt.Type) *ddt.Type {
	sizes, subsizes, starts := s.Ints(rank, 1, side), make([]int, rank), make([]int, rank)
	for axis, size := range sizes {
		subsizes[axis] = s.Between(1, size)
		starts[axis] = s.Between(0, size-subsizes[axis])
	}
	return ddt.Subarray(sizes, subsizes, starts, Pick(s, ddt.RowMajor, ddt.ColumnMajor), t)
}

func (s *Source) darray(t *ddt.Type) *ddt.Type {
	rank, procs := s.Between(1, 2), 1
	sizes, grid, blocklens := s.Ints(rank, 1, 11), s.Ints(rank, 1, 3), s.Ints(rank, 0, 3)
	dists := make([]ddt.Distribution, rank)
	for axis := range dists {
		switch dists[axis] = Pick(s, ddt.DistNone, ddt.DistBlock, ddt.DistCyclic, ddt.DistCyclic); {
		case dists[axis] == ddt.DistNone:
			grid[axis] = 1
		case dists[axis] == ddt.DistBlock && blocklens[axis] > 0:
			blocklens[axis] += sizes[axis] / grid[axis]
		}
		procs *= grid[axis]
	}
	return ddt.Darray(procs, s.Between(0, procs-1), sizes, dists, blocklens, grid, Pick(s, ddt.RowMajor, ddt.ColumnMajor), t)
}

// Workload returns a Type and a count long enough to reach the vector kernels.
func (s *Source) Workload() (*ddt.Type, int) {
	item := s.item()
	_, extent := item.Extent()
	n := Pick(s, s.Between(1, 20), s.Between(20, 300))
	switch s.Between(0, 8) {
	case 0:
		return item, n
	case 1:
		return ddt.HVector(n, 1, s.stride(extent), item), s.Between(1, 3)
	case 2:
		row := ddt.HVector(s.Between(2, 70), 1, s.stride(extent), item)
		_, extent = row.Extent()
		return ddt.Resized(0, s.stride(extent), row), s.Between(2, 20)
	case 3:
		return ddt.IndexedBlock(1, s.picks(n), item), s.Between(1, 2)
	case 4:
		lengths, displs, at := s.Ints(n, 1, Pick(s, 3, 10, 40)), make([]int, n), 0
		for i, length := range lengths {
			displs[i], at = at, at+length+s.Between(Pick(s, 1, 1, 1, -1), 9)
		}
		return ddt.Indexed(lengths, displs, s.element()), s.Between(1, 2)
	case 5:
		return s.subarray(s.Between(2, 4), 12, item), 1
	case 6:
		for range s.Between(3, 5) {
			item = ddt.Vector(s.Between(2, 6), 1, Pick(s, 2, 2, 3, -2), item)
		}
		return item, s.Between(1, 3)
	default:
		return s.transposition()
	}
}

// item returns an element, a block or a record.
func (s *Source) item() *ddt.Type {
	switch s.Between(0, 4) {
	case 0, 1:
		return s.element()
	case 2:
		return ddt.Contiguous(s.Between(1, Pick(s, 4, 40, 300)), s.element())
	}
	n := s.Between(2, Pick(s, 4, 12))
	lengths, disps, types, at := make([]int, n), make([]int, n), make([]*ddt.Type, n), s.Between(0, 2)
	order, gap := s.Perm(n), Pick(s, 0, 1, 8)
	if !s.OneIn(3) {
		slices.Sort(order)
	}
	for _, i := range order {
		lengths[i], types[i], disps[i] = Pick(s, 1, 1, 1, 2, 3, 5), s.element(), at
		at += lengths[i]*types[i].Size() + s.Between(0, gap)
	}
	return ddt.Resized(0, at, ddt.Struct(lengths, disps, types))
}

// stride is mostly a little more than extent, and sometimes negative or too short.
func (s *Source) stride(extent int) int {
	stride := Pick(s, extent, 2*extent, 3*extent, 4*extent, extent+s.Between(1, 9), extent+s.Between(1, 200), s.Between(0, max(extent, 0)))
	return stride * Pick(s, 1, 1, 1, -1)
}

// picks returns indices that are sorted, shuffled or repeated.
func (s *Source) picks(n int) []int {
	list := s.Perm(n * Pick(s, 2, 10))[:n]
	switch s.Between(0, 3) {
	case 0:
		return s.Ints(n, 0, n)
	case 1:
		return list
	}
	slices.Sort(list)
	return list
}

// transposition permutes the axes of an array, and leaves the first to the count.
func (s *Source) transposition() (*ddt.Type, int) {
	item := ddt.Contiguous(Pick(s, 1, 1, 1, 1, 3), s.element())
	sizes := []int{Pick(s, s.Between(2, 9), s.Between(2, 80)), Pick(s, s.Between(2, 9), s.Between(2, 150))}
	for range Pick(s, 0, 0, 1, 2) {
		sizes = append(sizes, s.Between(2, 9))
	}
	shape, strides, stride := make([]int, len(sizes)), make([]int, len(sizes)), item.Size()
	for i, axis := range s.Perm(len(sizes)) {
		shape[axis], strides[axis] = sizes[i], stride*Pick(s, 1, 1, 1, 1, 1, -1)
		stride *= sizes[i] + Pick(s, 0, 0, 0, 0, 3, -1)
	}
	return ddt.Resized(0, strides[0], ddt.Strided(shape[1:], strides[1:], item)), shape[0]
}
