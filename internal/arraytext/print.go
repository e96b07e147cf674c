package arraytext

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/pyliteral"
	"github.com/ddt/ddt/internal/scalar"
)

const (
	lineWidth = 75
	ellipsis  = "..."
)

// A formatter writes an item, padded to line up with the others.
type formatter func(item []byte) string

// String returns the values as NumPy's print does.
func (s Sample) String() string {
	g := s.grid()
	switch kind := s.dtype.Kind(); {
	case g.isEmpty():
		return "[]"
	case len(s.shape) > 0:
		return nested(g, newFormatter(s.dtype, g.appendShown(nil)), 1)
	case kind == dtype.Record || kind == dtype.Bytes || kind == dtype.Unicode || kind == dtype.Void:
		// A string stays in quotes, so that it cannot control the terminal.
		return newFormatter(s.dtype, [][]byte{s.items})(s.items)
	}
	return string(scalar.Append(nil, s.dtype, s.items))
}

// nested writes a grid whose opening bracket is the depth-th of its line.
func nested(g grid, format formatter, depth int) string {
	indent := strings.Repeat(" ", depth)
	var parts []string
	for row := range g.rows {
		switch {
		case row == nil:
			parts = append(parts, ellipsis)
		case len(row.shape) == 0:
			parts = append(parts, format(row.items))
		default:
			parts = append(parts, nested(*row, format, depth+1))
		}
	}
	if len(g.shape) > 1 {
		return "[" + strings.Join(parts, strings.Repeat("\n", len(g.shape)-1)+indent) + "]"
	}
	var text strings.Builder
	line := indent + parts[0]
	for _, word := range parts[1:] {
		// Each level keeps a column for its closing bracket.
		if line += " "; utf8.RuneCountInString(line+word) > lineWidth-depth {
			text.WriteString(strings.TrimRight(line, " ") + "\n")
			line = indent
		}
		line += word
	}
	return "[" + (text.String() + line)[depth:] + "]"
}

// newFormatter chooses a notation and a width that suit all of the items.
func newFormatter(d *dtype.DType, items [][]byte) formatter {
	plain := func(item []byte) string { return string(scalar.Append(nil, d, item)) }
	switch d.Kind() {
	case dtype.Record:
		return recordFormatter(d, items)
	case dtype.Float:
		f := newFloatFormat(d, items, 0, "")
		return func(item []byte) string { return f.format(scalar.Float(d, item)) }
	case dtype.Complex:
		half := d.Size() / 2
		re, im := newFloatFormat(d, items, 0, ""), newFloatFormat(d, items, half, "+")
		return func(item []byte) string {
			padded := im.format(scalar.Float(d, item[half:]))
			bare := strings.TrimRight(padded, " ")
			return re.format(scalar.Float(d, item[:half])) + bare + "j" + padded[len(bare):]
		}
	case dtype.Bool:
		return func(item []byte) string { return fmt.Sprintf("%5s", plain(item)) }
	case dtype.Unicode:
		return func(item []byte) string { return pyliteral.Quote(scalar.String(d, item)) }
	case dtype.Bytes:
		return func(item []byte) string { return pyliteral.QuoteBytes(scalar.String(d, item)) }
	case dtype.Void:
		return func(item []byte) string {
			return "b'" + strings.NewReplacer("0X", `\x`, " ", "").Replace(fmt.Sprintf("% #X", item)) + "'"
		}
	case dtype.Date, dtype.Duration:
		return rightAligned(items, func(item []byte) string {
			if d.Kind() == dtype.Date || scalar.Int(d, item) == scalar.NaT {
				return "'" + plain(item) + "'"
			}
			return plain(item)
		})
	default:
		return rightAligned(items, plain)
	}
}

func rightAligned(items [][]byte, format formatter) formatter {
	width := 0
	for _, item := range items {
		width = max(width, len(format(item)))
	}
	return func(item []byte) string { return fmt.Sprintf("%*s", width, format(item)) }
}

func recordFormatter(d *dtype.DType, items [][]byte) formatter {
	formats := make([]formatter, len(d.Fields()))
	for i, f := range d.Fields() {
		var values [][]byte
		for _, item := range items {
			values = fieldOf(item, f).appendShown(values)
		}
		formats[i] = newFormatter(f.DType, values)
	}
	return func(item []byte) string {
		parts := make([]string, len(formats))
		for i, f := range d.Fields() {
			parts[i] = inline(fieldOf(item, f), formats[i], ellipsis)
		}
		if len(parts) == 1 {
			return "(" + parts[0] + ",)"
		}
		return "(" + strings.Join(parts, ", ") + ")"
	}
}

// inline writes a grid on one line, as nested lists with commas.
func inline(g grid, format formatter, leftOut string) string {
	switch {
	case len(g.shape) == 0:
		return format(g.items)
	case g.isEmpty():
		return "[]"
	}
	var parts []string
	for row := range g.rows {
		if row == nil {
			parts = append(parts, leftOut)
		} else {
			parts = append(parts, inline(*row, format, leftOut))
		}
	}
	return "[" + strings.Join(parts, ", ") + "]"
}
