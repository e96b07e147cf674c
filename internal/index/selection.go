package index

import (
	"fmt"
	"slices"

	"github.com/ddt/ddt"
)

// A Selection is some of the elements of an array, as an array of their own.
type Selection struct {
	offset int // of the first element, in bytes
	axes   []axis
}

// An axis has count positions, stride bytes apart. If they are listed, stride is
// that of the axis which they were picked from.
type axis struct {
	count, stride int
	listed        []int // byte offsets
}

// Whole selects all of a dense array, whose size in bytes must fit in an int.
func Whole(shape []int, order ddt.Order, itemSize int) Selection {
	axes := make([]axis, len(shape))
	stride := itemSize
	for i := range shape {
		if order == ddt.RowMajor {
			i = len(shape) - 1 - i
		}
		axes[i] = axis{count: shape[i], stride: stride}
		stride *= shape[i]
	}
	return Selection{axes: axes}
}

// Apply selects from an array that has no listed axis, as NumPy does.
func (ix Index) Apply(array Selection) (Selection, error) {
	indexed := ix.count(position, span, list)
	if indexed > len(array.axes) {
		return Selection{}, ix.tooLong(indexed, len(array.axes))
	}
	s := Selection{offset: array.offset}
	next, listAxis := 0, 0
	for _, t := range ix {
		switch t.kind {
		case newAxis:
			s.axes = append(s.axes, axis{count: 1})
		case ellipsis:
			skipped := array.axes[next:][:len(array.axes)-indexed]
			s.axes = append(s.axes, skipped...)
			next += len(skipped)
		case span:
			first, cut := t.cut(Axis{array.axes[next].count, array.axes[next].stride})
			s.offset, s.axes = s.offset+first, append(s.axes, axis{count: cut.Count, stride: cut.Stride})
			next++
		case position, list:
			offsets, err := t.offsets(next, array.axes[next])
			if err != nil {
				return Selection{}, err
			}
			if next++; t.kind == position {
				s.offset += offsets[0]
				continue
			}
			listAxis = len(s.axes)
			s.axes = append(s.axes, axis{count: len(offsets), stride: array.axes[next-1].stride, listed: offsets})
		}
	}
	s.axes = append(s.axes, array.axes[next:]...)
	if ix.listGoesFirst() {
		moved := s.axes[listAxis]
		s.axes = slices.Insert(slices.Delete(s.axes, listAxis, listAxis+1), 0, moved)
	}
	return s, nil
}

func (ix Index) tooLong(indexed, axes int) error {
	hint := ""
	if axes > 0 && ix.count(position) == len(ix) {
		hint = "; a list on its own takes double brackets, as in [[3, 1, 2]]"
	}
	return fmt.Errorf("too many indices: the array is %d-dimensional, but %d were indexed%s", axes, indexed, hint)
}

// listGoesFirst applies NumPy's rule that beside a list, integers are advanced
// indices too, and that their axis comes first unless they all stand together.
func (ix Index) listGoesFirst() bool {
	first := slices.IndexFunc(ix, func(t term) bool { return t.kind == position || t.kind == list })
	return ix.count(list) > 0 && ix[first:][:ix.count(position, list)].count(span, newAxis, ellipsis) > 0
}

func (t term) offsets(number int, a axis) ([]int, error) {
	offsets := make([]int, len(t.positions))
	for i, p := range t.positions {
		if p < -a.count || p >= a.count {
			return nil, inEntry(i, len(offsets), fmt.Errorf("%d is out of bounds for axis %d, of size %d", p, number, a.count))
		}
		if p < 0 {
			p += a.count
		}
		offsets[i] = p * a.stride
	}
	return offsets, nil
}

// cut applies a slice by Python's rules, and returns the offset of its start.
func (s slice) cut(a Axis) (offset int, cut Axis) {
	lowest, highest, direction := 0, a.Count, 1
	if s.step < 0 {
		lowest, highest, direction = -1, a.Count-1, -1
	}
	clamp := func(end int) int {
		if end < 0 {
			return max(end+a.Count, lowest)
		}
		return min(end, highest)
	}
	start, stop := clamp(s.start), clamp(s.stop)
	if (stop-start)*direction <= 0 {
		return 0, Axis{}
	}
	cut.Count = stop - start
	if s.step != 1 {
		cut.Count = (stop-start-direction)/s.step + 1
	}
	if cut.Count > 1 {
		cut.Stride = s.step * a.Stride
	}
	return start * a.Stride, cut
}

// Transpose makes axis order[i] of s axis i. Negative numbers count from the end.
func (s Selection) Transpose(order []int) (Selection, error) {
	n := len(s.axes)
	if len(order) != n {
		return Selection{}, fmt.Errorf("it names %d axes, but the slice has %d", len(order), n)
	}
	axes, taken := make([]axis, n), make([]bool, n)
	for i, from := range order {
		if from < -n || from >= n {
			return Selection{}, fmt.Errorf("there is no axis %d among the %d of the slice", from, n)
		}
		if from = (from + n) % n; taken[from] {
			return Selection{}, fmt.Errorf("axis %d is named twice", from)
		}
		axes[i], taken[from] = s.axes[from], true
	}
	return Selection{s.offset, axes}, nil
}

// Shape returns the length of each axis.
func (s Selection) Shape() []int {
	shape := make([]int, len(s.axes))
	for i, a := range s.axes {
		shape[i] = a.count
	}
	return shape
}

// Type lays item over each selected element, in row-major order. Displacement 0
// is the start of the whole array.
func (s Selection) Type(item *ddt.Type) *ddt.Type {
	if slices.Contains(s.Shape(), 0) {
		return ddt.Contiguous(0, item)
	}
	t := item
	for _, a := range slices.Backward(s.axes) {
		if a.listed != nil {
			t = ddt.HIndexedBlock(1, a.listed, t)
		} else {
			t = ddt.HVector(a.count, 1, a.stride, t)
		}
	}
	return ddt.HIndexedBlock(1, []int{s.offset}, t)
}
