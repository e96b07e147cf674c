package plan

import (
	"math"
	"slices"

	"github.com/ddt/ddt/internal/arith"
)

// mergeRatio is how many blocks of an index list must merge into one, on
// average, before ragged blocks run faster than blocks of one size.
const mergeRatio = 4

// Index returns a copy of p at each displacement of l.
func (b *Builder) Index(l *List, p Plan) Plan {
	if l.Len() == 0 || p.Root == nil {
		return Plan{}
	}
	if l, p = b.peelLoops(l, p); l.Len() == 1 {
		return p
	}
	n := l.fill(b.draft(Index, 0, 0), p.Root)
	if n.IsLeaf() && n.Segments <= n.Count/mergeRatio {
		merged := runs{stride: p.Root.Hi, unit: p.Root}
		for i := range n.Count {
			merged.add(n.Offset(i), 1)
		}
		if !allEqual(merged.counts) {
			return b.ragged(merged).Shift(p.Disp)
		}
	}
	return Plan{p.Disp, b.intern(n)}
}

// peelLoops moves p to the first displacement, and the strides hidden in l into
// loops around it, innermost first. It returns the list that remains.
func (b *Builder) peelLoops(l *List, p Plan) (*List, Plan) {
	p = p.Shift(l.first * l.scale)
	for l.Len() > 1 {
		step, run := l.offset(1), l.Len()
		for i := 2; i < l.Len() && run > 1 && l.minStep != l.maxStep; i++ {
			if l.offset(i)-l.offset(i-1) != step {
				run = arith.GCD(i, run)
			}
		}
		if run == 1 {
			break
		}
		outer := make([]int, l.Len()/run)
		for i := range outer {
			outer[i] = l.offset(i * run)
		}
		l, p = NewList(outer, 1), b.Loop(run, step, p)
	}
	return l, p
}

// Ragged returns counts[i] copies of p, stride bytes apart, at each
// displs[i]*scale. It does not change its arguments.
func (b *Builder) Ragged(counts, displs []int, scale, stride int, p Plan) Plan {
	if len(counts) == 0 || p.Root == nil {
		return Plan{}
	}
	if allEqual(counts) {
		return b.Index(NewList(displs, scale), b.Loop(counts[0], stride, p))
	}
	room := make([]int, 2*len(counts)+1)
	r := runs{stride: stride, unit: p.Root, offsets: room[:0:len(counts)], counts: room[len(counts):len(counts)]}
	r.addAll(counts, displs, scale)
	return b.respell(b.ragged(r).Shift(p.Disp))
}

// runs gathers runs of one unit at one stride, merging those that continue.
type runs struct {
	stride          int
	unit            *Node
	offsets, counts []int
	longest         int
}

func (r *runs) add(offset, count int) {
	if last := len(r.counts) - 1; last >= 0 && offset-r.stride == r.offsets[last]+(r.counts[last]-1)*r.stride {
		r.counts[last] += count
	} else {
		r.offsets, r.counts = append(r.offsets, offset), append(r.counts, count)
	}
	r.longest = max(r.longest, r.counts[len(r.counts)-1])
}

// addAll is add for each run that is not empty. It takes no runs yet, with room for them all.
// Inlined, its loop would run short of registers.
//
//go:noinline
func (r *runs) addAll(counts, displs []int, scale int) {
	offsets, merged, stride := r.offsets[:len(counts)], r.counts[:len(counts)], r.stride
	n, next, longest := 0, 0, 0
	for i, disp := range displs[:len(counts)] {
		offset, count := disp*scale, counts[i]
		if count == 0 {
			continue
		}
		continues := offset == next && n > 0
		if next = offset + count*stride; continues {
			n--
			offset, count = offsets[n], count+merged[n]
		}
		offsets[n], merged[n], longest = offset, count, max(longest, count)
		n++
	}
	r.offsets, r.counts, r.longest = offsets[:n], merged[:n], longest
}

// ragged takes over the slices of r.
func (b *Builder) ragged(r runs) Plan {
	unit := Plan{0, r.unit}
	if allEqual(r.counts) {
		return b.Index(NewList(r.offsets, 1), b.Loop(r.counts[0], r.stride, unit))
	}
	if p, ok := b.regular(r); ok {
		return p
	}
	first := r.offsets[0]
	longest := b.Loop(r.longest, r.stride, unit).Root
	// The counts' slice is reused for the stream offsets of the runs.
	items := &Items{Offsets: r.offsets, Starts: append(r.counts, 0)}
	if longest.Kind == Block {
		at := 0
		for i, offset := range r.offsets {
			items.Offsets[i], items.Starts[i], at = offset-first, at, at+items.Starts[i]*r.unit.Size
		}
		items.Starts[len(r.offsets)] = at
		lo, hi := items.measureBlocks(r.unit.Hi / r.unit.Size)
		return Plan{first, b.raggedBlocks(items, longest, lo, hi)}
	}
	n := b.draft(Ragged, r.unit.Elem, len(r.offsets))
	n.Child, n.Items = longest, items
	m := newListMeasure()
	for i, count := range n.Starts[:len(r.offsets)] {
		offset := r.offsets[i] - first
		n.Offsets[i], n.Starts[i] = offset, m.size
		lo, hi, end, segments := r.unit.repeated(count, r.stride)
		m.add(offset, count*r.unit.Size, lo, hi, end, segments)
	}
	m.finish(n)
	return Plan{first, b.intern(n)}
}

// regular finds the nest of loops in runs that are unequal only because some
// of its iterations touch.
func (b *Builder) regular(r runs) (Plan, bool) {
	if !readsAlikeBackwards(r.counts) {
		return Plan{}, false
	}
	length, total := 0, 0
	for _, count := range r.counts {
		if length != 1 {
			length = arith.GCD(count, length)
		}
		total += count
	}
	if total/length > mergeRatio*len(r.counts) {
		return Plan{}, false
	}
	offsets := make([]int, 0, total/length)
	for i, count := range r.counts {
		for k := 0; k < count; k += length {
			offsets = append(offsets, r.offsets[i]+k*r.stride)
		}
	}
	rest, p := b.peelLoops(NewList(offsets, 1), b.Loop(length, r.stride, Plan{0, r.unit}))
	return p, rest.Len() == 1
}

// A listMeasure sums up a Ragged or a Seq, item by item.
type listMeasure struct {
	size, segments, lo, hi, end int
	minStep, maxStep            int
	descends                    bool
	last                        struct{ offset, lo, hi int }
}

func newListMeasure() listMeasure { return listMeasure{minStep: math.MaxInt, maxStep: math.MinInt} }

func (m *listMeasure) add(offset, size, lo, hi, end, segments int) {
	lo, hi = lo+offset, hi+offset
	if m.size > 0 {
		step := offset - m.last.offset
		m.minStep, m.maxStep = min(m.minStep, step), max(m.maxStep, step)
		if lo < m.last.lo || hi < m.last.hi {
			m.descends = true
		}
		if m.end == offset {
			segments--
		}
	}
	m.last.offset, m.last.lo, m.last.hi = offset, lo, hi
	m.lo, m.hi, m.end = min(m.lo, lo), max(m.hi, hi), offset+end
	m.size, m.segments = m.size+size, m.segments+segments
}

func (m *listMeasure) finish(n *Node) {
	n.Count, n.Size, n.Segments = len(n.Offsets), m.size, m.segments
	n.Lo, n.Hi, n.End = m.lo, m.hi, m.end
	n.MinStep, n.MaxStep, n.Ascending = m.minStep, m.maxStep, !m.descends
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

// Unrolled returns the turns of a nest of loops as the items of an index list, or nil if their offsets
// are not narrow.
func Unrolled(axes []Axis) *Items {
	offsets := []int{0}
	for _, axis := range slices.Backward(axes) {
		row := len(offsets)
		for i := 1; i < axis.Count; i++ {
			for _, offset := range offsets[:row] {
				offsets = append(offsets, offset+i*axis.Stride)
			}
		}
	}
	l := NewList(offsets, 1)
	if l.narrow == nil {
		return nil
	}
	return &Items{Narrow: l.narrow, MinStep: l.minStep, MaxStep: l.maxStep}
}
