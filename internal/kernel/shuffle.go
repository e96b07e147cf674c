package kernel

import (
	"slices"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/kernel/asm"
)

// An output is a step's destination, byte by byte, with the source of each.
type output struct {
	sources [asm.VectorSize * asm.MaxStores]int
	size    int
	first   int // where it goes
	lo, hi  int // bounds of the sources
}

// denseOutput fills in out. It admits the patterns that whole vectors may be
// stored for: those that go to a stream, or leave no gap in a step's period of memory.
func (k *chooser) denseOutput(moves []byteMove, period int, out *output) bool {
	if len(moves) > asm.VectorSize*asm.MaxStores || k.dir == Mirror || k.dir == Unpack && arith.Abs(period) != len(moves) {
		return false
	}
	out.size, out.first = len(moves), moves[0].dst
	out.lo, out.hi = sourceBounds(moves)
	for _, m := range moves {
		out.first = min(out.first, m.dst)
	}
	var filled [asm.VectorSize * asm.MaxStores]bool
	for _, m := range moves {
		at := m.dst - out.first
		if m.isBool || at >= out.size || filled[at] {
			return false
		}
		out.sources[at], filled[at] = m.src, true
	}
	return true
}

// windowCost is the cycles for loading a window and shuffling it into place.
const windowCost = 0.75

func (k *chooser) shufflePlan(out *output) vectorPlan {
	sources, size, first, lo, hi := &out.sources, out.size, out.first, out.lo, out.hi
	stores, windows := arith.CeilDiv(size, asm.VectorSize), 0
	var starts [asm.MaxStores][]int
	for s := range stores {
		starts[s] = cover(sources[s*asm.VectorSize:min(size, (s+1)*asm.VectorSize)], lo, hi)
		windows = max(windows, len(starts[s]))
	}
	i := slices.IndexFunc(k.config.level.Shuffles, func(class asm.ShuffleClass) bool {
		return size <= class.Size && class.Size < size+asm.VectorSize && class.Windows >= windows
	})
	if i < 0 {
		return vectorPlan{}
	}
	class := &k.config.level.Shuffles[i]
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
	return vectorPlan{
		Mover: &class.Mover, table: &asm.Table{Shuffle: t}, cost: 1 + windowCost*float32(stores*class.Windows),
		overread: max(lo+asm.LaneSize-hi, 0), overwrite: class.Size - size,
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
