package kernel

import "slices"

const (
	vectorSize = 32
	windowSize = 16
	maxStores  = 3
	maxWindows = 9
)

// A shuffleTable drives the kernels that build whole vectors of output. Each
// vector is the union of some 16-byte windows of the source, each shuffled into
// place. The tail of the last vector is scratch, which the next step overwrites.
type shuffleTable struct {
	masks   [maxWindows][vectorSize]byte
	offsets [maxWindows]int // of each window, from the first
	// dwords puts the 32-bit words in order, for the classes that load whole vectors.
	dwords   [vectorSize / 4]uint32
	dst, src int // of the first vector and the first window
}

// A shuffleClass writes size bytes at each step, each vector from so many windows.
type shuffleClass struct {
	action        action
	size, windows int
	mover
}

// An output is a step's destination, byte by byte, with the source of each.
type output struct {
	sources [vectorSize * maxStores]int
	size    int
	first   int // where it goes
	lo, hi  int // bounds of the sources
}

// denseOutput fills in out. It admits the patterns that whole vectors may be
// stored for: those that go to a stream, or leave no gap in a step's period of memory.
func (c *compiler) denseOutput(moves []byteMove, period int, out *output) bool {
	if len(moves) > vectorSize*maxStores || c.dir == Mirror || c.dir == Unpack && abs(period) != len(moves) {
		return false
	}
	out.size, out.first = len(moves), moves[0].dst
	out.lo, out.hi = sourceBounds(moves)
	for _, m := range moves {
		out.first = min(out.first, m.dst)
	}
	var filled [vectorSize * maxStores]bool
	for _, m := range moves {
		at := m.dst - out.first
		if m.isBool || at >= out.size || filled[at] {
			return false
		}
		out.sources[at], filled[at] = m.src, true
	}
	return true
}

func (c *compiler) shufflePlan(a action, out *output) vectorPlan {
	sources, size, first, lo, hi := &out.sources, out.size, out.first, out.lo, out.hi
	stores, windows := ceilDiv(size, vectorSize), 0
	var starts [maxStores][]int
	for s := range stores {
		starts[s] = cover(sources[s*vectorSize:min(size, (s+1)*vectorSize)], lo, hi)
		windows = max(windows, len(starts[s]))
	}
	i := slices.IndexFunc(c.isa.shuffles, func(class shuffleClass) bool {
		return class.action == a && size <= class.size && class.size < size+vectorSize && class.windows >= windows
	})
	if i < 0 {
		return vectorPlan{}
	}
	class := c.isa.shuffles[i]
	t := &shuffleTable{dst: first, src: starts[0][0]}
	for w := range stores * class.windows {
		s := w / class.windows
		start := starts[s][min(w%class.windows, len(starts[s])-1)]
		t.offsets[w] = start - t.src
		for b := range t.masks[w] {
			t.masks[w][b] = 0x80
			if at := s*vectorSize + b; at < size && uint(sources[at]-start) < windowSize {
				t.masks[w][b] = byte(sources[at] - start)
			}
		}
	}
	return vectorPlan{
		mover: class.mover, table: &table{shuffle: t}, cost: max(3+windowCost*stores*class.windows, 1+storeCost(class.size, size)),
		overread: max(lo+windowSize-hi, 0), overwrite: class.size - size,
	}
}

// cover returns the starts of the fewest windows that hold the sources. They
// stay between lo and hi if there is room.
func cover(sources []int, lo, hi int) []int {
	var buffer [vectorSize]int
	sorted := buffer[:copy(buffer[:], sources)]
	slices.Sort(sorted)
	var starts []int
	for _, source := range sorted {
		if len(starts) == 0 || source >= starts[len(starts)-1]+windowSize {
			starts = append(starts, max(min(source, hi-windowSize), lo))
		}
	}
	return starts
}

// gatherPlan builds one vector from whole vectors of the source, which halves the
// loads. Bytes stay in their lanes until a last permutation of 32-bit words, so
// each word must come from one lane, and each lane has room for four. If exact,
// the last load ends with the sources.
func (c *compiler) gatherPlan(a action, out *output, exact bool) vectorPlan {
	loads := ceilDiv(out.hi-out.lo, vectorSize)
	i := slices.IndexFunc(c.isa.gathers, func(class shuffleClass) bool { return class.action == a && class.windows == loads })
	if out.size > vectorSize || i < 0 {
		return vectorPlan{}
	}
	t := &shuffleTable{dst: out.first, src: out.lo}
	for w := range loads {
		t.offsets[w] = w * vectorSize
		for b := range t.masks[w] {
			t.masks[w][b] = 0x80
		}
	}
	if exact {
		t.offsets[loads-1] = out.hi - out.lo - vectorSize
	}
	const laneWords = windowSize / 4
	var used [2]int
	for b, source := range out.sources[:out.size] {
		w := (source - out.lo) / vectorSize
		at := source - out.lo - t.offsets[w]
		lane := at / windowSize
		if b%4 == 0 {
			t.dwords[b/4] = uint32(lane*laneWords + used[lane])
			used[lane]++
		}
		if used[lane] > laneWords || int(t.dwords[b/4])/laneWords != lane {
			return vectorPlan{}
		}
		t.masks[w][4*int(t.dwords[b/4])+b%4] = byte(at % windowSize)
	}
	return vectorPlan{
		mover: c.isa.gathers[i].mover, table: &table{shuffle: t}, cost: 2 + max(2+2*loads, storeCost(vectorSize, out.size)),
		overread: out.lo + t.offsets[loads-1] + vectorSize - out.hi, overwrite: vectorSize - out.size,
	}
}
