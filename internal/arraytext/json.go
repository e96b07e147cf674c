package arraytext

import (
	"encoding/json"
	"strings"

	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/scalar"
)

// MarshalJSON gives the values as nested lists, with "..." where some are left out. A
// record is an object, and a complex number a pair. What JSON has no number for, such
// as NaN, is a string.
func (s Sample) MarshalJSON() ([]byte, error) { return []byte(gridJSON(s.dtype, s.grid())), nil }

func gridJSON(d *dtype.DType, g grid) string {
	return inline(g, func(item []byte) string { return itemJSON(d, item) }, quoteJSON(ellipsis))
}

func itemJSON(d *dtype.DType, item []byte) string {
	switch d.Kind() {
	case dtype.Record:
		members := make([]string, len(d.Fields()))
		for i, f := range d.Fields() {
			members[i] = quoteJSON(f.Name) + ": " + gridJSON(f.DType, fieldOf(item, f))
		}
		return "{" + strings.Join(members, ", ") + "}"
	case dtype.Complex:
		half := func(b []byte) string { return NumberJSON(string(scalar.AppendFloat(nil, d, scalar.Float(d, b)))) }
		return "[" + half(item[:len(item)/2]) + ", " + half(item[len(item)/2:]) + "]"
	case dtype.Bool:
		return strings.ToLower(string(scalar.Append(nil, d, item)))
	case dtype.Int, dtype.Uint, dtype.Float, dtype.Duration:
		return NumberJSON(string(scalar.Append(nil, d, item)))
	default:
		return quoteJSON(string(scalar.Append(nil, d, item)))
	}
}

// NumberJSON returns the text of a number, in quotes if it is none to JSON.
func NumberJSON(text string) string {
	if json.Valid([]byte(text)) {
		return text
	}
	return quoteJSON(text)
}

func quoteJSON(text string) string {
	quoted, _ := json.Marshal(text) // any string has a form in JSON
	return string(quoted)
}
