package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/ddt/ddt/cmd/ddt/internal/render"
	"github.com/ddt/ddt/internal/arraytext"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/pyliteral"
)

// A description is what show prints.
type description struct {
	*facts                     // nil if there is only an archive to list
	Slice    *form             `json:"slice,omitempty"`
	Values   *arraytext.Sample `json:"values,omitempty"`
	Abridged bool              `json:"abridged,omitempty"`
	Stats    allStats          `json:"stats,omitempty"`
	listing
}

// A form is a dtype and a shape.
type form struct {
	DType     string `json:"dtype,omitempty"`
	Shape     []int  `json:"shape,omitzero"`
	dtypeName string
}

// facts are what a header says.
type facts struct {
	Name string `json:"name,omitempty"`
	form
	Order      string `json:"order,omitempty"`
	Offset     *int64 `json:"offset,omitempty"` // nil if the data is compressed
	Size       *int   `json:"size,omitempty"`
	Compressed bool   `json:"compressed,omitempty"`
	Unreadable string `json:"unreadable,omitempty"`
	isPacked   bool
}

func factsOf(m format.Member) facts {
	h := m.Header
	f := facts{
		Name: m.Key, form: form{h.DType.String(), m.Shape(), h.DType.Name()}, Order: h.Order.String(),
		Size: new(m.Size()), Compressed: m.Compressed, isPacked: h.DType.IsPacked(),
	}
	if !f.Compressed {
		f.Offset = &h.Offset
	}
	return f
}

func (f facts) offset() string {
	if f.Offset == nil {
		return "compressed"
	}
	return strconv.FormatInt(*f.Offset, 10)
}

// allStats are one object in JSON for plain numbers, and otherwise an object of them
// by field.
type allStats []render.Stats

func (all allStats) MarshalJSON() ([]byte, error) {
	if len(all) == 1 && all[0].Field == "" {
		return json.Marshal(all[0])
	}
	byField := map[string]render.Stats{}
	for _, s := range all {
		byField[s.Field] = s
	}
	return json.Marshal(byField)
}

func printJSON[T report | description | comparison](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false) // dtypes are full of < and >
	return encoder.Encode(value)
}

func (d description) text() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(cells ...string) { _, _ = fmt.Fprintln(table, strings.Join(cells, "\t")) } // a Builder does not fail
	if d.facts == nil {
		d.listRows(row)
	} else {
		d.arrayRows(row)
	}
	_ = table.Flush()
	switch {
	case d.Values != nil:
		fmt.Fprintf(&text, "\n%v\n", d.Values)
	case d.facts != nil && d.isPacked:
		text.WriteString("\nIts values share bytes, and are not printed.\n")
	case d.facts != nil && d.Stats == nil:
		text.WriteString("\nThere are too many values to print; choose some with an INDEX or --fields.\n")
	}
	return text.String()
}

func (d description) arrayRows(row func(cells ...string)) {
	if d.Name != "" {
		row("array", printable(d.Name))
	}
	dtype := shorten(d.dtypeName, maxShownType)
	if d.DType != d.dtypeName && !strings.HasSuffix(d.DType, d.dtypeName) {
		dtype += " (" + d.DType + ")"
	}
	row("dtype", dtype)
	row("shape", pyliteral.FormatTuple(d.Shape))
	row("order", d.Order)
	row("offset", d.offset())
	row("size", byteCount(*d.Size))
	if d.Slice != nil {
		row("slice", pyliteral.FormatTuple(d.Slice.Shape)+" of "+shorten(d.Slice.dtypeName, maxShownType))
	}
	d.metadataRows(row)
	if len(d.Stats) == 1 && d.Stats[0].Field == "" {
		s := d.Stats[0]
		row("min", s.Min.String())
		row("max", s.Max.String())
		row("mean", s.Mean.String())
		row("NaNs", strconv.Itoa(s.NaNs))
	} else if d.Stats != nil {
		row()
		row("field", "min", "max", "mean", "NaNs")
		for _, s := range d.Stats {
			row(printable(s.Field), s.Min.String(), s.Max.String(), s.Mean.String(), strconv.Itoa(s.NaNs))
		}
	}
}

// printable quotes a name from a file if it could control the terminal.
func printable(name string) string {
	if quoted := strconv.Quote(name); name == "" || quoted[1:len(quoted)-1] != name {
		return quoted
	}
	return name
}
