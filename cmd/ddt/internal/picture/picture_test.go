package picture

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/typetest"
)

// Every cell in view, and the far corner of every fold, must show what the type
// map has at its bytes.
func TestCellsMatchTheModel(t *testing.T) {
	for seed := range uint64(400) {
		layout, count := typetest.NewSource(seed).Layout()
		p := New(layout, count)
		if p == nil || p.partial {
			continue
		}
		entries := typetest.MapOf(layout, count).Entries
		owners := map[int][]int{}
		for number, e := range entries {
			for i := range e.Elem.Size() {
				owners[e.Disp+i] = append(owners[e.Disp+i], number)
			}
		}
		modelAt := func(disp int) cell {
			switch numbers := owners[disp]; len(numbers) {
			case 0:
				return cell{kind: gap}
			case 1:
				e := entries[numbers[0]]
				return cell{slices.Index(p.elements, e.Elem), numbers[0], e.Disp == disp}
			}
			return cell{kind: repeated}
		}
		for _, row := range p.rows {
			for _, column := range p.columns {
				got := p.at(row.first, column.first)
				first := modelAt(p.disp(row.first, column.first))
				last := modelAt(p.disp(row.first+row.count-1, column.first+column.count-1) + p.unit - 1)
				if got.kind == outside {
					got.kind = gap
				}
				if got != first || got.kind != last.kind {
					t.Fatalf("%d of %v: row %v, column %v is %v, want %v to %v\n%s", count, layout, row, column, got, first, last, p.Text())
				}
			}
		}
	}
}

func TestLabels(t *testing.T) {
	for text, want := range map[string][]string{
		"subarray([4, 5, 6], [1, 2, 2], [3, 1, 4], c, float32)":                                                        {"[3, 1, 4]", "[3, 1, 5]", "[3, 2, 4]", "[3, 2, 5]"},
		"subarray([4, 5], [2, 2], [1, 3], fortran, contiguous(2, int8))":                                               {"[1, 3]", "[2, 3]", "[1, 4]", "[2, 4]"},
		`named("particle", record(named("id", int8), named("pos", record(named("x", float32), named("y", float32)))))`: {"id", "pos.x", "pos.y"},
		`struct([2, 0, 1], [4, 0, 0], [named("<v>", int16), named("no", int8), named("\x1b", int8)])`:                  {`\x1b`, "<v>"},
		`subarray([3], [2], [1], c, packed_record(named("a", int8), named("b", int8)))`:                                {"[1].a", "[1].b", "[2].a", "[2].b"},
		`vector(2, 1, 2, named("type", int8))`:                                                                         nil,
	} {
		layout, err := ddt.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		p := New(layout, 1)
		var got []string
		for _, row := range p.rows {
			for _, r := range p.runs(row) {
				got = append(got, r.label)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
		for _, label := range want {
			if !strings.Contains(p.Text(), label) || !strings.Contains(p.SVG(), ">"+escape(label)+"<") {
				t.Errorf("%s: %s is not drawn in\n%s", text, label, p.Text())
			}
		}
	}
}

func TestHeadingStaysText(t *testing.T) {
	const heading = `named("</text><script>&", int8)`
	for _, p := range []*Picture{New(ddt.Int8, 3), New(ddt.Int8, 0)} {
		var document struct {
			Title string   `xml:"title"`
			Text  []string `xml:"text"`
		}
		if err := xml.Unmarshal([]byte(p.SVG(heading)), &document); err != nil {
			t.Fatal(err)
		}
		if document.Title != heading || document.Text[0] != heading {
			t.Errorf("the heading came back as %q and %q", document.Title, document.Text[0])
		}
	}
}
