package kernel

import (
	"slices"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/kernel/asm"
)

// A ByteMove is where one byte of a pattern goes, and where it comes from.
type ByteMove struct {
	Dst, Src int
	IsBool   bool
}

// A Step is a kernel with the table that makes it move a pattern. It has no Mover if there is none.
type Step struct {
	*asm.Mover
	Table *asm.Table
	Cost  float32 // cycles
	// Overread and Overwrite count the bytes touched past the pattern's own.
	Overread, Overwrite int
}

// windowCost is the cycles for loading a window and shuffling it into place.
const windowCost = 0.75

// Shuffle returns the Step that stores whole vectors, for a pattern whose destination has no gap.
func (l Level) Shuffle(moves []ByteMove) Step {
	const most = asm.VectorSize * asm.MaxStores
	if len(moves) > most {
		return Step{}
	}
	size, first, lo, hi := len(moves), moves[0].Dst, moves[0].Src, moves[0].Src
	for _, m := range moves {
		first, lo, hi = min(first, m.Dst), min(lo, m.Src), max(hi, m.Src+1)
	}
	var sources [most]int
	var filled [most]bool
	for _, m := range moves {
		at := m.Dst - first
		if m.IsBool || at >= size || filled[at] {
			return Step{}
		}
		sources[at], filled[at] = m.Src, true
	}

	stores, windows := arith.CeilDiv(size, asm.VectorSize), 0
	var starts [asm.MaxStores][]int
	for s := range stores {
		starts[s] = cover(sources[s*asm.VectorSize:min(size, (s+1)*asm.VectorSize)], lo, hi)
		windows = max(windows, len(starts[s]))
	}
	i := slices.IndexFunc(l.Shuffles, func(class asm.ShuffleClass) bool {
		return size <= class.Size && class.Size < size+asm.VectorSize && class.Windows >= windows
	})
	if i < 0 {
		return Step{}
	}
	class := &l.Shuffles[i]
	t := &asm.ShuffleTable{Dst: first, Src: starts[0][0]}
	for w := range stores * class.Windows {
		s := w / class.Windows
		start := starts[s][min(w%class.Windows, len(starts[s])-1)]
		t.Offsets[w] = start - t.Src
		for b := range t.Masks[w] {
			t.Masks[w][b] = 0x80
			if at := s*asm.VectorSize + b; at < size && uint(sources[at]-start) < asm.LaneSize {
				t.Masks[w][b] = byte(sources[at] - start)
			}
		}
	}
	return Step{
		Mover: &class.Mover, Table: &asm.Table{Shuffle: t}, Cost: 1 + windowCost*float32(stores*class.Windows),
		Overread: max(lo+asm.LaneSize-hi, 0), Overwrite: class.Size - size,
	}
}

// cover returns the starts of the fewest windows that hold the sources. They
// stay between lo and hi if there is room.
func cover(sources []int, lo, hi int) []int {
	var buffer [asm.VectorSize]int
	sorted := buffer[:copy(buffer[:], sources)]
	slices.Sort(sorted)
	var starts []int
	for _, source := range sorted {
		if len(starts) == 0 || source >= starts[len(starts)-1]+asm.LaneSize {
			starts = append(starts, max(min(source, hi-asm.LaneSize), lo))
		}
	}
	return starts
}
