package prove

import "github.com/ddt/ddt/internal/plan"

// Ascends reports whether each byte of n's stream lies after the one before. It takes no longer than
// a walk through the segments.
func Ascends(n *plan.Node) bool {
	switch n.Kind {
	case plan.Block:
		return true
	case plan.Loop:
		return n.Stride >= n.Child.Span() && Ascends(n.Child)
	case plan.Index:
		return n.MinStep >= n.Child.Span() && Ascends(n.Child)
	}
	end := 0
	for i := range n.Count {
		item := n.Whole(0).Item(i)
		lo, hi := item.Bounds()
		if lo < end || (i == 0 || n.Kind == plan.Seq) && !Ascends(item.Node) {
			return false
		}
		end = hi
	}
	return true
}
