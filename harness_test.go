package ddt_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/inspect"
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/typetest"
)

var (
	seeds     = flag.Int("seeds", 1000, "random cases for each property and CPU level")
	firstSeed = flag.Uint64("seed", 0, "the first random case")
)

// atEveryLevel runs a test with each set of kernels that the CPU has, or with
// the one that DDT_CPU names. Types keep the kernels that they were compiled with.
func atEveryLevel(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	levels := kernel.Levels()
	defer kernel.SetLevel(kernel.Level())
	if os.Getenv("DDT_CPU") != "" {
		levels = []string{kernel.Level()}
	}
	for _, level := range levels {
		kernel.SetLevel(level)
		t.Run(level, test)
	}
}

// A trial is one random case of a property.
type trial struct {
	*testing.T
	*typetest.Source
	arenas  []typetest.Guarded
	used    int
	context []string
}

func newArenas(tb testing.TB) []typetest.Guarded {
	arenas := make([]typetest.Guarded, 8)
	for i := range arenas {
		arenas[i] = typetest.NewGuarded(tb, 1<<21)
	}
	return arenas
}

// forSeeds checks a property on seeded cases, and reports the first that fails.
func forSeeds(t *testing.T, property func(*trial)) {
	t.Helper()
	arenas, n := newArenas(t), *seeds
	if testing.Short() {
		n /= 5
	}
	for i := range uint64(n) {
		(&trial{T: t, Source: typetest.NewSource(*firstSeed + i), arenas: arenas}).run(fmt.Sprint("-seed ", *firstSeed+i), property)
	}
}

func forSeedsAtEveryLevel(t *testing.T, property func(*trial)) {
	t.Helper()
	atEveryLevel(t, func(t *testing.T) { forSeeds(t, property) })
}

func (tr *trial) run(name string, property func(*trial)) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if r := recover(); r != nil {
			tr.Errorf("panic: %v\n%s", r, debug.Stack())
		}
		if tr.Failed() {
			tr.Fatalf("case %s:\n%s", name, strings.Join(tr.context, "\n"))
		}
	}()
	if tr.OneIn(8) {
		defer kernel.SetVast(0)()
	}
	property(tr)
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
	dump, _ := inspect.Explain(t, count, inspect.Flavor(encoding))
	tr.context = append(tr.context, fmt.Sprintf("%d × %.2000v, %v\n%s", count, t, encoding, dump))
	v, err := ddt.BindAt(memory, origin, t, count)
	check(tr, err)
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
	s.View, s.places = must(s.Slice(off, n))(tb), s.places[off:off+n]
	return s
}

func (s subject) stream() []byte { return s.places.Pack(s.memory, s.origin) }

// after returns what the memory should be once stream is unpacked into it.
func (s subject) after(stream []byte) []byte {
	want := bytes.Clone(s.memory)
	s.places.Unpack(want, s.origin, stream)
	return want
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		check(tb, err)
		return value
	}
}

func equal[T comparable](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if got != want {
		tb.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func sameBytes(tb testing.TB, what string, got, want []byte) {
	tb.Helper()
	equal(tb, what+": length", len(got), len(want))
	if bytes.Equal(got, want) {
		return
	}
	for i := range got {
		if got[i] != want[i] {
			end := min(i+16, len(got))
			tb.Fatalf("%s: from byte %d of %d, got % x, want % x", what, i, len(got), got[i:end], want[i:end])
		}
	}
}

// wantError checks the sentinel, and that the message holds each fragment.
func wantError(tb testing.TB, err, sentinel error, fragments ...string) {
	tb.Helper()
	if !errors.Is(err, sentinel) {
		tb.Fatalf("got the error %v, want %v", err, sentinel)
	}
	for _, fragment := range fragments {
		if !strings.Contains(err.Error(), fragment) {
			tb.Fatalf("the error %q lacks %q", err, fragment)
		}
	}
}

func errOf[T any](_ T, err error) error { return err }

func parse(tb testing.TB, text string) *ddt.Type {
	tb.Helper()
	return must(ddt.Parse(text))(tb)
}

func pack(tb testing.TB, v ddt.View) []byte {
	tb.Helper()
	stream := make([]byte, v.Size())
	equal(tb, "bytes packed", must(v.Pack(stream))(tb), len(stream))
	return stream
}

func pair(a, b int) [2]int { return [2]int{a, b} }
