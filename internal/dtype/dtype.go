// Package dtype models NumPy's data types, and the few that only raw files and
// other array formats have. Package npy is its public face.
package dtype

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"golang.org/x/sys/cpu"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/pyliteral"
)

// ErrObject is a dtype that holds Python objects.
var ErrObject = errors.New("object arrays are not supported")

func errorf(sentinel error, format string, args ...any) error {
	return fmt.Errorf("npy: %w: %s", sentinel, fmt.Sprintf(format, args...))
}

// A Kind is what a dtype's bytes mean.
type Kind int

// The kinds. An Opaque dtype is a number whose format is not known here, such as
// the long double of the machine that wrote it.
const (
	Opaque Kind = iota
	Bool
	Int
	Uint
	Float
	Complex
	Bytes
	Unicode
	Void
	Date
	Duration
	Record
)

// A DType is immutable.
type DType struct {
	kind    Kind
	order   string    // "<", ">" or "|"; empty for a record
	code    string    // such as "f8"
	element *ddt.Type // of a number
	elem    elem.Elem // likewise
	values  int       // in an item of a packed dtype; otherwise 0
	fields  []Field
	byName  map[string]int // in fields
	size    int

	notInNumPy  bool
	little, big bool // whether it holds numbers of that byte order
	// typed has every number as an element. In reversed, those of the other
	// byte order than the host's are bytes that run backwards.
	typed, reversed *ddt.Type
}

// Kind returns what the bytes mean.
func (d *DType) Kind() Kind { return d.kind }

// Size returns the bytes of one item, padding included.
func (d *DType) Size() int { return d.size }

// Element returns the element of a Bool, Int, Uint, Float or Complex, and otherwise nil.
func (d *DType) Element() *ddt.Type { return d.element }

// Elem is [DType.Element] as a row of the table of elements. Where that is nil, it is Byte.
func (d *DType) Elem() elem.Elem { return d.elem }

// InNumPy is false of dtypes such as bfloat16, and of records that hold one.
func (d *DType) InNumPy() bool { return !d.notInNumPy }

// IsBigEndian reports the byte order of a dtype that is not a record.
func (d *DType) IsBigEndian() bool { return d.order == ">" }

// Type returns the layout of one item; see npy.DType.Type.
func (d *DType) Type() *ddt.Type {
	if d.little && d.big {
		return d.reversed
	}
	return d.typed
}

// Encoding returns the encoding in which the stream of Type is native numbers.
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

// TimeUnit returns the tick of a Date or a Duration, such as 25 and "ms". The unit
// is empty if it is generic.
func (d *DType) TimeUnit() (count int, unit string) {
	tick := strings.Trim(d.code[len("M8"):], "[]")
	unit = strings.TrimLeft(tick, digits)
	if count, err := strconv.Atoi(strings.TrimSuffix(tick, unit)); err == nil {
		return count, unit
	}
	return 1, unit
}

// WithOrder returns d with all of its parts in one byte order.
func (d *DType) WithOrder(bigEndian bool) *DType {
	// What was valid in one order is valid in the other, so neither call fails.
	if d.kind != Record {
		ordered, _ := parseCode(orderMark(bigEndian) + d.code)
		return ordered
	}
	r := record{size: d.size, byName: d.byName}
	for _, f := range d.fields {
		f.DType = f.DType.WithOrder(bigEndian)
		r.fields = append(r.fields, f)
	}
	ordered, _ := r.dtype()
	return ordered
}

// byteOrders says of each word whether it is big-endian.
var byteOrders = map[string]bool{
	"native": cpu.IsBigEndian, "little": false, "little-endian": false, "big": true, "big-endian": true,
}

// IsByteOrder reports whether text is a word for one, such as "little".
func IsByteOrder(text string) bool {
	_, ok := byteOrders[strings.ToLower(text)]
	return ok
}

// Becoming reads what items of d are to become: a dtype, or a word for a byte order.
func (d *DType) Becoming(text string) (*DType, error) {
	if IsByteOrder(text) {
		return d.WithOrder(byteOrders[strings.ToLower(text)]), nil
	}
	return Parse(text)
}

func orderMark(bigEndian bool) string {
	if bigEndian {
		return ">"
	}
	return "<"
}

// String returns d as [Parse] reads it: a code, or a list of fields.
func (d *DType) String() string {
	if d.kind != Record {
		return d.order + d.code
	}
	return d.Descr()
}

// Name returns d as NumPy prints it, which for the host's byte order is a word.
func (d *DType) Name() string {
	switch {
	case d.order == orderMark(!cpu.IsBigEndian):
	case d.element != nil:
		return d.element.Name()
	case d.kind == Date:
		return "datetime64" + d.code[len("M8"):]
	case d.kind == Duration:
		return "timedelta64" + d.code[len("m8"):]
	case d.kind == Opaque && d.notInNumPy:
		return d.code
	}
	return d.String()
}

// Descr returns d as a header spells it.
func (d *DType) Descr() string {
	if d.kind != Record {
		return pyliteral.Quote(d.String())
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
		parts, end = append(parts, f.descr()), f.Offset+f.Size()
	}
	padTo(d.size)
	return "[" + strings.Join(parts, ", ") + "]"
}

// MaxAxes is NumPy's own limit.
const MaxAxes = 64

// ArraySize checks a shape and returns the bytes of an array. As in NumPy, an
// empty axis does not excuse an overflow of the others, which strides depend on.
func ArraySize(shape []int, itemSize int) (int, error) {
	if len(shape) > MaxAxes {
		return 0, errorf(ddt.ErrLimit, "the shape has %d axes, and the limit is %d", len(shape), MaxAxes)
	}
	size, bound := itemSize, max(itemSize, 1)
	for _, n := range shape {
		if n < 0 {
			return 0, errorf(ddt.ErrInvalid, "the shape %s has a negative length", pyliteral.FormatTuple(shape))
		}
		if n > math.MaxInt/bound {
			return 0, errorf(ddt.ErrOverflow, "the shape %s is too large for items of %d bytes", pyliteral.FormatTuple(shape), itemSize)
		}
		size, bound = size*n, bound*max(n, 1)
	}
	return size, nil
}
