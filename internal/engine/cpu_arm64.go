//go:build !purego

package engine

import (
	"github.com/ddt/ddt/internal/jit"
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/kernel/asm"
)

var cpus = [...]CPU{{"portable", &kernel.Portable, jit.NoISA}, {"neon", &asm.NEON, jit.NEON}}

// CPUs lists the levels that this machine can run, from the lowest.
func CPUs() []CPU { return cpus[:] }

func tuningOfThisCPU() *tuning { return &neoverse }
