package engine_test

import (
	"slices"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/engine/enginetest"
	"github.com/ddt/ddt/internal/typetest"
)

// FuzzKernels checks shapes that are large enough for the kernels' main loops,
// which the nested layouts of the root package's fuzzers seldom are.
func FuzzKernels(f *testing.F) {
	levels, s := enginetest.Settings(), newSweeper(f)
	for seed := range uint64(60) {
		f.Add(uint8(seed), seed, []byte{})
	}
	f.Fuzz(func(t *testing.T, level uint8, seed uint64, script []byte) {
		defer levels[int(level)%len(levels)].Apply()()
		s.T, s.Source = t, typetest.NewSource(seed, script...)
		if s.OneIn(4) {
			defer enginetest.SetLarge(s.Between(0, 4000))()
		}
		layout, count := typetest.Pick(s.Source, s.permutedAxes, s.repeatedItem, s.raggedList)()
		s.check(layout, count, typetest.Pick(s.Source, ddt.Native, ddt.Native, ddt.Native, swapped()))
	})
}

func (s sweeper) anyBlock() *ddt.Type {
	e := typetest.Pick(s.Source, ddt.Byte, ddt.Byte, ddt.Int16, ddt.Int32, ddt.Int64, ddt.Complex128)
	return ddt.Contiguous(typetest.Pick(s.Source, 1, 1, 1, 1, 1, 1, 3, s.Between(1, 9)), e)
}

// permutedAxes returns a padded array with its axes in any order and direction.
func (s sweeper) permutedAxes() (*ddt.Type, int) {
	block, rank := s.anyBlock(), s.Between(2, 3)
	shape, strides, stride := make([]int, rank), make([]int, rank), block.Size()
	for _, axis := range s.Perm(rank) {
		shape[axis] = s.Between(1, max(min(typetest.Pick(s.Source, 9, 40, 300), (200<<10)/stride), 1))
		strides[axis] = stride * typetest.Pick(s.Source, 1, 1, 1, 1, -1)
		stride *= shape[axis]
		stride += typetest.Pick(s.Source, 0, 0, block.Size(), -stride&1023, -stride&2047)
	}
	return ddt.Resized(0, strides[0], ddt.Strided(shape[1:], strides[1:], block)), shape[0]
}

// repeatedItem returns a block, a short row or a record, at a stride or from a list.
func (s sweeper) repeatedItem() (*ddt.Type, int) {
	item := s.anyBlock()
	switch s.Between(0, 4) {
	case 0:
		item = ddt.Contiguous(s.Between(1, 700), ddt.Byte)
	case 1:
		item = ddt.HVector(s.Between(2, 40), 1, s.Between(-20, 40), item)
	case 2:
		types := make([]*ddt.Type, s.Between(2, 24))
		for i := range types {
			types[i] = s.anyBlock()
		}
		disps := s.offsets(len(types), s.Between(1, 20), !s.OneIn(3))
		item = ddt.Struct(slices.Repeat([]int{1}, len(types)), disps, types)
	}
	_, span := item.TrueExtent()
	pitch := span + typetest.Pick(s.Source, 0, s.Between(0, 9), s.Between(0, 200), -s.Between(0, span))
	count := s.Between(1, min(typetest.Pick(s.Source, 20, 400, 7000), (100<<10)/item.Size(), (4<<20)/(pitch+1)))
	switch s.Between(0, 3) {
	case 0:
		return ddt.HIndexedBlock(1, s.offsets(count, pitch, s.OneIn(2)), item), 1
	case 1:
		return ddt.HVector(count, 1, typetest.Pick(s.Source, pitch, -pitch), item), 1
	}
	return ddt.Resized(0, pitch, item), count
}

func (s sweeper) raggedList() (*ddt.Type, int) {
	block, least := s.anyBlock(), s.Between(1, 4)
	most := least + typetest.Pick(s.Source, 1, 3, 12)
	displs := s.offsets(s.Between(100, 200), s.Between(1, most+1), s.OneIn(2))
	return ddt.Indexed(s.Ints(len(displs), least, most), displs, block), 1
}
