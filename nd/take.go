package nd

import (
	"cmp"
	"reflect"
	"slices"
	"unsafe"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/kernel"
)

// Invariant of unsafe in this file: a row is reached only by an index that has been checked,
// in a list that the call does not write to.
//
// The array that the indices point into is the table. The other is the sequence, which has
// a row for each index.

// Integer is the types that indices may have.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// Number is the types that [AddAt] can add.
type Number interface {
	Integer | ~float32 | ~float64 | ~complex64 | ~complex128
}

// Take does dst[k] = src[indices[k]] on the first axis. dst has a row for each index,
// and its other axes are those of src. A negative index is an error.
func Take[E any, I Integer](dst, src Array[E], indices []I) error {
	if areNumbers(&src, &dst, &dst, indices) {
		kernel.TakeWords(&dst.data[dst.offset], &src.data[src.offset], indices)
		return nil
	}
	return moveRows(kernel.Pack, ddt.Replace, &dst, &src, indices)
}

// Put does dst[indices[k]] = src[k] on the first axis, as the reverse of [Take].
// Of indices that repeat, the last wins.
func Put[E any, I Integer](dst, src Array[E], indices []I) error {
	if areNumbers(&dst, &src, &dst, indices) {
		kernel.PutWords(&dst.data[dst.offset], &src.data[src.offset], indices)
		return nil
	}
	return moveRows(kernel.Unpack, ddt.Replace, &dst, &src, indices)
}

// AddAt does dst[indices[k]] += src[k] on the first axis, in the order of the indices,
// which may repeat. It is NumPy's add.at.
func AddAt[E Number, I Integer](dst, src Array[E], indices []I) error {
	// The 8- and 16-bit floats are integers to Go's + operator.
	if sizeOf[E]() > 2 && areNumbers(&dst, &src, &dst, indices) {
		addNumbers(&dst.data[dst.offset], &src.data[src.offset], indices)
		return nil
	}
	return moveRows(kernel.Unpack, ddt.Sum, &dst, &src, indices)
}

// shortList is the length up to which the checks of a call are a large part of it.
const shortList = 4096

// areNumbers reports whether a call is sound, and moves a short list of single, small elements between
// plain slices. dst is one of the two.
func areNumbers[E any, I Integer](table, sequence, dst *Array[E], indices []I) bool {
	return sizeOf[E]() <= 16 && uint(len(indices)-1) < shortList && table.rank == sequence.rank && table.isColumn() && sequence.isColumn() &&
		sequence.inline[0].count == len(indices) && len(table.data)*sizeOf[E]() > 0 && !shareMemory(table.data, sequence.data) &&
		!shareMemory(dst.data, indices) && kernel.FirstOutside(indices, table.inline[0].count) < 0
}

// isColumn reports whether each row of g is one element, next to that of the row before.
func (g *geometry) isColumn() bool {
	return g.valid && g.inline[0].stride == 1 && (g.rank == 1 || g.rank == 2 && g.inline[1].count == 1)
}

// addends holds the elements that kernels add. The zero Elem is none of them.
var addends = [reflect.Complex128 + 1]elem.Elem{
	reflect.Int32: elem.Int32, reflect.Uint32: elem.Int32, reflect.Int64: elem.Int64, reflect.Uint64: elem.Int64,
	reflect.Float32: elem.Float32, reflect.Float64: elem.Float64, reflect.Complex64: elem.Float32, reflect.Complex128: elem.Float64,
}

func addDense[E Number, I Integer](r *kernel.Rows, indices []I) {
	table, sequence, tableStep, step, size := r.Table, r.Sequence, r.TableStep, r.SequenceStep, r.Size
	if each := sizeOf[E](); size == each && step == each && tableStep == each {
		addNumbers((*E)(table), (*E)(sequence), indices)
		return
	}
	for k, i := range indices {
		to, from := unsafe.Add(table, int(i)*tableStep), unsafe.Add(sequence, k*step)
		for at := 0; at < size; at += sizeOf[E]() {
			*(*E)(unsafe.Add(to, at)) += *(*E)(unsafe.Add(from, at))
		}
	}
}

// addNumbers is unrolled to win back the pass that checked the indices.
func addNumbers[E Number, I Integer](table, sequence *E, indices []I) {
	k := 0
	for ; k < len(indices)-3; k += 4 {
		from, i := (*[4]E)(unsafe.Pointer(kernel.Nth(sequence, k))), (*[4]I)(unsafe.Pointer(&indices[k]))
		*kernel.Nth(table, i[0]) += from[0]
		*kernel.Nth(table, i[1]) += from[1]
		*kernel.Nth(table, i[2]) += from[2]
		*kernel.Nth(table, i[3]) += from[3]
	}
	for ; k < len(indices); k++ {
		*kernel.Nth(table, indices[k]) += *kernel.Nth(sequence, k)
	}
}

// addRows adds dense rows of an element, and reports whether it has a loop for that one.
func addRows[I Integer](item *ddt.Type, r *kernel.Rows, indices []I) bool {
	switch item {
	case ddt.Int8, ddt.Uint8:
		addDense[uint8](r, indices)
	case ddt.Int16, ddt.Uint16:
		addDense[uint16](r, indices)
	case ddt.Int32, ddt.Uint32:
		addDense[uint32](r, indices)
	case ddt.Int64, ddt.Uint64:
		addDense[uint64](r, indices)
	case ddt.Float32, ddt.Complex64:
		addDense[float32](r, indices)
	case ddt.Float64, ddt.Complex128:
		addDense[float64](r, indices)
	default:
		return false
	}
	return true
}

// moveRows takes rows from the table (Pack), or puts or adds them there (Unpack).
func moveRows[E any, I Integer](dir kernel.Direction, op ddt.Op, dst, src *Array[E], indices []I) error {
	var s selectedRows
	switch err := selectRows(&s, dir, dst, src, indices); {
	case err != nil || s.Size == 0:
		return err
	case s.overlaps && dir == kernel.Pack:
		taken := New[E](dst.shape()...)
		return cmp.Or(Take(taken, *src, indices), Copy(*dst, taken))
	case s.overlaps:
		saved := src.snapshot()
		return moveRows(dir, op, dst, &saved, slices.Clone(indices))
	case !s.dense:
	case op == ddt.Replace:
		kernel.CopyRows(dir, &s.Rows, indices)
		return nil
	case kernel.AddRows(addends[reflect.TypeFor[E]().Kind()], &s.Rows, indices),
		addRows(elementOf[E]().typed, &s.Rows, indices):
		return nil
	}
	to, from := dst.firstRow(), src.firstRow()
	for k, i := range indices {
		d, s := int(i), k
		if dir == kernel.Pack {
			d, s = s, d
		}
		to.offset, from.offset = dst.offset+d*dst.axes()[0].stride, src.offset+s*src.axes()[0].stride
		if err := move(&to, &from, to.count(), &operation{op: op}); err != nil {
			return err
		}
	}
	return nil
}

func (a *Array[E]) firstRow() (row Array[E]) {
	row.data, row.offset = a.data, a.offset
	copy(row.newAxes(int(a.rank)-1), a.axes()[1:])
	return row
}

// selectedRows is a call that has passed its checks. Its Size is 0 if it has nothing to move.
type selectedRows struct {
	kernel.Rows
	dense bool // each row is one block, on both sides
	// overlaps says that the destination may share memory with the source or the indices.
	overlaps bool
}

func selectRows[E any, I Integer](s *selectedRows, dir kernel.Direction, dst, src *Array[E], indices []I) error {
	if !dst.valid || !src.valid {
		return cmp.Or(dst.err(), src.err())
	}
	if dst.rank == 0 || src.rank == 0 {
		return errs.Errorf(ddt.ErrMismatch, "the indices are for axis 0, and of the destination %v and the source %v one has no axes",
			dst.shape(), src.shape())
	}
	table, sequence, name := dst, src, "source"
	if dir == kernel.Pack {
		table, sequence, name = src, dst, "destination"
	}
	tableAxes, sequenceAxes, size := table.axes(), sequence.axes(), sizeOf[E]()
	if len(tableAxes) != len(sequenceAxes) {
		return mismatch(&dst.geometry, &src.geometry, 1)
	}
	width, dense := 1, true
	for i := len(tableAxes) - 1; i > 0; i-- {
		a, b := tableAxes[i], sequenceAxes[i]
		if a.count != b.count {
			return mismatch(&dst.geometry, &src.geometry, 1)
		}
		width, dense = width*a.count, dense && (a.stride == width && b.stride == width || a.count == 1)
	}
	if rows := sequenceAxes[0].count; rows != len(indices) {
		return errs.Errorf(ddt.ErrMismatch, "axis 0 of the %s %v has length %d, and there are %d indices",
			name, sequence.shape(), rows, len(indices))
	}
	if k := kernel.FirstOutside(indices, tableAxes[0].count); k >= 0 {
		return errs.Errorf(ddt.ErrBounds, "indices[%d] is %d, outside axis 0, of length %d", k, indices[k], tableAxes[0].count)
	}
	if len(indices) == 0 || width*size == 0 {
		return nil
	}

	s.Table, s.TableStep = kernel.NoEscape(table.first()), tableAxes[0].stride*size
	s.Sequence, s.SequenceStep = kernel.NoEscape(sequence.first()), sequenceAxes[0].stride*size
	s.Size, s.Span, s.dense = width*size, len(table.data)*size, dense
	s.overlaps = overlap(dst, src) || shareMemory(dst.data, indices)
	return nil
}
