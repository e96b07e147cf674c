package nest_test

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/bench/internal/native"
	"github.com/ddt/ddt/bench/internal/nest"
	"github.com/ddt/ddt/internal/typetest"
)

// A trial is a random layout with its nest, and its stream by the naive model.
type trial struct {
	layout         *ddt.Type
	nest           nest.Nest
	places         typetest.Places
	memory, stream []byte
	origin         int
}

// No workload uses these constructors.
var unsupported = regexp.MustCompile(`darray|record`)

func trials(t *testing.T, n int) []trial {
	foreign := ddt.BigEndian
	if binary.NativeEndian.Uint16([]byte{0, 1}) == 1 {
		foreign = ddt.LittleEndian
	}
	s := typetest.NewSource(1)
	s.Elements = []*ddt.Type{ddt.Uint8, ddt.Int16, ddt.Float32, ddt.Float64, ddt.Complex64}
	var all []trial
	for len(all) < n {
		layout, count, encoding := s.Tangle(3), s.Between(1, 3), typetest.Pick(s, ddt.Native, foreign)
		made, err := nest.Of(layout, count, encoding == foreign)
		if unsupported.MatchString(layout.String()) != (err != nil) {
			t.Fatalf("%v: error %v", layout, err)
		}
		model := typetest.MapOf(layout, count)
		if err != nil || model.Size() == 0 {
			continue
		}
		lb, span := model.TrueExtent()
		all = append(all, trial{layout, made, model.Places(encoding), s.Bytes(max(lb, 0) + span + 1 + max(-lb, 0)), s.Bytes(model.Size()), max(-lb, 0)})
	}
	return all
}

func (tr trial) check(t *testing.T, pack, unpack func(stream, memory []byte, origin int)) {
	t.Helper()
	packed := slices.Clone(tr.stream)
	if pack(packed, tr.memory, tr.origin); !bytes.Equal(packed, tr.places.Pack(tr.memory, tr.origin)) {
		t.Errorf("%v packs wrongly", tr.layout)
	}
	got, want := slices.Clone(tr.memory), slices.Clone(tr.memory)
	tr.places.Unpack(want, tr.origin, tr.stream)
	if unpack(tr.stream, got, tr.origin); !bytes.Equal(got, want) {
		t.Errorf("%v unpacks wrongly", tr.layout)
	}
}

func TestNestFollowsTheTypeMap(t *testing.T) {
	for _, tr := range trials(t, 1000) {
		tr.check(t, tr.nest.Pack, tr.nest.Unpack)
	}
}

func TestCFollowsTheTypeMap(t *testing.T) {
	cc, err := native.FindCompiler()
	if err != nil {
		typetest.Missing(t, err.Error(), "apt-get install gcc")
	}
	var source nest.Source
	var library native.Library
	add := func(n nest.Nest, toMemory bool) func(stream, memory []byte, origin int) {
		name, tables := source.Add(n, nest.Action{ToMemory: toMemory})
		return func(stream, memory []byte, origin int) {
			var fn nest.Func
			if err := native.Bind(library, name, &fn); err != nil {
				t.Fatal(err)
			}
			fn(&stream[0], &memory[origin], tables, 2)
		}
	}
	var checks []func()
	for _, tr := range trials(t, 100) {
		pack, unpack := add(tr.nest, false), add(tr.nest, true)
		checks = append(checks, func() { tr.check(t, pack, unpack) })
	}
	if library, err = cc.Load(source.String()); err != nil {
		t.Fatal(err)
	}
	for _, check := range checks {
		check()
	}
}

// A loop that moved touching fields apart would flatter ddt.
func TestCMergesTouchingFields(t *testing.T) {
	record := ddt.Struct([]int{3, 1, 1}, []int{0, 24, 32}, []*ddt.Type{ddt.Float64, ddt.Int32, ddt.Uint8})
	n, err := nest.Of(record, 100, false)
	if err != nil {
		t.Fatal(err)
	}
	var source nest.Source
	source.Add(n, nest.Action{})
	const want = `
	for (long i1 = 0; i1 < 100; i1++) {
		memcpy(s, m + i1 * 40, 28);
		s += 28;
		memcpy(s, m + i1 * 40 + 32, 1);
		s += 1;
	}
`
	if !strings.Contains(source.String(), want) {
		t.Errorf("got\n%s\nwant in it%s", source.String(), want)
	}
}
