package plan

import (
	"math"
	"slices"

	"github.com/ddt/ddt/internal/arith"
)

// A List is the displacements of an index list. Such lists change at every step
// of a simulation, so one pass copies and measures it, in the form that the
// kernels read; a Type and all its plans then share that copy.
type List struct {
	// Min and Max bound the displacements as they were given.
	Min, Max int

	first, scale     int
	minStep, maxStep int     // as given
	narrow           []int32 // bytes from the first, if they fit
	given            []int   // otherwise
}

// NewList copies displacements that count scale bytes each.
func NewList(displs []int, scale int) *List {
	l := new(List)
	l.Set(displs, scale)
	return l
}

// Set is NewList for a List that is part of another value.
func (l *List) Set(displs []int, scale int) {
	if len(displs) == 0 {
		return
	}
	narrow := make([]int32, len(displs))
	first := displs[0]
	lo, hi, previous := first, first, first
	minStep, maxStep := math.MaxInt, math.MinInt
	for i := 1; i < len(displs); i++ {
		disp := displs[i]
		narrow[i] = int32((disp - first) * scale)
		lo, hi = min(lo, disp), max(hi, disp)
		minStep, maxStep = min(minStep, disp-previous), max(maxStep, disp-previous)
		previous = disp
	}
	*l = List{Min: lo, Max: hi, first: first, scale: scale, minStep: minStep, maxStep: maxStep, narrow: narrow}
	if scale == 0 || uint(hi-lo) > math.MaxInt32/uint(arith.Abs(scale)) {
		l.narrow, l.given = nil, slices.Clone(displs)
	}
}

// Len returns the number of displacements.
func (l *List) Len() int { return len(l.narrow) + len(l.given) }

// Displs returns the displacements as they were given, in a new slice.
func (l *List) Displs() []int {
	displs := append(make([]int, 0, l.Len()), l.given...)
	for _, offset := range l.narrow {
		displs = append(displs, l.first+int(offset)/l.scale)
	}
	return displs
}

// offset returns the bytes from the first displacement to the i-th.
func (l *List) offset(i int) int {
	if l.narrow != nil {
		return int(l.narrow[i])
	}
	return (l.given[i] - l.first) * l.scale
}

// inBytes scales a pair of bounds, which a negative scale swaps.
func (l *List) inBytes(lo, hi int) (int, int) {
	return min(lo*l.scale, hi*l.scale), max(lo*l.scale, hi*l.scale)
}

// fill makes n the Index of child at each displacement. There are at least two.
func (l *List) fill(n, child *Node) *Node {
	count := l.Len()
	*n = Node{Kind: Index, Elem: child.Elem, Count: count, Size: count * child.Size, Child: child}
	n.Items = &Items{Narrow: l.narrow, Pitch: l.scale}
	if l.narrow == nil {
		n.Offsets = make([]int, count)
		for i := range n.Offsets {
			n.Offsets[i] = l.offset(i)
		}
	}
	lo, hi := l.inBytes(l.Min-l.first, l.Max-l.first)
	n.Lo, n.Hi, n.End = lo+child.Lo, hi+child.Hi, l.offset(count-1)+child.End
	n.MinStep, n.MaxStep = l.inBytes(l.minStep, l.maxStep)
	n.Ascending, n.Segments = n.MinStep >= 0, count*child.Segments
	if n.MinStep <= child.End && child.End <= n.MaxStep {
		n.Segments -= countSteps(n.Narrow, int32(child.End)) + countSteps(n.Offsets, child.End)
	}
	return n
}

func countSteps[T int32 | int](offsets []T, step T) int {
	count := 0
	for i := 1; i < len(offsets); i++ {
		hit := 0
		if offsets[i]-offsets[i-1] == step {
			hit = 1
		}
		count += hit
	}
	return count
}
