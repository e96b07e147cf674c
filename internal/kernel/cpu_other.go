//go:build !(amd64 || arm64) || purego

package kernel

import "github.com/ddt/ddt/internal/jit"

var levels = [...]cpuLevel{{"portable", &portable, jit.NoISA}}

func supported() []cpuLevel { return levels[:] }

func tuningOfThisCPU() *tuning { return &neoverse }
