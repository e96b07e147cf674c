package array

import (
	"cmp"
	"math"
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/index"
	"github.com/ddt/ddt/internal/pyliteral"
	"github.com/ddt/ddt/internal/tile"
)

// A Join says how arrays are put one after another along an axis.
type Join struct {
	Axis  int  // of the result; negative numbers count from the last
	Stack bool // the axis is a new one
	// As is the dtype of the result. If it is nil, the parts must have one, but for byte order.
	As         *dtype.DType
	Conversion ddt.Conversion
}

// Concat is NumPy's concatenate.
func Concat(axis int, parts []Array) Array { return Join{Axis: axis}.Of(parts) }

// Of joins the parts.
func (how Join) Of(parts []Array) Array {
	if len(parts) == 0 {
		return Failed(errs.Markf(ddt.ErrInvalid, "there are no arrays to join"))
	}
	for _, part := range parts {
		if part.node == nil {
			return part
		}
	}
	j, err := how.arrange(slices.Clone(parts))
	if err != nil {
		return Failed(err)
	}
	to := how.As
	if to == nil {
		to, err = CommonDType(parts)
	}
	s := scaling(how.Conversion)
	if err == nil {
		err = s.check(to, j.shape)
	}
	if err != nil {
		return Failed(err)
	}
	name := parts[0].name
	if len(parts) > 1 {
		name += " and what is joined to it"
	}
	return j.as(name, to, s)
}

// CommonDType returns the dtype of the parts, in the host's byte order if theirs differ.
// It does so also with the error that they differ in more than that.
func CommonDType(parts []Array) (*dtype.DType, error) {
	first := parts[0]
	common := first.DType()
	if slices.ContainsFunc(parts, func(a Array) bool { return a.DType().String() != common.String() }) {
		common = common.WithOrder(cpu.IsBigEndian)
	}
	for _, part := range parts {
		if !dtype.SameValues(part.DType(), common) {
			return common, errs.Markf(ddt.ErrMismatch, "%s holds %.200s, and %s holds %.200s",
				first.name, first.DType().Name(), part.name, part.DType().Name())
		}
	}
	return common, nil
}

// A joined node is its parts, one after another along an axis.
type joined struct {
	parts []Array
	ends  []int // of each part along the axis, in items
	axis  int
	shape []int
}

// arrange checks the shapes. The result is a node once [joined.as] has given the parts one dtype.
func (how Join) arrange(parts []Array) (*joined, error) {
	first := parts[0]
	axes := len(first.shape)
	if how.Stack {
		axes++
	}
	if axes == 0 {
		return nil, errs.Markf(ddt.ErrInvalid, "%s has no axis to join along", first.name)
	}
	if how.Axis < -axes || how.Axis >= axes {
		return nil, errs.Markf(ddt.ErrInvalid, "there is no axis %d among the %d of the result", how.Axis, axes)
	}
	j := &joined{parts: parts, axis: (how.Axis + axes) % axes}
	for i, part := range parts {
		if err := j.checkShape(first, part, how.Stack); err != nil {
			return nil, err
		}
		if how.Stack {
			part = part.selecting(false, func(s index.Selection) (index.Selection, error) { return s.NewAxis(j.axis), nil })
		}
		if part.node != nil && !part.DType().FillsRows(part.shape) {
			part = part.failToCut()
		}
		if part.node == nil {
			return nil, part.err
		}
		parts[i], j.shape = part, slices.Clone(part.node.form().shape)
		if j.shape[j.axis] > math.MaxInt-j.start(i) {
			return nil, errs.Markf(ddt.ErrOverflow, "the result is too large")
		}
		j.shape[j.axis] += j.start(i)
		j.ends = append(j.ends, j.shape[j.axis])
	}
	return j, nil
}

func (j *joined) checkShape(first, part Array, stack bool) error {
	want := first.Shape()
	if !stack && len(part.shape) == len(want) {
		want[j.axis] = part.shape[j.axis]
	}
	if slices.Equal(part.shape, want) {
		return nil
	}
	mismatch := errs.Markf(ddt.ErrMismatch, "%s has the shape %s, and %s has %s",
		first.name, pyliteral.FormatTuple(first.shape), part.name, pyliteral.FormatTuple(part.shape))
	if stack {
		return errs.Markf(mismatch, "%v; arrays that are stacked have one shape", mismatch)
	}
	return errs.Markf(mismatch, "%v; they may differ only along axis %d", mismatch, j.axis)
}

func (j *joined) start(part int) int {
	if part == 0 {
		return 0
	}
	return j.ends[part-1]
}

// as converts each part on its own, so that an error names the part.
func (j *joined) as(name string, to *dtype.DType, s scaling) Array {
	_, err := dtype.ArraySize(j.shape, to.Size())
	if err = cmp.Or(err, checkItemSize(to)); err != nil {
		return Failed(err)
	}
	result := *j
	result.parts = make([]Array, len(j.parts))
	for i, part := range j.parts {
		own := s
		if j.axis == len(j.shape)-1 {
			own = s.channels(j.start(i), j.ends[i]-j.start(i), 0)
		}
		result.parts[i] = part.as(to, own)
		if result.parts[i].node == nil {
			return result.parts[i]
		}
	}
	return Array{name: name}.with(&result)
}

func (j *joined) form() form { return form{j.parts[0].DType(), j.shape} }

// isEndToEnd reports whether each part is one run of the row-major order.
func (j *joined) isEndToEnd() bool { return tile.Count(j.shape[:j.axis]) == 1 }

// boxOf returns where a part lies.
func (j *joined) boxOf(part int) tile.Box {
	b := tile.Whole(j.parts[part].node.form().shape)
	b.Starts[j.axis] = j.start(part)
	return b
}

// storage is that of the part that is dearest to read in row-major order: the
// largest that lies otherwise, or else the largest.
func (j *joined) storage() storage {
	var dearest storage
	dearestWeight, itemSize := []int{-1}, 0
	for _, part := range j.parts {
		s := part.node.storage()
		weight := []int{0, tile.Count(s.shape)}
		if !part.IsRowMajor() && weight[1] > 0 {
			weight[0] = 1
		}
		itemSize = max(itemSize, s.itemSize)
		if slices.Compare(weight, dearestWeight) > 0 {
			dearest, dearestWeight = s, weight
		}
	}
	dearest.itemSize = itemSize
	return dearest
}

func (j *joined) read(w *worker, dst []byte, b tile.Box) error {
	// The tile is rows, and each part has a stretch of every row.
	rows, step := tile.Count(b.Sizes[:j.axis]), tile.Count(b.Sizes[j.axis+1:])*j.form().dtype.Size()
	lo, hi := b.Starts[j.axis], b.Starts[j.axis]+b.Sizes[j.axis]
	piece := tile.Box{Starts: slices.Clone(b.Starts), Sizes: slices.Clone(b.Sizes)}
	for at := lo; at < hi; {
		i, _ := slices.BinarySearch(j.ends, at+1)
		n := min(j.ends[i], hi) - at
		piece.Starts[j.axis], piece.Sizes[j.axis] = at-j.start(i), n
		err := readRows(w, dst[(at-lo)*step:], j.parts[i].node, piece, rows, n*step, (hi-lo)*step)
		if err != nil {
			return err
		}
		at += n
	}
	return nil
}

// readRows reads a box into rows of a length that begin a stride apart.
func readRows(w *worker, dst []byte, n node, b tile.Box, rows, length, stride int) error {
	if rows == 1 || length == stride {
		return n.read(w, dst[:rows*length], b)
	}
	items := w.take(rows * length)
	defer w.give(items)
	if err := n.read(w, items, b); err != nil {
		return err
	}
	v, _ := ddt.Bind(dst, ddt.Vector(rows, length, stride, ddt.Byte), 1) // A View carries the error of its Bind.
	_, err := v.Unpack(items)
	return err
}
