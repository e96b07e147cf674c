package index

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Box returns the part of s that has the given sizes and begins at starts.
func (s Selection) Box(starts, sizes []int) Selection {
	s.axes = slices.Clone(s.axes)
	for i := range s.axes {
		a := &s.axes[i]
		if a.count = sizes[i]; a.listed != nil {
			a.listed = a.listed[starts[i]:][:sizes[i]]
		} else {
			s.offset += starts[i] * a.stride
		}
	}
	return s
}

// Nest selects inner within each element of s, offset bytes on. Its axes come last.
func (s Selection) Nest(offset int, inner Selection) Selection {
	return Selection{s.offset + offset + inner.offset, slices.Concat(s.axes, inner.axes)}
}

// NewAxis inserts an axis of length 1.
func (s Selection) NewAxis(at int) Selection {
	return Selection{s.offset, slices.Insert(slices.Clone(s.axes), at, axis{count: 1})}
}

// Broadcast repeats s to fill a shape, by the rules of NumPy's assignment, and
// reports whether it can.
func (s Selection) Broadcast(shape []int) (Selection, bool) {
	axes := slices.Repeat([]axis{{count: 1}}, max(len(shape)-len(s.axes), 0))
	axes = append(axes, s.axes...)
	extra := len(axes) - len(shape)
	for i, a := range axes {
		count := 1
		if i >= extra {
			count = shape[i-extra]
		}
		switch a.count {
		case 1:
			s.offset, axes[i] = s.offset+a.at(0), axis{count: count}
		case count:
		default:
			return Selection{}, false
		}
	}
	return Selection{s.offset, axes[extra:]}, true
}

// Edges keeps the first n and the last n positions of each axis.
func (s Selection) Edges(n int) Selection {
	s.axes = slices.Clone(s.axes)
	for i, a := range s.axes {
		if a.count <= 2*n {
			continue
		}
		kept := make([]int, 2*n)
		for k := range n {
			kept[k], kept[n+k] = a.at(k), a.at(a.count-n+k)
		}
		s.axes[i] = axis{2 * n, a.stride, kept}
	}
	return s
}

// Every keeps each step-th position of each axis.
func (s Selection) Every(steps []int) Selection {
	s.axes = slices.Clone(s.axes)
	for i, a := range s.axes {
		thinned := axis{count: (a.count + steps[i] - 1) / steps[i], stride: a.stride * steps[i]}
		for k := 0; k < len(a.listed); k += steps[i] {
			thinned.listed = append(thinned.listed, a.listed[k])
		}
		s.axes[i] = thinned
	}
	return s
}

func (a axis) at(position int) int {
	if a.listed != nil {
		return a.listed[position]
	}
	return position * a.stride
}

// Offset returns where the element at an index lies, in bytes.
func (s Selection) Offset(index []int) int {
	offset := s.offset
	for i, a := range s.axes {
		offset += a.at(index[i])
	}
	return offset
}

// Contiguous reports whether the elements lie side by side in row-major order, and
// where they begin.
func (s Selection) Contiguous(itemSize int) (offset int, ok bool) {
	for _, a := range slices.Backward(s.axes) {
		if a.count == 0 || a.count > 1 && (a.listed != nil || a.stride != itemSize) {
			return 0, false
		}
		itemSize *= a.count
	}
	return s.Offset(make([]int, len(s.axes))), true
}

// StorageOrder lists the axes from the longest stride to the shortest.
func (s Selection) StorageOrder() []int {
	order := make([]int, len(s.axes))
	for i := range order {
		order[i] = i
	}
	// An axis that goes nowhere counts as the outermost.
	distance := func(i int) uint {
		stride := s.axes[i].stride
		return uint(max(stride, -stride) - 1)
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(distance(j), distance(i)) })
	return order
}

// Unravel returns the index of the n-th element of a row-major array.
func Unravel(n int, shape []int) []int {
	index := make([]int, len(shape))
	for i, size := range slices.Backward(shape) {
		n, index[i] = n/size, n%size
	}
	return index
}

// Format writes an index as it is typed: [1, 2, 3].
func Format(index []int) string { return strings.ReplaceAll(fmt.Sprint(index), " ", ", ") }
