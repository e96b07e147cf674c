//go:build !purego

package engine

import (
	"testing"

	"golang.org/x/sys/cpu"
)

func TestAVX512NeedsEachOfItsParts(t *testing.T) {
	active() // It must see the real CPU.
	x, before := &cpu.X86, cpu.X86
	defer func() { *x = before }()
	for name, has := range map[string]*bool{"F": &x.HasAVX512F, "BW": &x.HasAVX512BW, "DQ": &x.HasAVX512DQ, "VL": &x.HasAVX512VL} {
		x.HasAVX2, x.HasBMI2, x.HasAVX512F, x.HasAVX512BW, x.HasAVX512DQ, x.HasAVX512VL = true, true, true, true, true, true
		*has = false
		if best, _ := capCPU(CPUs(), ""); best.Name != "avx2" {
			t.Errorf("without %s the level is %s, want avx2", name, best.Name)
		}
	}
}
