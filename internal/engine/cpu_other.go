//go:build !(amd64 || arm64) || purego

package engine

import (
	"github.com/ddt/ddt/internal/jit"
	"github.com/ddt/ddt/internal/kernel"
)

var cpus = [...]CPU{{"portable", &kernel.Portable, jit.NoISA}}

// CPUs lists the levels that this machine can run, from the lowest.
func CPUs() []CPU { return cpus[:] }

func tuningOfThisCPU() *tuning { return &neoverse }
