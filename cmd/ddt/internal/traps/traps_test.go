package traps

import (
	"strings"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/typetest"
)

func TestFind(t *testing.T) {
	const hiding = "struct([1, 1], [0, 16], [resized(0, 16, float64), int32])"
	for _, c := range []struct {
		text  string
		count int
		want  string
	}{
		{hiding, 1, "hidden-member instances-overlap"},
		{"contiguous(1, " + hiding + ")", 1, "hidden-member instances-overlap"},
		{"resized(0, 24, " + hiding + ")", 2, ""},
		{"struct([1, 1], [0, 8], [resized(0, 16, float64), int32])", 2, ""},
		{"struct([0, 1], [0, 0], [resized(0, 1, float64), int32])", 2, ""},
		{"resized(8, 16, float64)", 1, "lb-moves-nothing"},
		{"hvector(4, 1, 5, float64)", 1, "bytes-not-elements overlap"},
		{"hvector(4, 1, 9, float64)", 1, ""},
		{"strided([1, 4], [1, 8], float64)", 1, ""},
		{"contiguous(0, int32)", 1, "empty"},
		{"vector(3, 1, -2, int32)", 1, "before-origin"},
		{"indexed_block(1, [0, 9, 0], int32)", 1, "overlap"},
		{"resized(0, 0, int32)", 1, "instances-overlap"},
		{"vector(4, 1, 4, float64)", 1, ""},
		{"vector(4, 1, 4, float64)", 4, "vector-extent"},
		{"resized(0, 8, vector(4, 1, 4, float64))", 4, ""},
		{"resized(0, 8, vector(4, 1, 4, float64))", 5, "instances-overlap"},
		{"struct([1], [8], [float64])", 2, "struct-lb"},
		{"struct([1, 1], [0, 8], [float64, int8])", 2, "padded-extent"},
		{"subarray([8, 8], [4, 2], [0, 6], c, float64)", 3, ""},
	} {
		layout, err := ddt.Parse(c.text)
		if err != nil {
			t.Fatal(err)
		}
		var codes []string
		for _, w := range Find(layout, c.count) {
			codes = append(codes, w.Code)
		}
		if got := strings.Join(codes, " "); got != c.want {
			t.Errorf("%d of %s: got %q, want %q", c.count, c.text, got, c.want)
		}
	}
}

func TestOverlapAndSpanMatchTheModel(t *testing.T) {
	for seed := range uint64(500) {
		s := typetest.NewSource(seed)
		layout, count := s.Tangle(3), s.Between(0, 3)
		model := typetest.MapOf(layout, count)
		want := Overlaps
		if model.Places(ddt.Native).Disjoint() {
			want = Disjoint
		}
		if got := Overlap(layout, count); got != want {
			t.Errorf("%d of %v: overlap is %q, want %q", count, layout, got, want)
		}
		lb, extent := model.TrueExtent()
		if lo, hi := Span(layout, count); lo != lb || hi != lb+extent {
			t.Errorf("%d of %v: the span is %d to %d, want %d to %d", count, layout, lo, hi, lb, lb+extent)
		}
	}
}
