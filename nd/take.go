package nd

import (
	"cmp"
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/move"
	"github.com/ddt/ddt/internal/nest"
)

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
	switch width := shortRows(&src, &dst, &dst, indices); width {
	case 0:
		return moveRows(nest.Src, engine.Operation{}, &dst, &src, indices)
	case 1:
		kernel.TakeWords(&dst.data[dst.offset], &src.data[src.offset], indices)
	default:
		kernel.TakeRows(&dst.data[dst.offset], &src.data[src.offset], width, indices)
	}
	return nil
}

// Put does dst[indices[k]] = src[k] on the first axis, as the reverse of [Take].
// Of indices that repeat, the last wins.
func Put[E any, I Integer](dst, src Array[E], indices []I) error {
	switch width := shortRows(&dst, &src, &dst, indices); width {
	case 0:
		return moveRows(nest.Dst, engine.Operation{}, &dst, &src, indices)
	case 1:
		kernel.PutWords(&dst.data[dst.offset], &src.data[src.offset], indices)
	default:
		kernel.PutRows(&dst.data[dst.offset], &src.data[src.offset], width, indices)
	}
	return nil
}

// AddAt does dst[indices[k]] += src[k] on the first axis, in the order of the indices,
// which may repeat. It is NumPy's add.at.
func AddAt[E Number, I Integer](dst, src Array[E], indices []I) error {
	switch width := shortRows(&dst, &src, &dst, indices); {
	// The 8- and 16-bit floats are integers to Go's + operator.
	case width == 0 || sizeOf[E]() <= 2 && elem.Floats.Has(itemOf[E, E](ddt.Sum).fields[0].To):
		return moveRows(nest.Dst, engine.Computing(elem.Sum), &dst, &src, indices)
	case width == 1:
		kernel.AddWords(&dst.data[dst.offset], &src.data[src.offset], indices)
	default:
		kernel.AddRows(&dst.data[dst.offset], &src.data[src.offset], width, indices)
	}
	return nil
}

// shortRows returns the elements of a row, if a call is sound and moves a few small ones at a time between plain
// slices, and otherwise 0. A pass that turned the indices into offsets would cost as much as the move. dst is
// one of the two arrays.
func shortRows[E any, I Integer](table, sequence, dst *Array[E], indices []I) int {
	const longList = 4096 // from which the engine gains by prefetching
	width := table.width()
	if width == 0 || width > kernel.MaxWidth || width > 1 && len(indices) > longList || uint(width*sizeOf[E]()-1) >= 32 ||
		table.rank != sequence.rank || sequence.width() != width || sequence.inline[0].count != len(indices) ||
		len(indices) == 0 || len(table.data) == 0 || shareMemory(table.data, sequence.data) || shareMemory(dst.data, indices) ||
		kernel.FirstOutside(engine.Kernels(), indices, table.inline[0].count) >= 0 {
		return 0
	}
	return width
}

// width returns the elements of a row, if g is a vector or a matrix without gaps, and otherwise 0.
func (g *geometry) width() int {
	switch rows, row := g.inline[0], g.inline[1]; {
	case g.valid && g.rank == 1 && rows.stride == 1:
		return 1
	case g.valid && g.rank == 2 && rows.stride == row.count && (row.stride == 1 || row.count == 1):
		return row.count
	}
	return 0
}

// moveRows takes rows from a table on one side, or puts or adds them there.
func moveRows[E any, I Integer](side nest.Side, op engine.Operation, dst, src *Array[E], indices []I) error {
	table, sequence := dst, src
	if side == nest.Src {
		table, sequence = src, dst
	}
	if err := checkRows(side, &dst.geometry, &src.geometry, len(indices)); err != nil {
		return err
	}
	rows := table.axes()[0].count
	if k := kernel.FirstOutside(engine.Kernels(), indices, rows); k >= 0 {
		return errs.Errorf(ddt.ErrBounds, "indices[%d] is %d, outside axis 0, of length %d", k, indices[k], rows)
	}
	switch {
	case sequence.count() == 0 || sizeOf[E]() == 0:
		return nil
	case !overlap(dst, src) && !shareMemory(dst.data, indices):
	case side == nest.Src:
		taken := New[E](dst.shape()...)
		return cmp.Or(Take(taken, *src, indices), Copy(*dst, taken))
	default:
		saved := src.snapshot()
		return moveRows(side, op, dst, &saved, slices.Clone(indices))
	}
	var room nest.Room
	var n move.Nest
	state(&n, &room, dst, src)
	n.Op, n.Fields = op.Op, n.Fields[:1]
	n.Fields[0].Count = sizeOf[E]()
	if op.Op != elem.Replace {
		n.Fields[0] = itemOf[E, E](ddt.Op(op.Op)).fields[0] // A Number has one.
	}
	engine.RunIndexed(&n.Problem, n.At, side, rows, indices, op.Arithmetic)
	return nil
}

// checkRows fails unless the rows of both arrays have one shape, and the sequence has count of them.
func checkRows(table nest.Side, dst, src *geometry, count int) error {
	switch {
	case !dst.valid || !src.valid:
		return cmp.Or(dst.err(), src.err())
	case dst.rank == 0 || src.rank == 0:
		return errs.Errorf(ddt.ErrMismatch,
			"the indices are for axis 0, and of the destination %v and the source %v one has no axes", dst.shape(), src.shape())
	case !sameCounts(dst.axes()[1:], src.axes()[1:]):
		return mismatch(dst, src, 1)
	}
	sequence, name := src, "source"
	if table == nest.Src {
		sequence, name = dst, "destination"
	}
	if rows := sequence.axes()[0].count; rows != count {
		return errs.Errorf(ddt.ErrMismatch, "axis 0 of the %s %v has length %d, and there are %d indices",
			name, sequence.shape(), rows, count)
	}
	return nil
}
