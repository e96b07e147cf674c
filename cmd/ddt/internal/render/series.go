package render

import (
	"strings"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/dtype"
)

// A series is one kind of real number in each item of an array.
type series struct {
	name    string
	dtype   *dtype.DType // of its leaf
	element *ddt.Type
	layout  *ddt.Type // in an item
}

func allSeries(d *dtype.DType) (all []series) {
	for _, leaf := range d.Leaves() {
		add := func(name string, element *ddt.Type, offset int) {
			all = append(all, series{name, leaf.DType, element, leaf.Place(ddt.HIndexedBlock(1, []int{offset}, element))})
		}
		switch half := leaf.DType.Size() / 2; leaf.DType.Kind() {
		case dtype.Bool:
			add(leaf.Name, ddt.Uint8, 0)
		case dtype.Int, dtype.Uint, dtype.Float:
			add(leaf.Name, leaf.DType.Element(), 0)
		case dtype.Complex:
			add(strings.TrimPrefix(leaf.Name+".real", "."), ddt.ElementOf(ddt.ClassFloat, half), 0)
			add(strings.TrimPrefix(leaf.Name+".imag", "."), ddt.ElementOf(ddt.ClassFloat, half), half)
		}
	}
	return all
}

type wide interface{ int64 | uint64 | float64 }

// A reader gives the values of a series as native numbers.
type reader[N wide] struct{ series }

// each calls use with the values in items, a few at a time.
func (r reader[N]) each(items []byte, use func(values []N)) error {
	_, itemSize := r.layout.Extent()
	src, err := ddt.Bind(items, r.layout, len(items)/itemSize)
	if err != nil {
		return err
	}
	src = src.As(ddt.LittleEndian)
	if r.dtype.IsBigEndian() {
		src = src.As(ddt.BigEndian)
	}
	const batch = 4096 // stays in the first cache level
	size := r.element.Size()
	values := make([]N, min(batch, src.Size()/size))
	for at := 0; at < src.Size(); at += len(values) * size {
		values = values[:min(len(values), (src.Size()-at)/size)]
		part, err := src.Slice(at, len(values)*size)
		if err != nil {
			return err
		}
		dst, err := ddt.Bind(values, ddt.Of[N](), len(values))
		if err != nil {
			return err
		}
		if _, err := ddt.Convert(dst, part); err != nil {
			return err
		}
		use(values)
	}
	return nil
}
