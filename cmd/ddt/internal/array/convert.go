package array

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/cmd/ddt/internal/scalar"
	"github.com/ddt/ddt/internal/dtype"
)

// A Scaling says what happens to values on their way to another dtype. Several
// values in a list are one for each position of the last axis.
type Scaling struct {
	Scale, Offset []float64
	Saturate      bool
}

func (s Scaling) scales() bool { return len(s.Scale)+len(s.Offset) > 0 }

func (s Scaling) check(to *dtype.DType, shape []int) error {
	for _, list := range [][]float64{s.Scale, s.Offset} {
		switch n := len(list); {
		case n <= 1:
		case to.Kind() == dtype.Record:
			return errors.New("records take one --scale and one --shift, for all of their numbers")
		case len(shape) == 0 || shape[len(shape)-1] != n:
			return fmt.Errorf("--scale and --shift take one value, or one for each position of the last axis, not %d", n)
		}
	}
	return nil
}

// channels narrows the lists to n values from start on, and has them begin with
// the first-th of those.
func (s Scaling) channels(start, n, first int) Scaling {
	narrow := func(list []float64) []float64 {
		if len(list) <= 1 {
			return list
		}
		list = list[start:][:n]
		if first == 0 {
			return list
		}
		return slices.Concat(list[first%n:], list[:first%n])
	}
	return Scaling{Scale: narrow(s.Scale), Offset: narrow(s.Offset), Saturate: s.Saturate}
}

// As gives the items of a, which must not be converted yet, in another dtype.
// Records convert field by field.
func (a Array) As(to *dtype.DType, s Scaling) (Array, error) {
	if err := s.check(to, a.Shape()); err != nil {
		return a, err
	}
	return a.as(to, s)
}

func (a Array) as(to *dtype.DType, s Scaling) (Array, error) {
	if !s.scales() && a.stored.String() == to.String() {
		return a, nil
	}
	_, err := dtype.ArraySize(a.Shape(), to.Size())
	if err == nil {
		a.conversion, err = newConversion(to, a.stored, s)
	}
	if err != nil {
		return a, fmt.Errorf("%s: %w", a.name, err)
	}
	return a, nil
}

// A conversion turns dense items of one dtype into another.
type conversion struct {
	to, from *dtype.DType
	scaling  Scaling
	steps    []step
	hasGaps  bool // the steps leave bytes of an item out, which become zero
	mayFail  bool
}

// A step converts one leaf of every item.
type step struct {
	to, from   side
	arithmetic bool // otherwise the bytes are only moved or swapped
}

// A side is where the elements of a leaf lie in an item.
type side struct {
	leaf   dtype.Leaf
	layout *ddt.Type
}

func (s side) bind(items []byte, n int) (ddt.View, error) {
	v, err := ddt.Bind(items, s.layout, n)
	if s.leaf.DType.IsBigEndian() {
		return v.As(ddt.BigEndian), err
	}
	return v.As(ddt.LittleEndian), err
}

func newConversion(to, from *dtype.DType, s Scaling) (*conversion, error) {
	for _, d := range []*dtype.DType{to, from} {
		if err := checkItemSize(d); err != nil {
			return nil, err
		}
	}
	toLeaves, fromLeaves := to.Leaves(), from.Leaves()
	if !slices.EqualFunc(toLeaves, fromLeaves, func(a, b dtype.Leaf) bool { return a.Name == b.Name && slices.Equal(a.Shape, b.Shape) }) {
		return nil, fmt.Errorf("%.200s does not convert to %.200s: a record converts to one whose fields have the same names and shapes", from.Name(), to.Name())
	}
	c := &conversion{to: to, from: from, scaling: s}
	written := 0
	for i := range toLeaves {
		st, err := newStep(toLeaves[i], fromLeaves[i], s.scales())
		if err != nil {
			return nil, err
		}
		c.steps, written = append(c.steps, st), written+st.to.layout.Size()
		c.mayFail = c.mayFail || st.arithmetic && !s.Saturate && (s.scales() || !alwaysFits(st.to.leaf.DType, st.from.leaf.DType))
	}
	switch {
	case s.scales() && !slices.ContainsFunc(c.steps, func(st step) bool { return st.arithmetic }):
		return nil, fmt.Errorf("%.200s holds no numbers to scale or shift", from.Name())
	case from.Size() == 0:
		return nil, fmt.Errorf("%.200s holds nothing to convert", from.Name())
	}
	c.hasGaps = written < to.Size()
	return c, nil
}

func newStep(to, from dtype.Leaf, scales bool) (step, error) {
	a, b := to.DType, from.DType
	between := func(x, y *ddt.Type, arithmetic bool) step {
		return step{side{to, to.Place(x)}, side{from, from.Place(y)}, arithmetic}
	}
	alike := func(n int, element *ddt.Type) step {
		return between(ddt.Contiguous(n, element), ddt.Contiguous(n, element), false)
	}
	isReal := func(d *dtype.DType) bool {
		return d.Kind() == dtype.Int || d.Kind() == dtype.Uint || d.Kind() == dtype.Float
	}
	source := b.Element()
	if b.Kind() == dtype.Bool {
		source = ddt.Uint8
	}
	fromReal := isReal(b) || b.Kind() == dtype.Bool
	switch same := dtype.SameValues(a, b); {
	case isReal(a) && fromReal, a.Kind() == dtype.Complex && b.Kind() == dtype.Complex:
		return between(a.Element(), source, scales || a.Element() != source), nil
	case a.Kind() == dtype.Complex && fromReal:
		return between(ddt.ElementOf(ddt.ClassFloat, a.Size()/2), source, true), nil
	case same && a.IsBigEndian() == b.IsBigEndian(), a.Kind() == dtype.Bytes && b.Kind() == dtype.Bytes && a.Size() > b.Size():
		return alike(b.Size(), ddt.Byte), nil
	case a.Kind() == dtype.Unicode && b.Kind() == dtype.Unicode && a.Size() >= b.Size():
		return alike(b.Size()/4, ddt.Uint32), nil
	case same && (a.Kind() == dtype.Date || a.Kind() == dtype.Duration):
		return alike(1, ddt.Int64), nil
	}
	return step{}, fmt.Errorf("%s%s does not convert to %s", ofField(from.Name, "the field %s: "), b.Name(), a.Name())
}

// ofField formats the name of a leaf, if it has one.
func ofField(name, format string) string {
	if name == "" {
		return ""
	}
	return fmt.Sprintf(format, name)
}

// alwaysFits reports whether no number of one dtype is out of range for another.
func alwaysFits(to, from *dtype.DType) bool {
	switch wider := to.Size() > from.Size(); to.Kind() {
	case dtype.Int:
		return wider && from.Kind() != dtype.Float || from.Kind() == dtype.Bool
	case dtype.Uint:
		return wider && from.Kind() == dtype.Uint || from.Kind() == dtype.Bool
	case dtype.Complex:
		return wider && (from.Kind() != dtype.Float || to.Size() >= 2*from.Size())
	default:
		return wider || from.Kind() != dtype.Float && to.Element() != ddt.Float16
	}
}

// A rangeError is a value that does not fit its new dtype.
type rangeError struct {
	item         int
	what, target string
}

func (e *rangeError) Error() string { return e.what + " is out of range for " + e.target }

// run converts items of a box, the first of which is its first-th.
func (c *conversion) run(dst, src []byte, b box, first int) error {
	if c.hasGaps {
		clear(dst)
	}
	span := func(st step, lo, hi int) error {
		s := c.scaling
		if last := len(b.sizes) - 1; last >= 0 {
			s = s.channels(b.starts[last], b.sizes[last], first+lo)
		}
		return st.run(dst[lo*c.to.Size():], src[lo*c.from.Size():], hi-lo, s)
	}
	var earliest *rangeError
	end := len(src) / c.from.Size()
	for _, st := range c.steps {
		err := span(st, 0, end)
		if !errors.Is(err, ddt.ErrRange) {
			if err != nil {
				return err
			}
			continue
		}
		lo := 0
		for end-lo > 1 {
			if middle := (lo + end) / 2; span(st, lo, middle) != nil {
				end = middle
			} else {
				lo = middle
			}
		}
		// Later steps look only for an earlier item.
		earliest, end = &rangeError{lo, st.describe(src[lo*c.from.Size():], c.scaling), st.to.leaf.DType.Name()}, lo
	}
	if earliest != nil {
		return earliest
	}
	return nil
}

func (st step) run(dst, src []byte, n int, s Scaling) error {
	to, err := st.to.bind(dst, n)
	if err != nil {
		return err
	}
	from, err := st.from.bind(src, n)
	switch {
	case err != nil:
	case st.arithmetic:
		_, err = convertWith(to, from, s)
	default:
		_, err = ddt.Copy(to, from)
	}
	return err
}

// describe names the value that the step reads from an item.
func (st step) describe(item []byte, s Scaling) string {
	what, leaf := "a value", st.from.leaf
	if leaf.Count() == 1 {
		value := make([]byte, leaf.DType.Size())
		if v, err := ddt.Bind(item, leaf.Place(ddt.Contiguous(len(value), ddt.Byte)), 1); err == nil {
			_, _ = v.Pack(value) // it has the room
			what = "the value " + string(scalar.Append(nil, leaf.DType, value))
		}
	}
	if what += ofField(leaf.Name, " of the field %s"); s.scales() {
		what += ", once scaled,"
	}
	return what
}
