package kernel

import (
	"slices"

	"github.com/ddt/ddt/internal/plan"
)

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
	masks    [maxWindows][vectorSize]byte
	offsets  [maxWindows]int // of each window, from the first
	dst, src int             // of the first vector and the first window
}

// A shuffleClass writes stores vectors at each step, from windows windows each.
type shuffleClass struct {
	stores, windows int
	mover
}

// A byteMove is where one byte of a pattern goes, and where it comes from.
type byteMove struct {
	dst, src int
	isBool   bool
}

// pattern lists the bytes of count items that lie stride apart, in stream order.
func (c *compiler) pattern(moves []byteMove, fields []field, count, stride, itemSize int) []byteMove {
	moves = moves[:0]
	for i := range count {
		for _, f := range fields {
			reverse := 0
			if f.elem.IsSwap() {
				reverse = f.elem.Size() - 1
			}
			for b := range f.size {
				d, s := c.dir.sides(i*stride+f.memory+(b^reverse), i*itemSize+f.stream+b)
				moves = append(moves, byteMove{d, s, f.elem == plan.Bool})
			}
		}
	}
	return moves
}

// A vectorPlan is a table-driven kernel that moves items items at each step.
type vectorPlan struct {
	mover
	table *table
	items int
	// cost estimates the time of a step, in quarters of a cycle.
	cost int
	// overread and overwrite count the bytes touched past a step's own.
	overread, overwrite int
}

func (v vectorPlan) beats(o vectorPlan) bool {
	return v.items > 0 && (o.items == 0 || v.cost*o.items < o.cost*v.items)
}

// shuffled runs a periodic pattern of small blocks on the table-driven kernels,
// where they beat one load and store for each block.
func (k chooser) shuffled(rest routine) routine {
	n := k.n
	if n.Kind == plan.Ragged || len(k.isa.shuffles) == 0 {
		return rest
	}
	if v := k.vectorPlan(n); v.items > 0 {
		if r, ok := k.placeVectors(v, rest); ok {
			return r
		}
	}
	if row := n.Child; n.Kind == plan.Loop && row.Kind == plan.Loop {
		return k.shuffledRows(k.vectorPlan(row), rest)
	}
	return rest
}

func (k chooser) placeVectors(v vectorPlan, rest routine) (routine, bool) {
	n := k.n
	r, ok := k.place(v.mover, v.table)
	if n.Kind == plan.Loop {
		k.step(v.table, v.items*n.Stride, v.items*n.Child.Size)
	}
	spare := ceilDiv(v.overwrite, n.Child.Size)
	if v.overread > 0 {
		leastStep, _ := ascent(n)
		spare = max(spare, ceilDiv(v.overread, leastStep))
	}
	return k.split(r, v.items, spare, rest), ok && n.Count >= v.items+spare
}

// shuffledRows runs short rows in one call. The last step of a row may run on
// past its end, into what the next rows will overwrite.
func (k chooser) shuffledRows(v vectorPlan, rest routine) routine {
	n, row := k.n, k.n.Child
	if v.items == 0 || row.Count < v.items/2 {
		return rest
	}
	steps := ceilDiv(row.Count, v.items)
	extra := steps*v.items - row.Count
	overread, overwrite := v.overread+extra*row.Stride, v.overwrite+extra*row.Child.Size
	spare := ceilDiv(overwrite, row.Size)
	if extra > 0 || v.overread > 0 || k.dir != Pack && v.overwrite > 0 {
		if k.dir != Pack || row.Stride < 0 || n.Stride <= 0 || n.Stride-row.Span() >= pageSize {
			if row.Count >= 4*v.items {
				return k.eachItem(n)
			}
			return rest
		}
		spare = max(spare, ceilDiv(overread, n.Stride))
	}
	return k.split(k.rows(v.mover, v.table, steps, v.items), 1, spare, k.eachItem(n))
}

// vectorPlan finds the cheapest kernel for the items of n, if any is worth it.
func (c *compiler) vectorPlan(n *plan.Node) vectorPlan {
	item := n.Child
	if item.Size > vectorSize*maxStores || item.Span() >= pageSize {
		return vectorPlan{}
	}
	fields, ok := c.fieldsOf(item)
	if !ok || !c.onlyMoves(fields) {
		return vectorPlan{}
	}
	most, stride := 1, 0
	if n.Kind == plan.Loop && abs(n.Stride) <= permuteSize {
		most, stride = min(max(permuteSize/item.Size, 1), n.Count), n.Stride
	}
	_, mayOverread := ascent(n)
	best := vectorPlan{items: 1, cost: scalarCost(fields)}
	moves := make([]byteMove, 0, most*item.Size)
	for _, items := range stepLengths(most, item.Size, stride) {
		moves = c.pattern(moves, fields, items, stride, item.Size)
		for _, v := range [...]vectorPlan{c.shufflePlan(moves, stride, items), c.permutePlan(moves)} {
			if v.items = items; v.table != nil && (v.overread == 0 || mayOverread) && v.beats(best) {
				best = v
			}
		}
	}
	if best.table == nil {
		return vectorPlan{}
	}
	return best
}

// stepLengths proposes numbers of items for a step: those that just fill a
// vector of the stream, or some windows of memory.
func stepLengths(most, size, stride int) []int {
	lengths := []int{1, vectorSize / size, permuteSize / size}
	if stride != 0 {
		for _, span := range [...]int{32, 48, 64, 96, 128} {
			lengths = append(lengths, span/abs(stride))
		}
	}
	slices.Sort(lengths)
	return slices.DeleteFunc(slices.Compact(lengths), func(items int) bool { return items < 1 || items > most })
}

// scalarCost is the cost of an item on the block and record kernels.
func scalarCost(fields []field) int {
	cost := 0
	for _, f := range fields {
		if len(fields) == 1 && f.elem.IsSwap() {
			f.elem = plan.Byte // The block kernels swap as they move.
		}
		for left := f.size; left > 0; {
			_, width := f.nextMove(left)
			left, cost = left-width, cost+4
		}
	}
	return cost
}

// shufflePlan builds a step from windows. As it stores whole vectors, it suits
// a stream, and memory only where the pattern leaves no gap.
func (c *compiler) shufflePlan(moves []byteMove, stride, items int) vectorPlan {
	size := len(moves)
	first, lo, hi := moves[0].dst, moves[0].src, moves[0].src+1
	for _, m := range moves {
		if m.isBool {
			return vectorPlan{}
		}
		first, lo, hi = min(first, m.dst), min(lo, m.src), max(hi, m.src+1)
	}
	if size > vectorSize*maxStores || c.dir == Mirror || c.dir == Unpack && stride*items != size {
		return vectorPlan{}
	}
	var sources [vectorSize * maxStores]int
	var filled [vectorSize * maxStores]bool
	for _, m := range moves {
		at := m.dst - first
		if at >= size || filled[at] {
			return vectorPlan{}
		}
		sources[at], filled[at] = m.src, true
	}

	stores, windows := ceilDiv(size, vectorSize), 0
	var starts [maxStores][]int
	for s := range stores {
		starts[s] = cover(sources[s*vectorSize:min(size, (s+1)*vectorSize)], lo, hi)
		windows = max(windows, len(starts[s]))
	}
	i := slices.IndexFunc(c.isa.shuffles, func(class shuffleClass) bool { return class.stores == stores && class.windows >= windows })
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
		mover: class.mover, table: &table{shuffle: t}, cost: 2 + max(2*stores*class.windows, 4*stores),
		overread: max(lo+windowSize-hi, 0), overwrite: stores*vectorSize - size,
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
