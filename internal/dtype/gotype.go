package dtype

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/gotype"
)

// A GoType is a Go type in NumPy's terms: an array, often of no axes, of numbers or structs.
type GoType struct {
	Shape  []int
	DType  *DType    // of an item, in the host's byte order and without padding
	Layout *ddt.Type // of an item in memory; its stream is the bytes of DType
	// Omits says that a field is left out.
	Omits bool
	// IsPlain says that any bytes of DType are the memory of valid values as they are.
	IsPlain bool

	item   reflect.Type
	fields []goField
}

type goField struct {
	*GoType
	name   string
	tagged bool
}

type described struct {
	goType *GoType
	err    error
}

var goTypes gotype.Cache[described]

// OfGo describes E. The result is shared, and must not be changed.
func OfGo[E any]() (*GoType, error) {
	t := reflect.TypeFor[E]()
	d := goTypes.Get(t, func() described {
		tree := gotype.TreeOf(t)
		g, err := describe(tree, t.String())
		if err == nil && tree.Count*g.DType.size == 0 {
			err = errorf(ddt.ErrInvalid, "%v holds no data", t)
		}
		return described{g, err}
	})
	return d.goType, d.err
}

func describe(tree *gotype.Tree, path string) (*GoType, error) {
	g := &GoType{Shape: tree.Shape, item: tree.Item, IsPlain: true}
	switch tree.Kind {
	case gotype.Number:
		g.DType = Of(tree.Elem)
		g.Layout, g.IsPlain = g.DType.element, tree.Elem != elem.Bool
		return g, nil
	case gotype.Struct:
		return g, g.describeFields(tree, path)
	}
	return nil, errorf(ddt.ErrPointer, "%s is a %v, which holds a pointer", path, tree.Item)
}

func (g *GoType) describeFields(tree *gotype.Tree, path string) (err error) {
	var packed []Field
	var counts, offsets []int
	var layouts []*ddt.Type
	for _, field := range tree.Fields {
		tag := field.Tag.Get("npy")
		if tag == "-" || field.Name == "_" {
			g.Omits = true
			continue
		}
		inner, err := describe(field.Tree, path+"."+field.Name)
		if err != nil {
			return err
		}
		f := goField{inner, cmp.Or(tag, field.Name), tag != ""}
		g.fields, packed = append(g.fields, f), append(packed, Field{Name: f.name, DType: f.DType, Shape: f.Shape})
		counts, offsets, layouts = append(counts, field.Count), append(offsets, field.Offset), append(layouts, f.Layout)
		g.Omits, g.IsPlain = g.Omits || f.Omits, g.IsPlain && f.IsPlain
	}
	g.Layout = ddt.Resized(0, tree.ItemSize(), ddt.Struct(counts, offsets, layouts))
	g.DType, err = PackedRecord(packed)
	g.IsPlain = err == nil && g.IsPlain && !g.Omits && g.DType.size == tree.ItemSize()
	return err
}

// Reading returns a stored array as g sees it: a dtype that converts to g's without loss, and a
// shape that ends in g's. The error says only why the two do not suit each other.
func (g *GoType) Reading(stored *DType, shape []int) (*DType, []int, error) {
	stored, shape = g.asBytes(stored, shape)
	rank := len(shape) - len(g.Shape)
	if rank < 0 || !slices.Equal(shape[rank:], g.Shape) {
		return nil, nil, fmt.Errorf("the shape %v does not end in %v", shape, g.Shape)
	}
	seen, err := g.see(stored)
	return seen, shape, err
}

// see returns the parts of a stored item that g takes, under g's names and in g's order.
func (g *GoType) see(stored *DType) (*DType, error) {
	switch {
	case g.DType.kind == Record:
	case stored.kind == Void && g.DType.notInNumPy && stored.size == g.DType.size:
		return g.DType.WithOrder(false), nil // NumPy saves the floats that it lacks as voids
	case holds(g.DType, stored):
		return stored, nil
	default:
		return nil, fmt.Errorf("not every %s is a %v", stored.Name(), g.item)
	}
	seen := record{size: stored.size, byName: g.DType.byName}
	for _, f := range g.fields {
		field, err := f.findIn(stored)
		if err != nil {
			return nil, err
		}
		d, shape := f.asBytes(field.DType, field.Shape)
		if !slices.Equal(shape, f.Shape) {
			return nil, fmt.Errorf("the field %q has the shape %v in the file, and %v in Go", field.Name, shape, f.Shape)
		}
		d, err = f.see(d)
		if err != nil {
			return nil, fmt.Errorf("in the field %q, %w", field.Name, err)
		}
		seen.fields = append(seen.fields, Field{Name: f.name, Offset: field.Offset, DType: d, Shape: f.Shape})
	}
	return seen.dtype()
}

// asBytes turns strings of bytes into one more axis, if g is an array of bytes.
func (g *GoType) asBytes(d *DType, shape []int) (*DType, []int) {
	if g.DType.elem == elem.Uint8 && len(g.Shape) > 0 && (d.kind == Bytes || d.kind == Void) {
		return g.DType, append(slices.Clip(shape), d.size)
	}
	return d, shape
}

// findIn takes the field of the same name. Failing that, and without a tag, it takes the only
// one that differs in letter case and underscores.
func (f goField) findIn(d *DType) (Field, error) {
	if d.kind != Record {
		return Field{}, fmt.Errorf("%s has no fields", d.Name())
	}
	if i, ok := d.byName[f.name]; ok {
		return d.fields[i], nil
	}
	bare := func(name string) string { return strings.ReplaceAll(name, "_", "") }
	var similar []Field
	for _, stored := range d.fields {
		if !f.tagged && strings.EqualFold(bare(stored.Name), bare(f.name)) {
			similar = append(similar, stored)
		}
	}
	switch len(similar) {
	case 0:
		return Field{}, fmt.Errorf("the file has no field %q", f.name)
	case 1:
		return similar[0], nil
	}
	return Field{}, fmt.Errorf("%s could be %q or %q; choose with a tag npy", f.name, similar[0].Name, similar[1].Name)
}

// holds reports whether every value of stored is exactly one of wide, which is a number.
func holds(wide, stored *DType) bool {
	switch to, from := wide.kind, stored.kind; {
	case wide.elem == stored.elem:
		return true
	case to == from, to == Int && from == Uint, to == Float && (from == Int || from == Uint):
		return wide.size > stored.size && wide.elem.Format().Holds(stored.elem.Format())
	}
	return false
}
