package picture

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Lengths in the drawing, in pixels.
const (
	cellSize   = 30
	cellGap    = 3
	padding    = 20
	lineHeight = 20
	fontSize   = 12
	// charWidth is a little over the advance of common monospace fonts.
	charWidth = 0.62 * fontSize
)

const (
	inkColor      = "#1f2933"
	faintColor    = "#616e7c"
	gapColor      = "#eceff3"
	repeatedColor = "#e5484d"
)

var elementColors = []string{"#8ec5f5", "#ffc670", "#8fd9b6", "#cdb4f6", "#f3e779", "#f7b2cf", "#86dde3", "#d3bc9c"}

func color(kind int) string {
	switch kind {
	case gap:
		return gapColor
	case repeated:
		return repeatedColor
	}
	return elementColors[kind%len(elementColors)]
}

// A drawing collects shapes, and grows to hold them.
type drawing struct {
	shapes        strings.Builder
	right, bottom int
}

func (d *drawing) box(x, y, width, height int, fill string) {
	fmt.Fprintf(&d.shapes, `<rect x="%d" y="%d" width="%d" height="%d" rx="3" fill="%s"/>`+"\n", x, y, width, height, fill)
	d.right, d.bottom = max(d.right, x+width), max(d.bottom, y+height)
}

// label centres text on the height y. anchor is SVG's start, middle or end.
func (d *drawing) label(x, y int, anchor, fill, text string) {
	fmt.Fprintf(&d.shapes, `<text x="%d" y="%d" text-anchor="%s" fill="%s">%s</text>`+"\n", x, y+fontSize/3, anchor, fill, escape(text))
	if anchor == "start" {
		x += textWidth(text)
	}
	d.right, d.bottom = max(d.right, x), max(d.bottom, y+fontSize/2)
}

func textWidth(text string) int { return int(charWidth * float64(utf8.RuneCountInString(text))) }

func escape(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // a Builder does not fail
	return escaped.String()
}

// SVG returns the picture as a document, under the lines of heading. A nil
// Picture gives the heading alone.
func (p *Picture) SVG(heading ...string) string {
	var d drawing
	for i, line := range heading {
		fill := faintColor
		if i == 0 {
			fill = inkColor
		}
		d.label(padding, padding+fontSize/2+i*lineHeight, "start", fill, line)
	}
	if p != nil {
		kinds, lastNumber := p.survey()
		width, labelled := p.cellWidth()
		numbered := lastNumber <= maxNumber && !labelled
		p.drawGrid(&d, width, numbered)
		x, y := padding, d.bottom+lineHeight
		for _, k := range p.keys(kinds) {
			d.box(x, y-fontSize/2, fontSize, fontSize, color(k.kind))
			d.label(x+fontSize+2*cellGap, y, "start", inkColor, k.name)
			x += 3*fontSize + textWidth(k.name)
		}
		for i, caption := range p.captions(numbered) {
			d.label(padding, y+(i+1)*lineHeight, "start", faintColor, caption)
		}
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" role="img"`+
		` font-family="ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="%[3]d">
<title>%[4]s</title>
<rect width="100%%" height="100%%" rx="6" fill="#ffffff"/>
%[5]s</svg>
`, d.right+padding, d.bottom+padding, fontSize, escape(strings.Join(heading, ": ")), d.shapes.String())
}

// cellWidth makes room for the labels, and reports whether there are any.
func (p *Picture) cellWidth() (width int, labelled bool) {
	width = cellSize
	for _, row := range p.rows {
		for _, r := range p.runs(row) {
			width, labelled = max(width, (textWidth(r.label)+3*cellGap)/r.count+1), true
		}
	}
	return width, labelled
}

func (p *Picture) drawGrid(d *drawing, cellWidth int, numbered bool) {
	const side = cellSize - cellGap
	left := 0
	for _, row := range p.rows {
		left = max(left, padding+textWidth(strconv.Itoa(p.disp(row.first, 0)))+3*cellGap)
	}
	top := d.bottom + 2*lineHeight
	// Columns are labelled where a block starts or ends, if there is room.
	edges, free := p.columnEdges(), 0
	for i, column := range p.columns {
		if x := left + i*cellWidth; x >= free && (i == 0 || slices.Contains(edges, column.first)) {
			text := "+" + strconv.Itoa(column.first*p.unit)
			d.label(x, top-lineHeight/2, "start", faintColor, text)
			free = x + textWidth(text) + 2*cellGap
		}
	}
	for r, row := range p.rows {
		y := top + r*cellSize
		if row.folded() {
			d.label(left-3*cellGap, y+side/2, "end", faintColor, "⋮")
			d.label(left, y+side/2, "start", faintColor, fmt.Sprintf("%d more rows like that", row.count))
			continue
		}
		d.label(left-3*cellGap, y+side/2, "end", faintColor, strconv.Itoa(p.disp(row.first, 0)))
		for i := 0; i < len(p.columns); {
			c, x, cells := p.at(row.first, p.columns[i].first), left+i*cellWidth, p.cellsOfElement(row, i)
			if c.kind == outside {
				break
			}
			width := cells*cellWidth - cellGap
			d.box(x, y, width, side, color(c.kind))
			if p.columns[i].folded() {
				d.label(x+width/2, y+side/2, "middle", faintColor, "…")
			} else if numbered && c.kind >= 0 {
				d.label(x+width/2, y+side/2, "middle", inkColor, strconv.Itoa(c.number))
			}
			i += cells
		}
		for _, r := range p.runs(row) {
			d.label(left+r.first*cellWidth+(r.count*cellWidth-cellGap)/2, y+side/2, "middle", inkColor, r.label)
		}
	}
}

// cellsOfElement returns how many columns from the i-th on make one box.
func (p *Picture) cellsOfElement(row track, i int) int {
	first, n := p.at(row.first, p.columns[i].first), 1
	if first.kind < 0 || p.columns[i].folded() {
		return n
	}
	for _, column := range p.columns[i+1:] {
		if c := p.at(row.first, column.first); column.folded() || c.kind != first.kind || c.number != first.number {
			break
		}
		n++
	}
	return n
}
