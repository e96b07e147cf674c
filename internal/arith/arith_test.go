package arith

import (
	"math"
	"testing"
)

func TestDivisionsRoundAsNamed(t *testing.T) {
	for a := -20; a <= 20; a++ {
		for b := 1; b <= 7; b++ {
			exact := float64(a) / float64(b)
			floor, ceil := int(math.Floor(exact)), int(math.Ceil(exact))
			if FloorDiv(a, b) != floor || CeilDiv(a, b) != ceil || Mod(a, b) != a-floor*b {
				t.Errorf("%d/%d: got floor %d, ceiling %d and remainder %d", a, b, FloorDiv(a, b), CeilDiv(a, b), Mod(a, b))
			}
		}
	}
	if got := CeilDiv(math.MaxInt, 2); got != math.MaxInt/2+1 {
		t.Errorf("half of the largest int is %d", got)
	}
}

func TestGCD(t *testing.T) {
	for _, c := range [][3]int{{12, 18, 6}, {-12, 18, 6}, {12, -18, 6}, {0, -5, 5}, {0, 0, 0}, {7, 9, 1}} {
		if got := GCD(c[0], c[1]); got != c[2] {
			t.Errorf("GCD(%d, %d) = %d, want %d", c[0], c[1], got, c[2])
		}
	}
}
