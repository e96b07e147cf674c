package nest

import (
	"fmt"
	"strings"

	"github.com/ddt/ddt/internal/elem"
)

var flagNames = [...]string{
	"listed destination", "listed source", "destination in columns", "source in columns",
	"swapped destination", "swapped source", "converts", "scales", "offsets", "clamps", "scales by zero",
	"checks", "overlaps", "backward", "masks",
}

const maxDumpedFields = 8

// Dump returns p with an axis or a field on each line.
func (p *Problem) Dump() string {
	var text strings.Builder
	text.WriteString(strings.ToLower(p.Op.String()))
	for i, name := range flagNames {
		if p.Has(1 << i) {
			text.WriteString(", " + name)
		}
	}
	indent := "\n"
	for _, a := range p.Axes {
		indent += "  "
		fmt.Fprintf(&text, "%sloop %d strides %s", indent, a.Count, p.describe(a.Distance))
	}
	for _, f := range p.Fields[:min(len(p.Fields), maxDumpedFields)] {
		fmt.Fprintf(&text, "%s  at %s: %d", indent, p.describe(p.Origin.Plus(f.Distance)), f.Count)
		switch {
		case f.To != f.From:
			fmt.Fprintf(&text, " %v from %v", f.To, f.From)
		case f.To != elem.Byte:
			fmt.Fprintf(&text, " %v", f.To)
		case f.Count == 1:
			text.WriteString(" byte")
		default:
			text.WriteString(" bytes")
		}
	}
	if more := len(p.Fields) - maxDumpedFields; more > 0 {
		fmt.Fprintf(&text, "%s  and %d more", indent, more)
	}
	return text.String() + "\n"
}

func (p *Problem) describe(d Distance) string {
	text := fmt.Sprintf("%d from %d", d.Dst, d.Src)
	if p.Has(Scales) {
		text += fmt.Sprint(" scale ", d.Scale)
	}
	if p.Has(Offsets) {
		text += fmt.Sprint(" offset ", d.Offset)
	}
	return text
}
