package jit

import (
	"runtime"

	"github.com/ddt/ddt/internal/jit/amd64"
	"github.com/ddt/ddt/internal/jit/arm64"
	"github.com/ddt/ddt/internal/jit/step"
)

// An ISA is a set of instructions that code can be generated for.
type ISA uint8

// The instruction sets.
const (
	NoISA ISA = iota
	AVX2
	AVX512     // F, BW and VL
	AVX512VBMI // and permutes of bytes
	NEON
)

// features says which steps an ISA has.
type features struct {
	width int // of a vector
	// masks allows a Mask on loads and stores, and PermutePair.
	masks bool
	// leastUnit is the smallest unit of a Permute, or 0 if there is none.
	leastUnit int
}

func (isa ISA) features() features {
	return [...]features{AVX2: {32, false, 4}, AVX512: {64, true, 2}, AVX512VBMI: {64, true, 1}, NEON: {16, false, 0}}[isa]
}

// HasNarrowStyle reports whether the style Narrow makes a difference.
func (isa ISA) HasNarrowStyle() bool { return isa.features().width == step.MaxWidth }

// reduces reports whether the ISA has the instructions for r.
func (isa ISA) reduces(r step.Reduction) bool {
	if isa == NEON {
		return r.Replaces() || arm64.Reduces(r)
	}
	return r.Replaces() || amd64.Reduces(r, isa != AVX2)
}

// encode returns the machine code of the steps, and its constants. isa is one of this machine's.
func (isa ISA) encode(steps []step.Step) ([]byte, *step.Pool) {
	if runtime.GOARCH == "arm64" { // A constant, so that a program links one back end.
		return arm64.Encode(steps)
	}
	return amd64.Encode(steps, isa != AVX2)
}

// A Target is what code is generated for.
type Target struct {
	ISA   ISA
	Costs *Costs
}
