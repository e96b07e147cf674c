package nd

import (
	"fmt"
	"math"
	"math/bits"
	"reflect"
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/gotype"
	"github.com/ddt/ddt/internal/index"
)

// inlineAxes is how many axes an Array holds without allocating.
const inlineAxes = 6

// An axis has count positions, stride elements apart.
type axis struct{ count, stride int }

// A geometry is all of an Array but its memory. Unless it is empty or carries an error,
// every element that it names lies in that memory, and their bytes fit an int.
type geometry struct {
	offset int // of the first element
	rank   int32
	valid  bool
	inline [inlineAxes]axis
	rare   *rareGeometry // immutable, as copies of the Array share it
}

type rareGeometry struct {
	err  error
	axes []axis
}

var errZeroArray = errs.Errorf(ddt.ErrInvalid, "the zero Array has no memory")

func (g *geometry) err() error {
	switch {
	case g.valid:
		return nil
	case g.rare == nil:
		return errZeroArray
	}
	return g.rare.err
}

func (g *geometry) fail(err error) { *g = geometry{rare: &rareGeometry{err: err}} }

func (g *geometry) axes() []axis {
	if g.rank > inlineAxes {
		return g.rare.axes
	}
	return g.inline[:g.rank]
}

// newAxes gives g so many axes, for the caller to fill in.
func (g *geometry) newAxes(rank int) []axis {
	if g.rank, g.valid = int32(rank), true; rank > inlineAxes {
		g.rare = &rareGeometry{axes: make([]axis, rank)}
	}
	return g.axes()
}

func (g *geometry) shape() []int {
	shape := make([]int, g.rank)
	for i, a := range g.axes() {
		shape[i] = a.count
	}
	return shape
}

// measure returns the number of elements, and whether they lie side by side in row-major order.
func measure(axes []axis) (count int, dense bool) {
	count, dense = 1, true
	for i := len(axes) - 1; i >= 0; i-- {
		dense = dense && (axes[i].stride == count || axes[i].count == 1)
		count *= axes[i].count
	}
	return count, dense
}

// list formats numbers for a message, without making the caller's slice escape.
func list(numbers []int) string { return fmt.Sprint(slices.Clone(numbers)) }

// maxAxes is NumPy's limit.
const maxAxes = 64

var holdsPointers gotype.Cache[bool]

// checkShape refuses what no array can have. As in NumPy, an empty axis does not excuse
// an overflow of the others.
func checkShape(elem reflect.Type, shape []int) error {
	if elem.Kind() > reflect.Complex128 && *holdsPointers.Get(elem, func() bool { return gotype.Pointers(elem) != nil }) {
		return errs.Errorf(ddt.ErrPointer, "the elements of an array cannot be %v, which holds a pointer", elem)
	}
	if len(shape) > maxAxes {
		return errs.Errorf(ddt.ErrLimit, "the shape has %d axes, and the limit is %d", len(shape), maxAxes)
	}
	size := max(uint(elem.Size()), 1)
	for i, n := range shape {
		if n < 0 {
			return errs.Errorf(ddt.ErrInvalid, "axis %d of the shape %s has a negative length", i, list(shape))
		}
		var carry uint
		if carry, size = bits.Mul(size, uint(max(n, 1))); carry != 0 || size > math.MaxInt {
			return errs.Errorf(ddt.ErrOverflow, "the shape %s is too large for elements of %v", list(shape), elem)
		}
	}
	return nil
}

// tryRowMajor is setRowMajor for the usual shape, which has few axes, is not empty, and fits.
func (g *geometry) tryRowMajor(length int, shape []int) bool {
	if len(shape) > inlineAxes {
		return false
	}
	count := uint(1)
	for i := len(shape) - 1; i >= 0; i-- {
		g.inline[i] = axis{shape[i], int(count)}
		var carry uint
		if carry, count = bits.Mul(count, uint(shape[i])); carry != 0 {
			return false
		}
	}
	g.rank, g.valid = int32(len(shape)), true
	return count-1 < uint(length)
}

func (g *geometry) setRowMajor(elem reflect.Type, length int, shape []int) {
	if err := checkShape(elem, shape); err != nil {
		g.fail(err)
		return
	}
	axes, count := g.newAxes(len(shape)), 1
	for i := len(axes) - 1; i >= 0; i-- {
		axes[i], count = axis{shape[i], count}, count*shape[i]
	}
	if count > length {
		g.fail(errs.Errorf(ddt.ErrBounds, "the shape %s has %d elements, and the slice %d", list(shape), count, length))
	}
}

func (g *geometry) setStrided(elem reflect.Type, length, offset int, shape, strides []int) {
	err := checkShape(elem, shape)
	if err == nil {
		err = checkStrides(length, offset, shape, strides)
	}
	if err != nil {
		g.fail(err)
		return
	}
	g.offset = offset
	axes := g.newAxes(len(shape))
	for i := range axes {
		if axes[i].count = shape[i]; shape[i] > 1 {
			axes[i].stride = strides[i]
		}
	}
}

func checkStrides(length, offset int, shape, strides []int) error {
	switch {
	case len(strides) != len(shape):
		return errs.Errorf(ddt.ErrInvalid, "the shape has %d axes, and there are %d strides", len(shape), len(strides))
	case slices.Contains(shape, 0):
		return nil
	case offset < 0 || offset >= length:
		return errs.Errorf(ddt.ErrBounds, "the offset %d is outside a slice of %d elements", offset, length)
	}
	before, after := uint(offset), uint(length-1-offset)
	for i, stride := range strides {
		room, end := &after, "end"
		if stride < 0 {
			room, end, stride = &before, "start", -stride
		}
		carry, used := bits.Mul(uint(shape[i]-1), uint(stride))
		if carry != 0 || used > *room {
			return errs.Errorf(ddt.ErrBounds, "axis %d, of length %d and stride %d, reaches past the %s of a slice of %d elements", i, shape[i], strides[i], end, length)
		}
		*room -= used
	}
	return nil
}

func (g *geometry) window(starts, sizes []int) {
	if !g.valid {
		return
	}
	old := g.axes()
	if len(starts) != len(old) || len(sizes) != len(old) {
		g.fail(errs.Errorf(ddt.ErrInvalid, "the array has %d axes, and the window %d starts and %d sizes", len(old), len(starts), len(sizes)))
		return
	}
	axes, offset := g.newAxes(len(old)), g.offset
	for i, a := range old {
		if starts[i] < 0 || sizes[i] < 0 || starts[i] > a.count-sizes[i] {
			g.fail(errs.Errorf(ddt.ErrBounds, "a window of %d at %d is outside axis %d, of length %d", sizes[i], starts[i], i, a.count))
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
		g.fail(errs.Errorf(ddt.ErrInvalid, "the array has %d axes, and the transposition %s names %d", rank, list(order), len(order)))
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

var selections memo[string, geometry]

func (g *geometry) index(expr string) {
	if !g.valid {
		return
	}
	offset := g.offset
	*g = selections.get(expr, g.axes(), selection)
	g.offset += offset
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
