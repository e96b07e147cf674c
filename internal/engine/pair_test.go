package engine_test

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/setting"
	"github.com/ddt/ddt/internal/typetest"
)

// rowsOf lays out n copies of an item, in one loop or in two, now and then on top of each other.
func (s sweeper) rowsOf(item *ddt.Type, n int) *ddt.Type {
	_, span := item.TrueExtent()
	pitch := typetest.Pick(s.Source, span, span+s.Between(1, 9), 2*span, -span, s.Between(0, span))
	if rows := s.Between(2, 4); n%rows == 0 && s.OneIn(2) {
		return ddt.HVector(rows, 1, n*(span+9)*2/rows+5, ddt.HVector(n/rows, 1, pitch, item))
	}
	return ddt.HVector(n, 1, pitch, item)
}

// asBytes returns the layout of t with raw bytes for its elements.
func asBytes(t *ddt.Type) *ddt.Type {
	var sizes, disps []int
	for _, e := range typetest.MapOf(t, 1).Entries {
		sizes, disps = append(sizes, e.Elem.Size()), append(disps, e.Disp)
	}
	return ddt.HIndexed(sizes, disps, ddt.Byte)
}

// Items of unlike sizes repeat together only after several of each.
func TestCopiesBetweenUnlikeRecords(t *testing.T) {
	atEachLevel(t, func(s sweeper) {
		for range s.cases(60) {
			item := func() *ddt.Type {
				return typetest.Pick(s.Source, s.smallItem(), s.smallItem(), ddt.Contiguous(s.Between(1, 12), ddt.Int32), ddt.Contiguous(192*s.Between(1, 4), ddt.Byte))
			}
			a, b, periods := item(), item(), s.Between(1, 6)
			if s.OneIn(4) {
				b = a
			} else {
				b = asBytes(b)
			}
			if s.OneIn(2) {
				a, b = b, a
			}
			if a.Size()*b.Size() > 20_000 {
				continue
			}
			dstType, srcType := s.rowsOf(a, periods*b.Size()), s.rowsOf(b, periods*a.Size())
			if tail := s.Between(1, 5); s.OneIn(3) { // which the common nest leaves to a buffer
				_, span := dstType.TrueExtent()
				dstType = ddt.Struct([]int{1, tail}, []int{0, span + 3}, []*ddt.Type{dstType, ddt.Byte})
				srcType = ddt.Struct([]int{1, tail}, []int{0, -7}, []*ddt.Type{srcType, ddt.Byte})
			}
			dstEncoding, srcEncoding := typetest.Pick(s.Source, ddt.Native, ddt.Native, swapped()), typetest.Pick(s.Source, ddt.Native, ddt.Native, swapped())
			to, from := typetest.MapOf(dstType, 1), typetest.MapOf(srcType, 1)
			dstLB, dstSpan := to.TrueExtent()
			srcLB, srcSpan := from.TrueExtent()
			dst, src := s.memory.Any(s.Source, dstSpan), s.other.Any(s.Source, srcSpan)
			want := bytes.Clone(dst)
			to.Places(dstEncoding).Unpack(want, -dstLB, from.Places(srcEncoding).Pack(src, -srcLB))
			_, err := ddt.Copy(s.bind(dst, -dstLB, dstType, 1).As(dstEncoding), s.bind(src, -srcLB, srcType, 1).As(srcEncoding))
			if err != nil || !bytes.Equal(dst, want) {
				s.Fatalf("copying %v, %v to %v, %v: wrong bytes, or the error %v", srcType, srcEncoding, dstType, dstEncoding, err)
			}
		}
	})
}

// Floats round at every step, so a sum in any other order would differ.
func TestRowSumsKeepStreamOrder(t *testing.T) {
	atEachLevel(t, func(s sweeper) {
		for _, cols := range []int{1, 5, 33, 64, 65, 300, 4001} {
			const rows = 7
			terms, sums, want := make([]float32, 2*rows*cols), make([]float32, rows), make([]float32, rows)
			for i := range terms {
				terms[i] = float32(int32(binary.LittleEndian.Uint32(s.Bytes(4)))) / 7
			}
			for step := 1; step <= 2; step++ {
				for i := range rows * cols {
					want[i/cols] += terms[i*step]
				}
				dst := check.Must(ddt.Bind(sums, ddt.Strided([]int{rows, cols}, []int{4, 0}, ddt.Float32), 1))(s)
				check.Must(ddt.Accumulate(dst, check.Must(ddt.Bind(terms, ddt.Vector(rows*cols, 1, step, ddt.Float32), 1))(s), ddt.Sum))(s)
				check.Equal(s, "sums", [rows]float32(sums), [rows]float32(want))
			}
		}
	})
}

func TestCopiesInSlicesStopBeingPlanned(t *testing.T) {
	generating(t, setting.On)
	const slices, size = 16, 128 << 10
	bind := func(stride int) ddt.View {
		return check.Must(ddt.Bind(make([]byte, slices*size*stride), ddt.Vector(slices*size/2, 1, stride, ddt.Int16), 1))(t)
	}
	dst, src := bind(3), bind(2)
	check.SettlesWithoutAllocating(t, func() {
		for off := 0; off < slices*size; off += size {
			to, _ := dst.Slice(off, size)
			from, _ := src.Slice(off, size)
			if _, err := ddt.Copy(to, from); err != nil {
				t.Fatal(err)
			}
		}
	})
}
