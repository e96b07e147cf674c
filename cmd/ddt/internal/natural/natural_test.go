package natural

import (
	"cmp"
	"strings"
	"testing"
)

func TestCompare(t *testing.T) {
	sorted := strings.Fields("1 a a.npy a0 a1 a1.2 a1.10 a02 a10 a10b2 a10b11 a99999999999999999999999 ab b1")
	for i, a := range sorted {
		for j, b := range sorted {
			if got := Compare(a, b); got != cmp.Compare(i, j) {
				t.Errorf("Compare(%q, %q) = %d", a, b, got)
			}
		}
	}
}

func TestMisordered(t *testing.T) {
	for names, want := range map[string]string{
		"r1.npy r10.npy r2.npy":             "r10.npy r2.npy",
		"r10.npy r1.npy r2.npy":             "r10.npy r1.npy", // as en_US sorts
		"r0_x r10_x r1_x":                   "r10_x r1_x",
		"top r1 r10 r2 end":                 "r10 r2",
		"run10/a run9/b":                    "run10/a run9/b",
		"x0y10 x0y9 x1y10 x1y9":             "x0y10 x0y9",
		"r1 r2 r10":                         "",
		"r10 r9 r8":                         "",
		"r01 r02 r10":                       "",
		"r2 r10 r1":                         "",
		"a10 b2":                            "",
		"a.npy B.npy":                       "",
		"left.npy right.npy left.npy r.npy": "",
	} {
		first, second, found := Misordered(strings.Fields(names))
		if got := strings.TrimSpace(first + " " + second); got != want || found != (want != "") {
			t.Errorf("%s: got %q, want %q", names, got, want)
		}
	}
}
