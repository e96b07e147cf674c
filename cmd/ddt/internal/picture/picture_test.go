package picture

import (
	"encoding/xml"
	"slices"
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
