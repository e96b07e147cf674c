//go:build linux && (amd64 || arm64) && !purego

package engine

import (
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/notation"
	"github.com/ddt/ddt/internal/setting"
)

var update = flag.Bool("update", false, "write the golden table of choices anew")

func picks(k, n, factor int) string {
	list := slices.Sorted(slices.Values(rand.New(rand.NewPCG(1, 2)).Perm(n)[:k]))
	for i := range list {
		list[i] *= factor
	}
	return strings.ReplaceAll(fmt.Sprint(list), " ", ",")
}

func workloads() [][2]string {
	const particle = "resized(0, 56, struct([3, 1, 1], [0, 32, 48], [float64, int32, uint8]))"
	return [][2]string{
		{"face-x", "subarray([66, 66, 66], [64, 64, 1], [1, 1, 1], c, float64)"},
		{"face-y", "subarray([66, 66, 66], [64, 1, 64], [1, 1, 1], c, float64)"},
		{"lu-y", "vector(1024, 5, 330, float64)"},
		{"milc", "hvector(2, 1, 393216, vector(64, 48, 768, float32))"},
		{"wrf", "subarray([40, 65, 46], [34, 65, 3], [3, 0, 3], c, float32)"},
		{"specfem-1", "indexed_block(1, " + picks(8000, 60000, 1) + ", float32)"},
		{"specfem-3", "indexed_block(3, " + picks(4000, 30000, 3) + ", float32)"},
		{"ragged", "indexed([" + strings.Repeat("3, 25, 1, 12, 18,", 200) + "], " + picks(1000, 1200, 30) + ", float64)"},
		{"fft", "strided([256, 256], [16, 4096], complex128)"},
		{"transpose", "strided([512, 512], [4, 2048], float32)"},
		{"transpose-rgb", "strided([320, 240], [3, 960], contiguous(3, uint8))"},
		{"every-2nd", "vector(8192, 1, 2, float64)"},
		{"stereo", "vector(32768, 1, 2, int16)"},
		{"rgb-channel", "vector(65536, 1, 3, uint8)"},
		{"rgba-rgb", "vector(32768, 3, 4, uint8)"},
		{"planar", "strided([3, 32768], [1, 3], uint8)"},
		{"particles", "contiguous(2048, " + particle + ")"},
		{"ticks", "contiguous(4096, struct([1, 1, 1, 1, 1], [0, 8, 16, 24, 30], [int64, uint8, float64, int32, int16]))"},
		{"deep", "vector(4, 1, 2, vector(4, 1, 2, vector(4, 1, 2, vector(4, 1, 2, vector(8, 1, 2, int32)))))"},
		{"big-every-2nd", "vector(4194304, 1, 2, float64)"},
		{"big-tile", "subarray([4096, 4096], [2048, 2048], [100, 100], c, float64)"},
		{"tiny-column", "vector(8, 1, 10, float64)"},
		{"tiny-record", particle},
		{"swap-floats", "contiguous(16384, float64)"},
		{"swap-particles", "contiguous(2048, " + particle + ")"},
	}
}

func TestGoldenChoices(t *testing.T) {
	CheckGolden(t, "choices", func(got io.Writer) {
		for _, w := range workloads() {
			typ, err := notation.Parse(w[1])
			if err != nil {
				t.Fatal(err)
			}
			encoding := layout.Native
			if strings.HasPrefix(w[0], "swap-") {
				encoding = layout.BigEndian
			}
			p, _ := typ.Lower(1, layout.Flavor(encoding))
			root, _, _ := strings.Cut(ExplainTree(p.Root, p.Root, elem.Replace, 0, p.Root.Size), "\n")
			_, choice, _ := strings.Cut(root, "  (")
			_, _ = fmt.Fprintf(got, "%-15s %s\n", w[0], strings.TrimSuffix(choice, ")"))
		}
	})
}

// CheckGolden shows a change of the chooser or of the costs as a change of a file. Choosing
// runs no kernel, so every level of this architecture is listed on any CPU.
func CheckGolden(t *testing.T, table string, list func(io.Writer)) {
	type cpu struct {
		name   string
		level  int
		tuning *tuning
	}
	families := []cpu{{"Neoverse", 1, &neoverse}}
	if runtime.GOARCH == "amd64" {
		families = []cpu{{"any CPU", 0, &zen3}, {"Zen 3", 1, &zen3}, {"Skylake", 2, &skylake}, {"Zen 5", 3, &zen5}, {"Golden Cove", 3, &goldenCove}}
	}
	defer Use(InUse())
	var got strings.Builder
	for _, c := range families {
		cfg := NewConfig(cpus[c.level], setting.On)
		cfg.tuning, cfg.NonTemporal = c.tuning, c.tuning.nonTemporal
		Use(cfg)
		fmt.Fprintf(&got, "# %s on %s\n", cfg.CPU.Name, c.name)
		list(&got)
	}
	name := "testdata/" + table + "_" + runtime.GOARCH + ".txt"
	if *update {
		if err := os.WriteFile(name, []byte(got.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(got.String()) {
		wanted, rest, _ := strings.Cut(string(want), "\n")
		if want = []byte(rest); line != wanted+"\n" {
			t.Errorf("if this is meant, run with -update:\n got %swant %s", line, wanted)
		}
	}
}
