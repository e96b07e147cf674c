package plan

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ddt/ddt/internal/elem"
)

func list(displs ...int) *List { return NewList(displs, 1) }

func TestNormalForm(t *testing.T) {
	var b Builder
	word := b.Block(elem.Byte, 4)
	for want, p := range map[string]Plan{
		"empty":                      b.Loop(0, 8, word),
		"block 12":                   b.Loop(3, 4, word),
		"loop 6 stride 8|  block 4":  b.Loop(2, 24, b.Loop(3, 8, word)),
		"loop 3 stride -8|  block 4": b.Index(list(0, -8, -16), word),
		"at 5: loop 2 stride 100|  loop 2 stride 10|    block 4": b.Index(list(5, 15, 105, 115), word),
		"index 3 at [0 10 30]|  block 4":                         b.Index(list(0, 10, 30), word),
		"ragged 2 at [0 20] first [8 4] bytes of|  block 8":      b.Ragged([]int{1, 0, 1, 1}, []int{0, 9, 4, 20}, 1, 4, word),
		"block 8": b.Seq([]Plan{word, {}, word.Shift(4)}),
		"sequence 2|  at 0: block 4|  at 4: block 1 of bool": b.Seq([]Plan{word, b.Block(elem.Bool, 1).Shift(4)}),
	} {
		if got := p.String(); got != strings.ReplaceAll(want, "|", "\n")+"\n" {
			t.Errorf("got\n%swant %s", got, want)
		}
	}
}

// A Builder finds its first nodes by a search and the rest in a map.
func TestEqualNodesAreOnePointer(t *testing.T) {
	var b Builder
	build := func(i int) *Node { return b.Index(list(0, 100, 300+i), b.Loop(2, 50, b.Block(elem.Byte, 1+i%3))).Root }
	var nodes []*Node
	for i := range 30 {
		if n := build(i); slices.Contains(nodes, n) {
			t.Fatalf("list %d is an earlier one", i)
		}
		nodes = append(nodes, build(i))
	}
	for i, n := range nodes {
		if build(i) != n || int(n.ID) >= b.NumNodes() {
			t.Errorf("list %d was built twice, or has the ID %d of %d", i, n.ID, b.NumNodes())
		}
	}
}

func TestWalkCoversEveryRange(t *testing.T) {
	var b Builder
	row := b.Ragged([]int{1, 3, 2}, []int{0, 10, 30}, 1, 3, b.Block(elem.Byte, 2))
	root := b.Loop(3, 100, b.Seq([]Plan{row, b.Block(elem.Bool, 2).Shift(50)})).Root
	var all []int
	for item := 0; item < 300; item += 100 {
		for _, disp := range []int{0, 10, 13, 16, 30, 33, 50} {
			all = append(all, item+disp, item+disp+1)
		}
	}
	for off := range all {
		for end := off; end <= len(all); end++ {
			var got []int
			Walk(root, 0, off, end-off, func(p Piece) bool {
				return p.Blocks(func(block Piece) bool {
					for i := range block.Count {
						got = append(got, block.Disp+block.First+i)
					}
					return true
				})
			})
			if !slices.Equal(got, all[off:end]) {
				t.Fatalf("bytes %d to %d lie at %v, want %v", off, end, got, all[off:end])
			}
		}
	}
}

func TestEndlessStopsShortOfOverflow(t *testing.T) {
	var b Builder
	for stride, want := range map[int]int{0: math.MaxInt / 4, 4: math.MaxInt / 4, -64: math.MaxInt/64 + 1, math.MinInt: 1} {
		if root, count := Endless(b.Block(elem.Byte, 4).Root, stride, b.NumNodes()); count != want || root.Size != 4*count || root.Span() <= 0 {
			t.Errorf("stride %d: got %d copies in a span of %d, want %d", stride, count, root.Span(), want)
		}
	}
}
