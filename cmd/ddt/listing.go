package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/ddt/ddt/internal/dtype"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/pyliteral"
	"github.com/ddt/ddt/internal/tile"
)

// maxShownValue is how much of a value of the metadata is printed, outside JSON.
const maxShownValue = 200

// A listing is what show prints of a whole archive.
type listing struct {
	Arrays   []listed          `json:"arrays,omitzero"`
	Metadata map[string]string `json:"metadata,omitempty"`
	Total    *totals           `json:"total,omitempty"`
	// NotFinite names the arrays that hold NaN or infinity. It is nil unless they have been read.
	NotFinite []string `json:"not_finite,omitzero"`
}

type listed struct {
	facts
	Shard string   `json:"shard,omitempty"`
	Stats allStats `json:"stats,omitempty"`
}

type totals struct {
	Arrays int   `json:"arrays"`
	Values int64 `json:"values"`
	Size   int64 `json:"size"`
}

// isUnreadable is true of an array that is no reason to hide the rest of its archive.
func isUnreadable(err error) bool {
	return errors.Is(err, dtype.ErrObject) || errors.Is(err, format.ErrUnknownDType)
}

func (l *listing) list(c *format.Catalog) error {
	l.Arrays, l.Metadata, l.Total = make([]listed, len(c.Names)), c.Metadata, &totals{Arrays: len(c.Names)}
	for i, name := range c.Names {
		m := c.Open(i)
		if err := m.Err(); err != nil {
			if !isUnreadable(err) {
				return err
			}
			l.Arrays[i].facts = facts{Name: name, Unreadable: oneLine(err)}
			continue
		}
		l.Arrays[i].facts = factsOf(m)
		if c.Format == format.Sharded {
			l.Arrays[i].Shard = filepath.Base(m.File.Name)
		}
		l.Total.Values += int64(tile.Count(m.Shape()))
		l.Total.Size += int64(m.Size())
	}
	return nil
}

func (l *listing) listRows(row func(cells ...string)) {
	heads := []string{"array", "dtype", "shape", "order", "offset", "size"}
	if l.NotFinite != nil {
		heads = append(heads[:3], "min", "max", "mean", "NaNs", "infinities")
	} else if len(l.Arrays) > 0 && l.Arrays[0].Shard != "" {
		heads[3] = "shard" // which is always in C order
	}
	row(heads...)
	for _, a := range l.Arrays {
		cells := []string{printable(a.Name), shorten(a.dtypeName, 60), pyliteral.FormatTuple(a.Shape)}
		switch {
		case a.Unreadable != "":
			row(cells[0], "", "", "", "", a.Unreadable)
		case l.NotFinite == nil:
			row(append(cells, printable(cmp.Or(a.Shard, a.Order)), a.offset(), byteCount(*a.Size))...)
		case a.Stats == nil:
			row(append(cells, "", "", "", "", "")...)
		}
		for _, s := range a.Stats {
			if s.Field != "" {
				cells[1] = printable(s.Field)
			}
			row(append(cells, s.Min.String(), s.Max.String(), s.Mean.String(), strconv.Itoa(s.NaNs), strconv.Itoa(s.Infinities))...)
		}
	}
	row()
	row("total", fmt.Sprintf("%s, %s, %s",
		format.Plural(l.Total.Arrays, "array"), format.Plural(l.Total.Values, "value"), byteCount(l.Total.Size)))
	l.metadataRows(row)
	for _, name := range l.NotFinite {
		row("not finite", printable(name))
	}
}

func (l *listing) metadataRows(row func(cells ...string)) {
	for _, key := range slices.Sorted(maps.Keys(l.Metadata)) {
		row("metadata", printable(key)+" = "+strconv.Quote(shorten(l.Metadata[key], maxShownValue)))
	}
}
