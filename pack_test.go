package ddt_test

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/check"
	"github.com/ddt/ddt/internal/typetest"
)

func TestConformance(t *testing.T) {
	cases := typetest.Conformance(t)
	check.Equal(t, "cases", len(cases), 1987)
	atEveryLevel(t, func(t *testing.T) {
		arenas := newArenas(t)
		for i, c := range cases {
			check.Run(t, c.Type, typetest.NewSource(uint64(i)), inArenas(arenas, func(tr *trial) {
				typ := check.Parse(tr, c.Type)
				check.Equal(tr, "size", typ.Size(), c.Size)
				check.Equal(tr, "extent", pair(typ.Extent()), pair(c.LB, c.Extent))
				check.Equal(tr, "true extent", pair(typ.TrueExtent()), pair(c.TrueLB, c.TrueExtent))
				if got := segmentsOf(typ, c.Count, 0); !slices.Equal(got, c.Segments) {
					tr.Fatalf("got the segments %v, want %v", got, c.Segments)
				}
				s := tr.bind(typ, c.Count, ddt.Native)
				if !slices.EqualFunc(s.places, c.Places(), func(a, b typetest.Place) bool { return a.Disp == b.Disp }) {
					tr.Fatal("the model disagrees with the worked answer")
				}
				checkMoves(tr, s)
			}))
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
	check.Equal(tr, "size", s.Size(), size)
	wire := tr.guarded(size + typetest.Pick(tr.Source, 0, 0, 70))
	want := append(s.stream(), wire[size:]...)
	check.Equal(tr, "packed", check.Must(s.Pack(wire))(tr), size)
	check.Bytes(tr, "Pack", wire, want)
	check.Bytes(tr, "memory after Pack", s.memory, before)

	tr.Fill(wire)
	want, before = s.after(wire), bytes.Clone(wire)
	check.Equal(tr, "unpacked", check.Must(s.Unpack(wire))(tr), size)
	check.Bytes(tr, "Unpack", s.memory, want)
	check.Bytes(tr, "stream after Unpack", wire, before)

	for range 3 {
		off, n := tr.byteRange(size)
		part, at := s.slice(tr, off, n), typetest.Pick(tr.Source, 0, len(wire)-n)
		tr.Fill(wire)
		want = slices.Concat(wire[:at], part.stream(), wire[at+n:])
		check.Equal(tr, "read", check.Must(s.ReadAt(wire[at:at+n], int64(off)))(tr), n)
		check.Bytes(tr, "ReadAt", wire, want)

		tr.Fill(wire)
		want = part.after(wire[at:])
		check.Equal(tr, "written", check.Must(s.WriteAt(wire[at:at+n], int64(off)))(tr), n)
		check.Bytes(tr, "WriteAt", s.memory, want)
	}
}

func movesMatchModel(tr *trial) { checkMoves(tr, tr.subject()) }

func TestMovesMatchModel(t *testing.T) { forSeedsAtEveryLevel(t, movesMatchModel) }

func TestEndOfStream(t *testing.T) {
	memory := []byte{0, 1, 2, 3, 4, 5}
	v := check.Must(ddt.Bind(memory, ddt.Vector(3, 1, 2, ddt.Byte), 1))(t)
	p := []byte{9, 9}
	check.Error(t, check.ErrOf(v.Pack(p)), io.ErrShortBuffer, "2 bytes", "3")
	check.Error(t, check.ErrOf(v.Unpack(p)), io.ErrShortBuffer)
	check.Error(t, check.ErrOf(v.ReadAt(p, -1)), ddt.ErrInvalid, "-1")
	check.Error(t, check.ErrOf(v.ReadAt(p, 1<<40)), io.EOF)
	check.Bytes(t, "untouched", slices.Concat(p, memory), []byte{9, 9, 0, 1, 2, 3, 4, 5})

	n, err := v.ReadAt(p, 2)
	check.Error(t, err, io.EOF)
	check.Bytes(t, "last byte", p[:n], []byte{4})
	n, err = v.WriteAt([]byte{7, 8}, 2)
	check.Error(t, err, io.ErrShortWrite)
	check.Equal(t, "written", n, 1)
	check.Bytes(t, "memory", memory, []byte{0, 1, 2, 3, 7, 5})
}
