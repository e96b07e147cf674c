// Package picture draws a layout as a grid of memory, in text and in SVG.
//
// Rows are as long as the layout's natural stride, so that regular layouts line
// up, and long runs of like rows or columns are folded. Only the first blocks of
// the stream are drawn, so the time does not depend on the counts.
package picture

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/ddt/ddt"
)

const (
	maxBlocks  = 1 << 13
	maxColumns = 36
	maxRows    = 24
	// plainColumns is the length of a row where the layout suggests none.
	plainColumns = 16
	// maxNumber is the greatest place in the stream that fits in a cell.
	maxNumber = 999
)

// A Picture is a grid of cells. Cell i stands for the unit bytes from
// origin + i*unit on, and a row is pitch cells.
type Picture struct {
	blocks   []block
	steps    []step
	elements []*ddt.Type // in order of appearance
	labeller labeller
	partial  bool // the stream goes on after blocks

	origin, unit, pitch int
	numCells            int
	rows, columns       []track
	cropped             bool
}

// A block is a run of like elements.
type block struct {
	disp, length int
	kind         int // in Picture.elements
	number       int // of its first element in the stream
	offset       int // of that element in the stream
}

// A step says what covers the bytes from disp on: how many blocks, and the sum of
// their indices, which names the block where there is one.
type step struct{ disp, depth, owner int }

// A cell holds a kind of element, or one of the negative kinds below.
type cell struct {
	kind   int
	number int  // of the element in the stream
	starts bool // the element's first byte is here
}

const (
	outside = -1 - iota
	gap
	repeated
)

// New lays out count instances of t, which must be a count that t can be
// measured at. It returns nil if they hold no data.
func New(t *ddt.Type, count int) *Picture {
	p := &Picture{labeller: labeller{t, map[*ddt.Type]part{}}}
	if p.collect(t, count); len(p.blocks) == 0 {
		return nil
	}
	p.sweep()
	p.frame(t, count)
	p.columns = p.fold(p.pitch, maxColumns, p.columnEdges)
	p.rows = p.fold((p.numCells-1)/p.pitch+1, maxRows, p.rowEdges)
	return p
}

func (p *Picture) collect(t *ddt.Type, count int) {
	number, offset := 0, 0
	for leaf := range t.TypedLeaves(count, 0) {
		for i := range leaf.Count() {
			if p.partial = len(p.blocks) == maxBlocks; p.partial {
				return
			}
			element := leaf.Element()
			if !slices.Contains(p.elements, element) {
				p.elements = append(p.elements, element)
			}
			disp, length := leaf.Block(i)
			p.blocks = append(p.blocks, block{disp, length, slices.Index(p.elements, element), number, offset})
			number, offset = number+length/element.Size(), offset+length
		}
	}
}

func (p *Picture) sweep() {
	for i, b := range p.blocks {
		p.steps = append(p.steps, step{b.disp, 1, i}, step{b.disp + b.length, -1, -i})
	}
	slices.SortFunc(p.steps, func(a, b step) int { return cmp.Compare(a.disp, b.disp) })
	for i := 1; i < len(p.steps); i++ {
		p.steps[i].depth += p.steps[i-1].depth
		p.steps[i].owner += p.steps[i-1].owner
	}
}

func (p *Picture) at(row, column int) cell {
	if column >= p.numCells-row*p.pitch {
		return cell{kind: outside}
	}
	disp := p.disp(row, column)
	i := sort.Search(len(p.steps), func(i int) bool { return p.steps[i].disp > disp }) - 1
	switch {
	case i < 0 || p.steps[i].depth == 0:
		return cell{kind: gap}
	case p.steps[i].depth > 1:
		return cell{kind: repeated}
	}
	b := p.blocks[p.steps[i].owner]
	size := p.elements[b.kind].Size()
	return cell{b.kind, b.number + (disp-b.disp)/size, (disp-b.disp)%size == 0}
}

func (p *Picture) disp(row, column int) int { return p.origin + (row*p.pitch+column)*p.unit }

// survey reports which kinds of cell are in view, and the last element that is.
func (p *Picture) survey() (kinds map[int]bool, lastNumber int) {
	kinds = map[int]bool{}
	for _, row := range p.rows {
		for _, column := range p.columns {
			c := p.at(row.first, column.first)
			kinds[c.kind], lastNumber = true, max(lastNumber, c.number)
		}
	}
	return kinds, lastNumber
}

// captions say how to read the grid.
func (p *Picture) captions(numbered bool) []string {
	scale := fmt.Sprintf("A cell is %s and a row is %s.", bytes(p.unit), bytes(p.pitch*p.unit))
	if numbered {
		scale += " Numbers give the order in the stream."
	}
	captions := []string{scale}
	if p.partial {
		captions = append(captions, fmt.Sprintf("Only the first %d blocks of the stream are drawn.", maxBlocks))
	}
	if p.cropped {
		captions = append(captions, "The layout goes on past the edge of the picture.")
	}
	return captions
}

func bytes(n int) string {
	if n == 1 {
		return "1 byte"
	}
	return fmt.Sprintf("%d bytes", n)
}
