package npy

import (
	"slices"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/dtype"
)

// A DType is a NumPy data type. It is immutable, and safe for concurrent use.
type DType dtype.DType

func (d *DType) inner() *dtype.DType { return (*dtype.DType)(d) }

// public refuses the dtypes that only raw files and other formats have.
func public(d *dtype.DType, err error) (*DType, error) {
	switch {
	case err != nil:
		return nil, err
	case !d.InNumPy():
		return nil, errorf(ddt.ErrSyntax, "NumPy has no dtype %.100s", d)
	}
	return (*DType)(d), nil
}

// A Field is a member of a structured dtype.
type Field struct {
	// A Title that is not a string, such as 1, is given as Python writes it.
	Name, Title string
	Offset      int // in bytes
	DType       *DType
	Shape       []int // of a subarray; otherwise nil
}

// ParseDType reads a dtype as NumPy spells it: a code such as "<f8", "S10" or
// "<M8[ns]", a name such as "float64" or "short", codes between commas such as
// "<i4,<6f4", a list of fields such as "[('id', '<u4'), ('pos', '<f8', (3,))]", or
// a dictionary of names and formats.
//
// Without a byte order it takes the host's. C's names, such as long, have their
// sizes on x86-64 Linux. A subarray on its own, such as "3f4", becomes a record of
// the one field f0.
func ParseDType(text string) (*DType, error) { return public(dtype.Parse(text)) }

// Size returns the bytes of one item, padding included: NumPy's itemsize.
func (d *DType) Size() int { return d.inner().Size() }

// Type returns the layout of one item, whose extent is [DType.Size]. Padding is a
// gap. Strings, dates and extended floats are [ddt.Byte], and so are never swapped.
func (d *DType) Type() *ddt.Type { return d.inner().Type() }

// Encoding returns the encoding in which the stream of [DType.Type] is native
// numbers. For a dtype that mixes byte orders it is [ddt.Native], and the Type
// itself names the bytes of the foreign numbers in reverse.
func (d *DType) Encoding() ddt.Encoding { return d.inner().Encoding() }

// Fields returns a copy of the fields of a structured dtype, and otherwise nil.
func (d *DType) Fields() []Field {
	if d.inner().Kind() != dtype.Record {
		return nil
	}
	fields := []Field{}
	for _, f := range d.inner().Fields() {
		fields = append(fields, Field{f.Name, f.Title(), f.Offset, (*DType)(f.DType), slices.Clone(f.Shape)})
	}
	return fields
}

// Select returns the dtype that has the named fields side by side, in the order
// given. The Type picks their bytes, unchanged, out of one item of d.
func (d *DType) Select(names ...string) (*DType, *ddt.Type, error) {
	if d.inner().Kind() != dtype.Record {
		return nil, nil, errorf(ddt.ErrInvalid, "the dtype %s has no fields", d)
	}
	var fields []dtype.Field
	var sizes, offsets []int
	for _, name := range names {
		f, err := d.inner().Field(name)
		if err != nil {
			return nil, nil, err
		}
		fields, sizes, offsets = append(fields, f), append(sizes, f.Size()), append(offsets, f.Offset)
	}
	selected, err := dtype.PackedRecord(fields)
	if err != nil {
		return nil, nil, err
	}
	return (*DType)(selected), ddt.Resized(0, d.Size(), ddt.HIndexed(sizes, offsets, ddt.Byte)), nil
}

// String returns d as [ParseDType] reads it: a code, or a list of fields.
func (d *DType) String() string { return d.inner().String() }
