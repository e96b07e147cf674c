package index

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// agreesWithParse reports whether text is plain, and fails if Parse and Apply then select otherwise.
func agreesWithParse(t *testing.T, text string) bool {
	var to [5]Axis
	offset, rank, ok := ApplyPlain(text, []Axis{{2, 12}, {3, 4}, {4, 1}}, to[:])
	if !ok {
		return false
	}
	s, err := selectFrom(text)
	same := func(a Axis, b axis) bool { return a == Axis{b.count, b.stride} }
	if err != nil || offset != s.offset || !slices.EqualFunc(to[:rank], s.axes, same) {
		t.Fatalf("%q gives %d %v, want %v, %v", text, offset, to[:rank], s, err)
	}
	return true
}

func TestPlainIndicesAgreeWithParse(t *testing.T) {
	for _, text := range []string{"1, 2, 3", "-1,::-2", " 0 : 1 : , None, ..., 999999999:", ":, None, None"} {
		if !agreesWithParse(t, text) {
			t.Errorf("%q is not taken as plain", text)
		}
	}
	r := rand.New(rand.NewPCG(1, 2))
	words := []string{"0", "1", "2", "-1", "-", "5", "002", ":", ":", ":", ",", ", ", ",", " ", "...", "None"}
	for range 100_000 {
		text := ""
		for range r.IntN(10) {
			text += words[r.IntN(len(words))]
		}
		agreesWithParse(t, text)
	}
}
