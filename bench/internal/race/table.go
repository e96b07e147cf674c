package race

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Table is the results of like races.
type Table struct {
	Title   string
	Caption string
	Sides   []string // the races of each line, such as pack and unpack
	Columns []Column
	Lines   []Line
}

// A Line is a row's Result for each side.
type Line struct {
	Name    string
	Results []Result
}

// samples returns the values of c, the worst first.
func (t *Table) samples(c Column) []sample {
	var samples []sample
	for _, line := range t.Lines {
		for i, r := range line.Results {
			if v := c.value(r); !math.IsNaN(v) {
				samples = append(samples, sample{line.Name, t.Sides[i], v})
			}
		}
	}
	slices.SortStableFunc(samples, func(a, b sample) int { return cmp.Compare(a.value, b.value) })
	if c.sense == lessIsBetter {
		slices.Reverse(samples)
	}
	return samples
}

// filled returns the columns that have something to show.
func (t *Table) filled(columns []Column) []Column {
	return slices.DeleteFunc(slices.Clone(columns), func(c Column) bool {
		return !slices.ContainsFunc(t.Lines, func(line Line) bool {
			return slices.ContainsFunc(line.Results, func(r Result) bool { return c.cell(r) != figure(math.NaN()) })
		})
	})
}

// sideMeans prints the geometric mean of each side.
func (t *Table) sideMeans(samples []sample) string {
	means := make([]string, len(t.Sides))
	for i, side := range t.Sides {
		means[i] = figure(geometricMean(slices.DeleteFunc(slices.Clone(samples), func(s sample) bool { return s.side != side })))
	}
	return strings.Join(means, " / ")
}

// Markdown returns the table, and below it each ratio's mean and worst case.
func (t *Table) Markdown() string {
	columns := t.filled(t.Columns)
	head, means, summary := []string{"row"}, []string{"geometric mean"}, ""
	for _, c := range columns {
		head = append(head, c.Title)
		mean := ""
		if samples := t.samples(c); c.sense != absolute {
			mean = t.sideMeans(samples)
			summary += fmt.Sprintf("- %s: geometric mean **%s**, worst %s (%s)\n",
				c.Title, figure(geometricMean(samples)), figure(samples[0].value), samples[0].place())
		}
		means = append(means, mean)
	}
	grid := [][]string{head}
	for _, line := range t.Lines {
		cells := []string{line.Name}
		for _, c := range columns {
			sides := make([]string, len(line.Results))
			for i, r := range line.Results {
				sides[i] = c.cell(r)
			}
			cells = append(cells, strings.Join(sides, " / "))
		}
		grid = append(grid, cells)
	}
	if summary != "" {
		grid, summary = append(grid, means), summary+"\n"
	}
	return t.heading() + markdown(grid) + "\n" + summary
}

func (t *Table) heading() string {
	caption := t.Caption
	if len(t.Sides) > 1 {
		caption += " Each cell is " + strings.Join(t.Sides, " / ") + "."
	}
	return fmt.Sprintf("## %s\n\n%s\n\n", t.Title, caption)
}

// Families summarises the ratio c over rows named "family/case", and lists
// the cliffs: the races in which it is below floor.
func (t *Table) Families(c Column, floor float64) string {
	all := t.samples(c)
	if len(all) == 0 {
		return ""
	}
	var families []string
	members := map[string][]sample{}
	for _, line := range t.Lines {
		if family, _, _ := strings.Cut(line.Name, "/"); !slices.Contains(families, family) {
			families = append(families, family)
		}
	}
	for _, s := range all {
		family, _, _ := strings.Cut(s.row, "/")
		members[family] = append(members[family], s)
	}
	members["all"] = all
	cliffsOf := func(samples []sample) []sample {
		return slices.DeleteFunc(slices.Clone(samples), func(s sample) bool { return s.value >= floor })
	}
	grid := [][]string{{"family", "races", c.Title + ", geometric mean", "worst", "cliffs"}}
	for _, family := range append(families, "all") {
		if samples := members[family]; len(samples) > 0 {
			grid = append(grid, []string{
				family, fmt.Sprint(len(samples)), t.sideMeans(samples), figure(samples[0].value), fmt.Sprint(len(cliffsOf(samples))),
			})
		}
	}
	text := "### Families\n\n" + markdown(grid) + fmt.Sprintf("\n### Cliffs, under %g\n\n", floor)
	grid = [][]string{{"race", c.Title}}
	for _, s := range cliffsOf(all) {
		grid = append(grid, []string{s.place(), figure(s.value)})
	}
	if len(grid) == 1 {
		return text + "None.\n\n"
	}
	return text + markdown(grid) + "\n"
}

// markdown lays out grid, whose first line is the head, to read well as text too.
func markdown(grid [][]string) string {
	widths := make([]int, len(grid[0]))
	for _, cells := range grid {
		for i, cell := range cells {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell), 3)
		}
	}
	rule := make([]string, len(widths))
	for i, width := range widths {
		rule[i] = strings.Repeat("-", width-1) + ":"
	}
	rule[0] = strings.Repeat("-", widths[0])
	var text strings.Builder
	for _, cells := range slices.Insert(grid, 1, rule) {
		fmt.Fprintf(&text, "| %-*s |", widths[0], cells[0])
		for i, cell := range cells[1:] {
			fmt.Fprintf(&text, " %*s |", widths[i+1], cell)
		}
		text.WriteByte('\n')
	}
	return text.String()
}
