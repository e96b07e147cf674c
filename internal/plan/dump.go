package plan

import (
	"fmt"
	"strings"

	"github.com/ddt/ddt/internal/elem"
)

const (
	maxDumpedItems  = 8
	maxDumpedIndent = 40
)

// String returns the tree with a node on each line. A shared subtree is shown
// once and then named by its number, and long lists are cut short.
func (p Plan) String() string { return p.Dump(func(*Node) string { return "" }) }

// Dump is String with a remark, where note gives one, after each node.
func (p Plan) Dump(note func(*Node) string) string {
	if p.Root == nil {
		return "empty\n"
	}
	d := dumper{note: note, uses: map[*Node]int{}, labels: map[*Node]int{}}
	d.countUses(p.Root)
	d.node(p.Root, p.Disp, p.Disp != 0, 0)
	return d.String()
}

type dumper struct {
	strings.Builder
	note         func(*Node) string
	uses, labels map[*Node]int
}

func (n *Node) dumpedChildren() []*Node {
	if n.Child != nil {
		return []*Node{n.Child}
	}
	return n.Children[:min(len(n.Children), 4*maxDumpedItems)]
}

func (d *dumper) countUses(n *Node) {
	if d.uses[n]++; d.uses[n] == 1 {
		for _, c := range n.dumpedChildren() {
			d.countUses(c)
		}
	}
}

func (d *dumper) indent(depth int) { d.WriteString(strings.Repeat("  ", min(depth, maxDumpedIndent))) }

func (d *dumper) node(n *Node, disp int, placed bool, depth int) {
	d.indent(depth)
	if placed {
		fmt.Fprintf(&d.Builder, "at %d: ", disp)
	}
	if label, seen := d.labels[n]; seen {
		fmt.Fprintf(&d.Builder, "see #%d\n", label)
		return
	}
	if d.uses[n] > 1 && !n.IsLeaf() {
		d.labels[n] = len(d.labels) + 1
		fmt.Fprintf(&d.Builder, "#%d = ", d.labels[n])
	}
	d.WriteString(n.heading())
	if note := d.note(n); note != "" {
		fmt.Fprintf(&d.Builder, "  (%s)", note)
	}
	d.WriteByte('\n')

	if n.Child != nil {
		d.node(n.Child, 0, false, depth+1)
		return
	}
	shown := n.dumpedChildren()
	for i, c := range shown {
		d.node(c, n.Offsets[i], true, depth+1)
	}
	if more := len(n.Children) - len(shown); more > 0 {
		d.indent(depth + 1)
		fmt.Fprintf(&d.Builder, "and %d more\n", more)
	}
}

func (n *Node) heading() string {
	switch n.Kind {
	case Block:
		if n.Elem == elem.Byte {
			return fmt.Sprintf("block %d", n.Size)
		}
		return fmt.Sprintf("block %d of %v", n.Size, n.Elem)
	case Loop:
		return fmt.Sprintf("loop %d stride %d", n.Count, n.Stride)
	case Index:
		return fmt.Sprintf("index %d at %s", n.Count, n.list(n.Offset))
	case Ragged:
		size := func(i int) int { return n.Starts[i+1] - n.Starts[i] }
		return fmt.Sprintf("ragged %d at %s first %s bytes of", n.Count, n.list(n.Offset), n.list(size))
	default:
		return fmt.Sprintf("sequence %d", n.Count)
	}
}

func (n *Node) list(value func(int) int) string {
	var items []string
	for i := range min(n.Count, maxDumpedItems) {
		items = append(items, fmt.Sprint(value(i)))
	}
	if n.Count > maxDumpedItems {
		items = append(items, "...")
	}
	return "[" + strings.Join(items, " ") + "]"
}
