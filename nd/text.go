package nd

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/arraytext"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/gotype"
	"github.com/ddt/ddt/internal/index"
)

// String returns the values as NumPy and the command ddt show print them: past 1,000, only the
// first and the last three of each axis. If a carries an error, it returns that one's text.
func (a Array[E]) String() string {
	text, err := a.text()
	if err != nil {
		return err.Error()
	}
	return text
}

func (a *Array[E]) text() (string, error) {
	if !a.valid {
		return "", a.err()
	}
	// As in a .npy file, the axes of an element that is a Go array follow those of a.
	tree := gotype.TreeOf(reflect.TypeFor[E]())
	d, err := describe(tree)
	if err != nil {
		return "", err
	}
	inner := index.Whole(tree.Shape, ddt.RowMajor, tree.ItemSize())
	whole := index.Strided(unzip(a.axes(), sizeOf[E]())).Nest(0, inner)
	shown := arraytext.Shown(whole)
	switch {
	case slices.Contains(whole.Shape(), 0):
		return "[]", nil
	case !arraytext.Printable(d, shown.Shape()):
		return fmt.Sprintf("[...] of the shape %v", a.shape()), nil
	}
	view, _ := ddt.BindAt(a.data, a.offset*sizeOf[E](), shown.Type(typeOf(gotype.Of(tree.Item, nil))), 1)
	items, err := view.Append(nil)
	if err != nil {
		return "", err
	}
	return arraytext.NewSample(d, whole.Shape(), items).String(), nil
}

// describe returns the dtype of the stream of an item, which holds no pointers.
func describe(t *gotype.Tree) (*dtype.DType, error) {
	if t.Kind == gotype.Number {
		return dtype.Parse(t.Elem.String())
	}
	fields := make([]dtype.Field, len(t.Fields))
	for i, f := range t.Fields {
		d, err := describe(f.Tree)
		if err != nil {
			return nil, err
		}
		fields[i] = dtype.Field{Name: strconv.Itoa(i), DType: d, Shape: f.Shape}
	}
	return dtype.PackedRecord(fields)
}
