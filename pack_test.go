package ddt_test

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/typetest"
)

func TestConformance(t *testing.T) {
	cases := typetest.Conformance(t)
	equal(t, "cases", len(cases), 1987)
	atEveryLevel(t, func(t *testing.T) {
		arenas := newArenas(t)
		for i, c := range cases {
			(&trial{T: t, Source: typetest.NewSource(uint64(i)), arenas: arenas}).run(c.Type, func(tr *trial) {
				typ := parse(tr, c.Type)
				equal(tr, "size", typ.Size(), c.Size)
				equal(tr, "extent", pair(typ.Extent()), pair(c.LB, c.Extent))
				equal(tr, "true extent", pair(typ.TrueExtent()), pair(c.TrueLB, c.TrueExtent))
				if got := segmentsOf(typ, c.Count, 0); !slices.Equal(got, c.Segments) {
					tr.Fatalf("got the segments %v, want %v", got, c.Segments)
				}
				s := tr.bind(typ, c.Count, ddt.Native)
				if !slices.Equal(s.places, c.Places()) {
					tr.Fatal("the model disagrees with the worked answer")
				}
				checkMoves(tr, s)
			})
		}
	})
}

func segmentsOf(t *ddt.Type, count, off int) [][2]int {
	var segments [][2]int
	for disp, length := range t.Segments(count, off) {
		segments = append(segments, pair(disp, length))
	}
	return segments
}

// checkMoves packs and unpacks the whole stream and some ranges. All memory is
// compared, so the noise in the gaps serves as sentinels.
func checkMoves(tr *trial, s subject) {
	size, before := len(s.places), bytes.Clone(s.memory)
	equal(tr, "size", s.Size(), size)
	wire := tr.guarded(size + typetest.Pick(tr.Source, 0, 0, 70))
	want := append(s.stream(), wire[size:]...)
	equal(tr, "packed", must(s.Pack(wire))(tr), size)
	sameBytes(tr, "Pack", wire, want)
	sameBytes(tr, "memory after Pack", s.memory, before)

	tr.Fill(wire)
	want, before = s.after(wire), bytes.Clone(wire)
	equal(tr, "unpacked", must(s.Unpack(wire))(tr), size)
	sameBytes(tr, "Unpack", s.memory, want)
	sameBytes(tr, "stream after Unpack", wire, before)

	for range 3 {
		off, n := tr.byteRange(size)
		part, at := s.slice(tr, off, n), typetest.Pick(tr.Source, 0, len(wire)-n)
		tr.Fill(wire)
		want = slices.Concat(wire[:at], part.stream(), wire[at+n:])
		equal(tr, "read", must(s.ReadAt(wire[at:at+n], int64(off)))(tr), n)
		sameBytes(tr, "ReadAt", wire, want)

		tr.Fill(wire)
		want = part.after(wire[at:])
		equal(tr, "written", must(s.WriteAt(wire[at:at+n], int64(off)))(tr), n)
		sameBytes(tr, "WriteAt", s.memory, want)
	}
}

func movesMatchModel(tr *trial) { checkMoves(tr, tr.subject()) }

func TestMovesMatchModel(t *testing.T) { forSeedsAtEveryLevel(t, movesMatchModel) }

func TestEndOfStream(t *testing.T) {
	memory := []byte{0, 1, 2, 3, 4, 5}
	v := must(ddt.Bind(memory, ddt.Vector(3, 1, 2, ddt.Byte), 1))(t)
	p := []byte{9, 9}
	wantError(t, errOf(v.Pack(p)), io.ErrShortBuffer, "2 bytes", "3")
	wantError(t, errOf(v.Unpack(p)), io.ErrShortBuffer)
	wantError(t, errOf(v.ReadAt(p, -1)), ddt.ErrInvalid, "-1")
	wantError(t, errOf(v.ReadAt(p, 1<<40)), io.EOF)
	sameBytes(t, "untouched", slices.Concat(p, memory), []byte{9, 9, 0, 1, 2, 3, 4, 5})

	n, err := v.ReadAt(p, 2)
	wantError(t, err, io.EOF)
	sameBytes(t, "last byte", p[:n], []byte{4})
	n, err = v.WriteAt([]byte{7, 8}, 2)
	wantError(t, err, io.ErrShortWrite)
	equal(t, "written", n, 1)
	sameBytes(t, "memory", memory, []byte{0, 1, 2, 3, 7, 5})
}
