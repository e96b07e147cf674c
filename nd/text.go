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
	item, err := describe(reflect.TypeFor[E]())
	if err != nil {
		return "", err
	}
	inner := reflect.TypeFor[E]()
	for inner.Kind() == reflect.Array {
		inner = inner.Elem()
	}
	whole := index.Strided(unzip(a.axes(), sizeOf[E]())).Nest(0, index.Whole(item.Shape, ddt.RowMajor, int(inner.Size())))
	shown := arraytext.Shown(whole)
	switch {
	case slices.Contains(whole.Shape(), 0):
		return "[]", nil
	case !arraytext.Printable(item.DType, shown.Shape()):
		return fmt.Sprintf("[...] of the shape %v", a.shape()), nil
	}
	view, _ := ddt.BindAt(a.data, a.offset*sizeOf[E](), shown.Type(typeOf(gotype.Of(inner, nil))), 1)
	items, err := view.Append(nil)
	if err != nil {
		return "", err
	}
	return arraytext.NewSample(item.DType, whole.Shape(), items).String(), nil
}

// describe returns the shape and the dtype of the stream of a Go type without pointers.
func describe(t reflect.Type) (f dtype.Field, err error) {
	for ; t.Kind() == reflect.Array; t = t.Elem() {
		f.Shape = append(f.Shape, t.Len())
	}
	if t.Kind() != reflect.Struct {
		f.DType, err = dtype.Parse(typeOf(gotype.Of(t, nil)).String())
		return f, err
	}
	fields := make([]dtype.Field, t.NumField())
	for i := range fields {
		if fields[i], err = describe(t.Field(i).Type); err != nil {
			return f, err
		}
		fields[i].Name = strconv.Itoa(i)
	}
	f.DType, err = dtype.PackedRecord(fields)
	return f, err
}
