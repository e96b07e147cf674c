package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/nest"
	"github.com/ddt/ddt/internal/plan"
)

// An explanation collects the names of what some Problems are timed against.
type explanation struct{ timed []string }

// stages names the routines that count turns of p go through, as it grows hot.
func (e *explanation) stages(c *call, p *nest.Problem, count int) string {
	s := NewSite(p)
	first, _ := c.describe(c.methodFor(p, count), p, count)
	last := s.enter(c, count, Variant{style: prebuiltOnly}, false)
	names := []string{first, last.forCount(count).name}
	if plainCost(p)*float32(count) >= float32(c.PrepareAfter) {
		names = names[1:]
	}
	if c.generates() {
		last = s.enter(c, count, c.First, false)
		names = append(names, last.forCount(count).name)
	}
	if last.stage == chosen {
		for _, other := range s.entrants(c, last, count, true) {
			if name := other.forCount(count).name; name != names[len(names)-1] && !slices.Contains(e.timed, name) {
				e.timed = append(e.timed, name)
			}
		}
	}
	return strings.Join(slices.Compact(names), ", then ")
}

func (e *explanation) String() string {
	if len(e.timed) == 0 {
		return ""
	}
	return "a very hot move also times these, and keeps the fastest: " + strings.Join(e.timed, "; ") + "\n"
}

// Explain returns the normal form of a Problem, and what runs it at first and as it grows hot.
func Explain(p *nest.Problem) string {
	p = p.Clone()
	p.DropConversion()
	p.Normalise()
	c := active().newCall(Arithmetic())
	c.setLevel(p, 0)
	var e explanation
	return p.Dump() + "runs on: " + e.stages(&c, p, p.Axes[0].Count) + "\n" + e.String()
}

// ExplainTree returns the dump of a plan for size stream bytes from the start of root, which are
// whole items. It names what packs and unpacks each node. one is an instance of the Type.
func ExplainTree(root, one *plan.Node, op elem.Op, disp, size int) string {
	if size == 0 {
		return plan.Plan{}.String()
	}
	shown := *root
	if size < root.Size {
		shown.Count, shown.Size = size/root.Start(1), size
	}
	tree := newWarmTree(active(), one, root)
	// A node that is no nest hands each item to its children.
	reached := map[*plan.Node]bool{&shown: true}
	var e explanation
	return plan.Plan{Disp: disp, Root: &shown}.Dump(func(n *plan.Node) string {
		var names [2]string
		for dir := Pack; dir < Mirror && reached[n]; dir++ {
			w, p := walk{call: tree.newCall(Arithmetic()), tree: tree, dir: dir, op: op}, &nest.Problem{Op: op}
			if w.level = tree.levelFor(size); w.state(p, n) {
				names[dir] = e.stages(&w.call, p, p.Axes[0].Count)
				continue
			}
			reached[n.Child] = true
			for _, child := range n.Children {
				reached[child] = true
			}
		}
		if names[Pack] == names[Unpack] {
			return names[Pack]
		}
		return "pack: " + cmp.Or(names[Pack], "item by item") + "; unpack: " + cmp.Or(names[Unpack], "item by item")
	}) + e.String()
}
