package nest

import (
	"slices"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/plan"
)

// These bound an item that is more than one block.
const (
	MaxFields   = 256
	MaxItemSize = 2048
)

// IsItem reports whether a node is small enough to be written out as fields.
func IsItem(n *plan.Node) bool {
	return n.Kind == plan.Block || n.Segments <= MaxFields && n.Size <= MaxItemSize
}

// A Layout is one side of a move: loops, innermost first, around an item of runs. One that is used
// again keeps its memory.
type Layout struct {
	disp  int
	loops []plan.Axis
	runs  []run
}

// A run is elements side by side.
type run struct {
	disp, count int
	elem        elem.Elem
}

// Lead returns the first piece of a range of a stream that is no sequence, unless that is an item.
func Lead(root *plan.Node, off, size int) (piece plan.Piece) {
	plan.Walk(root, 0, off, size, func(p plan.Piece) bool {
		piece = p
		return false
	})
	for piece.Node.Kind == plan.Seq && (piece.Count < piece.Node.Count || !IsItem(piece.Node)) {
		piece = piece.Item(0)
	}
	return piece
}

// IsNest reports whether a piece is loops around an item, as far as a glance can tell.
func IsNest(piece plan.Piece) bool {
	n := piece.Node
	if n.Kind > plan.Loop && piece.Count < n.Count {
		return false
	}
	return IsItem(ItemOf(n))
}

// ItemOf returns what the loops at the top of a node are around.
func ItemOf(n *plan.Node) *plan.Node {
	for n.Kind == plan.Loop {
		n = n.Child
	}
	return n
}

// Set makes l a piece that IsNest, and reports whether it has whole elements and few enough runs.
func (l *Layout) Set(piece plan.Piece) bool {
	n := piece.Node
	l.disp, l.loops, l.runs = piece.Disp+n.Offset(piece.First), l.loops[:0], l.runs[:0]
	if n.Kind == plan.Block {
		size := n.Elem.Size()
		l.addRun(0, piece.Count, n.Elem)
		return size == 1 || piece.First%size == 0 && piece.Count%size == 0
	}
	for count := piece.Count; n.Kind == plan.Loop; n, count = n.Child, n.Child.Count {
		if count > 1 {
			l.loops = append(l.loops, plan.Axis{Count: count, Stride: n.Stride})
		}
	}
	slices.Reverse(l.loops)
	return l.addBlocks(n.Whole(0), MaxFields)
}

// addBlocks appends those of a piece to the item, and reports whether that has no more than most runs.
func (l *Layout) addBlocks(piece plan.Piece, most int) bool {
	return piece.Blocks(func(block plan.Piece) bool {
		l.addRun(block.Disp, block.Count, block.Node.Elem)
		return len(l.runs) <= most
	})
}

// addRun appends size bytes to the item.
func (l *Layout) addRun(disp, size int, e elem.Elem) {
	if n := len(l.runs); n > 0 {
		if last := &l.runs[n-1]; last.elem == e && last.disp+last.count*e.Size() == disp {
			last.count += elements(size, e)
			return
		}
	}
	l.runs = append(l.runs, run{disp, elements(size, e), e})
}

func elements(size int, e elem.Elem) int {
	if e == elem.Byte {
		return size
	}
	return size / e.Size()
}
