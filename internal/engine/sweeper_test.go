package engine_test

import (
	"bytes"
	"fmt"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/engine/enginetest"
	"github.com/ddt/ddt/internal/typetest"
)

// A sweeper checks layouts against the type map, flush against guard pages, with
// noise in the gaps.
type sweeper struct {
	*testing.T
	*typetest.Source
	memory, other, wire typetest.Guarded
	setting             enginetest.Setting
}

func newSweeper(tb testing.TB) sweeper {
	const room = 12 << 20
	return sweeper{nil, typetest.NewSource(1), typetest.NewGuarded(tb, room), typetest.NewGuarded(tb, room), typetest.NewGuarded(tb, room), enginetest.Setting{}}
}

// atEachLevel runs a test in every tier on every level of this CPU, or on the one that
// DDT_CPU names.
func atEachLevel(t *testing.T, test func(s sweeper)) {
	for _, setting := range enginetest.Settings() {
		t.Run(setting.String(), func(t *testing.T) {
			defer setting.Apply()()
			s := newSweeper(t)
			s.T, s.setting = t, setting
			test(s)
		})
	}
}

func (s sweeper) bind(memory []byte, origin int, t *ddt.Type, count int) ddt.View {
	v, err := ddt.BindAt(memory, origin, t, count)
	if err != nil {
		s.Fatal(err)
	}
	return v
}

// check packs, unpacks and copies, once against each guard page, and then moves a range.
func (s sweeper) check(t *ddt.Type, count int, encoding ddt.Encoding) {
	what := "setting up"
	enginetest.Vary(s.Between(0, 999))
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if r := recover(); r != nil {
			s.Fatalf("%s %d × %.500v, %v: %v", what, count, t, encoding, r)
		}
	}()
	expect := func(got, want []byte, err error) {
		if err != nil || !bytes.Equal(got, want) {
			s.Fatalf("%s %d × %.500v, %v: wrong bytes, or the error %v", what, count, t, encoding, err)
		}
	}
	m := typetest.MapOf(t, count)
	places := m.Places(encoding)
	lb, span := m.TrueExtent()
	sides := []func(typetest.Guarded, int) []byte{typetest.Guarded.Last, typetest.Guarded.First}
	if !check.Thorough() {
		sides = sides[s.Between(0, 1):][:1]
	}
	for _, side := range sides {
		memory, other, wire := side(s.memory, span), side(s.other, span), side(s.wire, len(places))
		s.Fill(memory)
		s.Fill(other)
		v := s.bind(memory, -lb, t, count).As(encoding)

		what = "packing"
		_, err := v.Pack(wire)
		expect(wire, places.Pack(memory, -lb), err)

		what = "copying"
		want := bytes.Clone(other)
		places.Unpack(want, -lb, wire)
		_, err = ddt.Copy(s.bind(other, -lb, t, count).As(encoding), v)
		expect(other, want, err)

		what = "unpacking"
		s.Fill(wire)
		copy(want, memory)
		places.Unpack(want, -lb, wire)
		_, err = v.Unpack(wire)
		expect(memory, want, err)

		off := s.Between(0, len(wire))
		part := places[off:][:s.Between(0, min(len(wire)-off, 200<<10))]
		what, wire = fmt.Sprint("packing ", len(part), " bytes at ", off, " of"), side(s.wire, len(part))
		_, err = v.ReadAt(wire, int64(off))
		expect(wire, part.Pack(memory, -lb), err)

		what = "un" + what
		s.Fill(wire)
		part.Unpack(want, -lb, wire)
		_, err = v.WriteAt(wire, int64(off))
		expect(memory, want, err)
	}
}

// offsets returns n places for items, at least pitch apart, sorted or shuffled.
func (s sweeper) offsets(n, pitch int, sorted bool) []int {
	list := s.Perm(2 * n)[:n]
	if sorted {
		slices.Sort(list)
	}
	for i := range list {
		list[i] *= pitch
	}
	return list
}

// cases returns how many random cases to run: more in a thorough run.
func (sweeper) cases(usual int) int {
	if check.Thorough() {
		return 4 * usual
	}
	return usual
}
