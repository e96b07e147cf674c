package ddt_test

import (
	"bytes"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/typetest"
)

func TestInt24IsAnElement(t *testing.T) {
	for e, c := range map[*ddt.Type]struct {
		name  string
		class ddt.Class
		code  byte
	}{ddt.Int24: {"int24", ddt.ClassInt, 19}, ddt.Uint24: {"uint24", ddt.ClassUint, 20}} {
		check.Equal(t, "size and alignment", pair(e.Size(), e.Alignment()), pair(3, 1))
		check.Equal(t, "ElementOf", ddt.ElementOf(c.class, 3), e)
		check.Equal(t, "Parse", check.Must(ddt.Parse(c.name))(t), e)
		stored := check.Must(e.MarshalBinary())(t)
		check.Equal(t, "code", stored[5], c.code)
		check.Equal(t, "Decode", check.Must(ddt.Decode(stored))(t), e)
		_, extent := ddt.Record(ddt.Byte, e, ddt.Int16).Extent()
		check.Equal(t, "extent of a record", extent, 6)
	}
}

func TestInt24MatchesModel(t *testing.T) {
	forSeedsAtEveryLevel(t, func(tr *trial) {
		tr.Elements = []*ddt.Type{ddt.Int24, ddt.Uint24, typetest.Pick(tr.Source, ddt.Int24, ddt.Int16, ddt.Byte)}
		s := tr.subject()
		off, n := 0, s.Size()
		if tr.OneIn(2) {
			off, n = tr.byteRange(n)
		}
		s = s.slice(tr, off, n)
		check.Bytes(tr, "Pack", pack(tr, s.View), s.stream())
		stream := tr.Bytes(n)
		want := s.after(stream)
		check.OK(tr, check.ErrOf(s.Unpack(stream)))
		check.Bytes(tr, "Unpack", s.memory, want)
	})
}

// Long jobs are cut at powers of two, which fall inside three-byte elements.
func TestLongRunsOfInt24(t *testing.T) {
	const n = 350_000 // just enough for Parallel
	source := typetest.NewSource(1)
	for _, layout := range []*ddt.Type{ddt.Vector(2, n/2, n/2+1, ddt.Int24), ddt.Vector(n, 1, 2, ddt.Int24)} {
		model := typetest.MapOf(layout, 1)
		for _, encoding := range []ddt.Encoding{ddt.BigEndian, ddt.LittleEndian} {
			places, memory := model.Places(encoding), source.Bytes(6*n)
			v := check.Must(ddt.Bind(memory, layout, 1))(t).As(encoding)
			check.Bytes(t, "Pack", pack(t, v), places.Pack(memory, 0))
			check.Bytes(t, "parallel Pack", pack(t, v.Parallel(2)), places.Pack(memory, 0))
			stream, want := source.Bytes(3*n), bytes.Clone(memory)
			places.Unpack(want, 0, stream)
			check.OK(t, check.ErrOf(v.Parallel(2).Unpack(stream)))
			check.Bytes(t, "parallel Unpack", memory, want)
		}
		places, memory, terms := model.Places(ddt.Native), source.Bytes(6*n), source.Bytes(3*n)
		want := places.Pack(memory, 0)
		for at := 0; at < len(want); at += 3 {
			modelReduce(ddt.Sum, ddt.Int24, want[at:at+3], terms[at:at+3])
		}
		dst, src := check.Must(ddt.Bind(memory, layout, 1))(t), check.Must(ddt.Bind(terms, ddt.Int24, n))(t)
		check.OK(t, check.ErrOf(ddt.Accumulate(dst.Parallel(2), src, ddt.Sum)))
		check.Bytes(t, "Sum", pack(t, dst), want)
	}
}
