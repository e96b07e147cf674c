//go:build !purego

package engine

import (
	"golang.org/x/sys/cpu"

	"github.com/ddt/ddt/internal/jit"
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/kernel/asm"
)

var cpus = [...]CPU{
	{"portable", &kernel.Portable, jit.NoISA}, {"avx2", &asm.AVX2, jit.AVX2},
	{"avx512bw", &asm.AVX512, jit.AVX512}, {"avx512", &asm.AVX512, jit.AVX512VBMI},
}

// CPUs lists the levels that this machine can run, from the lowest.
func CPUs() []CPU {
	switch x := &cpu.X86; {
	// Every CPU with AVX2 and BMI2 also has MOVBE, which x/sys does not report.
	case !x.HasAVX2 || !x.HasBMI2:
		return cpus[:1]
	// The conversions need DQ.
	case !x.HasAVX512F || !x.HasAVX512BW || !x.HasAVX512DQ || !x.HasAVX512VL:
		return cpus[:2]
	case !x.HasAVX512VBMI:
		return cpus[:3]
	}
	return cpus[:]
}

// vendor returns the first four letters of the maker's name, from CPUID.
func vendor() uint32

func tuningOfThisCPU() *tuning {
	const intel = 'G' | 'e'<<8 | 'n'<<16 | 'u'<<24
	switch x, isIntel := &cpu.X86, vendor() == intel; {
	case isIntel && (x.HasAVX512VBMI || x.HasAVXVNNI):
		return &goldenCove
	case isIntel:
		return &skylake
	case x.HasAVX512F:
		return &zen5
	}
	return &zen3
}
