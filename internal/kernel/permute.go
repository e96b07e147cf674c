package kernel

import (
	"slices"

	"github.com/ddt/ddt/internal/kernel/asm"
)

// Permute returns the Step with masked loads and stores.
func (l Level) Permute(moves []ByteMove) Step {
	if l.Permutes[0].Grid == nil {
		return Step{}
	}
	t := &asm.PermuteTable{Dst: moves[0].Dst, Src: moves[0].Src}
	for _, m := range moves {
		t.Dst, t.Src = min(t.Dst, m.Dst), min(t.Src, m.Src)
	}
	const laneWords = asm.LaneSize / 2
	var lanes [asm.PermuteSize / asm.LaneSize][]int // the source words that each needs
	for pass := range t.Bytes {
		for b := range t.Bytes[pass] {
			t.Bytes[pass][b] = 0x80
		}
	}
	kind := 0
	for _, m := range moves {
		to, from := m.Dst-t.Dst, m.Src-t.Src
		if to >= asm.PermuteSize || from >= 2*asm.PermuteSize || t.StoreMask&(1<<to) != 0 {
			return Step{}
		}
		lane := to / asm.LaneSize
		slot := slices.Index(lanes[lane], from/2)
		if slot < 0 {
			slot, lanes[lane] = len(lanes[lane]), append(lanes[lane], from/2)
		}
		pass := slot / laneWords
		t.Words[pass][lane*laneWords+slot%laneWords] = uint16(from / 2)
		t.Bytes[pass][to] = byte(slot%laneWords*2 + from%2)
		t.LoadMasks[from/asm.PermuteSize] |= 1 << (from % asm.PermuteSize)
		t.StoreMask |= 1 << to
		if t.Limits[to] = 0xff; m.IsBool {
			t.Limits[to] = 1
		}
		kind |= pass*asm.PermuteTwoPasses | from/asm.PermuteSize*asm.PermuteTwoSources
	}
	costs := [asm.NumPermuteKinds]float32{3, 5, 4, 7}
	return Step{Mover: &l.Permutes[kind], Table: &asm.Table{Permute: t}, Cost: costs[kind]}
}
