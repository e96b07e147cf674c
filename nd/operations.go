package nd

import (
	"cmp"
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/errs"
)

// Copy stores each element of src in its place in dst, which must have the same shape.
func Copy[E any](dst, src Array[E]) error {
	count, same := sameShape(&dst.geometry, &src.geometry)
	if !same {
		return mismatch(&dst.geometry, &src.geometry, 0)
	}
	copyElements(&dst, &src, count)
	return nil
}

// Fill stores value in each element of dst.
func Fill[E any](dst Array[E], value E) error {
	if !dst.valid {
		return dst.err()
	}
	src := Array[E]{data: []E{value}}
	repeated, count := src.newAxes(int(dst.rank)), 1
	for i, a := range dst.axes() {
		repeated[i].count = a.count
		count *= a.count
	}
	copyElements(&dst, &src, count)
	return nil
}

// Concat copies srcs into dst, one after the other along an axis. Their lengths on that
// axis must add up to that of dst, and their other axes be those of dst. A negative axis
// counts from the last.
func Concat[E any](dst Array[E], axis int, srcs ...Array[E]) error {
	axis, err := checkConcat(&dst, axis, srcs)
	if err != nil || dst.count() == 0 || sizeOf[E]() == 0 {
		return err
	}
	// A source must not be overwritten before its turn. The first has none before it.
	var saved []Array[E]
	for i := 1; i < len(srcs); i++ {
		if srcs[i].count() > 0 && overlap(&dst, &srcs[i]) {
			if saved == nil {
				saved = slices.Clone(srcs)
			}
			saved[i] = srcs[i].snapshot()
		}
	}
	if saved != nil {
		srcs = saved
	}

	part := Array[E]{data: dst.data}
	part.offset = dst.offset
	axes := part.newAxes(int(dst.rank))
	copy(axes, dst.axes())
	for i := range srcs {
		axes[axis].count = srcs[i].axes()[axis].count
		copyElements(&part, &srcs[i], part.count())
		part.offset += axes[axis].count * axes[axis].stride
	}
	return nil
}

// checkConcat returns the axis, counted from the first.
func checkConcat[E any](dst *Array[E], axis int, srcs []Array[E]) (int, error) {
	if !dst.valid {
		return 0, dst.err()
	}
	to := dst.axes()
	if axis < -len(to) || axis >= len(to) {
		return 0, errs.Errorf(ddt.ErrInvalid, "there is no axis %d in the destination %v", axis, dst.shape())
	}
	if axis < 0 {
		axis += len(to)
	}
	room := to[axis].count
	for i := range srcs {
		if !srcs[i].valid {
			return 0, srcs[i].err()
		}
		from := srcs[i].axes()
		if len(from) != len(to) || !sameCounts(to[:axis], from[:axis]) || !sameCounts(to[axis+1:], from[axis+1:]) {
			return 0, errs.Errorf(ddt.ErrMismatch, "source %d is %v and the destination %v; only axis %d may differ",
				i, srcs[i].shape(), dst.shape(), axis)
		}
		room = max(room-from[axis].count, -1)
	}
	if room != 0 {
		var shapes [][]int
		for i := range srcs {
			shapes = append(shapes, srcs[i].shape())
		}
		return 0, errs.Errorf(ddt.ErrMismatch, "the sources %v do not add up to the destination %v on axis %d",
			shapes, dst.shape(), axis)
	}
	return axis, nil
}

// Accumulate combines each element of src into its place in dst, which must have the same
// shape. Where dst is broadcast, all the elements that meet in one place are combined into
// it, in row-major order: that is a reduction over those axes.
func Accumulate[E any](dst, src Array[E], op ddt.Op) error {
	count, same := sameShape(&dst.geometry, &src.geometry)
	switch {
	case !same:
		return mismatch(&dst.geometry, &src.geometry, 0)
	case !elem.Op(op).Valid():
		return errs.Errorf(ddt.ErrInvalid, "there is no operation %d", op)
	case op == ddt.Replace:
		return Copy(dst, src)
	}
	return compute(&dst, &src, count, op, nil)
}

// Convert stores the value of each element of src in its place in dst, which must have the
// same shape. It rounds as [ddt.Convert] does, and a value that D cannot hold is [ddt.ErrRange].
// Structs and Go arrays convert number by number.
func Convert[D, S any](dst Array[D], src Array[S]) error { return ConvertWith(dst, src, Conversion{}) }

// A Conversion says what [ConvertWith] does to values on their way. The zero Conversion
// is [Convert].
type Conversion struct {
	// Each value x becomes x*Scale + Offset, in the arithmetic of [ddt.Conversion]. Each is
	// broadcast to the shape of dst, and must be finite. The zero Array leaves the step out.
	Scale, Offset Array[float64]
	// Saturate clamps a value that is out of range, where it would be an error.
	Saturate bool
}

// ConvertWith is [Convert] with a scale, an offset or saturation.
func ConvertWith[D, S any](dst Array[D], src Array[S], c Conversion) error {
	count, same := sameShape(&dst.geometry, &src.geometry)
	if !same {
		return mismatch(&dst.geometry, &src.geometry, 0)
	}
	if err := cmp.Or(spread("Scale", &c.Scale, &dst.geometry), spread("Offset", &c.Offset, &dst.geometry)); err != nil {
		return err
	}
	return compute(&dst, &src, count, ddt.Replace, &c)
}

// spread broadcasts a, in place, to the shape of dst. It leaves the zero Array alone.
func spread(name string, a *Array[float64], dst *geometry) error {
	switch {
	case !a.valid && a.rare != nil:
		return errs.At(name, a.err())
	case a.valid && !a.stretch(dst.axes()):
		return errs.Errorf(ddt.ErrMismatch, "%s has the shape %v, which does not broadcast to the destination %v",
			name, a.shape(), dst.shape())
	}
	return nil
}

// sameShape reports whether two arrays are valid and have one shape, and of how many elements.
func sameShape(dst, src *geometry) (count int, same bool) {
	if !dst.valid || !src.valid || dst.rank != src.rank {
		return 0, false
	}
	count = 1
	from := src.axes()
	for i, a := range dst.axes() {
		if a.count != from[i].count {
			return 0, false
		}
		count *= a.count
	}
	return count, true
}

func sameCounts(a, b []axis) bool {
	return slices.EqualFunc(a, b, func(x, y axis) bool { return x.count == y.count })
}

// mismatch returns the error that either array carries, or else describes how their shapes
// differ from an axis on.
func mismatch(dst, src *geometry, firstAxis int) error {
	if !dst.valid || !src.valid {
		return cmp.Or(dst.err(), src.err())
	}
	to, from := dst.shape(), src.shape()
	if len(to) != len(from) {
		return errs.Errorf(ddt.ErrMismatch, "the destination has the %d axes %v, and the source the %d axes %v",
			len(to), to, len(from), from)
	}
	i := firstAxis
	for to[i] == from[i] {
		i++
	}
	return errs.Errorf(ddt.ErrMismatch, "axis %d has length %d in the destination %v, and %d in the source %v",
		i, to[i], to, from[i], from)
}
