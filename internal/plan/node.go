// Package plan holds the loop tree that every layout lowers to. It normalises,
// measures, seeks in and splits that tree with arithmetic alone: it never
// touches the memory that a plan describes.
//
// Callers check that a layout's size and span fit in an int before they build
// it, so no measure here can overflow.
package plan

import (
	"slices"
	"sync/atomic"

	"github.com/ddt/ddt/internal/elem"
)

// A Plan is a tree and the displacement of its first stream byte.
// The zero Plan is empty.
type Plan struct {
	Disp int
	Root *Node
}

// Shift returns p moved by the given number of bytes.
func (p Plan) Shift(by int) Plan {
	if p.Root == nil {
		return Plan{}
	}
	return Plan{p.Disp + by, p.Root}
}

// A Kind says how a Node arranges its items.
type Kind uint8

// The kinds of node.
const (
	// Block is a run of like elements. Its items are its stream bytes.
	Block Kind = iota
	// Loop is Count copies of Child, Stride bytes apart.
	Loop
	// Index is a copy of Child at each of Offsets.
	Index
	// Ragged is a prefix of Child at each of Offsets. Child is a Block or a
	// Loop, and each prefix holds whole elements or whole iterations.
	Ragged
	// Seq is Children[i] at Offsets[i].
	Seq
)

// A Node is an immutable, non-empty layout whose first stream byte lies at
// displacement 0. Nodes are shared, so a tree is really a DAG.
type Node struct {
	Kind Kind
	// Elem is the element of every block below, or Mixed.
	Elem elem.Elem
	// ID is small, and unique among the nodes of one Builder. Short blocks of bytes all have 0.
	ID int32

	Count  int // items
	Size   int // stream bytes
	Stride int
	Child  *Node

	Lo, Hi   int // bounds of the bytes named
	End      int // displacement just past the last stream byte
	Segments int // runs of memory, with touching neighbours merged

	// Items stands apart to keep blocks and loops small. They share an empty one.
	*Items
}

// Items says where the items of an Index, a Ragged or a Seq lie.
type Items struct {
	// A list has Offsets, but for an Index whose offsets fit Narrow.
	Offsets  []int
	Narrow   []int32
	Starts   []int // Ragged, Seq: stream offset of each item, and then Size
	Children []*Node
	// MinStep and MaxStep bound the differences of successive Offsets.
	MinStep, MaxStep int
	// Pitch divides every offset of an Index. It need not be the greatest that does.
	Pitch int
	// Ascending says that the lower and the upper bounds of the items never decrease.
	Ascending bool

	// What follows is derived on demand.
	firstSegments atomic.Pointer[[]int] // of each item
}

var noItems Items

// Span is the distance from the lowest byte of n to just past its highest.
func (n *Node) Span() int { return n.Hi - n.Lo }

// IsLeaf reports whether n is a block, or one level of blocks.
func (n *Node) IsLeaf() bool {
	return n.Kind == Block || n.Child != nil && n.Child.Kind == Block
}

// Whole returns the piece that is all of n, placed at disp.
func (n *Node) Whole(disp int) Piece { return Piece{n, disp, 0, n.Count} }

// Start returns the stream offset of item i, for i up to Count.
func (n *Node) Start(i int) int {
	switch n.Kind {
	case Block:
		return i
	case Loop, Index:
		return i * n.Child.Size
	default:
		return n.Starts[i]
	}
}

// Offset returns the displacement of item i.
func (n *Node) Offset(i int) int {
	switch n.Kind {
	case Block:
		return n.Elem.MemorySize(i)
	case Loop:
		return i * n.Stride
	}
	if n.Narrow != nil {
		return int(n.Narrow[i])
	}
	return n.Offsets[i]
}

// AllOffsets returns the offsets of a list in a new slice, and otherwise nil.
func (n *Node) AllOffsets() []int {
	offsets := slices.Grow(slices.Clone(n.Offsets), len(n.Narrow))
	for _, offset := range n.Narrow {
		offsets = append(offsets, int(offset))
	}
	return offsets
}

// ChildAt returns the node of item i, or of which that is a prefix.
func (n *Node) ChildAt(i int) *Node {
	if n.Kind == Seq {
		return n.Children[i]
	}
	return n.Child
}

// An Axis is one level of a nest of loops.
type Axis struct{ Count, Stride int }

// Nest appends the loops at the top of n to axes, outermost first, and returns
// them with the node that they repeat.
func (n *Node) Nest(axes []Axis) ([]Axis, *Node) {
	for ; n.Kind == Loop; n = n.Child {
		axes = append(axes, Axis{n.Count, n.Stride})
	}
	return axes, n
}

// Equal reports whether two nodes, perhaps of different Builders, are the same
// tree. It gives up, and says no, on trees with very many nodes.
func Equal(a, b *Node) bool {
	budget := 256
	return equal(a, b, &budget)
}

func equal(a, b *Node, budget *int) bool {
	if a == b {
		return true
	}
	*budget--
	return *budget > 0 && a.Kind == b.Kind && a.Elem == b.Elem && a.Count == b.Count && a.Size == b.Size &&
		a.Stride == b.Stride && a.End == b.End &&
		slices.Equal(a.Narrow, b.Narrow) && slices.Equal(a.Offsets, b.Offsets) && slices.Equal(a.Starts, b.Starts) &&
		(a.Child == nil || equal(a.Child, b.Child, budget)) &&
		slices.EqualFunc(a.Children, b.Children, func(x, y *Node) bool { return equal(x, y, budget) })
}
