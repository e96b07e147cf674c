package npy

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ddt/ddt"
)

// A DType is a NumPy data type. It is immutable, and safe for concurrent use.
type DType struct {
	code   string  // such as "<f8"; empty if structured
	fields []Field // not nil if structured
	size   int

	little, big bool // whether it holds numbers of that byte order
	// typed has every number as an element. In reversed, those of the other
	// byte order than the host's are bytes that run backwards.
	typed, reversed *ddt.Type
}

// A Field is a member of a structured dtype.
type Field struct {
	Name, Title string
	Offset      int // in bytes
	DType       *DType
	Shape       []int // of a subarray; otherwise nil
}

// ParseDType reads a dtype as NumPy spells it: a code such as "<f8", "S10" or
// "<M8[ns]", a name such as "float64", codes between commas, or a list of fields
// such as "[('id', '<u4'), ('pos', '<f8', (3,))]". Without a byte order it takes
// the host's.
func ParseDType(text string) (*DType, error) {
	if !utf8.ValidString(text) {
		return nil, errorf(ddt.ErrSyntax, "the dtype %.40q is not UTF-8", text)
	}
	text = strings.TrimSpace(text)
	if strings.IndexAny(text, `['"`) != 0 {
		return parseCodes(text)
	}
	descr, err := parseLiteral(text)
	if err != nil {
		return nil, err
	}
	return dtypeOf(descr)
}

// Size returns the bytes of one item, padding included: NumPy's itemsize.
func (d *DType) Size() int { return d.size }

// Type returns the layout of one item, whose extent is [DType.Size]. Padding is a
// gap. Strings, dates and extended floats are [ddt.Byte], and so are never swapped.
func (d *DType) Type() *ddt.Type {
	if d.little && d.big {
		return d.reversed
	}
	return d.typed
}

// Encoding returns the encoding in which the stream of [DType.Type] is native
// numbers. For a dtype that mixes byte orders it is [ddt.Native], and the Type
// itself names the bytes of the foreign numbers in reverse.
func (d *DType) Encoding() ddt.Encoding {
	switch {
	case d.little == d.big:
		return ddt.Native
	case d.big:
		return ddt.BigEndian
	default:
		return ddt.LittleEndian
	}
}

// Fields returns a copy of the fields of a structured dtype, and otherwise nil.
func (d *DType) Fields() []Field {
	fields := slices.Clone(d.fields)
	for i := range fields {
		fields[i].Shape = slices.Clone(fields[i].Shape)
	}
	return fields
}

// Select returns the dtype that has the named fields side by side, in the order
// given. The Type picks their bytes, unchanged, out of one item of d.
func (d *DType) Select(names ...string) (*DType, *ddt.Type, error) {
	if d.fields == nil {
		return nil, nil, errorf(ddt.ErrInvalid, "the dtype %s has no fields", d)
	}
	byName := make(map[string]Field, len(d.fields))
	for _, f := range d.fields {
		byName[f.Name] = f
	}
	var r record
	var sizes, offsets []int
	for _, name := range names {
		f, ok := byName[name]
		if !ok {
			return nil, nil, errorf(ddt.ErrInvalid, "there is no field %q, only %s", name, d.fieldNames())
		}
		if err := r.add(f); err != nil {
			return nil, nil, err
		}
		sizes, offsets = append(sizes, f.size()), append(offsets, f.Offset)
	}
	selected, err := r.dtype()
	return selected, ddt.Resized(0, d.size, ddt.HIndexed(sizes, offsets, ddt.Byte)), err
}

func (d *DType) fieldNames() string {
	const maxListed = 20
	var names []string
	for _, f := range d.fields[:min(len(d.fields), maxListed)] {
		names = append(names, f.Name)
	}
	if more := len(d.fields) - maxListed; more > 0 {
		return fmt.Sprintf("%q and %d more", names, more)
	}
	return fmt.Sprintf("%q", names)
}

// String returns d as [ParseDType] reads it: a code, or a list of fields.
func (d *DType) String() string {
	if d.fields == nil {
		return d.code
	}
	return d.descr()
}

// descr returns d as a header spells it.
func (d *DType) descr() string {
	if d.fields == nil {
		return quote(d.code)
	}
	var parts []string
	end := 0
	padTo := func(offset int) {
		if offset > end {
			parts = append(parts, fmt.Sprintf("('', '|V%d')", offset-end))
		}
	}
	for _, f := range d.fields {
		padTo(f.Offset)
		name, shape := quote(f.Name), ""
		if f.Title != "" {
			name = "(" + quote(f.Title) + ", " + name + ")"
		}
		if f.Shape != nil {
			shape = ", " + tuple(f.Shape)
		}
		parts, end = append(parts, "("+name+", "+f.DType.descr()+shape+")"), f.Offset+f.size()
	}
	padTo(d.size)
	return "[" + strings.Join(parts, ", ") + "]"
}

// count returns the items in f, whose shape has been checked.
func (f Field) count() int {
	count := 1
	for _, n := range f.Shape {
		count *= n
	}
	return count
}

func (f Field) size() int { return f.count() * f.DType.size }
