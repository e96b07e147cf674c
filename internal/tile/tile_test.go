package tile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
)

// positions lists the row-major positions of a box's items.
func positions(shape []int, b Box) []int {
	list := []int{0}
	for i, n := range shape {
		var next []int
		for _, p := range list {
			for k := range b.Sizes[i] {
				next = append(next, p*n+b.Starts[i]+k)
			}
		}
		list = next
	}
	return list
}

func isRamp(list []int, first, count int) bool {
	for i, p := range list {
		if p != first+i {
			return false
		}
	}
	return len(list) == count
}

func TestEveryRangeIsItsBoxes(t *testing.T) {
	for _, shape := range [][]int{{}, {5}, {3, 1, 4}, {2, 3, 2, 3}} {
		for first := range Count(shape) {
			for count := range Count(shape) - first + 1 {
				var got []int
				boxes := Range(shape, first, count)
				for _, b := range boxes {
					got = append(got, positions(shape, b)...)
				}
				if !isRamp(got, first, count) || len(boxes) > max(2*len(shape), 1) {
					t.Fatalf("%d items from %d of %v: %v", count, first, shape, boxes)
				}
			}
		}
	}
}

func TestTilesCoverTheArrayOnce(t *testing.T) {
	counts := []int{3, 5, 7}
	for _, g := range []Grid{
		{Shape: []int{2, 2, 3}},
		{Shape: []int{2, 5, 3}, Order: []int{2, 0, 1}},
		{Shape: []int{1, 2, 3}, Cut: func(end int) int { return end &^ 1 }},
	} {
		g.Counts = counts
		var got []int
		for b, ok := g.Next(); ok; b, ok = g.Next() {
			got = append(got, positions(counts, b)...)
		}
		slices.Sort(got)
		if !isRamp(got, 0, Count(counts)) {
			t.Errorf("tiles of %v cover %v", g.Shape, got)
		}
	}
}

func TestTheEarliestErrorCounts(t *testing.T) {
	for _, first := range []error{errors.New("task 0"), context.Canceled} {
		given, later, failed := 0, errors.New("task 1"), make(chan struct{})
		next := func() (int, bool) { given++; return 0, true }
		err := Run(2, next, func(q *Queue[int]) {
			for number := range q.Tasks {
				if number == 0 {
					<-failed
					q.Finish(number, first)
				} else {
					q.Finish(number, later)
					close(failed)
				}
			}
		})
		want := first
		if errors.Is(first, context.Canceled) {
			want = later
		}
		if fmt.Sprint(err) != want.Error() || given != 2 {
			t.Errorf("got %v after %d tasks, want %v", err, given, want)
		}
	}
}
