package npy

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/dtype"
)

// A goType is a Go type in NumPy's terms: an array, often of no axes, of numbers or structs.
type goType struct {
	shape  []int
	item   reflect.Type // what the array holds
	dtype  *dtype.DType // of an item, in this machine's byte order and without padding
	layout *ddt.Type    // of an item in memory; its stream is the bytes of dtype
	fields []goField
}

type goField struct {
	goType
	name   string
	offset int
	tagged bool
}

func (g goType) count() int { return dtype.Field{Shape: g.shape}.Count() }

func (g goType) itemSize() int { return int(g.item.Size()) }

func goTypeOf[E any]() (goType, error) {
	t := reflect.TypeFor[E]()
	g, err := describe(t, t.String())
	if err == nil && g.count()*g.layout.Size() == 0 {
		err = errorf(ddt.ErrInvalid, "%v holds no data", t)
	}
	return g, err
}

func describe(t reflect.Type, path string) (g goType, err error) {
	for ; t.Kind() == reflect.Array; t = t.Elem() {
		g.shape = append(g.shape, t.Len())
	}
	g.item = t
	var letter string
	switch kind := t.Kind(); {
	case kind == reflect.Struct:
		return g, g.describeFields(path)
	case kind == reflect.Bool:
		letter = "b"
	case kind <= reflect.Int64:
		letter = "i"
	case kind <= reflect.Uintptr:
		letter = "u"
	case kind <= reflect.Float64:
		letter = "f"
	case kind <= reflect.Complex128:
		letter = "c"
	default:
		return g, errorf(ddt.ErrPointer, "%s is a %v, which holds a pointer", path, t)
	}
	if g.dtype, err = dtype.Parse(letter + strconv.Itoa(g.itemSize())); err == nil {
		g.layout = g.dtype.Element()
	}
	return g, err
}

func (g *goType) describeFields(path string) (err error) {
	var packed []dtype.Field
	var counts, offsets []int
	var layouts []*ddt.Type
	for field := range g.item.Fields() {
		tag := field.Tag.Get("npy")
		if tag == "-" || field.Name == "_" {
			continue
		}
		inner, err := describe(field.Type, path+"."+field.Name)
		if err != nil {
			return err
		}
		f := goField{inner, cmp.Or(tag, field.Name), int(field.Offset), tag != ""}
		g.fields, packed = append(g.fields, f), append(packed, dtype.Field{Name: f.name, DType: f.dtype, Shape: f.shape})
		counts, offsets, layouts = append(counts, f.count()), append(offsets, f.offset), append(layouts, f.layout)
	}
	g.layout = ddt.Resized(0, g.itemSize(), ddt.Struct(counts, offsets, layouts))
	g.dtype, err = dtype.PackedRecord(packed)
	return err
}

// A leaf is the values of one field that is no struct, in an item of the file and in memory.
type leaf struct {
	file, memory *ddt.Type
	order        ddt.Encoding
	widens       bool
}

// match pairs each number in an item of g with its place in an item of d. Its error says
// only why they do not suit each other.
func (g goType) match(d *dtype.DType) ([]leaf, error) {
	if g.item.Kind() != reflect.Struct {
		if !holds(g.dtype, d) {
			return nil, fmt.Errorf("not every %s is a %v", d.Name(), g.item)
		}
		return []leaf{{d.Element(), g.layout, d.Encoding(), d.Element() != g.layout}}, nil
	}
	var leaves []leaf
	for _, f := range g.fields {
		stored, err := f.findIn(d)
		if err != nil {
			return nil, err
		}
		stored.DType, stored.Shape = f.asBytes(stored.DType, stored.Shape)
		if !slices.Equal(stored.Shape, f.shape) {
			return nil, fmt.Errorf("the field %q has the shape %v in the file, and %v in Go", stored.Name, stored.Shape, f.shape)
		}
		inner, err := f.match(stored.DType)
		if err != nil {
			return nil, fmt.Errorf("in the field %q, %w", stored.Name, err)
		}
		for _, l := range inner {
			l.file = place(l.file, stored.Offset, f.count(), d.Size())
			l.memory = place(l.memory, f.offset, f.count(), g.itemSize())
			leaves = append(leaves, l)
		}
	}
	return leaves, nil
}

// place puts count instances of t at an offset into an item.
func place(t *ddt.Type, offset, count, itemSize int) *ddt.Type {
	return ddt.Resized(0, itemSize, ddt.HIndexedBlock(count, []int{offset}, t))
}

// asBytes turns strings of bytes into one more axis, if g is an array of bytes.
func (g goType) asBytes(d *dtype.DType, shape []int) (*dtype.DType, []int) {
	if g.item.Kind() == reflect.Uint8 && len(g.shape) > 0 && (d.Kind() == dtype.Bytes || d.Kind() == dtype.Void) {
		return g.dtype, append(slices.Clip(shape), d.Size())
	}
	return d, shape
}

// findIn takes the field of the same name. Failing that, and without a tag, it takes the only
// one that differs in letter case and underscores.
func (f goField) findIn(d *dtype.DType) (dtype.Field, error) {
	if d.Kind() != dtype.Record {
		return dtype.Field{}, fmt.Errorf("%s has no fields", d.Name())
	}
	if exact, err := d.Field(f.name); err == nil {
		return exact, nil
	}
	var similar []dtype.Field
	for _, stored := range d.Fields() {
		if !f.tagged && strings.EqualFold(strings.ReplaceAll(stored.Name, "_", ""), strings.ReplaceAll(f.name, "_", "")) {
			similar = append(similar, stored)
		}
	}
	switch len(similar) {
	case 0:
		return dtype.Field{}, fmt.Errorf("the file has no field %q", f.name)
	case 1:
		return similar[0], nil
	}
	return dtype.Field{}, fmt.Errorf("%s could be %q or %q; choose with a tag npy", f.name, similar[0].Name, similar[1].Name)
}

// holds reports whether every value of stored is exactly one of wide, which is a Go number.
func holds(wide, stored *dtype.DType) bool {
	switch to, from := wide.Kind(), stored.Kind(); {
	case to == from:
		return wide.Size() >= stored.Size()
	case to == dtype.Int && from == dtype.Uint, to == dtype.Float && (from == dtype.Int || from == dtype.Uint):
		return wide.Size() > stored.Size()
	}
	return false
}
