package file_test

import (
	"bytes"
	"io"
	"math/bits"
	"runtime"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/typetest"
)

// particle has 32 bytes, of which it names 22 in three segments.
var particle = ddt.Resized(0, 32, ddt.Struct([]int{3, 1, 1}, []int{0, 16, 28}, []*ddt.Type{ddt.Float32, ddt.Int64, ddt.Int16}))

// randomList returns a long list out of file order. Its items may be alike or
// not, far apart or not, and may repeat or overlap.
func randomList(s *typetest.Source) *ddt.Type {
	n := s.Between(20, 400)
	item := typetest.Pick(s, ddt.Byte, ddt.Bool, ddt.Int32, particle, ddt.Vector(3, 1, -2, ddt.Int16))
	_, extent := item.Extent()
	displs := typetest.Pick(s, s.Perm(n), s.Perm(3 * n)[:n], s.Ints(n, 0, n))
	spacing := typetest.Pick(s, extent, extent, 3*extent, 3*extent+40, extent/2+1)
	for i := range displs {
		displs[i] *= spacing
	}
	switch s.Between(0, 3) {
	case 0:
		return ddt.HIndexed(s.Ints(n, 0, 3), displs, item)
	case 1:
		types := make([]*ddt.Type, n)
		for i := range types {
			types[i] = typetest.Pick(s, item, ddt.Int16, ddt.Contiguous(0, item))
		}
		return ddt.Struct(s.Ints(n, 1, 2), displs, types)
	default:
		return ddt.HIndexedBlock(1, displs, item)
	}
}

func TestShuffledLists(t *testing.T) {
	for seed := range trials(200) {
		s := typetest.NewSource(uint64(seed))
		checkEveryCall(t, s, newSample(s, randomList(s), typetest.Pick(s, 1, 1, 2, 9)))
	}
}

// An offset and an index do not both fit a key of the sort.
func TestShuffledListOverExabytes(t *testing.T) {
	if bits.UintSize == 32 {
		t.Skip("a layout spans at most 2 GiB")
	}
	s := typetest.NewSource(1)
	displs, want := s.Perm(300), []byte(nil)
	for i, k := range displs {
		displs[i] = k%3<<(bits.UintSize-4) + k
		want = append(want, byte(k))
	}
	var got bytes.Buffer
	noError(t, file.Pack(t.Context(), &got, lowBytes{}, file.Layout{Type: ddt.HIndexedBlock(1, displs, ddt.Byte), Count: 1}, nil))
	if !bytes.Equal(got.Bytes(), want) {
		t.Errorf("got %v, want %v", got.Bytes(), want)
	}
}

// lowBytes is an endless file that holds the low byte of each offset.
type lowBytes struct{}

func (lowBytes) ReadAt(p []byte, off int64) (int, error) {
	for i := range p {
		p[i] = byte(off) + byte(i)
	}
	return len(p), nil
}

// Compiling a Type allocates, so few allocations show that clusters compile none.
func TestShuffledListIsReadAboutOnce(t *testing.T) {
	const n = 50000
	indices := typetest.NewSource(1).Perm(n)
	for _, item := range []*ddt.Type{ddt.Float64, particle, ddt.Contiguous(200, ddt.Byte)} {
		_, extent := item.Extent()
		layout := atEnd(ddt.IndexedBlock(1, indices, item))
		for _, budget := range []int{0, n * extent * 3, n * extent * 3 / 2, n * extent / 2, n * extent / 10} {
			var m meter
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			noError(t, file.Pack(t.Context(), io.Discard, &m, layout, &file.Options{Budget: budget}))
			runtime.ReadMemStats(&after)
			maxCalls := n
			if budget == 0 {
				maxCalls = n * extent / (64 * kib)
			} else if got := int(after.TotalAlloc - before.TotalAlloc); got > budget+64*kib {
				t.Errorf("items of %d bytes: %d bytes allocated on a budget of %d", extent, got, budget)
			}
			if allocations := after.Mallocs - before.Mallocs; m.reads.bytes > n*extent*3/2 || m.reads.calls > maxCalls || allocations > n/20 {
				t.Errorf("items of %d bytes, budget %d: reads %+v, %d allocations", extent, budget, m.reads, allocations)
			}
		}
	}
}

func TestListWithRepeatsIsWrittenInFileOrder(t *testing.T) {
	const n = 50000
	to := atEnd(ddt.IndexedBlock(1, typetest.NewSource(1).Ints(n, 0, n), particle))
	var m meter
	noError(t, file.Copy(t.Context(), &m, to, new(meter), packed(to.Type.Size()), &file.Options{ReadModifyWrite: true}))
	if m.writes.calls > 32 {
		t.Errorf("writes %+v", m.writes)
	}
}
