package nd

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/index"
)

// The methods in this file turn a geometry into another view of the same memory, or into an error.

func (g *geometry) window(starts, sizes []int) {
	if !g.valid {
		return
	}
	old := g.axes()
	if len(starts) != len(old) || len(sizes) != len(old) {
		g.fail(errs.Errorf(ddt.ErrInvalid, "the array has %d axes, and the window %d starts and %d sizes",
			len(old), len(starts), len(sizes)))
		return
	}
	axes, offset := g.newAxes(len(old)), g.offset
	for i, a := range old {
		if starts[i] < 0 || sizes[i] < 0 || starts[i] > a.count-sizes[i] {
			g.fail(errs.Errorf(ddt.ErrBounds, "a window of %d at %d is outside axis %d, of length %d",
				sizes[i], starts[i], i, a.count))
			return
		}
		axes[i], offset = axis{sizes[i], a.stride}, offset+starts[i]*a.stride
	}
	g.offset = offset
}

func (g *geometry) transpose(order []int) {
	if !g.valid {
		return
	}
	before := *g
	old, rank := before.axes(), int(g.rank)
	axes := g.newAxes(rank)
	if len(order) == 0 {
		copy(axes, old)
		slices.Reverse(axes)
		return
	}
	if len(order) != rank {
		g.fail(errs.Errorf(ddt.ErrInvalid, "the array has %d axes, and the transposition %s names %d",
			rank, list(order), len(order)))
		return
	}
	var taken [maxAxes]bool
	for i, from := range order {
		if from < 0 {
			from += rank
		}
		switch {
		case from < 0 || from >= rank:
			g.fail(errs.Errorf(ddt.ErrInvalid, "there is no axis %d among the array's %d", order[i], rank))
			return
		case taken[from]:
			g.fail(errs.Errorf(ddt.ErrInvalid, "the transposition %s names axis %d twice", list(order), from))
			return
		}
		axes[i], taken[from] = old[from], true
	}
}

func (g *geometry) reshape(elem reflect.Type, shape []int) {
	if !g.valid {
		return
	}
	var storage [inlineAxes]int
	before, count := *g, g.count()
	shape, err := resolve(elem, append(storage[:0], shape...), count)
	switch {
	case err != nil:
		g.fail(errs.At(fmt.Sprint("reshaping ", before.shape()), err))
	case g.layOut(shape) != count:
		g.fail(errs.Errorf(ddt.ErrMismatch, "the shape %v has %d elements, and the shape %s has %d",
			before.shape(), count, list(shape), product(shape)))
	case count > 0 && !regroup(g.axes(), before.axes()):
		_, strides := unzip(before.axes(), 1)
		g.fail(errs.Errorf(ddt.ErrInvalid, "the shape %v with the strides %v cannot become %s without a copy",
			before.shape(), strides, list(shape)))
	}
}

// regroup gives the axes in to the strides that visit the elements of from in the same order,
// and reports whether there are such. Both have the same number of elements, which is not 0.
func regroup(to, from []axis) bool {
	// From the last axis on, run is what remains of the old axes that have been reached.
	run := axis{count: 1}
	for i := len(to) - 1; i >= 0; i-- {
		for run.count%to[i].count != 0 {
			next := from[len(from)-1]
			from = from[:len(from)-1]
			switch {
			case run.count == 1:
				run = next
			case next.count == 1 || next.stride == run.count*run.stride:
				run.count *= next.count
			default:
				return false
			}
		}
		to[i].stride = run.stride
		run = axis{run.count / to[i].count, run.stride * to[i].count}
	}
	return true
}

func (g *geometry) broadcast(elem reflect.Type, shape []int) {
	if !g.valid {
		return
	}
	if err := checkShape(elem, shape); err != nil {
		g.fail(err)
		return
	}
	var target geometry
	target.layOut(shape)
	if !g.stretch(target.axes()) {
		g.fail(errs.Errorf(ddt.ErrMismatch, "the shape %v does not broadcast to %s", g.shape(), list(shape)))
	}
}

// stretch broadcasts g to the counts of some axes. If it cannot, it leaves g alone.
func (g *geometry) stretch(target []axis) bool {
	before := *g
	old := before.axes()
	added := len(target) - len(old)
	if added < 0 {
		return false
	}
	for i, a := range old {
		if a.count != 1 && a.count != target[added+i].count {
			return false
		}
	}
	axes := g.newAxes(len(target))
	for i := range axes {
		axes[i] = axis{count: target[i].count}
		if i >= added && old[i-added].count > 1 {
			axes[i].stride = old[i-added].stride
		}
	}
	return true
}

func (g *geometry) index(expr string) {
	if !g.valid || g.tryPlainIndex(expr) {
		return
	}
	offset := g.offset
	// The clones keep the caller's text and Array off the heap.
	*g = selection(strings.Clone(expr), slices.Clone(g.axes()))
	g.offset += offset
}

// tryPlainIndex is index for the usual expression, on few axes. It allocates nothing.
func (g *geometry) tryPlainIndex(expr string) bool {
	if g.rank > inlineAxes {
		return false
	}
	var from, to [inlineAxes]index.Axis
	for i, a := range g.inline[:g.rank] {
		from[i] = index.Axis{Count: a.count, Stride: a.stride}
	}
	offset, rank, ok := index.ApplyPlain(expr, from[:g.rank], to[:])
	if !ok {
		return false
	}
	for i, a := range to[:rank] {
		g.inline[i] = axis{a.Count, a.Stride}
	}
	g.offset, g.rank = g.offset+offset, int32(rank)
	return true
}

// selection applies an index to an array that begins at offset 0.
func selection(expr string, axes []axis) (g geometry) {
	failed := func(sentinel error, why string) geometry {
		g.fail(errs.Errorf(sentinel, "the index %s: %s", errs.Quote(expr), why))
		return g
	}
	parsed, err := index.Parse(expr)
	if err != nil {
		return failed(ddt.ErrSyntax, err.Error())
	}
	if !parsed.IsBasic() {
		return failed(ddt.ErrInvalid, "a list selects no strided array; use Take")
	}
	selected, err := parsed.Apply(index.Strided(unzip(axes, 1)))
	if err != nil {
		return failed(ddt.ErrBounds, err.Error())
	}
	shape := selected.Shape()
	if len(shape) > maxAxes {
		return failed(ddt.ErrLimit, fmt.Sprintf("it makes %d axes, and the limit is %d", len(shape), maxAxes))
	}
	var strides []int
	g.offset, strides = selected.Strides()
	result := g.newAxes(len(shape))
	for i := range result {
		result[i] = axis{shape[i], strides[i]}
	}
	return g
}

// unzip returns the counts of the axes, and their strides times a unit.
func unzip(axes []axis, unit int) (shape, strides []int) {
	for _, a := range axes {
		shape, strides = append(shape, a.count), append(strides, a.stride*unit)
	}
	return shape, strides
}
