package engine

import (
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/ddt/ddt/internal/jit"
	"github.com/ddt/ddt/internal/setting"
)

// A Config is all that the choice of routines depends on, but for the move itself.
type Config struct {
	CPU CPU
	JIT setting.JIT
	// PrepareAfter is about the cycles that it takes to give a move kernels with tables.
	PrepareAfter int64
	// TrialAfter is how many times a move must have repaid generating its code before its variants
	// are timed. It is negative for never.
	TrialAfter int64
	// First is the variant that a move gets before any trial.
	First Variant
	// LargeFrom is the bytes from which a job fits no cache. NonTemporal says that one core
	// then writes faster past them.
	LargeFrom   int
	NonTemporal bool

	tuning *tuning
}

// A Variant steers the chooser away from what it estimates to be cheapest.
type Variant struct {
	style    style
	prefetch prefetching
}

type style uint8

const (
	cheapest style = iota
	narrowVectors
	plainMoves
	prebuiltOnly
	inGivenOrder
	boxed
	buffered

	numStyles = iota
)

type prefetching uint8

const (
	prefetchAsTuned prefetching = iota
	prefetchNothing
	prefetchDst
	prefetchBoth

	numPrefetchings = iota
)

// Variants lists them all.
func Variants() (all []Variant) {
	for i := range numStyles * numPrefetchings {
		all = append(all, Variant{style(i % numStyles), prefetching(i / numStyles)})
	}
	return all
}

// NewConfig returns the usual one for a level of this machine. The generated tier is off by default
// where it is not tested. macOS also kills a signed program that runs generated code without an entitlement.
func NewConfig(cpu CPU, mode setting.JIT) Config {
	t := tuningOfThisCPU()
	cfg := Config{cpu, mode, 15_000, 12, Variant{}, 16 << 20, t.nonTemporal, t}
	switch {
	case mode == setting.Eager:
		cfg.PrepareAfter = 0
	case mode == setting.Default && runtime.GOOS != "linux":
		cfg.JIT = setting.Off
	}
	return cfg
}

func (cfg *Config) generates() bool { return cfg.JIT != setting.Off && cfg.CPU.ISA != jit.NoISA }

// readConfig reports a bad setting, and ignores it.
func readConfig() Config {
	cpu, err := capCPU(CPUs(), os.Getenv("DDT_CPU"))
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	return NewConfig(cpu, setting.ReadJIT())
}

// capCPU returns the best of some levels, which rise, that a limit allows. A level that this CPU
// lacks limits nothing.
func capCPU(cpus []CPU, limit string) (CPU, error) {
	name, best := setting.Word(limit), cpus[len(cpus)-1]
	if name == "purego" || name == "generic" {
		name = "portable"
	}
	if i := slices.IndexFunc(cpus, func(c CPU) bool { return c.Name == name }); i >= 0 {
		return cpus[i], nil
	}
	if !slices.Contains([]string{"", "avx2", "avx512bw", "avx512", "neon"}, name) {
		return best, fmt.Errorf("ddt: ignoring DDT_CPU=%q: it is not portable, avx2, avx512bw, avx512 or neon", limit)
	}
	return best, nil
}
