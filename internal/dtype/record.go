package dtype

import (
	"fmt"
	"math"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/pyliteral"
)

// A Field is a member of a record.
type Field struct {
	Name   string
	Offset int // in bytes
	DType  *DType
	Shape  []int // of a subarray; otherwise nil
	title  pyliteral.Value
}

// Title returns the field's title, or the Python for one that is not a string.
func (f Field) Title() string {
	if f.title.Kind == pyliteral.String {
		return f.title.Text
	}
	return f.title.Source
}

// Count returns the items in f.
func (f Field) Count() int {
	count := 1
	for _, n := range f.Shape {
		count *= n
	}
	return count
}

// Size returns the bytes of f.
func (f Field) Size() int { return f.Count() * f.DType.size }

func (f Field) descr() string {
	name, shape := pyliteral.Quote(f.Name), ""
	if title := f.Title(); title != "" {
		if f.title.Kind == pyliteral.String {
			title = pyliteral.Quote(title)
		}
		name = "(" + title + ", " + name + ")"
	}
	if f.Shape != nil {
		shape = ", " + pyliteral.FormatTuple(f.Shape)
	}
	return "(" + name + ", " + f.DType.Descr() + shape + ")"
}

// Fields returns the fields of a record, which the caller must not change.
func (d *DType) Fields() []Field { return d.fields }

// Field finds a field by its name.
func (d *DType) Field(name string) (Field, error) {
	if i, ok := d.byName[name]; ok {
		return d.fields[i], nil
	}
	if d.kind != Record {
		return Field{}, errorf(ddt.ErrInvalid, "the dtype %s has no fields", d)
	}
	const maxListed = 20
	var names []string
	for _, f := range d.fields[:min(len(d.fields), maxListed)] {
		names = append(names, f.Name)
	}
	more := ""
	if len(d.fields) > maxListed {
		more = fmt.Sprintf(" and %d more", len(d.fields)-maxListed)
	}
	return Field{}, errorf(ddt.ErrInvalid, "there is no field %q, only %q%s", name, names, more)
}

// PackedRecord puts fields side by side, whatever their offsets were.
func PackedRecord(fields []Field) (*DType, error) {
	var r record
	for _, f := range fields {
		if err := r.add(f); err != nil {
			return nil, err
		}
	}
	return r.dtype()
}

// A record builds a structured dtype, each field after the last.
type record struct {
	fields []Field
	byName map[string]int
	size   int
}

// skip moves past the bytes of f.
func (r *record) skip(f Field) error {
	size, err := ArraySize(f.Shape, f.DType.size)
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
	if _, taken := r.byName[f.Name]; taken {
		return errorf(ddt.ErrInvalid, "the field %.40q occurs twice", f.Name)
	}
	if f.DType.IsPacked() {
		return errorf(ddt.ErrInvalid, "a record cannot hold %s, whose values share bytes", f.DType.Name())
	}
	if r.byName == nil {
		r.byName = map[string]int{}
	}
	f.Offset = r.size
	r.byName[f.Name], r.fields = len(r.fields), append(r.fields, f)
	return r.skip(f)
}

// padTo leaves a gap up to offset.
func (r *record) padTo(offset int) error {
	if offset < r.size {
		return errorf(ddt.ErrInvalid, "offset %d lies inside or before an earlier field, which a .npy file cannot describe", offset)
	}
	r.size = offset
	return nil
}

func (r *record) dtype() (*DType, error) {
	d := &DType{kind: Record, fields: r.fields, byName: r.byName, size: r.size}
	var counts, offsets []int
	var typed, reversed []*ddt.Type
	for _, f := range r.fields {
		counts, offsets = append(counts, f.Count()), append(offsets, f.Offset)
		typed, reversed = append(typed, f.DType.typed), append(reversed, f.DType.reversed)
		d.little, d.big = d.little || f.DType.little, d.big || f.DType.big
		d.notInNumPy = d.notInNumPy || f.DType.notInNumPy
	}
	d.typed = ddt.Resized(0, d.size, ddt.Struct(counts, offsets, typed))
	d.reversed = ddt.Resized(0, d.size, ddt.Struct(counts, offsets, reversed))
	if err := d.typed.Err(); err != nil {
		return nil, err
	}
	return d, nil
}
