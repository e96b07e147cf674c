package kernel

import (
	"slices"

	"github.com/ddt/ddt/internal/plan"
)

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
		step, _ := ascent(n)
		if k.dir == Unpack {
			step = n.Child.Size
		}
		spare = max(spare, ceilDiv(v.overread, step))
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
	_, ascends := ascent(n)
	best := vectorPlan{items: 1, cost: scalarCost(fields)}
	offer := func(v vectorPlan, items int) {
		placed := v.grid != nil && n.Kind == plan.Loop || v.list[c.dir] != nil
		if v.items = items; placed && (v.overread == 0 || ascends || c.dir == Unpack) && v.beats(best) {
			best = v
		}
	}

	most, stride := 1, 0
	if n.Kind == plan.Loop && abs(n.Stride) <= permuteSize {
		most, stride = min(max(permuteSize/item.Size, 1), n.Count), n.Stride
	}
	moves := make([]byteMove, 0, most*item.Size)
	for _, items := range stepLengths(most, item.Size, stride) {
		moves = c.pattern(moves, fields, items, stride, item.Size)
		if out, ok := c.denseOutput(moves, items*stride); ok {
			offer(c.shufflePlan(out), items)
			// Loads in step with a loop's stride straddle fewer cache lines.
			offer(c.gatherPlan(out, n.Kind != plan.Loop), items)
			offer(c.gatherPlan(out, n.Kind == plan.Loop), items)
		}
		offer(c.permutePlan(moves), items)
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

// scalarCost is the cost of an item on the block and record kernels. Records of
// many fields store to another cache line each time, which is slower.
func scalarCost(fields []field) int {
	cost, perMove := 0, 4
	if len(fields) > 4 {
		perMove = 6
	}
	for _, f := range fields {
		if len(fields) == 1 && f.elem.IsSwap() {
			f.elem = plan.Byte // The block kernels swap as they move.
		}
		for left := f.size; left > 0; {
			_, width := f.nextMove(left, vectorSize)
			left, cost = left-width, cost+perMove
		}
	}
	return cost
}

func sourceBounds(moves []byteMove) (lo, hi int) {
	lo, hi = moves[0].src, moves[0].src+1
	for _, m := range moves {
		lo, hi = min(lo, m.src), max(hi, m.src+1)
	}
	return lo, hi
}
