package jit

import (
	"math/bits"

	"github.com/ddt/ddt/internal/jit/step"
)

const (
	cacheLine = 64
	pageSize  = 4096
)

// Costs says for how many cycles a step holds each kind of port of a CPU, with its
// data in the first cache level.
type Costs struct {
	Issue float32 // any instruction
	// Load and Store are by width: up to 8, up to 32, and 64 bytes.
	Load, Store [3]float32
	Access      float32 // a load or a store, where they share ports
	MaskedStore float32
	// These are added for an access that straddles two cache lines.
	SplitLoad, SplitStore, SplitMaskedStore float32
	// Vector is any vector arithmetic, and Shuffle a shuffle within lanes, each up to 32
	// bytes and then at 64.
	Vector, Shuffle [2]float32
	// Permute and PermutePair hold the shuffle ports, by unit: 1, 2 and 4 bytes.
	Permute, PermutePair [3]float32
}

// estimate returns the cycles that steps take, as one turn of a loop that moves each side
// on by a stride. That is the time of the busiest port, and a little of the others', which
// breaks ties. It takes each side's origin to start a cache line.
func (c *Costs) estimate(steps []step.Step, origin, stride [2]int) float32 {
	var issues, loads, stores, accesses, vectors, shuffles float32
	wide, entry := 0, -1
	for i := range steps {
		if steps[i].Width == step.MaxWidth {
			wide = 1
		}
	}
	for i := range steps {
		s := &steps[i]
		issues++
		if size, ok := s.Accesses(); ok {
			class, side := bit(size > 8 || s.Op != step.LoadWord && s.Op != step.StoreWord)+bit(size > 32), s.At.Side
			split := splitChance(s.At.Disp-origin[side], size, stride[side])
			switch accesses++; {
			case s.Op == step.Store && s.Mask != 0:
				stores += max(c.Store[class], c.MaskedStore) + split*c.SplitMaskedStore
			case s.Op == step.Store || s.Op == step.StoreWord:
				stores += c.Store[class] + split*c.SplitStore
			default:
				loads += c.Load[class] + split*c.SplitLoad
			}
			if s.At.Listed && int(s.At.Entry) != entry {
				entry, issues, accesses, loads = int(s.At.Entry), issues+1, accesses+1, loads+c.Load[0]
			}
		}
		switch unit := bits.TrailingZeros8(s.Size); s.Op {
		case step.Load:
			vectors += float32(bit(s.Mask != 0))
		case step.Insert:
			if issues, vectors = issues+1, vectors+1; s.Size < 4 {
				shuffles += c.Shuffle[0]
			}
		case step.Shuffle:
			vectors, shuffles = vectors+1, shuffles+c.Shuffle[wide]
		case step.Permute:
			vectors, shuffles = vectors+1, shuffles+c.Permute[unit]
		case step.PermutePair:
			vectors, shuffles = vectors+1, shuffles+c.PermutePair[unit]
		case step.Or, step.Min, step.Apply, step.ShiftBits, step.Combine, step.Multiply, step.Add:
			vectors++
		case step.ToFloat, step.ToDouble:
			issues, vectors = issues+1, vectors+2
		case step.ReverseWord, step.TestWord:
			issues++
		}
	}
	issues, accesses, vectors = issues*c.Issue, accesses*c.Access, vectors*c.Vector[wide]
	return max(issues, loads, stores, accesses, vectors, shuffles) + (issues+loads+stores+shuffles)/8
}

// splitChance returns how often size bytes straddle two cache lines, if they lie at an
// offset from a line's start and then move on by a stride.
func splitChance(offset, size, stride int) float32 {
	stride |= cacheLine
	period := stride & -stride
	room := cacheLine - size - offset&(period-1)
	if room < 0 {
		return 1
	}
	return 1 - float32((room/period+1)*period)/cacheLine
}
