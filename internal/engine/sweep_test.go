package engine_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/engine/enginetest"
	"github.com/ddt/ddt/internal/typetest"
)

// TestEveryKernel sweeps the sizes, counts and strides at which kernels change or
// branch, and fails if any assembly routine was never reached.
func TestEveryKernel(t *testing.T) {
	atEachLevel(t, func(s sweeper) {
		idle := engine.Watch()
		s.blocks()
		s.smallStrides()
		s.records()
		s.large()
		s.ragged()
		s.transpositions()
		s.sums()
		if check.Thorough() {
			s.beyondCaches()
		}
		if names := idle(); len(names) > 0 && s.setting.Prepared {
			s.Errorf("%d kernels never ran: %v", len(names), names)
		}
	})
}

// everywhere checks an item in a row, backwards, in short rows and in lists.
func (s sweeper) everywhere(item *ddt.Type, pitch, n int, encoding ddt.Encoding) {
	s.check(ddt.Resized(0, pitch, item), n, encoding)
	s.check(ddt.HVector(n, 1, -pitch, item), 1, encoding)
	s.check(ddt.HVector(3, 1, n*pitch+5, ddt.HVector(n, 1, pitch, item)), 1, encoding)
	s.check(ddt.HIndexedBlock(1, s.offsets(n, pitch, true), item), 1, encoding)
	s.check(ddt.HIndexedBlock(1, s.offsets(n, pitch, false), item), 1, encoding)
}

// swapped is the encoding that reverses bytes on this machine.
func swapped() ddt.Encoding {
	if binary.NativeEndian.Uint16([]byte{0, 1}) == 1 {
		return ddt.LittleEndian
	}
	return ddt.BigEndian
}

func (s sweeper) blocks() {
	sizes := []int{383, 384, 385, 511, 512, 1000}
	for size := 1; size <= 260; size++ {
		if size <= 66 || check.Thorough() || size%32 <= 1 || size == 80 {
			sizes = append(sizes, size)
		}
	}
	for _, size := range sizes {
		// Items over a page apart are never shuffled, and tiny copies go through a buffer.
		n, pitch := s.Between(5, 12), size+s.Between(65, 130)
		s.everywhere(ddt.Contiguous(size, ddt.Byte), pitch, n+260/size, ddt.Native)
		s.everywhere(ddt.Contiguous(size, ddt.Byte), pitch, s.Between(3, 7), ddt.Native)
		for _, e := range []*ddt.Type{ddt.Int16, ddt.Int32, ddt.Int64, ddt.LongDouble} {
			if size%e.Size() == 0 {
				s.everywhere(ddt.Contiguous(size/e.Size(), e), pitch, n, swapped())
				s.check(e, size/e.Size(), swapped())
			}
		}
	}
}

func (s sweeper) smallStrides() {
	for _, size := range []int{1, 2, 3, 4, 6, 8, 12} {
		for stride := size + 1; stride <= 34; stride += 1 + stride/12 {
			s.everywhere(ddt.Contiguous(size, ddt.Byte), stride, s.Between(65, 140), ddt.Native)
		}
	}
	for count := 2; count <= 17; count++ {
		for size := 1; size <= 8; size *= 2 {
			s.everywhere(ddt.HVector(count, size, 300, ddt.Byte), 300*count+7, 7, ddt.Native)
		}
	}
	for count := 1; count <= 70; count++ {
		s.check(ddt.Vector(count, 1, 2, ddt.Int16), 1, typetest.Pick(s.Source, ddt.Native, swapped()))
		s.check(ddt.Vector(count, 3, 4, ddt.Byte), 2, ddt.Native)
		s.everywhere(ddt.Vector(count, 1, -1, typetest.Pick(s.Source, ddt.Int8, ddt.Int32)), 300, 3, ddt.Native)
	}
}

func (s sweeper) records() {
	for i := range 100 {
		n := 2 + i%25
		order, gap := s.Perm(n), []int{0, 1, 3, 7, 16}[i%5]
		if i%3 > 0 {
			slices.Sort(order)
		}
		elements := s.Elements
		if i%2 == 0 {
			elements = []*ddt.Type{ddt.Byte, ddt.Int16, ddt.Int16, ddt.Float32}
		}
		disps, types, end := make([]int, n), make([]*ddt.Type, n), 0
		for _, field := range order {
			types[field] = ddt.Contiguous(typetest.Pick(s.Source, 1, 1, 1, 1, 1, 1, 3, 5), typetest.Pick(s.Source, elements...))
			disps[field], end = end, end+types[field].Size()+s.Between(0, gap)
		}
		record := ddt.Struct(slices.Repeat([]int{1}, n), disps, types)
		s.everywhere(record, end, s.Between(9, 26), typetest.Pick(s.Source, ddt.Native, ddt.Native, swapped()))
	}
	for step := 2; step <= 4; step++ {
		s.everywhere(ddt.Vector(8, 1, step, ddt.Int32), 200, 20, ddt.Native)
		s.everywhere(ddt.Vector(16, 1, step, ddt.Int16), 200, 20, ddt.Native)
		s.everywhere(ddt.Vector(4, 1, step, ddt.Int64), 200, 20, ddt.Native)
	}
	s.everywhere(ddt.HIndexedBlock(1, []int{0, 16, 32, 48, 64, 68, 80, 92}, ddt.Int32), 200, 20, ddt.Native)
	// A few bytes from each of some windows.
	for windows := 1; windows <= 9; windows++ {
		s.everywhere(ddt.HVector(windows, 1, 16, ddt.HVector(3, 1, 5, ddt.Byte)), 16*windows+70, 20, ddt.Native)
		s.everywhere(ddt.HVector(windows, 1, 16, ddt.Int16), 16*windows+70, 20, ddt.Native)
		s.everywhere(ddt.HIndexedBlock(1, s.offsets(windows, 16, true), ddt.Int16), 32*windows+70, 20, ddt.Native)
	}
}

// large runs small jobs on the kernels for those that fit no cache.
func (s sweeper) large() {
	defer enginetest.SetLarge(0)()
	for size := 511; size < 580; size += 1 + size%3 {
		s.everywhere(ddt.Contiguous(size, ddt.Byte), size+s.Between(1, 70), 3, ddt.Native)
		s.check(ddt.Byte, size, ddt.Native)
	}
	for _, size := range []int{1, 2, 3, 4, 8, 12, 16, 24, 40} {
		s.everywhere(ddt.Contiguous(size, ddt.Byte), size+s.Between(1, 70), 41, ddt.Native)
		s.check(transposed(37, 45, 1, size), 45, ddt.Native)
		s.everywhere(ddt.HIndexed([]int{size, 3}, []int{0, size + 2}, ddt.Byte), size+s.Between(5, 70), 70, ddt.Native)
	}
}

func (s sweeper) ragged() {
	for width := 1; width <= 32; width *= 2 {
		for _, words := range []int{2, 4} {
			displs := s.offsets(260, words*width+1, false)
			s.check(ddt.HIndexed(s.Ints(len(displs), width, words*width), displs, ddt.Byte), 1, ddt.Native)
		}
	}
	for _, longest := range []int{2, 5, 40, 100} {
		for _, e := range []*ddt.Type{ddt.Byte, ddt.Int16} {
			lengths, displs, at := s.Ints(150, 1, longest), make([]int, 150), 0
			for i, length := range lengths {
				displs[i], at = at, at+length+s.Between(1, 4)
			}
			s.check(ddt.Indexed(lengths, displs, e), 1, swapped())
			slices.Reverse(lengths)
			slices.Reverse(displs)
			s.check(ddt.Indexed(lengths, displs, e), 1, swapped())
		}
	}
}

func transposed(rows, cols, pad, size int) *ddt.Type {
	return ddt.Resized(0, size, ddt.HVector(rows, size, (cols+pad)*size, ddt.Byte))
}

func (s sweeper) transpositions() {
	for _, size := range []int{1, 2, 3, 4, 8, 16} {
		for channels := 2; channels <= 9; channels++ {
			frames := 512/size + s.Between(0, 40)
			s.check(transposed(frames, channels, 0, size), channels, ddt.Native)
			s.check(transposed(channels, frames, 0, size), frames, ddt.Native)
			s.check(transposed(channels, frames, 1, size), frames, ddt.Native)
		}
		for i := range 6 {
			rows, cols := [...]int{5, 9, 15, 17, 33, 300/size + 40}[i], s.Between(130, 150)
			s.check(transposed(rows, cols, s.Between(0, 3), size), cols, ddt.Native)
		}
		// Lines at a power of two go in bands, along diagonals, or in narrow strips.
		for _, pitch := range []int{1024, 4096} {
			rows, cols := s.Between(65, 80), min(pitch/size, 600)-s.Between(0, 7)
			if 4096%size == 0 && (size == 8 || check.Thorough()) {
				s.check(transposed(rows, cols, pitch/size-cols, size), cols, ddt.Native)
			}
		}
	}
}

// beyondCaches reaches the loops that prefetch, and the cuts into bounded calls.
func (s sweeper) beyondCaches() {
	record := ddt.Struct([]int{3, 1, 1}, []int{0, 32, 48}, []*ddt.Type{ddt.Float64, ddt.Int32, ddt.Uint8})
	s.check(ddt.Resized(0, 160, record), 9<<20/160, ddt.Native)
	s.check(ddt.Vector(9<<20/64+3, 1, 8, ddt.Float64), 1, swapped())
	s.check(ddt.Vector(9<<20/16+1, 1, 16, ddt.Byte), 1, ddt.Native)
	s.check(ddt.Contiguous(20, ddt.Int64), 7001, swapped())
	s.check(transposed(1030, 1027, 0, 8), 1027, ddt.Native)
	s.check(transposed(1024, 1024, 0, 8), 1024, ddt.Native)
}

// sums adds whole numbers, which are exact in every element.
func (s sweeper) sums() {
	put := map[*ddt.Type]func([]byte, int){
		ddt.Float32: func(p []byte, n int) { binary.NativeEndian.PutUint32(p, math.Float32bits(float32(n))) },
		ddt.Float64: func(p []byte, n int) { binary.NativeEndian.PutUint64(p, math.Float64bits(float64(n))) },
		ddt.Int32:   func(p []byte, n int) { binary.NativeEndian.PutUint32(p, uint32(n)) },
		ddt.Int64:   func(p []byte, n int) { binary.NativeEndian.PutUint64(p, uint64(n)) },
	}
	for _, e := range []*ddt.Type{ddt.Float32, ddt.Float64, ddt.Int32, ddt.Int64} {
		for _, length := range []int{1, 2, 3, 4, 5, 6, 7, 8, 15, 16, 23, 32} {
			dense := ddt.Contiguous(37*length, e)
			for _, t := range []*ddt.Type{ddt.Vector(37, length, length+17, e), ddt.IndexedBlock(length, s.offsets(37, length+1, false), e)} {
				s.checkSum(t, dense, put[e])
				s.checkSum(dense, t, put[e])
				s.checkSum(t, t, put[e])
			}
			s.checkSum(dense, dense, put[e])
		}
		for step := -3; step <= 7; step++ {
			s.checkSum(ddt.Contiguous(43, e), ddt.Vector(43, 1, 2*step+1, e), put[e])
			s.checkSum(ddt.Contiguous(3*19, e), ddt.HVector(3, 1, 2000, ddt.Vector(19, 1, 2+step&1, e)), put[e])
		}
	}
}

func (s sweeper) checkSum(dstType, srcType *ddt.Type, put func([]byte, int)) {
	to, from := typetest.MapOf(dstType, 1), typetest.MapOf(srcType, 1)
	dstLB, dstSpan := to.TrueExtent()
	srcLB, srcSpan := from.TrueExtent()
	dst, src := s.memory.Any(s.Source, dstSpan), s.other.Any(s.Source, srcSpan)
	want := bytes.Clone(dst)
	for i, entry := range to.Entries {
		a, b := s.Between(-999, 999), s.Between(-999, 999)
		put(dst[entry.Disp-dstLB:], a)
		put(src[from.Entries[i].Disp-srcLB:], b)
		put(want[entry.Disp-dstLB:], a+b)
	}
	_, err := ddt.Accumulate(s.bind(dst, -dstLB, dstType, 1), s.bind(src, -srcLB, srcType, 1), ddt.Sum)
	if err != nil || !bytes.Equal(dst, want) {
		s.Fatalf("adding %v to %v: wrong bytes, or the error %v", srcType, dstType, err)
	}
}
