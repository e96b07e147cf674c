package main

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/ddt/ddt/bench/internal/workload"
)

func command(args string) (string, error) {
	var out strings.Builder
	o, err := parseOptions(strings.Fields(args), flag.ContinueOnError)
	if err == nil {
		err = run(o, &out)
	}
	return out.String(), err
}

func TestBadArguments(t *testing.T) {
	for args, want := range map[string]string{
		"-table cash":                    `no table "cash"`,
		"-peers c,fortran":               `no peer "fortran"`,
		"-row (":                         "missing closing )",
		"-rounds -1":                     "negative",
		"cache":                          "unexpected argument",
		"-table tiny -chart x.svg":       "-chart needs",
		"-table tiny -peers none -row z": "no row of tiny matches",
	} {
		if _, err := command(args); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}

func TestRunsWithoutACompiler(t *testing.T) {
	t.Setenv("CC", t.TempDir()+"/absent")
	out, err := command("-table tiny -rounds 1")
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"Missing: the C loop and both MPIs", "tiny-column", "× Go: geometric mean"} {
		if !strings.Contains(out, want) {
			t.Errorf("%q is not in\n%s", want, out)
		}
	}
	t.Setenv("CI", "true")
	if _, err := command("-table tiny -check"); err == nil {
		t.Error("a check in CI passed without its peers")
	}
}

func TestTheCheckSeesAWrongContender(t *testing.T) {
	err := eachFixture(workload.Tiny(), func(_ int, f *fixture) error {
		right := f.ddt(1)
		f.enter("right", right)
		f.enter("overrunning", pair[runner]{
			func(n int) error { f.stream[:len(f.stream)+1][len(f.stream)]++; return right[packing](n) },
			func(n int) error { f.memory[25]++; return right[unpacking](n) }, // a gap in both rows
		})
		f.enter("idle", f.loop(func(_, _ []byte) (pack, unpack func()) { return func() {}, func() {} }))
		for side, entrants := range f.entrants {
			for _, e := range entrants {
				if err := e.Verify(); (err == nil) != (e.Name == "right") {
					t.Errorf("%s, %s, %s: got %v", f.Name, packUnpack[side], e.Name, err)
				}
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

// Contenders may unpack in any order, and -row picks by name.
func TestRowsAreDisjointAndNamedApart(t *testing.T) {
	seen := map[string]bool{}
	for _, row := range slices.Concat(workload.Cache(), workload.Large(), workload.Tiny(), workload.Swap(), workload.Sweep()) {
		if seen[row.Name] || row.Size() == 0 || !row.Type.IsDisjoint(row.Count) {
			t.Errorf("%s: seen before %v, %d bytes, disjoint %v", row.Name, seen[row.Name], row.Size(), row.Type.IsDisjoint(row.Count))
		}
		seen[row.Name] = true
	}
}
