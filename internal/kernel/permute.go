package kernel

import "slices"

// permuteSize is the width of the vectors that the permute kernels use.
const permuteSize = 64

// A permuteTable drives the kernels with masked loads and stores, which touch no
// byte but the pattern's. They move 16-bit words across one or two vectors of
// the source, and then bytes within 16-byte lanes. A lane holds eight words, so
// a pattern that needs more there takes two passes.
type permuteTable struct {
	words [2][permuteSize / 2]uint16
	bytes [2][permuteSize]byte
	// limits caps each byte, which makes a boolean 0 or 1.
	limits    [permuteSize]byte
	loadMasks [2]uint64
	storeMask uint64
	dst, src  int // where the vectors begin
}

// The permute kernels are indexed by a sum of these.
const (
	permuteTwoPasses = 1 << iota
	permuteTwoSources

	numPermuteKinds
)

func (c *compiler) permutePlan(moves []byteMove) vectorPlan {
	if c.isa.permutes[0].grid == nil {
		return vectorPlan{}
	}
	t := &permuteTable{dst: moves[0].dst, src: moves[0].src}
	for _, m := range moves {
		t.dst, t.src = min(t.dst, m.dst), min(t.src, m.src)
	}
	const laneWords = windowSize / 2
	var lanes [permuteSize / windowSize][]int // the source words that each needs
	for pass := range t.bytes {
		for b := range t.bytes[pass] {
			t.bytes[pass][b] = 0x80
		}
	}
	kind := 0
	for _, m := range moves {
		to, from := m.dst-t.dst, m.src-t.src
		if to >= permuteSize || from >= 2*permuteSize || t.storeMask&(1<<to) != 0 {
			return vectorPlan{}
		}
		lane := to / windowSize
		slot := slices.Index(lanes[lane], from/2)
		if slot < 0 {
			slot, lanes[lane] = len(lanes[lane]), append(lanes[lane], from/2)
		}
		pass := slot / laneWords
		t.words[pass][lane*laneWords+slot%laneWords] = uint16(from / 2)
		t.bytes[pass][to] = byte(slot%laneWords*2 + from%2)
		t.loadMasks[from/permuteSize] |= 1 << (from % permuteSize)
		t.storeMask |= 1 << to
		if t.limits[to] = 0xff; m.isBool {
			t.limits[to] = 1
		}
		kind |= pass*permuteTwoPasses | from/permuteSize*permuteTwoSources
	}
	costs := [numPermuteKinds]int{12, 20, 16, 28}
	return vectorPlan{mover: c.isa.permutes[kind], table: &table{permute: t}, cost: costs[kind]}
}
