// Package render shows the values of arrays: as NumPy prints them, as JSON and CSV,
// as statistics and as a picture.
package render

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/ddt/ddt/file"
	"github.com/ddt/ddt/internal/array"
	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/index"
	"github.com/ddt/ddt/internal/scalar"
)

// maxColumns bounds the values of a record, each of which has a name in memory.
const maxColumns = 1 << 18

// A column is one value of an item.
type column struct {
	name   string
	offset int
	dtype  *dtype.DType
}

// CSV returns the function that writes a as CSV. Records have a line each, under a
// line of names. Of any other array of two axes or more, a line holds the last axis.
func CSV(a array.Array) (func(context.Context, io.Writer, file.Options) error, error) {
	d, shape := a.DType(), a.Shape()
	if err := checkWritable(d); err != nil {
		return nil, err
	}
	t := table{columns: columnsOf(nil, column{dtype: d}), itemSize: d.Size(), itemsPerLine: 1}
	if d.Kind() != dtype.Record && len(shape) > 1 {
		t.itemsPerLine = shape[len(shape)-1]
	}
	return func(ctx context.Context, w io.Writer, opts file.Options) error {
		if d.Kind() == dtype.Record {
			t.appendNames()
		}
		if err := a.EachBatch(ctx, opts, func(items []byte) error { return t.write(w, items) }); err != nil {
			return err
		}
		_, err := w.Write(t.text)
		return err
	}, nil
}

func checkWritable(d *dtype.DType) error {
	if d.Size() == 0 {
		return fmt.Errorf("the dtype %.100s has no bytes to write as text", d)
	}
	columns := 0
	for _, leaf := range d.Leaves() {
		if leaf.DType.Kind() == dtype.Opaque {
			return fmt.Errorf("the values of %s cannot be written as text", leaf.DType.Name())
		}
		if columns += min(leaf.Count(), maxColumns+1); columns > maxColumns {
			return fmt.Errorf("a record has more than the %d values that a line of CSV may have; choose some with --fields", maxColumns)
		}
	}
	return nil
}

func columnsOf(columns []column, outer column) []column {
	if outer.dtype.Kind() != dtype.Record {
		return append(columns, outer)
	}
	for _, f := range outer.dtype.Fields() {
		// Records without bytes may be countless.
		for i := 0; i < f.Count() && (f.DType.Size() > 0 || f.DType.Kind() != dtype.Record); i++ {
			inner := column{f.Name, outer.offset + f.Offset + i*f.DType.Size(), f.DType}
			if outer.name != "" {
				inner.name = outer.name + "." + f.Name
			}
			for _, position := range index.Unravel(i, f.Shape) {
				inner.name += fmt.Sprintf("[%d]", position)
			}
			columns = columnsOf(columns, inner)
		}
	}
	return columns
}

type table struct {
	columns                []column
	itemSize, itemsPerLine int
	inLine                 int // items
	text                   []byte
}

func (t *table) appendNames() {
	for _, c := range t.columns {
		if name := guarded(c.name); name == "" || name != c.name || strings.ContainsAny(name, "\",; \t\r\n") {
			t.text = appendQuoted(t.text, name)
		} else {
			t.text = append(t.text, name...)
		}
		t.text = append(t.text, ',')
	}
	t.text = append(bytes.TrimSuffix(t.text, []byte(",")), '\n')
}

func (t *table) write(w io.Writer, items []byte) error {
	const flushSize = 256 << 10
	for ; len(items) > 0 && len(t.columns) > 0; items = items[t.itemSize:] {
		for _, c := range t.columns {
			t.text = append(appendCell(t.text, c.dtype, items[c.offset:][:c.dtype.Size()]), ',')
		}
		if t.inLine++; t.inLine == t.itemsPerLine {
			t.text[len(t.text)-1], t.inLine = '\n', 0
		}
		if len(t.text) >= flushSize {
			if _, err := w.Write(t.text); err != nil {
				return err
			}
			t.text = t.text[:0]
		}
	}
	return nil
}

func appendCell(text []byte, d *dtype.DType, value []byte) []byte {
	switch d.Kind() {
	case dtype.Bool:
		// NumPy reads any word, even False, as true.
		return append(text, '0'+min(value[0], 1))
	case dtype.Bytes, dtype.Unicode:
		return appendQuoted(text, guarded(scalar.String(d, value)))
	}
	return scalar.Append(text, d, value)
}

// guarded puts an apostrophe before what a spreadsheet would take as a formula. Text
// that looks guarded gets one too, so that the guard can always be taken off.
func guarded(text string) string {
	bare := strings.TrimLeft(text, "' ")
	if strings.IndexAny(bare, "=+-@\t\r\n") == 0 {
		return "'" + text
	}
	return text
}

func appendQuoted(text []byte, s string) []byte {
	return append(append(append(text, '"'), strings.ReplaceAll(s, `"`, `""`)...), '"')
}
