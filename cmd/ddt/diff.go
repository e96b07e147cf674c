package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ddt/ddt/cmd/ddt/internal/checkpoint"
	"github.com/ddt/ddt/cmd/ddt/internal/compare"
	"github.com/ddt/ddt/cmd/ddt/internal/render"
	"github.com/ddt/ddt/internal/index"
	"github.com/ddt/ddt/internal/pyliteral"
	"github.com/ddt/ddt/internal/scalar"
)

// errDiffer is the answer of diff, and no fault.
var errDiffer = errors.New("they differ")

type diffing struct {
	reader reader
	within compare.Tolerance
	json   bool
	given  func(flag string) bool
}

func newDiff() *cobra.Command {
	var d diffing
	cmd := &cobra.Command{
		Use:   "diff A B",
		Short: "Compare two models, array by array",
		Long: `List the arrays that only one side has, the shapes and dtypes that differ, and for each
array whose values differ their count and the largest error. NaN equals NaN.

The exit status is 0 if A and B are equal, 1 if they differ, and 2 after an error.
Metadata is listed, but does not count. With --atol or --rtol, dtypes do not count
either, and values are equal if |a - b| <= atol + rtol * |b|.

` + modelHelp,
		Example: `  ddt diff merged.safetensors llama/
  ddt diff small/ big.safetensors --rtol 0.004 --json`,
		Args: operandsOfUse,
		RunE: func(cmd *cobra.Command, args []string) error { return d.run(cmd.OutOrStdout(), args) },
	}
	flags := cmd.Flags()
	d.given = flags.Changed
	flags.Var((*magnitude)(&d.within.Abs), "atol", "absolute tolerance")
	flags.Var((*magnitude)(&d.within.Rel), "rtol", "tolerance relative to the value in B")
	flags.BoolVar(&d.json, "json", false, "print JSON")
	d.reader.addFlags(cmd)
	return cmd
}

// A comparison is what diff prints.
type comparison struct {
	Equal    bool                     `json:"equal"`
	Compared int                      `json:"compared"`
	OnlyA    []string                 `json:"only_a"`
	OnlyB    []string                 `json:"only_b"`
	Arrays   []change                 `json:"arrays"`
	Metadata []compare.MetadataChange `json:"metadata"`
}

type change struct {
	Name     string        `json:"name"`
	A        form          `json:"a"`
	B        form          `json:"b"`
	Count    *int          `json:"count,omitempty"` // nil if the values cannot be compared
	MaxError render.Number `json:"max_error,omitempty"`
	At       []int         `json:"at,omitzero"`

	found compare.Change
}

func (d *diffing) run(stdout io.Writer, paths []string) error {
	defer d.reader.close()
	sources, err := d.reader.openModels(paths...)
	if err != nil {
		return err
	}
	a, b := sources[0], sources[1]
	nameSoleArray(a, b)
	nameSoleArray(b, a)
	bar := beginWork(a.Size())
	report, err := compare.Models(context.Background(), a.Model, b.Model, d.within, bar.add)
	bar.clear()
	if err != nil {
		return err
	}
	c := newComparison(report, d.given("atol") || d.given("rtol"))
	if d.json {
		err = printJSON(stdout, c)
	} else {
		_, err = io.WriteString(stdout, c.text(a.Name, b.Name))
	}
	if err == nil && !c.Equal {
		return errDiffer
	}
	return err
}

// nameSoleArray lets the array of a .npy file, which has no name, meet the only one of another file.
func nameSoleArray(s, other *checkpoint.Source) {
	if len(s.Tensors) == 1 && s.Tensors[0].Name == "" && len(other.Tensors) == 1 {
		s.Tensors[0].Name = other.Tensors[0].Name
	}
}

func newComparison(r compare.Report, valuesOnly bool) comparison {
	c := comparison{
		Equal: len(r.OnlyA)+len(r.OnlyB) == 0, Compared: r.Compared, Arrays: []change{},
		OnlyA: append([]string{}, r.OnlyA...), OnlyB: append([]string{}, r.OnlyB...),
		Metadata: append([]compare.MetadataChange{}, r.Metadata...),
	}
	for _, found := range r.Arrays {
		c.Equal = c.Equal && valuesOnly && !found.ValuesDiffer()
		entry := change{
			Name: found.Name, found: found,
			A: form{DType: found.A.DType().Name(), Shape: found.A.Shape()},
			B: form{DType: found.B.DType().Name(), Shape: found.B.Shape()},
		}
		if values := found.Values; values != nil {
			entry.Count, entry.At = &values.Count, values.At
			if values.MaxError != nil {
				entry.MaxError = render.Number(scalar.AppendFloat64(nil, *values.MaxError))
			}
		}
		c.Arrays = append(c.Arrays, entry)
	}
	return c
}

func (c comparison) text(a, b string) string {
	var lines []string
	for _, name := range c.OnlyA {
		lines = append(lines, fmt.Sprintf("only in %s: %s", printable(a), printable(name)))
	}
	for _, name := range c.OnlyB {
		lines = append(lines, fmt.Sprintf("only in %s: %s", printable(b), printable(name)))
	}
	for _, entry := range c.Arrays {
		lines = append(lines, entry.text())
	}
	quote := func(value *string) string {
		if value == nil {
			return "absent"
		}
		return strconv.Quote(shorten(*value, maxShownValue))
	}
	for _, m := range c.Metadata {
		lines = append(lines, fmt.Sprintf("metadata %s: %s and %s", printable(m.Key), quote(m.A), quote(m.B)))
	}
	return strings.Join(append(lines, ""), "\n")
}

func (c change) text() string {
	var parts []string
	if c.found.DTypeDiffers() {
		parts = append(parts, fmt.Sprintf("dtypes %s and %s", shorten(c.A.DType, maxShownValue), shorten(c.B.DType, maxShownValue)))
	}
	if c.found.ShapeDiffers() {
		parts = append(parts, fmt.Sprintf("shapes %s and %s", pyliteral.FormatTuple(c.A.Shape), pyliteral.FormatTuple(c.B.Shape)))
	}
	switch values := c.found.Values; {
	case values == nil:
	case values.Count == 0:
		parts = append(parts, "the values agree")
	case c.MaxError == "":
		parts = append(parts, fmt.Sprintf("%d of %d values differ, the first at %s", values.Count, values.Of, index.Format(c.At)))
	default:
		parts = append(parts, fmt.Sprintf("%d of %d values differ, by up to %s at %s",
			values.Count, values.Of, c.MaxError, index.Format(c.At)))
	}
	if c.Name == "" {
		return strings.Join(parts, "; ")
	}
	return printable(c.Name) + ": " + strings.Join(parts, "; ")
}
