package file_test

import (
	"bytes"
	"math/bits"
	"runtime"
	"sync"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/typetest"
)

const (
	kib = 1 << 10
	mib = 1 << 20
)

// A meter is an endless file that only counts its calls.
type meter struct {
	mu            sync.Mutex
	reads, writes traffic
}

func (m *meter) count(t *traffic, p []byte) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	t.add(len(p))
	return len(p), nil
}

func (m *meter) ReadAt(p []byte, _ int64) (int, error)  { return m.count(&m.reads, p) }
func (m *meter) WriteAt(p []byte, _ int64) (int, error) { return m.count(&m.writes, p) }

func atEnd(t *ddt.Type) file.Layout { return file.Layout{Type: t, Count: 1, Offset: 1 << 40} }

func strided(shape []int, strides ...int) *ddt.Type { return ddt.Strided(shape, strides, ddt.Float64) }

// Each case gives the most calls that it should need, and the most bytes. Where
// tiles leave small gaps, reading those twice is cheaper than more writes.
func TestTraffic(t *testing.T) {
	s := typetest.NewSource(1)
	column := ddt.Resized(0, 8, strided([]int{512}, 8*kib))
	row := ddt.Resized(0, 8*kib, strided([]int{1024}, 8))
	scattered := ddt.Resized(0, 8*kib, ddt.Float64)
	for _, c := range []struct {
		name                 string
		layout               *ddt.Type
		budget               int
		reads, bytes, writes int
	}{
		{"slab", strided([]int{1 << 20}, 8), 0, 8, 8 * mib, 8},
		{"reversed", strided([]int{1 << 20}, -8), 0, 32, 8 * mib, 8},
		{"one field", strided([]int{1 << 18}, 32), 0, 32, 8 * mib, 2},
		{"far elements", strided([]int{1000}, 64*kib), 0, 1000, 8000, 1},
		{"subsample", strided([]int{64, 1024}, 64*kib, 16), 0, 64, mib, 1},
		{"broadcast", strided([]int{1000, 100}, 0, 8), 0, 1, 800, 1},
		{"transposition in memory", strided([]int{1024, 1024}, 8, 8*kib), 0, 40, 8 * mib, 1},
		{"transposition in tiles", strided([]int{1024, 1024}, 8, 8*kib), 2 * mib, 8 * 1024, 8 * mib, 1024},
		{"long transposition in tiles", strided([]int{64, 1 << 15}, 8, 512), mib, 512, 64 * mib, 512},
		{"interleaving", strided([]int{1 << 18, 3}, 8, 2*mib), 0, 128, 6 * mib, 8},
		{"permutation", strided([]int{64, 128, 128}, 8, 64*kib, 512), 2 * mib, 128, 16 * mib, 256},
		{"shuffled near elements", ddt.IndexedBlock(1, s.Perm(1<<16), ddt.Float64), 0, 8, mib, 1},
		{"shuffled far elements", ddt.IndexedBlock(1, s.Perm(500), scattered), 0, 500, 4000, 1},
		{"shuffled rows", ddt.IndexedBlock(1, s.Perm(512), row), 0, 512, 4 * mib, 4},
		{"shuffled columns", ddt.IndexedBlock(1, s.Perm(1024), column), 0, 32, 4 * mib, 4},
		{"runs of columns", ddt.IndexedBlock(1, runsOf(s, 800), column), 0, 512, 4 * mib, 4},
	} {
		var m meter
		noError(t, file.Copy(t.Context(), &m, packed(c.layout.Size()), &m, atEnd(c.layout), &file.Options{Budget: c.budget}))
		// One more byte is read, to check the length.
		if m.reads.calls > c.reads+1 || m.reads.bytes > c.bytes+1 || m.writes.calls > c.writes || m.writes.bytes != c.layout.Size() {
			t.Errorf("%s: reads %+v, writes %+v", c.name, m.reads, m.writes)
		}
	}
}

func TestGapsAreRewrittenOnlyOnRequest(t *testing.T) {
	to, stream := atEnd(strided([]int{1000}, 24)), make([]byte, 8000)
	var exact, rewriting meter
	noError(t, file.Unpack(t.Context(), writeOnly{&exact}, to, bytes.NewReader(stream), nil))
	noError(t, file.Unpack(t.Context(), &rewriting, to, bytes.NewReader(stream), &file.Options{ReadModifyWrite: true}))
	if exact.writes != (traffic{1000, 8000, 8}) || rewriting.writes.calls != 1 || rewriting.reads != rewriting.writes {
		t.Errorf("exact writes %+v; rewriting reads %+v, writes %+v", exact.writes, rewriting.reads, rewriting.writes)
	}
}

// All that is allocated counts, garbage too, so no collection can hide a leak.
func TestMemoryStaysInBudget(t *testing.T) {
	const budget, bookkeeping = 4 * mib, 512 * kib
	side := 4096
	if testing.Short() || bits.UintSize == 32 {
		side = 2048
	}
	for name, layout := range map[string]*ddt.Type{
		"transposition": strided([]int{side, side}, 8, 8*side),
		"subsample":     strided([]int{side, side}, -32*side, 16),
	} {
		var m meter
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		noError(t, file.Copy(t.Context(), &m, packed(layout.Size()), &m, atEnd(layout), &file.Options{Budget: budget, Parallel: 2}))
		runtime.ReadMemStats(&after)
		if got := after.TotalAlloc - before.TotalAlloc; got > budget+bookkeeping {
			t.Errorf("%s allocated %d bytes", name, got)
		}
	}
}

// The model tests use small files and windows; this reaches the full-size ones.
func TestLargeWindows(t *testing.T) {
	for seed := range trials(30) {
		s := typetest.NewSource(uint64(seed))
		shape := typetest.Pick(s, []int{700, 300}, []int{3, 70000}, []int{70000, 3}, []int{60, 50, 70})
		item := typetest.Pick(s, ddt.Uint8, ddt.Float32, ddt.Float64)
		typ := randomSlice(s, shape, item)
		lb, extent := typ.TrueExtent()
		data, want := s.Bytes(extent), make([]byte, typ.Size())
		from := file.Layout{Type: typ, Count: 1, Offset: int64(-lb), Encoding: typetest.Pick(s, ddt.LittleEndian, ddt.BigEndian)}
		must(must(ddt.BindAt(data, -lb, typ, 1)).As(from.Encoding).Pack(want))
		got := make([]byte, len(want))
		opts := &file.Options{Budget: typetest.Pick(s, 0, 2*mib), Parallel: 2}
		noError(t, file.Read(t.Context(), must(ddt.Bind(got, ddt.Byte, len(got))), bytes.NewReader(data), from, opts))
		if !bytes.Equal(got, want) {
			t.Fatalf("seed %d: wrong stream of %.300v", seed, typ)
		}
	}
}
