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

func (g *geometry) count() int {
	count := 1
	for _, a := range g.axes() {
		count *= a.count
	}
	return count
}

// bounds returns the lowest and the highest place of an element of g, which is not empty.
func (g *geometry) bounds() (lowest, highest int) {
	lowest, highest = g.offset, g.offset
	for _, a := range g.axes() {
		end := (a.count - 1) * a.stride
		lowest, highest = lowest+min(end, 0), highest+max(end, 0)
	}
	return lowest, highest
}

// place returns where the element at an index lies, and panics if there is none.
func (g *geometry) place(index []int) int {
	axes, place := g.axes(), g.offset
	if !g.valid || len(index) != len(axes) {
		panic(g.outside(index))
	}
	for i, a := range axes {
		if uint(index[i]) >= uint(a.count) {
			panic(g.outside(index))
		}
		place += index[i] * a.stride
	}
	return place
}

func (g *geometry) outside(index []int) error {
	if !g.valid {
		return g.err()
	}
	return errs.Errorf(ddt.ErrBounds, "the index %s is outside the shape %v", list(index), g.shape())
}

// isDense reports whether the elements lie side by side in row-major order.
func (g *geometry) isDense() bool {
	axes, count := g.axes(), 1
	for i := len(axes) - 1; i >= 0; i-- {
		if axes[i].stride != count && axes[i].count != 1 {
			return false
		}
		count *= axes[i].count
	}
	return true
}

// list formats numbers for a message, without making the caller's slice escape.
func list(numbers []int) string { return fmt.Sprint(slices.Clone(numbers)) }

// maxAxes is NumPy's limit.
const maxAxes = 64

var holdsPointers gotype.Cache[bool]

// checkShape refuses what no array can have. As in NumPy, an empty axis does not excuse
// an overflow of the others.
func checkShape(elem reflect.Type, shape []int) error {
	findPointers := func() bool { return gotype.Pointers(elem) != nil }
	if elem.Kind() > reflect.Complex128 && *holdsPointers.Get(elem, findPointers) {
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
	if uint(len(shape)-1) >= inlineAxes {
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
	var storage [inlineAxes]int
	shape, err := resolve(elem, append(storage[:0], shape...), length)
	if err != nil {
		g.fail(err)
		return
	}
	switch count := g.layOut(shape); {
	case count > length:
		g.fail(errs.Errorf(ddt.ErrBounds, "the shape %s has %d elements, and the slice %d", list(shape), count, length))
	case len(shape) == 0 && length > 1:
		g.fail(errs.Errorf(ddt.ErrInvalid,
			"with no shape an array is one element, and the slice has %d; a vector is Of(data, -1)", length))
	}
}

// maxNew is the most bytes that New asks for. It keeps a wrong shape from ending the program.
const maxNew uint64 = 1 << 40

func (g *geometry) setNew(elem reflect.Type, shape []int) {
	if err := checkShape(elem, shape); err != nil {
		g.fail(err)
		return
	}
	if size := uint64(g.layOut(shape)) * uint64(elem.Size()); size > maxNew {
		g.fail(errs.Errorf(ddt.ErrLimit, "the shape %s takes %d bytes, and the limit is 1 TiB", list(shape), size))
	}
}

// layOut gives g a checked shape in row-major order, and returns the number of its elements.
func (g *geometry) layOut(shape []int) int {
	axes, count := g.newAxes(len(shape)), 1
	for i, n := range slices.Backward(shape) {
		axes[i], count = axis{n, count}, count*n
	}
	return count
}

// resolve checks a shape, and replaces a length of -1 in it by the one that makes count elements.
func resolve(elem reflect.Type, shape []int, count int) ([]int, error) {
	open := slices.Index(shape, -1)
	switch {
	case open < 0:
		return shape, checkShape(elem, shape)
	case slices.Contains(shape[open+1:], -1):
		return nil, errs.Errorf(ddt.ErrInvalid, "only one length of the shape %s may be -1", list(shape))
	case slices.Contains(shape, 0):
		return nil, errs.Errorf(ddt.ErrInvalid, "the shape %s is empty, so -1 could be any length", list(shape))
	}
	shape[open] = 1
	if err := checkShape(elem, shape); err != nil {
		return nil, err
	}
	others := product(shape)
	if count%others != 0 {
		shape[open] = -1
		return nil, errs.Errorf(ddt.ErrMismatch, "the shape %s cannot hold exactly %d elements", list(shape), count)
	}
	shape[open] = count / others
	return shape, nil
}

func product(shape []int) int {
	count := 1
	for _, n := range shape {
		count *= n
	}
	return count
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
			return errs.Errorf(ddt.ErrBounds,
				"axis %d, of length %d and stride %d, reaches past the %s of a slice of %d elements",
				i, shape[i], strides[i], end, length)
		}
		*room -= used
	}
	return nil
}
