package move

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/layout"
)

func join(t *testing.T, parts ...Stream) Stream {
	t.Helper()
	s, err := Concat(len(parts), func(i int) Stream { return parts[i] })
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestParallelOfAConcatOverridesItsParts(t *testing.T) {
	part := func() Stream {
		h, _ := Bind(make([]int32, 2), 0, layout.Element(elem.Int32), 2)
		return h.s
	}
	joined := join(t, part().Parallel(4), part())
	if got := joined.backing.threads; got != 4 {
		t.Errorf("a Concat has %d threads, want its parts' greatest, 4", got)
	}
	for _, want := range []int{1, 2, 8} {
		whole := joined.Parallel(want)
		first := whole.slice(0, 8)
		for name, s := range map[string]Stream{
			"As":                 whole.As(layout.BigEndian),
			"As of one part":     first.As(layout.BigEndian),
			"Concat":             join(t, whole, part()),
			"Concat of one part": join(t, first),
		} {
			if got := s.backing.threads; got != want {
				t.Errorf("%s after Parallel(%d) has %d threads", name, want, got)
			}
		}
	}
}

// Every access descends the tree, so a high one would make streaming quadratic.
func TestGrownConcatsStayShallow(t *testing.T) {
	const parts, maxHeight = 5000, 13
	random := rand.New(rand.NewPCG(1, 2))
	for name, place := range map[string]func(size int) int{
		"appended":  func(size int) int { return size },
		"prepended": func(int) int { return 0 },
		"centred":   func(size int) int { return size / 2 },
		"anywhere":  func(size int) int { return random.IntN(size + 1) },
	} {
		var s Stream
		var want []byte
		for i := range parts {
			at := place(s.size)
			s = join(t, s.slice(0, at), bytesStream([]byte{byte(i)}), s.slice(at, s.size-at))
			want = slices.Insert(want, at, byte(i))
		}
		got := make([]byte, parts)
		if _, err := Pack(Handle{s}, got); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s: wrong bytes, or the error %v", name, err)
		}
		if s.height() > maxHeight {
			t.Errorf("%s: the tree is %d levels high", name, s.height())
		}
	}
}
