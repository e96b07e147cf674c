package plan

import (
	"math"
	"slices"
)

// mergeRatio is how many blocks of an index list must merge into one, on
// average, before ragged blocks run faster than blocks of one size.
const mergeRatio = 4

// Index returns a copy of p at each displs[i]*scale. It does not change displs.
func (b *Builder) Index(displs []int, scale int, p Plan) Plan {
	if len(displs) == 0 || p.Root == nil {
		return Plan{}
	}
	p = p.Shift(displs[0] * scale)
	if scale == 0 {
		return b.Loop(len(displs), 0, p)
	}
	displs, p = b.peelLoops(displs, scale, p)
	if len(displs) == 1 {
		return p
	}
	n := indexNode(displs, scale, p.Root)
	if n.IsLeaf() && n.Segments <= n.Count/mergeRatio {
		merged := runs{stride: p.Root.Hi, unit: p.Root}
		for _, offset := range n.Offsets {
			merged.add(offset, 1)
		}
		if !allEqual(merged.counts) {
			return b.ragged(merged).Shift(p.Disp)
		}
	}
	return Plan{p.Disp, b.intern(n)}
}

// peelLoops moves the strides hidden in displs into loops around p, innermost
// first, and returns the displacements that remain.
func (b *Builder) peelLoops(displs []int, scale int, p Plan) ([]int, Plan) {
	for len(displs) > 1 {
		step, run := displs[1]-displs[0], len(displs)
		for i := 2; i < len(displs) && run > 1; i++ {
			if displs[i]-displs[i-1] != step {
				run = gcd(i, run)
			}
		}
		if run == 1 {
			break
		}
		p = b.Loop(run, step*scale, p)
		outer := make([]int, len(displs)/run)
		for i := range outer {
			outer[i] = displs[i*run]
		}
		displs = outer
	}
	return displs, p
}

func indexNode(displs []int, scale int, child *Node) *Node {
	offsets := make([]int, len(displs))
	first, childEnd := displs[0], child.End
	minStep, maxStep := math.MaxInt, math.MinInt
	previous, joins := 0, 0
	for i := 1; i < len(displs); i++ {
		offset := (displs[i] - first) * scale
		offsets[i] = offset
		step := offset - previous
		minStep, maxStep = min(minStep, step), max(maxStep, step)
		if step == childEnd {
			joins++
		}
		previous = offset
	}
	lo, hi := 0, previous
	if minStep < 0 {
		lo, hi = slices.Min(offsets), slices.Max(offsets)
	}
	return &Node{
		Kind: Index, Elem: child.Elem, Ascending: minStep >= 0,
		Count: len(offsets), Size: len(offsets) * child.Size, Child: child,
		Offsets: offsets, MinStep: minStep, MaxStep: maxStep,
		Lo: lo + child.Lo, Hi: hi + child.Hi, End: previous + childEnd,
		Segments: len(offsets)*child.Segments - joins,
	}
}

// Ragged returns counts[i] copies of p, stride bytes apart, at each
// displs[i]*scale. It does not change its arguments.
func (b *Builder) Ragged(counts, displs []int, scale, stride int, p Plan) Plan {
	if len(counts) == 0 || p.Root == nil {
		return Plan{}
	}
	if allEqual(counts) {
		return b.Index(displs, scale, b.Loop(counts[0], stride, p))
	}
	r := runs{stride: stride, unit: p.Root, offsets: make([]int, 0, len(counts)), counts: make([]int, 0, len(counts))}
	for i, count := range counts {
		if count > 0 {
			r.add(displs[i]*scale, count)
		}
	}
	return b.respell(b.ragged(r).Shift(p.Disp))
}

// runs gathers runs of one unit at one stride, merging those that continue.
type runs struct {
	stride          int
	unit            *Node
	offsets, counts []int
}

func (r *runs) add(offset, count int) {
	if last := len(r.counts) - 1; last >= 0 && offset-r.stride == r.offsets[last]+(r.counts[last]-1)*r.stride {
		r.counts[last] += count
		return
	}
	r.offsets, r.counts = append(r.offsets, offset), append(r.counts, count)
}

// ragged takes over the slices of r.
func (b *Builder) ragged(r runs) Plan {
	unit := Plan{0, r.unit}
	if allEqual(r.counts) {
		return b.Index(r.offsets, 1, b.Loop(r.counts[0], r.stride, unit))
	}
	if p, ok := b.regular(r); ok {
		return p
	}
	first := r.offsets[0]
	n := &Node{Kind: Ragged, Elem: r.unit.Elem, Offsets: r.offsets, Starts: make([]int, len(r.counts)+1)}
	n.Child = b.Loop(slices.Max(r.counts), r.stride, unit).Root
	m := newListMeasure(n)
	for i, count := range r.counts {
		n.Offsets[i] -= first
		lo, hi, end, segments := r.unit.repeated(count, r.stride)
		m.add(count*r.unit.Size, lo, hi, end, segments)
	}
	return Plan{first, b.intern(n)}
}

// regular finds the nest of loops in runs that are unequal only because some
// of its iterations touch.
func (b *Builder) regular(r runs) (Plan, bool) {
	length, total := 0, 0
	for _, count := range r.counts {
		if length != 1 {
			length = gcd(count, length)
		}
		total += count
	}
	if total/length > mergeRatio*len(r.counts) {
		return Plan{}, false
	}
	// A nest of loops reads the same backwards, which rules out most lists.
	if r.counts[0] != r.counts[len(r.counts)-1] {
		return Plan{}, false
	}
	offsets := make([]int, 0, total/length)
	for i, count := range r.counts {
		for k := 0; k < count; k += length {
			offsets = append(offsets, r.offsets[i]+k*r.stride)
		}
	}
	rest, p := b.peelLoops(offsets, 1, b.Loop(length, r.stride, Plan{offsets[0], r.unit}))
	return p, len(rest) == 1
}

// listMeasure fills in the measures of a Ragged or a Seq, item by item.
type listMeasure struct {
	n      *Node
	lo, hi int // of the previous item
}

func newListMeasure(n *Node) listMeasure {
	n.Ascending, n.MinStep, n.MaxStep = true, math.MaxInt, math.MinInt
	return listMeasure{n: n}
}

func (m *listMeasure) add(size, lo, hi, end, segments int) {
	n := m.n
	offset := n.Offsets[n.Count]
	lo, hi = lo+offset, hi+offset
	if n.Count > 0 {
		step := offset - n.Offsets[n.Count-1]
		n.MinStep, n.MaxStep = min(n.MinStep, step), max(n.MaxStep, step)
		n.Ascending = n.Ascending && lo >= m.lo && hi >= m.hi
		if n.End == offset {
			segments--
		}
	}
	m.lo, m.hi = lo, hi
	n.Lo, n.Hi, n.End = min(n.Lo, lo), max(n.Hi, hi), offset+end
	n.Segments += segments
	n.Size += size
	n.Count++
	n.Starts[n.Count] = n.Size
}

func allEqual[T comparable](s []T) bool {
	for _, x := range s {
		if x != s[0] {
			return false
		}
	}
	return true
}

// Unrolled returns a nest of loops around unit as one index list. The node is
// not in normal form and belongs to no Builder.
func Unrolled(axes []Axis, unit *Node) *Node {
	offsets := []int{0}
	for _, axis := range slices.Backward(axes) {
		row := len(offsets)
		for i := 1; i < axis.Count; i++ {
			for _, offset := range offsets[:row] {
				offsets = append(offsets, offset+i*axis.Stride)
			}
		}
	}
	return indexNode(offsets, 1, unit)
}
