package ddt_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/engine/enginetest"
	"github.com/ddt/ddt/internal/typetest"
)

// atEveryLevel runs a test at each level that the CPU has, or at the one that DDT_CPU
// names, and in each tier. Types keep the kernels that they have warmed up with.
func atEveryLevel(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	for _, setting := range enginetest.Settings() {
		t.Run(setting.String(), func(t *testing.T) {
			defer setting.Apply()()
			test(t)
		})
	}
}

// A trial is one random case of a property, with guarded memory to run it in.
type trial struct {
	*check.Trial
	arenas []typetest.Guarded
	used   int
	bound  int // Views so far
}

func newArenas(tb testing.TB) []typetest.Guarded {
	arenas := make([]typetest.Guarded, 8)
	for i := range arenas {
		arenas[i] = typetest.NewGuarded(tb, 1<<21)
	}
	return arenas
}

// inArenas adapts a property to package check.
func inArenas(arenas []typetest.Guarded, property func(*trial)) func(*check.Trial) {
	return func(tr *check.Trial) {
		enginetest.Vary(tr.Between(0, 999))
		if tr.OneIn(8) {
			defer enginetest.SetLarge(0)()
		}
		tr.Elements = append(tr.Elements, ddt.Int24, ddt.Uint24)
		property(&trial{Trial: tr, arenas: arenas})
	}
}

func forSeeds(t *testing.T, property func(*trial)) {
	t.Helper()
	check.ForSeeds(t, inArenas(newArenas(t), property))
}

func forSeedsAtEveryLevel(t *testing.T, property func(*trial)) {
	t.Helper()
	atEveryLevel(t, func(t *testing.T) { forSeeds(t, property) })
}

// guarded returns n bytes of noise beside a guard page.
func (tr *trial) guarded(n int) []byte {
	tr.used++
	return tr.arenas[tr.used-1].Any(tr.Source, n)
}

// A subject is a View and its model.
type subject struct {
	ddt.View
	typ    *ddt.Type
	count  int
	memory []byte // exactly the true extent
	origin int
	places typetest.Places
}

func (tr *trial) bind(t *ddt.Type, count int, encoding ddt.Encoding) subject {
	m := typetest.MapOf(t, count)
	lb, span := m.TrueExtent()
	return tr.bindOver(tr.guarded(span), -lb, t, count, encoding, m)
}

func (tr *trial) bindOver(memory []byte, origin int, t *ddt.Type, count int, encoding ddt.Encoding, m typetest.Map) subject {
	tr.Note(fmt.Sprintf("%d × %.2000v, %v", count, t, encoding))
	tr.bound++
	v, err := ddt.BindAt(memory, origin, t, count)
	check.OK(tr, err)
	return subject{v.As(encoding), t, count, memory, origin, m.Places(encoding)}
}

func (tr *trial) encoding() ddt.Encoding {
	return typetest.Pick(tr.Source, ddt.Native, ddt.Native, ddt.Native, ddt.LittleEndian, ddt.BigEndian, ddt.External32)
}

func (tr *trial) subject() subject {
	t, count := tr.Layout()
	return tr.bind(t, count, tr.encoding())
}

// byteRange picks a range of a stream.
func (tr *trial) byteRange(size int) (off, n int) {
	off = tr.Between(0, size)
	return off, tr.Between(0, size-off)
}

func (s subject) slice(tb testing.TB, off, n int) subject {
	s.View, s.places = check.Must(s.Slice(off, n))(tb), s.places[off:off+n]
	return s
}

func (s subject) stream() []byte { return s.places.Pack(s.memory, s.origin) }

// after returns what the memory should be once stream is unpacked into it.
func (s subject) after(stream []byte) []byte {
	want := bytes.Clone(s.memory)
	s.places.Unpack(want, s.origin, stream)
	return want
}

// mayRecur sometimes makes a call so often that ddt keeps its job, and then puts the destination back.
func (tr *trial) mayRecur(dst subject, call func() (int, error)) {
	if len(dst.places) > 40_000 || !tr.OneIn(4) {
		return
	}
	before := bytes.Clone(dst.memory)
	for range tr.Between(36, 42) {
		if _, err := call(); err != nil {
			break
		}
	}
	copy(dst.memory, before)
}

func pack(tb testing.TB, v ddt.View) []byte {
	tb.Helper()
	stream := make([]byte, v.Size())
	check.Equal(tb, "bytes packed", check.Must(v.Pack(stream))(tb), len(stream))
	return stream
}

func pair(a, b int) [2]int { return [2]int{a, b} }
