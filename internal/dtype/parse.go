package dtype

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/pyliteral"
)

// Parse reads a dtype as numpy.dtype does, but that a subarray on its own becomes
// a record of one field.
func Parse(text string) (*DType, error) {
	f, err := ParseField(text)
	if err != nil || f.Shape == nil {
		return f.DType, err
	}
	f.Name = "f0"
	return PackedRecord([]Field{f})
}

// ParseField reads a dtype that may be a subarray, such as "3f4". The Field has no name.
func ParseField(text string) (Field, error) {
	if !utf8.ValidString(text) {
		return Field{}, errorf(ddt.ErrSyntax, "the dtype %.40q is not UTF-8", text)
	}
	// What is copied from Python may be np.float32 or dtype('<f4').
	text = strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(text), "np."), "numpy.")
	if strings.HasPrefix(text, "dtype(") {
		text = text[len("dtype"):]
	}
	if !literalStart.MatchString(text) {
		return parseCodes(text)
	}
	descr, err := pyliteral.Parse(text)
	if err != nil {
		return Field{}, err
	}
	return shaped(descr)
}

// literalStart tells "('f4', 3)" from "(3,)f4".
var literalStart = regexp.MustCompile(`^[( ]*['"[{]`)

// OfDescr interprets a header's descr.
func OfDescr(descr pyliteral.Value) (*DType, error) {
	if descr.Kind != pyliteral.String && descr.Kind != pyliteral.List {
		return nil, errorf(ddt.ErrSyntax, "a dtype is a string or a list of fields, not %v", descr.Kind)
	}
	f, err := shaped(descr)
	if err == nil && f.Shape != nil {
		return nil, errorf(ddt.ErrSyntax, "the dtype %.40q is a subarray, whose axes belong in the shape", descr.Text)
	}
	return f.DType, err
}

// shapedCode matches the first of several codes: a byte order, a count or a shape,
// and the code, which may have the byte order instead.
var shapedCode = regexp.MustCompile(`^\s*([<>=|]?) *(\d+|\([\d, ]*\))? *([^,]*?)\s*(,|$)`)

// parseCodes reads one code, or several between commas, which are the fields f0,
// f1 and so on.
func parseCodes(text string) (Field, error) {
	var r record
	for {
		m := shapedCode.FindStringSubmatch(text)
		order, shape, code, comma := m[1], m[2], m[3], m[4]
		var shapes []pyliteral.Value
		if shape != "" {
			v, err := pyliteral.Parse(shape)
			if err != nil {
				return Field{}, err
			}
			shapes = append(shapes, v)
		}
		d, err := parseCode(order + strings.TrimPrefix(code, order))
		if err != nil {
			return Field{}, err
		}
		f, err := Field{DType: d}.repeated(shapes...)
		if err != nil || comma == "" && r.fields == nil {
			return f, err
		}
		f.Name = "f" + strconv.Itoa(len(r.fields))
		if err := r.add(f); err != nil {
			return Field{}, err
		}
		if text = text[len(m[0]):]; strings.TrimSpace(text) == "" {
			d, err := r.dtype()
			return Field{DType: d}, err
		}
	}
}

// repeated makes f a subarray of the shape, if one is given. A subarray of
// subarrays lies as one with all of their axes. For a string of no length, a count
// is the length.
func (f Field) repeated(shapes ...pyliteral.Value) (Field, error) {
	for _, v := range shapes {
		shape, err := []int{v.Number}, error(nil)
		switch d := f.DType; {
		case v.Kind != pyliteral.Int:
			shape, err = v.Shape()
		case d.size == 0 && d.kind != Record:
			shape = nil
			f.DType, err = parseCode(d.order + d.code[:1] + strconv.Itoa(v.Number))
		}
		if err != nil {
			return f, err
		}
		if len(shape) > 0 {
			f.Shape = append(shape, f.Shape...)
		}
	}
	_, err := ArraySize(f.Shape, f.DType.size)
	return f, err
}

// shaped interprets a code, a list of fields, a dictionary, or (dtype, shape).
func shaped(descr pyliteral.Value) (f Field, err error) {
	switch {
	case descr.Kind == pyliteral.String:
		return parseCodes(descr.Text)
	case descr.Kind == pyliteral.List:
		f.DType, err = ofList(descr.Items)
	case descr.Kind == pyliteral.Dict:
		f.DType, err = ofDict(descr.Entries())
	case descr.IsPair():
		if f, err = shaped(descr.Items[0]); err == nil {
			return f.repeated(descr.Items[1])
		}
	default:
		err = errorf(ddt.ErrSyntax, "a dtype is a string or a list of fields, not %v", descr.Kind)
	}
	return f, err
}

func ofList(entries []pyliteral.Value) (*DType, error) {
	var r record
	for _, entry := range entries {
		f, err := fieldOf(entry)
		switch {
		case err != nil:
		case f.Name == "" && f.Title() == "" && f.DType.kind == Void:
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

// fieldOf interprets (name, descr) or (name, descr, shape). A name may be (title, name).
func fieldOf(entry pyliteral.Value) (Field, error) {
	if entry.Kind != pyliteral.Tuple && entry.Kind != pyliteral.List || len(entry.Items) < 2 || len(entry.Items) > 3 {
		return Field{}, errorf(ddt.ErrSyntax, "a field is (name, dtype) or (name, dtype, shape), not %v of %d items", entry.Kind, len(entry.Items))
	}
	name, title := entry.Items[0], pyliteral.Value{}
	if name.IsPair() {
		title, name = name.Items[0], name.Items[1]
	}
	f, err := namedField(name, title, entry.Items[1])
	if err != nil {
		return f, err
	}
	return f.repeated(entry.Items[2:]...)
}

func namedField(name, title, descr pyliteral.Value) (Field, error) {
	if name.Kind != pyliteral.String {
		return Field{}, errorf(ddt.ErrSyntax, "a field's name is a string, not %v", name.Kind)
	}
	f, err := shaped(descr)
	if f.Name = name.Text; title.Source != "None" {
		f.title = title
	}
	return f, err
}

// ofDict interprets the form in which NumPy prints a record with padding.
func ofDict(entries map[string]pyliteral.Value) (*DType, error) {
	names, formats, offsets, titles := entries["names"].Items, entries["formats"].Items, entries["offsets"].Items, entries["titles"].Items
	itemSize, hasSize := entries["itemsize"]
	n := len(names)
	if n == 0 || len(formats) != n || cmp.Or(len(offsets), n) != n || cmp.Or(len(titles), n) != n {
		return nil, errorf(ddt.ErrSyntax, "a dictionary of fields has names and formats, and may have offsets and titles, all of one length")
	}
	if entries["aligned"].Number != 0 && (offsets == nil || !hasSize) {
		return nil, errorf(ddt.ErrSyntax, "an aligned record needs its offsets and itemsize, as NumPy prints them")
	}
	if titles == nil {
		titles = make([]pyliteral.Value, n)
	}
	var r record
	padTo := func(v pyliteral.Value) error {
		if v.Kind != pyliteral.Int {
			return errorf(ddt.ErrSyntax, "an offset or an itemsize is an integer, not %v", v.Kind)
		}
		return r.padTo(v.Number)
	}
	for i := range names {
		f, err := namedField(names[i], titles[i], formats[i])
		if err == nil && offsets != nil {
			err = padTo(offsets[i])
		}
		if err == nil {
			err = r.add(f)
		}
		if err != nil {
			return nil, err
		}
	}
	if hasSize {
		if err := padTo(itemSize); err != nil {
			return nil, err
		}
	}
	return r.dtype()
}
