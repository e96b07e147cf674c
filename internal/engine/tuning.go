package engine

import (
	"github.com/ddt/ddt/internal/jit"
	"github.com/ddt/ddt/internal/kernel/asm"
)

// A CPU is what both tiers have for one instruction set.
type CPU struct {
	Name    string // as in DDT_CPU
	Kernels *asm.Level
	ISA     jit.ISA
}

// A cacheLevel says how far from the core a job's memory is likely to be.
type cacheLevel uint8

const (
	inFirstLevel cacheLevel = iota
	inSecondLevel
	beyondSecondLevel
	// large jobs fit no cache, so nothing that they write would be found there.
	large

	numCacheLevels = iota
)

// A tuning holds the thresholds and the costs of one family of CPUs.
type tuning struct {
	// The sizes of the first two cache levels.
	firstLevel, secondLevel int
	// prefetchFrom is the level from which kernels ask for cache lines ahead. Generated code
	// does so for a destination without gaps from prefetchDenseFrom on.
	prefetchFrom, prefetchDenseFrom cacheLevel
	// nonTemporal says that one core writes a large job faster past the caches.
	nonTemporal bool
	costs       jit.Costs
}

type (
	byWidth = [3]float32
	byUnit  = [3]float32
)

// The costs begin from each core's ports and their throughputs. Those of goldenCove are also tuned
// by measurement, and those of zen3 checked by it.
var (
	// goldenCove also stands for Ice Lake and later.
	goldenCove = tuning{
		firstLevel: 48 << 10, secondLevel: 2 << 20,
		prefetchFrom: beyondSecondLevel, prefetchDenseFrom: inSecondLevel, nonTemporal: true,
		costs: jit.Costs{
			Issue: 1. / 6, Load: byWidth{1. / 3, 1. / 3, 0.5}, Store: byWidth{0.5, 0.7, 1}, MaskedStore: 1,
			SplitLoad: 1, SplitStore: 1.25, SplitMaskedStore: 1.5,
			Vector: [2]float32{1. / 3, 0.5}, Shuffle: [2]float32{0.5, 1}, Permute: byUnit{1, 1, 1}, PermutePair: byUnit{2, 2, 1},
		},
	}
	// skylake also stands for Haswell and Broadwell.
	skylake = tuning{
		firstLevel: 32 << 10, secondLevel: 1 << 20,
		prefetchFrom: beyondSecondLevel, prefetchDenseFrom: beyondSecondLevel,
		costs: jit.Costs{
			Issue: 0.25, Load: byWidth{0.5, 0.5, 0.5}, Store: byWidth{1, 1, 1}, MaskedStore: 1.5,
			SplitLoad: 0.5, SplitStore: 2, SplitMaskedStore: 4,
			Vector: [2]float32{1. / 3, 0.5}, Shuffle: [2]float32{1, 1}, Permute: byUnit{2, 2, 1}, PermutePair: byUnit{2, 2, 1},
		},
	}
	// zen3 also stands for earlier Zens, and for the makers that are not listed.
	zen3 = tuning{
		firstLevel: 32 << 10, secondLevel: 512 << 10,
		prefetchFrom: beyondSecondLevel, prefetchDenseFrom: beyondSecondLevel, nonTemporal: true,
		costs: jit.Costs{
			Issue: 1. / 6, Load: byWidth{1. / 3, 0.5, 1}, Store: byWidth{0.5, 1, 2}, Access: 1. / 3, SplitLoad: 0.5, SplitStore: 2,
			Vector: [2]float32{0.25, 0.5}, Shuffle: [2]float32{0.5, 1}, Permute: byUnit{2, 2, 2},
		},
	}
	// zen5 also stands for Zen 4, which takes twice as long for 64 bytes.
	zen5 = tuning{
		firstLevel: 48 << 10, secondLevel: 1 << 20,
		prefetchFrom: beyondSecondLevel, prefetchDenseFrom: beyondSecondLevel, nonTemporal: true,
		costs: jit.Costs{
			Issue: 1. / 8, Load: byWidth{0.25, 0.5, 0.5}, Store: byWidth{0.5, 0.5, 1}, Access: 0.25, MaskedStore: 1,
			SplitLoad: 0.5, SplitStore: 2, SplitMaskedStore: 4,
			Vector: [2]float32{0.25, 0.25}, Shuffle: [2]float32{0.5, 0.5}, Permute: byUnit{1, 1, 1}, PermutePair: byUnit{1, 1, 1},
		},
	}
	// neoverse stands for all of arm64, and its cache sizes for every other architecture.
	neoverse = tuning{
		firstLevel: 64 << 10, secondLevel: 1 << 20, prefetchFrom: large, prefetchDenseFrom: large,
		costs: jit.Costs{
			Issue: 0.2, Load: byWidth{1. / 3, 0.5}, Store: byWidth{0.5, 0.5}, Access: 1. / 3, SplitLoad: 0.5, SplitStore: 1,
			Vector: [2]float32{1. / 3}, Shuffle: [2]float32{0.5},
		},
	}
)
