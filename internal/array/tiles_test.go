package array

import (
	"slices"
	"testing"
)

func TestTileShapes(t *testing.T) {
	const mib = 1 << 20
	c, fortran, cube := []int{0, 1, 2}, []int{2, 1, 0}, []int{512, 512, 512}
	for _, test := range []struct {
		name    string
		shape   []int
		src     storage
		inOrder bool
		want    []int
	}{
		{"one order stays in the cache", cube, storage{c, cube, 8}, false, []int{1, 128, 512}},
		{"two orders get long runs on both sides", cube, storage{fortran, cube, 8}, false, []int{256, 8, 512}},
		{"a stream takes bands", cube, storage{fortran, cube, 8}, true, []int{4, 512, 512}},
		{"many thin parts share the budget", []int{1, mib, 1024}, storage{c, []int{1, mib, 1}, 8}, false, []int{1, 1024, 1024}},
		{"an item may pass the cache", []int{4, 4, 4}, storage{c, []int{4, 4, 4}, 4 * mib}, false, []int{1, 1, 1}},
	} {
		got := newGrid(storage{order: c, shape: test.shape}, test.src, 8*mib, test.inOrder).Shape
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", test.name, got, test.want)
		}
	}
}
