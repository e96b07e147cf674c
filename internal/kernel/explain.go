package kernel

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel/asm"
	"github.com/ddt/ddt/internal/plan"
)

// Explain returns the dump of a plan for size stream bytes from the start of root, which are
// whole items. It names what packs and unpacks each node, at first and as the node grows hot.
// one is an instance of the Type.
func Explain(root, one *plan.Node, disp, size int) string {
	return active().explain(root, one, disp, size)
}

func (cfg *config) explain(root, one *plan.Node, disp, size int) string {
	if size == 0 {
		return plan.Plan{}.String()
	}
	shown := *root
	if size < root.Size {
		shown.Count, shown.Size = size/root.Start(1), size
	}
	p := &program{config: cfg, one: one, from: cfg.scaleBounds(one, root)}
	// A node that has no kernel of its own at some stage hands each item to its children.
	reached := map[*plan.Node]bool{&shown: true}
	var timed []string
	text := plan.Plan{Disp: disp, Root: &shown}.Dump(func(n *plan.Node) string {
		count := n.Count
		if !reached[n] {
			return ""
		}
		if n == &shown {
			n = root
		}
		var names [2]string
		for dir := range Mirror {
			c := call{p, dir, elem.Replace, p.scaleOf(size)}
			stages, rivals := c.stages(n, count)
			for _, name := range rivals {
				if name != stages[len(stages)-1] && !slices.Contains(timed, name) {
					timed = append(timed, name)
				}
			}
			if slices.Contains(stages, "") {
				reached[n.Child] = true
				for _, child := range n.Children {
					reached[child] = true
				}
			}
			if len(stages) > 1 {
				for i := range stages {
					stages[i] = cmp.Or(stages[i], "item by item")
				}
			}
			names[dir] = strings.Join(stages, ", then ")
		}
		switch packs, unpacks := names[Pack], names[Unpack]; {
		case packs == unpacks:
			return packs
		case unpacks == "":
			return "pack: " + packs
		case packs == "":
			return "unpack: " + unpacks
		default:
			return "pack: " + packs + "; unpack: " + unpacks
		}
	})
	if len(timed) > 0 {
		text += "a very hot move also times these, and keeps the fastest: " + strings.Join(timed, "; ") + "\n"
	}
	return text
}

// stages names the routines that count items of n go through, without those that the first
// call is long enough to skip. It also names those that the last is timed against.
func (c call) stages(n *plan.Node, count int) (names, rivals []string) {
	cfg, cost := c.config, directCost(n)/float32(n.Count)*float32(count)+callCost
	if n.Kind == plan.Block && count <= shortBlock && n != c.one {
		return []string{c.directName(n, count)}, nil
	}
	if cost < float32(cfg.prepareAfter) {
		names = append(names, c.directName(n, count))
	}
	if !cfg.generates() || cost < float32(cfg.generateAfter) {
		names = append(names, c.choose(n, count, cfg.firstVariant(n, prepared)).forCount(count).name)
	}
	v := cfg.firstVariant(n, generated)
	last := c.choose(n, count, v)
	names = slices.Compact(append(names, last.forCount(count).name))
	if cfg.isWorthTiming(last, count) {
		for _, r := range (&contest{call: c, n: n, count: count}).rivals(rival{last, v}, true)[1:] {
			rivals = append(rivals, r.forCount(count).name)
		}
	}
	return names, rivals
}

// directName names what runDirectly does, or is empty where that is eachItem.
func (c call) directName(n *plan.Node, count int) string {
	switch {
	case n.Kind == plan.Block:
		return c.blockName(n.Elem, count)
	case c.hasBlockKernel(n):
		return c.blocksName(n, c.blockKernels(n, c.level(), new(asm.Table)))
	}
	return ""
}
