package file_test

import (
	"bytes"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/typetest"
)

// checkEveryCall moves one layout's stream in all the ways that there are.
func checkEveryCall(t *testing.T, s *typetest.Source, x sample) {
	t.Helper()
	ctx, opts, want := t.Context(), randomOptions(s), x.stream()
	size := len(want)
	// A View of every other byte is not contiguous, so it goes through a Cursor.
	step := s.Between(1, 2)
	view := must(ddt.Bind(make([]byte, step*size), ddt.Resized(0, step, ddt.Byte), size))

	var out bytes.Buffer
	noError(t, file.Pack(ctx, &out, x.file, x.Layout, opts))
	flat := newMemFile(nil)
	noError(t, file.Copy(ctx, flat, packed(size), x.file, x.Layout, opts))
	noError(t, file.Read(ctx, view, x.file, x.Layout, opts))
	read := make([]byte, size)
	must(view.Pack(read))
	for call, got := range map[string][]byte{"Pack": out.Bytes(), "Copy": flat.data, "Read": read} {
		if !bytes.Equal(got, want) {
			t.Fatalf("%s: wrong stream of %+v with %+v", call, x.Layout, opts)
		}
	}

	stream := s.Bytes(size)
	noError(t, file.Unpack(ctx, x.file, x.Layout, bytes.NewReader(stream), opts))
	x.checkHolds(t, stream, opts)
	noError(t, file.Copy(ctx, x.file, x.Layout, bytes.NewReader(stream), packed(size), opts))
	x.checkHolds(t, stream, opts)
	must(view.Unpack(stream))
	noError(t, file.Write(ctx, x.file, x.Layout, view, opts))
	x.checkHolds(t, stream, opts)
}

func checkCopy(t *testing.T, dst, src sample, opts *file.Options) {
	t.Helper()
	done := 0
	opts.Progress = func(n int) { done += n }
	noError(t, file.Copy(t.Context(), dst.file, dst.Layout, src.file, src.Layout, opts))
	if done != len(src.places) {
		t.Fatalf("progress adds up to %d of %d", done, len(src.places))
	}
	dst.checkHolds(t, src.stream(), opts)
}

func TestRandomLayouts(t *testing.T) {
	for seed := range trials(300) {
		s := typetest.NewSource(uint64(seed))
		typ, count := s.Layout()
		checkEveryCall(t, s, newSample(s, typ, count))
	}
}

func TestConformance(t *testing.T) {
	s := typetest.NewSource(1)
	for _, c := range typetest.Conformance(t) {
		lo, hi, err := file.Layout{Type: must(ddt.Parse(c.Type)), Count: c.Count, Offset: 1 << 20}.Bounds()
		noError(t, err)
		if len(c.Segments) == 0 {
			continue
		}
		data, origin := s.Bytes(int(hi-lo)), 1<<20-int(lo)
		var out bytes.Buffer
		from := file.Layout{Type: must(ddt.Parse(c.Type)), Count: c.Count, Offset: int64(origin)}
		noError(t, file.Pack(t.Context(), &out, bytes.NewReader(data), from, randomOptions(s)))
		if !bytes.Equal(out.Bytes(), c.Places().Pack(data, origin)) {
			t.Fatalf("wrong stream of %d × %s", c.Count, c.Type)
		}
	}
}

func TestSlicesAndPermutations(t *testing.T) {
	record := ddt.Resized(0, 16, ddt.Struct([]int{1, 1, 1}, []int{8, 0, 3}, []*ddt.Type{ddt.Float32, ddt.Int16, ddt.Bool}))
	for seed := range trials(300) {
		s := typetest.NewSource(uint64(seed))
		rank := s.Between(1, 4)
		shape := s.Ints(rank, 1, []int{1: 300, 2: 40, 3: 10, 4: 5}[rank])
		item := typetest.Pick(s, ddt.Uint8, ddt.Bool, ddt.Int16, ddt.Float64, ddt.Complex64, record)
		src := newSample(s, randomSlice(s, shape, item), 1)
		checkEveryCall(t, s, src)
		// Another order of the same counts leaves the sides few loops in common.
		if s.OneIn(3) {
			shape[0], shape[rank-1] = shape[rank-1], shape[0]
		}
		checkCopy(t, newSample(s, randomSlice(s, shape, item), 1), src, randomOptions(s))
	}
}

// The two sides' elements begin at unlike offsets, so tiles cut the source's.
func TestCopyBetweenUnlikeLayouts(t *testing.T) {
	padded := func(s *typetest.Source, t *ddt.Type, count, size int) sample {
		rest := size - count*t.Size()
		head := s.Between(0, rest)
		return newSample(s, ddt.Struct([]int{head, count, rest - head}, []int{-900, 0, 7}, []*ddt.Type{ddt.Byte, t, ddt.Byte}), 1)
	}
	for seed := range trials(300) {
		s := typetest.NewSource(uint64(seed))
		a, countA := s.Layout()
		b, countB := s.Layout()
		size := max(countA*a.Size(), countB*b.Size()) + s.Between(0, 7)
		checkCopy(t, padded(s, a, countA, size), padded(s, b, countB, size), randomOptions(s))
	}
}

// Loops and elements of one side may divide those of the other, or not.
func TestCopyBetweenUnlikeNests(t *testing.T) {
	const size = 8 * 2 * 3 * 4 * 5
	nest := func(s *typetest.Source) sample {
		item := typetest.Pick(s, ddt.Byte, ddt.Int16, ddt.Float32, ddt.Float64, ddt.Contiguous(3, ddt.Int16))
		shape := []int{size / item.Size()}
		for range s.Between(0, 3) {
			if factor := s.Between(2, 6); shape[0]%factor == 0 {
				shape[0] /= factor
				shape = append(shape, factor)
			}
		}
		return newSample(s, randomSlice(s, shape, item), 1)
	}
	for seed := range trials(1000) {
		s := typetest.NewSource(uint64(seed))
		checkCopy(t, nest(s), nest(s), randomOptions(s))
	}
}

// The naive model does not convert, so here a View of the same bytes is the judge.
func TestConvertedElements(t *testing.T) {
	for seed := range trials(300) {
		s := typetest.NewSource(uint64(seed))
		s.Elements = []*ddt.Type{ddt.Long, ddt.UnsignedLong, ddt.LongDouble, ddt.Int16, ddt.Byte}
		typ, count := s.Layout()
		if !typ.IsDisjoint(count) {
			continue
		}
		lb, extent := ddt.Contiguous(count, typ).TrueExtent()
		layout := file.Layout{Type: typ, Count: count, Offset: int64(-lb), Encoding: typetest.Pick(s, ddt.External32, ddt.BigEndian)}
		memory := s.Bytes(extent)
		f := newMemFile(memory)
		view := must(ddt.BindAt(memory, -lb, typ, count)).As(layout.Encoding)
		stream := s.Bytes(view.Size())
		for i := range stream {
			stream[i] &= 0x3f // keeps every binary128 in range
		}
		must(view.Unpack(stream))
		opts := randomOptions(s)
		noError(t, file.Unpack(t.Context(), f, layout, bytes.NewReader(stream), opts))
		if !bytes.Equal(f.data, memory) {
			t.Fatalf("wrong bytes in %+v with %+v", layout, opts)
		}

		got := make([]byte, len(stream))
		must(view.Pack(stream))
		noError(t, file.Read(t.Context(), must(ddt.Bind(got, ddt.Byte, len(got))), f, layout, opts))
		if !bytes.Equal(got, stream) {
			t.Fatalf("wrong stream of %+v with %+v", layout, opts)
		}
	}
}

func TestViewsKeepTheirMeaning(t *testing.T) {
	for seed := range trials(300) {
		s := typetest.NewSource(uint64(seed))
		typ, count := s.Layout()
		x := newSample(s, typ, count)
		view := must(ddt.BindAt(x.file.data, x.origin, typ, count)).As(x.Encoding)
		opts, flat := randomOptions(s), newMemFile(nil)
		noError(t, file.Write(t.Context(), flat, packed(view.Size()), view, opts))
		if !bytes.Equal(flat.data, x.stream()) {
			t.Fatalf("wrong stream of a View of %+v", x.Layout)
		}
		stream := s.Bytes(view.Size())
		noError(t, file.Read(t.Context(), view, bytes.NewReader(stream), packed(len(stream)), opts))
		x.checkHolds(t, stream, opts)
	}
}

func TestCopyWithinOneFile(t *testing.T) {
	for seed := range trials(300) {
		s := typetest.NewSource(uint64(seed))
		typ, count := s.Layout()
		x := newSample(s, typ, count)
		// The source is the same layout in another byte order, a few bytes on.
		from, shift := x.Layout, s.Between(0, 24)
		x.before = append(x.before, s.Bytes(shift)...)
		x.file.data, x.file.written = bytes.Clone(x.before), make([]bool, len(x.before))
		from.Offset, from.Encoding = from.Offset+int64(shift), ddt.BigEndian
		opts := randomOptions(s)
		opts.Budget = max(2*len(x.places), 1)
		noError(t, file.Copy(t.Context(), x.file, x.Layout, x.file, from, opts))
		x.checkHolds(t, typetest.MapOf(typ, count).Places(ddt.BigEndian).Pack(x.before, x.origin+shift), opts)
	}
}
