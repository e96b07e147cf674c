package picture

import (
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/index"
)

// maxName keeps a long name from stretching every cell.
const maxName = 24

// A labeller names the elements of a stream by their index in a subarray, and by the
// names of the fields that hold them: "[1, 2]", "pos.x" or "[1, 2].mass".
type labeller struct {
	root  *ddt.Type
	parts map[*ddt.Type]part
}

// A part is one constructor call.
type part struct {
	ddt.Contents
	ends []int // in the stream, of each member of a struct or a record
}

func (l labeller) partOf(t *ddt.Type) part {
	p, known := l.parts[t]
	if known {
		return p
	}
	p.Contents = t.Contents()
	if slices.Contains([]string{"struct", "record", "packed_record", "value_index"}, p.Constructor) {
		end := 0
		for i, member := range p.Types {
			if p.Constructor == "struct" {
				end += p.Lists[0][i] * member.Size()
			} else {
				end += member.Size()
			}
			p.ends = append(p.ends, end)
		}
	}
	l.parts[t] = p
	return p
}

// label returns the label of the byte at an offset in the stream, which may be empty.
func (l labeller) label(offset int) string {
	var label strings.Builder
	// Only a name directly around a member is a field's; any other is a type's.
	isMember := false
	for t := l.root; label.Len() <= 2*maxName; {
		p := l.partOf(t)
		if len(p.Types) == 0 {
			break
		}
		offset, t = offset%t.Size(), p.Types[0]
		switch {
		case p.ends != nil:
			i := sort.SearchInts(p.ends, offset+1)
			if t, isMember = p.Types[i], true; i > 0 {
				offset -= p.ends[i-1]
			}
		case p.Constructor == "subarray":
			label.WriteString(index.Format(p.indexOf(offset / t.Size())))
		case p.Constructor == "named" && isMember:
			if isMember = false; label.Len() > 0 {
				label.WriteByte('.')
			}
			label.WriteString(printable(p.Name))
		}
	}
	return label.String()
}

// indexOf returns the index in the whole array of a subarray's n-th cell.
func (p part) indexOf(n int) []int {
	subsizes, starts := slices.Clone(p.Lists[1]), p.Lists[2]
	if p.Order == ddt.ColumnMajor {
		slices.Reverse(subsizes)
	}
	at := index.Unravel(n, subsizes)
	if p.Order == ddt.ColumnMajor {
		slices.Reverse(at)
	}
	for i := range at {
		at[i] += starts[i]
	}
	return at
}

// printable shortens a name, and escapes what could control a terminal.
func printable(name string) string {
	quoted := strconv.Quote(name)
	runes := []rune(quoted[1 : len(quoted)-1])
	if len(runes) > maxName {
		runes = append(runes[:maxName-1], '…')
	}
	return string(runes)
}

// label returns the label of a cell, or "".
func (p *Picture) label(row, column track) string {
	c := p.at(row.first, column.first)
	if c.kind < 0 || row.folded() || column.folded() {
		return ""
	}
	i := sort.Search(len(p.blocks), func(i int) bool { return p.blocks[i].number > c.number }) - 1
	b := p.blocks[i]
	return p.labeller.label(b.offset + (c.number-b.number)*p.elements[b.kind].Size())
}

// A run is columns of a row that have one label.
type run struct {
	label        string
	first, count int // in Picture.columns
}

// runs lists the labels in a row.
func (p *Picture) runs(row track) (runs []run) {
	for i, column := range p.columns {
		label := p.label(row, column)
		switch last := len(runs) - 1; {
		case label == "":
		case last >= 0 && runs[last].label == label && runs[last].first+runs[last].count == i:
			runs[last].count++
		default:
			runs = append(runs, run{label, i, 1})
		}
	}
	return runs
}
