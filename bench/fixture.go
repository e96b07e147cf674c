package main

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/bench/internal/nest"
	"github.com/ddt/ddt/bench/internal/race"
	"github.com/ddt/ddt/bench/internal/workload"
)

// The sides of most races, in the order of a [pair].
const (
	packing = iota
	unpacking
)

var packUnpack = []string{"pack", "unpack"}

// A pair holds something for packing and for unpacking.
type pair[T any] [2]T

// runner is the Run of a [race.Entrant].
type runner = func(repeats int) error

// margin is the bytes after each buffer that a check watches for stray writes.
const margin = 128

// A fixture is the buffers on which all contenders run a row, and what they must
// make of them.
type fixture struct {
	workload.Row
	nest           nest.Nest
	memory, stream []byte
	origin         int // of displacement 0 in memory
	checks         pair[race.Check]
	entrants       pair[[]race.Entrant]
}

func nestOf(row workload.Row) (nest.Nest, error) {
	littleEndianHost := binary.NativeEndian.Uint16([]byte{1, 0}) == 1
	return nest.Of(row.Type, row.Count, row.Encoding == ddt.BigEndian && littleEndianHost)
}

func newFixture(row workload.Row) (*fixture, error) {
	n, err := nestOf(row)
	if err != nil {
		return nil, err
	}
	all := ddt.Contiguous(row.Count, row.Type)
	lb, span := all.TrueExtent()
	_, extent := all.Extent()
	f := &fixture{Row: row, nest: n, origin: max(0, -lb)}
	// Loops over typed slices need the last record's padding to be there.
	memorySize, size := max(f.origin+lb+span, extent, row.Size()), row.Size()
	memory, stream := workload.Alloc(memorySize+margin, row.Skew), workload.Alloc(size+margin, row.Skew)
	f.memory, f.stream = memory[:memorySize], stream[:size]

	memoryNoise, streamNoise := workload.Noise(len(memory), 1), workload.Noise(len(stream), 2)
	packed, unpacked := slices.Clone(streamNoise), slices.Clone(memoryNoise)
	n.Pack(packed, memoryNoise, f.origin)
	n.Unpack(streamNoise, unpacked, f.origin)
	f.checks = pair[race.Check]{
		{Before: streamNoise, Got: stream, Want: packed, Prepare: func() { copy(memory, memoryNoise) }},
		{Before: memoryNoise, Got: memory, Want: unpacked, Prepare: func() { copy(stream, streamNoise) }},
	}
	return f, nil
}

// enter adds a contender to both sides.
func (f *fixture) enter(name string, runs pair[runner]) {
	for side, run := range runs {
		f.entrants[side] = append(f.entrants[side], race.Entrant{Name: name, Run: run, Check: f.checks[side]})
	}
}

// enterMemcpy adds a contender that copies as many bytes as the stream has.
func (f *fixture) enterMemcpy(runs pair[runner]) {
	for side, run := range runs {
		check, source := f.checks[side], f.checks[1-side].Before
		check.Got, check.Want = check.Got[:f.Size()], source[:f.Size()]
		f.entrants[side] = append(f.entrants[side], race.Entrant{Name: memcpy, Run: run, Check: check})
	}
}

func (f *fixture) view() (ddt.View, error) {
	v, err := ddt.BindAt(f.memory, f.origin, f.Type, f.Count)
	if f.Encoding != ddt.Native {
		v = v.As(f.Encoding)
	}
	return v, err
}

// ddt returns runs that bind at every repeat. They make no call of their own
// inside the loop, which would show in the tiny rows. Go inlines less
// inside a closure that has itself been inlined.
//
//go:noinline
func (f *fixture) ddt(goroutines int) pair[runner] {
	run := func(side, repeats int) error {
		memory, stream, origin, t, count, encoding := f.memory, f.stream, f.origin, f.Type, f.Count, f.Encoding
		for range repeats {
			v, err := ddt.BindAt(memory, origin, t, count)
			if err != nil {
				return err
			}
			if encoding != ddt.Native {
				v = v.As(encoding)
			}
			if goroutines > 1 {
				v = v.Parallel(goroutines)
			}
			if side == packing {
				_, err = v.Pack(stream)
			} else {
				_, err = v.Unpack(stream)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return pair[runner]{
		func(repeats int) error { return run(packing, repeats) },
		func(repeats int) error { return run(unpacking, repeats) },
	}
}

// loop returns the runs of a Go loop.
func (f *fixture) loop(loop workload.Loop) (runs pair[runner]) {
	pack, unpack := loop(f.memory, f.stream)
	for side, once := range []func(){pack, unpack} {
		runs[side] = func(repeats int) error {
			for range repeats {
				once()
			}
			return nil
		}
	}
	return runs
}

// withView returns runs that bind at every repeat, and then call pack or unpack.
func withView(bind func() (ddt.View, error), pack, unpack func(ddt.View) error) (runs pair[runner]) {
	for side, use := range []func(ddt.View) error{pack, unpack} {
		runs[side] = race.Repeat(func() error {
			v, err := bind()
			if err != nil {
				return err
			}
			return use(v)
		})
	}
	return runs
}

// onlyError drops the count of a call whose output is checked anyway.
func onlyError[N int | int64](_ N, err error) error { return err }

// eachFixture calls visit with a fresh fixture for each row.
func eachFixture(rows []workload.Row, visit func(i int, f *fixture) error) error {
	for i, row := range rows {
		f, err := newFixture(row)
		if err == nil {
			err = visit(i, f)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", row.Name, err)
		}
	}
	return nil
}
