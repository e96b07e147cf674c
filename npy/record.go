package npy

import (
	"math"
	"strings"

	"github.com/ddt/ddt"
)

// A record builds a structured dtype, each field after the last.
type record struct {
	fields []Field
	names  map[string]bool
	size   int
}

// skip moves past the bytes of f.
func (r *record) skip(f Field) error {
	size, err := arraySize(f.Shape, f.DType.size)
	if err != nil {
		return err
	}
	if size > math.MaxInt-r.size {
		return errorf(ddt.ErrOverflow, "the field %.40q ends %d bytes after offset %d", f.Name, size, r.size)
	}
	r.size += size
	return nil
}

func (r *record) add(f Field) error {
	if r.names[f.Name] {
		return errorf(ddt.ErrInvalid, "the field %.40q occurs twice", f.Name)
	}
	if r.names == nil {
		r.names = map[string]bool{}
	}
	f.Offset = r.size
	r.names[f.Name], r.fields = true, append(r.fields, f)
	return r.skip(f)
}

func (r *record) dtype() (*DType, error) {
	d := &DType{fields: append([]Field{}, r.fields...), size: r.size}
	var counts, offsets []int
	var typed, reversed []*ddt.Type
	for _, f := range r.fields {
		counts, offsets = append(counts, f.count()), append(offsets, f.Offset)
		typed, reversed = append(typed, f.DType.typed), append(reversed, f.DType.reversed)
		d.little, d.big = d.little || f.DType.little, d.big || f.DType.big
	}
	d.typed = ddt.Resized(0, d.size, ddt.Struct(counts, offsets, typed))
	d.reversed = ddt.Resized(0, d.size, ddt.Struct(counts, offsets, reversed))
	if err := d.typed.Err(); err != nil {
		return nil, err
	}
	return d, nil
}

// dtypeOf interprets a header's descr.
func dtypeOf(descr literal) (*DType, error) {
	if descr.kind == pyString {
		return parseCodes(descr.text)
	}
	if descr.kind != pyList {
		return nil, errorf(ddt.ErrSyntax, "a dtype is a string or a list of fields, not %v", descr.kind)
	}
	var r record
	for _, entry := range descr.items {
		f, err := fieldOf(entry)
		switch {
		case err != nil:
		case f.Name == "" && f.Title == "" && strings.HasPrefix(f.DType.code, "|V"):
			err = r.skip(f)
		default:
			err = r.add(f)
		}
		if err != nil {
			return nil, err
		}
	}
	return r.dtype()
}

// fieldOf interprets (name, descr) or (name, descr, shape).
func fieldOf(entry literal) (f Field, err error) {
	if entry.kind != pyTuple && entry.kind != pyList || len(entry.items) < 2 || len(entry.items) > 3 {
		return f, errorf(ddt.ErrSyntax, "a field is (name, dtype) or (name, dtype, shape), not %v of %d items", entry.kind, len(entry.items))
	}
	name, title := entry.items[0], literal{}
	if isPair(name) {
		title, name = name.items[0], name.items[1]
	}
	if name.kind != pyString || title.kind != pyString {
		return f, errorf(ddt.ErrSyntax, "a field's name and title must be strings")
	}
	f.Name, f.Title = name.text, title.text

	// A subarray of subarrays lies as one subarray with all of their axes.
	descr, shapes := entry.items[1], entry.items[2:]
	for ; isPair(descr); descr = descr.items[0] {
		shapes = append(shapes, descr.items[1])
	}
	for _, shape := range shapes {
		if shape.kind == pyInt {
			shape = literal{kind: pyTuple, items: []literal{shape}}
		}
		axes, err := shapeOf(shape)
		if err != nil {
			return f, err
		}
		f.Shape = append(f.Shape, axes...)
	}
	f.DType, err = dtypeOf(descr)
	return f, err
}

func isPair(v literal) bool { return v.kind == pyTuple && len(v.items) == 2 }

func shapeOf(v literal) ([]int, error) {
	if v.kind != pyTuple {
		return nil, errorf(ddt.ErrSyntax, "a shape is a tuple, not %v", v.kind)
	}
	shape := make([]int, len(v.items))
	for i, n := range v.items {
		if n.kind != pyInt {
			return nil, errorf(ddt.ErrSyntax, "a shape holds integers, not %v", n.kind)
		}
		shape[i] = n.number
	}
	return shape, nil
}
