package main

import (
	"io"
	"math"
	"strings"
	"testing"

	"github.com/ddt/ddt"
)

func TestMatchesTheUndividedGrid(t *testing.T) {
	for _, c := range [][2]int{{1, 1}, {1, 4}, {7, 1}, {5, 3}, {18, 2}} {
		var out strings.Builder
		if err := run(&out, c[0], c[1], 5); err != nil {
			t.Fatalf("side %d, split %d: %v", c[0], c[1], err)
		}
		if !strings.Contains(out.String(), ddt.Kernels()) {
			t.Errorf("the kernels are not named in:\n%s", &out)
		}
	}
}

func TestNoticesAStaleHalo(t *testing.T) {
	d, step := newDomain(4, 2), 0
	_, err := d.solve(3, func() error {
		if step++; step == 2 {
			return nil
		}
		return d.exchangeByHand()
	}, solveUndivided(8, 3))
	if err == nil {
		t.Fatal("a skipped exchange went unnoticed")
	}
}

func TestRefusesBadSizes(t *testing.T) {
	for _, c := range [][3]int{{0, 1, 1}, {1, 0, 1}, {1, 1, 0}, {math.MaxInt, 2, 1}, {2, math.MaxInt, 1}} {
		if run(io.Discard, c[0], c[1], c[2]) == nil {
			t.Errorf("%v was accepted", c)
		}
	}
}
