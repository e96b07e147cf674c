package engine_test

import (
	"bytes"
	"math"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/typetest"
)

// smallItem returns a block, a short row or a record of the kind that kernels take whole.
func (s sweeper) smallItem() *ddt.Type {
	element := func() *ddt.Type {
		return typetest.Pick(s.Source, ddt.Byte, ddt.Byte, ddt.Bool, ddt.Int16, ddt.Int32, ddt.Int64)
	}
	switch s.Between(0, 2) {
	case 0:
		return ddt.Contiguous(s.Between(1, 5), element())
	case 1:
		return ddt.HVector(s.Between(2, 9), 1, s.Between(-9, 9), element())
	}
	types := make([]*ddt.Type, s.Between(2, 9))
	for i := range types {
		types[i] = element()
	}
	return ddt.Struct(s.Ints(len(types), 1, 2), s.Ints(len(types), 0, typetest.Pick(s.Source, 8, 40, 200)), types)
}

// TestItemsThatOverlap lays items closer than their spans, where a kernel that
// reorders its stores or repeats a step would break stream order.
func TestItemsThatOverlap(t *testing.T) {
	atEachLevel(t, func(s sweeper) {
		for range s.cases(50) {
			layout := s.smallItem()
			for _, most := range []int{40, 6, 4}[:s.Between(1, 3)] {
				_, span := layout.TrueExtent()
				if count := s.Between(2, most); s.Between(0, 3) > 0 {
					layout = ddt.HVector(count, 1, typetest.Pick(s.Source, s.Between(-9, 9), s.Between(-span, span+3)), layout)
				} else {
					layout = ddt.HIndexedBlock(1, s.Ints(count, 0, count*span/2), layout)
				}
			}
			s.check(layout, 1, typetest.Pick(s.Source, ddt.Native, swapped()))
		}
	})
}

// TestRangesAtTheEndOfTheLongestStream runs items whose numbers are so near the
// largest int that one more batch would overflow.
func TestRangesAtTheEndOfTheLongestStream(t *testing.T) {
	atEachLevel(t, func(s sweeper) {
		for _, item := range []*ddt.Type{ddt.Byte, ddt.Bool} {
			memory := s.memory.Last(1)
			v := s.bind(memory, 0, ddt.Resized(0, 0, item), math.MaxInt)
			wire, off := s.wire.Last(1<<20+1), int64(math.MaxInt-1<<20-1)
			memory[0] = 1
			if _, err := v.ReadAt(wire, off); err != nil || bytes.Count(wire, memory) != len(wire) {
				s.Fatalf("packing %v: wrong bytes, or the error %v", item, err)
			}
			wire[len(wire)-1] = 0
			if _, err := v.WriteAt(wire, off); err != nil || memory[0] != 0 {
				s.Fatalf("unpacking %v left %d, and the error %v", item, memory[0], err)
			}
		}
	})
}
