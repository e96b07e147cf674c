//go:build !purego

package kernel

import (
	"github.com/ddt/ddt/internal/jit"
	"github.com/ddt/ddt/internal/kernel/asm"
)

var levels = [...]cpuLevel{{"portable", &portable, jit.NoISA}, {"neon", &asm.NEON, jit.NEON}}

// Every arm64 CPU has NEON.
func supported() []cpuLevel { return levels[:] }

func tuningOfThisCPU() *tuning { return &neoverse }
