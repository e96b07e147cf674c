//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

func supported() []*isa {
	levels := []*isa{portable}
	// Every CPU with AVX2 and BMI2 also has MOVBE, which x/sys does not report.
	if x := &cpu.X86; x.HasAVX2 && x.HasBMI2 {
		levels = append(levels, avx2)
		if x.HasAVX512F && x.HasAVX512BW && x.HasAVX512VL {
			levels = append(levels, avx512)
		}
	}
	return levels
}
