package kernel

import "github.com/ddt/ddt/internal/plan"

// Explain returns the dump of a plan, with the kernels that pack and unpack each node.
func Explain(p plan.Plan, numNodes int) string {
	scale := Ordinary
	if p.Root != nil {
		scale = ScaleOf(p.Root.Size)
	}
	pack := Compile(Pack, Replace, scale, numNodes, p.Root)
	unpack := Compile(Unpack, Replace, scale, numNodes, p.Root)
	// A node without a kernel of its own hands each item to its children.
	reached := map[*plan.Node]bool{p.Root: true}
	return p.Dump(func(n *plan.Node) string {
		packs, unpacks := pack.Name(n), unpack.Name(n)
		if !reached[n] {
			return ""
		}
		if packs == "" || unpacks == "" {
			reached[n.Child] = true
			for _, child := range n.Children {
				reached[child] = true
			}
		}
		switch {
		case packs == unpacks:
			return packs
		case unpacks == "":
			return "pack: " + packs
		case packs == "":
			return "unpack: " + unpacks
		}
		return "pack: " + packs + "; unpack: " + unpacks
	})
}
