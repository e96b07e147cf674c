package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/cmd/ddt/internal/picture"
	"github.com/ddt/ddt/cmd/ddt/internal/traps"
	"github.com/ddt/ddt/internal/format"
	"github.com/ddt/ddt/internal/input"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/move"
)

const (
	// maxShownType and maxShownPlan keep a long description from flooding the
	// screen. The JSON has both in full.
	maxShownType = 400 // characters
	maxShownPlan = 40  // lines
)

type explaining struct {
	count    int
	encoding ddt.Encoding
	into     string
	op       operation
	svg      string
	json     bool
}

func newExplain() *cobra.Command {
	var e explaining
	cmd := &cobra.Command{
		Use:   "explain TYPE",
		Short: "Show a layout's sizes, bounds, plan and picture, and warn of traps",
		Long: `Show a layout's sizes, bounds and segments, the plan that it compiles to with
the kernels chosen on this machine, and a picture of it. Warn of what is valid
but seldom meant. The time does not depend on the layout's counts.

With --into, also show the route of a copy, a conversion or a reduction from
TYPE into as many instances of a second layout as it fills.

` + typeHelp,
		Example: `  ddt explain 'vector(3, 2, 5, float64)'
  ddt explain 'struct([3, 1], [0, 24], [double, int])' --count 4
  ddt explain 'strided([3, 640], [1, 3], uint8)' --into float32 --op convert
  ddt explain @face.ddt --svg face.svg
  ddt explain @face.ddt --json`,
		Args: operandsOfUse,
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("op") && e.into == "" {
				return errors.New("--op needs the layout of the destination: give it with --into")
			}
			return e.run(cmd.OutOrStdout(), args[0], cmd.Flags().Changed("svg"))
		},
	}
	addCount(cmd, &e.count)
	addEncoding(cmd, &e.encoding)
	cmd.Flags().StringVar(&e.into, "into", "", "also show the route of a move into instances of `TYPE`")
	addChoice(cmd, &e.op, "op", operations(), "the `operation` of that move: copy (the default), convert, or a reduction such as sum")
	cmd.MarkFlagsMutuallyExclusive("encoding", "into")
	cmd.Flags().StringVar(&e.svg, "svg", "", "also draw the picture into `FILE`; \"-\" prints only the drawing")
	cmd.Flags().BoolVar(&e.json, "json", false, "print the facts as JSON")
	return cmd
}

// A report is the facts about a layout. Those after Count are of all instances.
type report struct {
	Type       string         `json:"type"`
	Size       int            `json:"size"`
	Elements   map[string]int `json:"elements"`
	LB         int            `json:"lb"`
	Extent     int            `json:"extent"`
	TrueLB     int            `json:"true_lb"`
	TrueExtent int            `json:"true_extent"`
	Alignment  int            `json:"alignment"`

	Count    int             `json:"count"`
	Segments int             `json:"segments"`
	Overlap  traps.Verdict   `json:"overlap"`
	Kernels  string          `json:"kernels"`
	Plan     []string        `json:"plan"`
	Route    []string        `json:"route,omitempty"`
	Warnings []traps.Warning `json:"warnings"`
}

func (e *explaining) run(stdout io.Writer, typeArg string, draw bool) error {
	if e.json && e.svg == input.Standard {
		return errors.New("--json and --svg - cannot share standard output")
	}
	t, segments, err := readInstances(typeArg, e.count)
	if err != nil {
		return err
	}
	plan, err := move.Explain(layout.Of(t), e.count, layout.Encoding(e.encoding))
	if err != nil {
		return err
	}
	r := report{
		Type: t.String(), Size: t.Size(), Elements: map[string]int{}, Alignment: t.Alignment(),
		Count: e.count, Segments: segments, Overlap: traps.Overlap(t, e.count),
		Kernels: ddt.Kernels(), Plan: lines(plan), Warnings: traps.Find(t, e.count),
	}
	if e.into != "" {
		dst, err := readType(e.into)
		if err == nil {
			r.Route, err = e.op.route(dst, t, e.count)
		}
		if err != nil {
			return err
		}
	}
	r.LB, r.Extent = t.Extent()
	r.TrueLB, r.TrueExtent = t.TrueExtent()
	for element, n := range t.Elements() {
		r.Elements[element.Name()] = n
	}
	grid := picture.New(t, e.count)

	if draw {
		err := checkPictureName(e.svg, format.SVG)
		if err == nil {
			err = textFile(e.svg, grid.SVG(shorten(r.Type, 100), r.summary())).write(false, typeFile(typeArg), typeFile(e.into))
		}
		if err != nil || isStandardOutput(e.svg) {
			return err
		}
	}
	if e.json {
		return printJSON(stdout, r)
	}
	_, err = io.WriteString(stdout, r.text(t, grid))
	return err
}

func (r report) summary() string {
	summary := fmt.Sprintf("%s in %s", byteCount(r.Count*r.Size), format.Plural(r.Segments, "segment"))
	if r.Count != 1 {
		summary = format.Plural(r.Count, "instance") + ", " + summary
	}
	return fmt.Sprintf("%s, extent %d", summary, r.Extent)
}

func (r report) text(t *ddt.Type, grid *picture.Picture) string {
	var text strings.Builder
	row := func(label, format string, args ...any) {
		fmt.Fprintf(&text, "%-12s %s\n", label, fmt.Sprintf(format, args...))
	}
	row("type", "%s", shorten(r.Type, maxShownType))
	row("size", "%s%s", byteCount(r.Size), r.elementList())
	row("extent", "%s, from lb %d to ub %d", byteCount(r.Extent), r.LB, r.LB+r.Extent)
	row("true extent", "%s, from %d to %d", byteCount(r.TrueExtent), r.TrueLB, r.TrueLB+r.TrueExtent)
	if r.Count != 1 {
		lo, hi := traps.Span(t, r.Count)
		row("count", "%d, in all %s, from %d to %d", r.Count, byteCount(r.Count*r.Size), lo, hi)
	}
	row("segments", "%d%s", r.Segments, firstSegments(t, r.Count))
	row("overlap", "%s", r.Overlap)
	row("kernels", "%s", r.Kernels)
	rows := func(label string, lines []string) {
		for _, line := range lines[:min(len(lines), maxShownPlan)] {
			row(label, "%s", line)
			label = ""
		}
		if more := len(lines) - maxShownPlan; more > 0 {
			row("", "and %s more, which --json shows", format.Plural(more, "line"))
		}
	}
	rows("plan", r.Plan)
	rows("route", r.Route)
	if grid != nil {
		text.WriteString("\n" + grid.Text())
	}
	for _, w := range r.Warnings {
		text.WriteString("\n" + wrap("warning: "+w.Message))
	}
	return text.String()
}

func (r report) elementList() string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(r.Elements)) {
		list = append(list, fmt.Sprintf("%d %s", r.Elements[name], name))
	}
	return afterColon(list)
}

func firstSegments(t *ddt.Type, count int) string {
	const maxShown = 4
	var list []string
	for disp, length := range t.Segments(count, 0) {
		if len(list) == maxShown {
			list = append(list, "…")
			break
		}
		list = append(list, fmt.Sprintf("%d at %d", length, disp))
	}
	return afterColon(list)
}
