package plan

import (
	"encoding/binary"
	"math"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
)

// A Builder makes plans in normal form. Plans of different Builders must not be
// mixed. The zero Builder is ready for use.
//
// Equal small nodes are one pointer, which is all that the normaliser compares.
type Builder struct {
	nodes int
	free  []Node
	// expected is about how many nodes there will be.
	expected int
	// The first few nodes are found by a search, which spares a small plan the map.
	first    [8]*Node
	interned map[nodeKey]*Node
}

type nodeKey struct {
	kind          Kind
	elem          elem.Elem
	count, stride int
	child         *Node
	list          string
}

// maxInternedList keeps long lists, which rarely recur, from being compared.
const maxInternedList = 64

// NumNodes returns a bound on the IDs of the nodes built so far.
func (b *Builder) NumNodes() int { return b.nodes + 1 }

// Expect gives the place for the first nodes, if there is any, and says how many will be built.
func (b *Builder) Expect(place []Node, nodes int) { b.free, b.expected = place, nodes }

// draft returns the place for the next node. Only intern takes it.
func (b *Builder) draft(kind Kind, e elem.Elem, count int) *Node {
	if len(b.free) == 0 {
		more := b.expected - b.nodes
		if more < 1 {
			more = min(2+b.nodes/2, 64)
		}
		b.free = make([]Node, more)
	}
	n := &b.free[0]
	n.Kind, n.Elem, n.Count, n.Stride, n.Child, n.Items = kind, e, count, 0, nil, &noItems
	return n
}

// Block returns count elements side by side.
func (b *Builder) Block(e elem.Elem, count int) Plan {
	return b.Bytes(e, count*e.Size())
}

// shortBlocks are shared by all plans, which spares most of them a node.
var shortBlocks [64]Node

func init() {
	for i := range shortBlocks {
		size := i + 1
		shortBlocks[i] = Node{Kind: Block, Elem: elem.Byte, Count: size, Size: size, Hi: size, End: size, Segments: 1, Items: &noItems}
	}
}

// Bytes returns size stream bytes of elements side by side.
func (b *Builder) Bytes(e elem.Elem, size int) Plan {
	switch {
	case size == 0:
		return Plan{}
	case e == elem.Byte && size <= len(shortBlocks):
		return Plan{0, &shortBlocks[size-1]}
	}
	n, end := b.draft(Block, e, size), e.MemorySize(size)
	n.Size, n.Lo, n.Hi, n.End, n.Segments = size, 0, end, end, 1
	return Plan{0, b.intern(n)}
}

// Loop returns count copies of p, stride bytes apart.
func (b *Builder) Loop(count, stride int, p Plan) Plan {
	child := p.Root
	switch {
	case count == 0 || child == nil:
		return Plan{}
	case count == 1:
		return p
	case child.Kind == Block && child.Hi == stride:
		return b.Bytes(child.Elem, count*child.Size).Shift(p.Disp)
	case child.continuesAt(stride):
		return b.Loop(count*child.Count, child.Stride, Plan{p.Disp, child.Child})
	}
	n := b.draft(Loop, child.Elem, count)
	n.Size, n.Stride, n.Child = count*child.Size, stride, child
	n.Lo, n.Hi, n.End, n.Segments = child.repeated(count, stride)
	return Plan{p.Disp, b.intern(n)}
}

// Endless returns as many copies of n, stride bytes apart, as an int can measure,
// and their number. Any smaller count is a prefix of it, so that one plan serves
// them all. If that takes a new node, it gets the given ID.
func Endless(n *Node, stride, id int) (*Node, int) {
	count := math.MaxInt / n.Size
	switch stride {
	case 0:
	case math.MinInt:
		count = 1
	default:
		count = min(count-1, (math.MaxInt-n.Span())/arith.Abs(stride)) + 1
	}
	b := Builder{nodes: id - 1, expected: id}
	return b.Loop(count, stride, Plan{0, n}).Root, count
}

// continuesAt reports whether n is a loop whose next iteration would lie at
// the given displacement.
func (n *Node) continuesAt(disp int) bool {
	// The division rules out a product that has overflowed, one step past the layout's end.
	return n.Kind == Loop && n.Count*n.Stride == disp && disp/n.Count == n.Stride
}

// repeated measures count copies of n.
func (n *Node) repeated(count, stride int) (lo, hi, end, segments int) {
	last := (count - 1) * stride
	segments = count * n.Segments
	if n.End == stride {
		segments -= count - 1
	}
	return n.Lo + min(last, 0), n.Hi + max(last, 0), n.End + last, segments
}

// intern takes the draft n, or returns an earlier node that equals it.
func (b *Builder) intern(n *Node) *Node {
	if len(n.Offsets)+len(n.Narrow) <= maxInternedList {
		if twin := b.findOrAdd(n); twin != n {
			return twin
		}
	}
	b.nodes++
	n.ID, b.free = int32(b.nodes), b.free[1:]
	return n
}

func (b *Builder) findOrAdd(n *Node) *Node {
	for i, other := range b.first {
		if other == nil {
			b.first[i] = n
			return n
		}
		if other.Kind == n.Kind && other.Count == n.Count && other.Child == n.Child && other.Elem == n.Elem && other.Stride == n.Stride &&
			(n.Kind <= Loop || other.listKey() == n.listKey()) {
			return other
		}
	}
	key := nodeKey{n.Kind, n.Elem, n.Count, n.Stride, n.Child, n.listKey()}
	if twin := b.interned[key]; twin != nil {
		return twin
	}
	if b.interned == nil {
		b.interned = make(map[nodeKey]*Node)
	}
	b.interned[key] = n
	return n
}

func (n *Node) listKey() string {
	var key []byte
	for i, offset := range n.AllOffsets() {
		child := n.ChildAt(i)
		for _, part := range [...]int{offset, n.Start(i + 1), int(child.ID), child.Size} {
			key = binary.AppendVarint(key, int64(part))
		}
	}
	return string(key)
}
