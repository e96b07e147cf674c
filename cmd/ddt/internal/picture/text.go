package picture

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxTextWidth is the room for cells in a terminal of 80 columns.
const maxTextWidth = 2 * maxColumns

// Text returns the picture for a terminal, with each row's byte offset before it.
func (p *Picture) Text() string {
	kinds, lastNumber := p.survey()
	width := len(strconv.Itoa(lastNumber)) + 1
	numbered := len(p.elements) == 1 && lastNumber <= maxNumber && width*len(p.columns) <= maxTextWidth
	if !numbered {
		width = 2
	}
	margin := 0
	for _, row := range p.rows {
		margin = max(margin, len(strconv.Itoa(p.disp(row.first, 0))))
	}

	var text strings.Builder
	for _, row := range p.rows {
		if row.folded() {
			fmt.Fprintf(&text, "%*s │ %d more rows like that\n", margin, "⋮", row.count)
			continue
		}
		fmt.Fprintf(&text, "%*d │", margin, p.disp(row.first, 0))
		for _, column := range p.columns {
			c := p.at(row.first, column.first)
			if c.kind == outside {
				break
			}
			mark := p.mark(c, numbered)
			if column.folded() {
				mark = "…"
			}
			fmt.Fprintf(&text, "%*s", width, mark)
		}
		text.WriteString(p.rowLabels(row) + "\n")
	}

	var legend []string
	for _, k := range p.keys(kinds) {
		mark := p.mark(cell{kind: k.kind, starts: true}, false)
		if numbered && k.kind >= 0 {
			mark = "0, 1, …"
		}
		legend = append(legend, mark+" "+k.name)
	}
	fmt.Fprintf(&text, "\n%s\n%s\n", strings.Join(legend, "   "), strings.Join(p.captions(numbered), "\n"))
	return text.String()
}

// rowLabels lists the labels of a row's cells, or the first and the last of many.
func (p *Picture) rowLabels(row track) string {
	const maxWidth = 60
	var labels []string
	for _, r := range p.runs(row) {
		labels = append(labels, r.label)
	}
	switch all := strings.Join(labels, "  "); {
	case labels == nil:
		return ""
	case len(labels) <= 2 || utf8.RuneCountInString(all) <= maxWidth:
		return "   " + all
	}
	return "   " + labels[0] + " … " + labels[len(labels)-1]
}

func (p *Picture) mark(c cell, numbered bool) string {
	switch {
	case c.kind == gap:
		return "·"
	case c.kind == repeated:
		return "X"
	case !c.starts:
		return "─"
	case numbered:
		return strconv.Itoa(c.number)
	case len(p.elements) == 1:
		return "■"
	}
	return string(rune('a' + c.kind))
}

// A key is an entry of the legend.
type key struct {
	kind int
	name string
}

func (p *Picture) keys(inView map[int]bool) (keys []key) {
	add := func(kind int, name string) {
		if inView[kind] {
			keys = append(keys, key{kind, name})
		}
	}
	for kind, element := range p.elements {
		add(kind, element.Name())
	}
	if p.partial {
		add(gap, "gap, or later in the stream")
	} else {
		add(gap, "gap")
	}
	add(repeated, "named twice or more")
	return keys
}
