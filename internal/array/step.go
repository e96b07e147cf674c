package array

import (
	"fmt"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/scalar"
)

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
	case same && a.IsBigEndian() == b.IsBigEndian(),
		a.Kind() == dtype.Bytes && b.Kind() == dtype.Bytes && a.Size() > b.Size():
		return alike(b.Size(), ddt.Byte), nil
	case a.Kind() == dtype.Unicode && b.Kind() == dtype.Unicode && a.Size() >= b.Size():
		return alike(b.Size()/4, ddt.Uint32), nil
	case same && (a.Kind() == dtype.Date || a.Kind() == dtype.Duration):
		return alike(1, ddt.Int64), nil
	}
	return step{}, errs.Markf(ddt.ErrMismatch, "%s%s does not convert to %s",
		ofField(from.Name, "the field %s: "), b.Name(), a.Name())
}

// ofField formats the name of a leaf, if it has one.
func ofField(name, format string) string {
	if name == "" {
		return ""
	}
	return fmt.Sprintf(format, name)
}

// mayFail reports whether some value could be out of range.
func (st step) mayFail(s scaling) bool {
	bounds := (&elem.Rules{Scale: s.Scale, Offset: s.Offset, Saturate: s.Saturate}).Bounds()
	return st.arithmetic && bounds.MayFail(st.to.leaf.DType.Elem(), st.from.leaf.DType.Elem())
}

func (st step) run(dst, src []byte, n int, s scaling) error {
	to, err := st.to.bind(dst, n)
	if err != nil {
		return err
	}
	from, err := st.from.bind(src, n)
	switch {
	case err != nil:
	case st.arithmetic:
		_, err = ddt.ConvertWith(to, from, ddt.Conversion(s))
	default:
		_, err = ddt.Copy(to, from)
	}
	return err
}

// describe names the value that the step reads from an item.
func (st step) describe(item []byte, s scaling) string {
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
