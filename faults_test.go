package ddt_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/typetest"
)

// Datatype engines have shipped wrong bytes for each of these.
func TestKnownKindsOfFault(t *testing.T) {
	cases := []struct {
		name, text string
		count      int
		segments   string
	}{
		{"zero stride merged into a run", "vector(3, 1, 0, int32)", 1, "[[0 4] [0 4] [0 4]]"},
		{"zero extent merged into a run", "contiguous(2, resized(0, 0, int16))", 2, "[[0 2] [0 2] [0 2] [0 2]]"},
		{"repeated index merged into a run", "indexed_block(1, [0, 0, 1, 1], int16)", 1, "[[0 2] [0 4] [2 2]]"},
		{"size equal to extent, out of order", "indexed_block(1, [1, 0], int32)", 2, "[[4 4] [0 4] [12 4] [8 4]]"},
		{"size equal to extent, with a gap", "resized(0, 8, vector(2, 1, 3, int32))", 2, "[[0 4] [12 4] [8 4] [20 4]]"},
		{"size equal to extent, overlapping", "hindexed([2, 1, 1], [0, 1, 3], byte)", 1, "[[0 2] [1 1] [3 1]]"},
		{"resize ignored by the count", "resized(0, 12, float64)", 2, "[[0 8] [12 8]]"},
		{"resize ignored in a block", "vector(2, 2, 3, resized(0, 6, int32))", 1, "[[0 4] [6 4] [18 4] [24 4]]"},
		{"resize ignored through dup", "dup(resized(0, 3, resized(0, 9, byte)))", 2, "[[0 1] [3 1]]"},
		{"lb used for true lb", "resized(-8, 16, hindexed([1], [4], int32))", 2, "[[4 4] [20 4]]"},
		{"lb used for true lb, contiguous", "resized(5, 4, int32)", 3, "[[0 12]]"},
		{"negative extent", "resized(0, -4, int32)", 3, "[[0 4] [-4 4] [-8 4]]"},
		{"negative extent and stride", "vector(2, 2, -3, resized(0, -2, int16))", 1, "[[0 2] [-2 2] [6 2] [4 2]]"},
		{"empty member", "struct([1, 0, 1], [0, -99, 4], [int16, float64, int16])", 2, "[[0 2] [4 4] [10 2]]"},
		{"empty member with bounds", "struct([1, 1], [0, 0], [int16, resized(0, 7, contiguous(0, int))])", 2, "[[0 2] [7 2]]"},
		{"empty first block", "indexed([0, 1, 0, 2], [9, 1, -9, 3], int16)", 1, "[[2 2] [6 4]]"},
		{"byte stride no multiple of the element", "hvector(3, 1, 11, float64)", 2, "[[0 8] [11 8] [22 8] [32 8] [43 8] [54 8]]"},
		{"byte stride less than the element", "hvector(3, 1, 3, int32)", 1, "[[0 4] [3 4] [6 4]]"},
		{"ragged last cyclic block", "darray(2, 1, [11], [cyclic], [3], [2], c, int16)", 1, "[[6 6] [18 4]]"},
		{"ragged only cyclic block", "darray(3, 2, [7], [cyclic], [3], [3], c, byte)", 2, "[[6 1] [13 1]]"},
		{"ragged cyclic blocks on two axes", "darray(4, 3, [3, 7], [cyclic, cyclic], [2, 2], [2, 2], c, byte)", 1, "[[16 2] [20 1]]"},
	}
	atEveryLevel(t, func(t *testing.T) {
		arenas := newArenas(t)
		for _, c := range cases {
			check.Run(t, c.name, typetest.NewSource(0), inArenas(arenas, func(tr *trial) {
				typ := check.Parse(tr, c.text)
				check.Equal(tr, "segments", fmt.Sprint(segmentsOf(typ, c.count, 0)), c.segments)
				checkMoves(tr, tr.bind(typ, c.count, ddt.Native))
				checkMoves(tr, tr.bind(typ, 200, ddt.BigEndian))
			}))
		}
	})
}

func TestRangeEndsInsideLastElementOfBlock(t *testing.T) {
	atEveryLevel(t, func(t *testing.T) {
		arenas := newArenas(t)
		for _, encoding := range []ddt.Encoding{ddt.LittleEndian, ddt.BigEndian} {
			check.Run(t, encoding.String(), typetest.NewSource(0), inArenas(arenas, func(tr *trial) {
				s := tr.bind(ddt.Vector(3, 3, 5, ddt.Float64), 1, encoding)
				for off := range s.Size() {
					for n := range s.Size() - off {
						part, wire := s.slice(tr, off, n), tr.Bytes(n)
						check.Bytes(tr, "packed", pack(tr, part.View), part.stream())
						want := part.after(wire)
						check.OK(tr, check.ErrOf(s.WriteAt(wire, int64(off))))
						check.Bytes(tr, "unpacked", s.memory, want)
					}
				}
			}))
		}
	})
}

func TestSizesPast32Bits(t *testing.T) {
	skipOn32Bits(t)
	atEveryLevel(t, func(t *testing.T) {
		for _, bits := range []int{31, 32, 40} {
			n := 1 << bits
			sparse := ddt.Vector(n+1, 1, 2, ddt.Int32)
			check.Equal(t, "size", sparse.Size(), 4*n+4)
			check.Equal(t, "extent", pair(sparse.Extent()), pair(0, 8*n+4))
			check.Equal(t, "last segments", fmt.Sprint(segmentsOf(sparse, 1, 4*n-1)), fmt.Sprint([][2]int{{8*n - 5, 1}, {8 * n, 4}}))

			// A stride of zero makes a long stream of little memory.
			memory := []byte{1, 0, 2, 3}
			v := check.Must(ddt.Bind(memory, ddt.HVector(n, 1, 0, ddt.HIndexed([]int{2, 1}, []int{2, 0}, ddt.Byte)), 1))(t)
			got := make([]byte, 300)
			check.OK(t, check.ErrOf(v.ReadAt(got, int64(3*n-301))))
			check.Bytes(t, "the end of the stream", got, slices.Repeat([]byte{1, 2, 3}, 100))
			check.OK(t, check.ErrOf(v.WriteAt([]byte{8, 9}, int64(3*n-2))))
			check.Bytes(t, "memory", memory, []byte{9, 0, 2, 8})
		}
	})
}
