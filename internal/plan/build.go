package plan

import (
	"encoding/binary"
	"math"
)

// A Builder makes plans in normal form. Plans of different Builders must not be
// mixed. The zero Builder is ready for use.
type Builder struct {
	nodes    int
	interned map[nodeKey]*Node
}

// nodeKey makes equal nodes one pointer, which is all that the normaliser
// compares.
type nodeKey struct {
	kind          Kind
	elem          Elem
	count, stride int
	child         *Node
	list          string
}

// maxInternedList keeps long lists, which rarely recur, from being hashed.
const maxInternedList = 64

// NumNodes returns a bound on the IDs of the nodes built so far.
func (b *Builder) NumNodes() int { return b.nodes }

// Block returns count elements side by side.
func (b *Builder) Block(e Elem, count int) Plan {
	return b.block(e, count*e.Size())
}

func (b *Builder) block(e Elem, size int) Plan {
	if size == 0 {
		return Plan{}
	}
	end := e.MemorySize(size)
	return Plan{0, b.intern(&Node{Kind: Block, Elem: e, Count: size, Size: size, Hi: end, End: end, Segments: 1})}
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
		return b.block(child.Elem, count*child.Size).Shift(p.Disp)
	case child.continuesAt(stride):
		return b.Loop(count*child.Count, child.Stride, Plan{p.Disp, child.Child})
	}
	n := &Node{Kind: Loop, Elem: child.Elem, Count: count, Size: count * child.Size, Stride: stride, Child: child}
	n.Lo, n.Hi, n.End, n.Segments = child.repeated(count, stride)
	return Plan{p.Disp, b.intern(n)}
}

// Endless returns as many copies of p, stride bytes apart, as an int can
// measure, and their number. Any smaller count is a prefix of it, so that one
// plan serves them all.
func (b *Builder) Endless(stride int, p Plan) (Plan, int) {
	n := p.Root
	if n == nil {
		return Plan{}, math.MaxInt
	}
	count := math.MaxInt / n.Size
	switch stride {
	case 0:
	case math.MinInt:
		count = 1
	default:
		count = min(count-1, (math.MaxInt-n.Span())/abs(stride)) + 1
	}
	return b.Loop(count, stride, p), count
}

// continuesAt reports whether n is a loop whose next iteration would lie at
// the given displacement.
func (n *Node) continuesAt(disp int) bool {
	// Count*Stride itself may overflow, one step past the layout's end.
	return n.Kind == Loop && disp%n.Count == 0 && disp/n.Count == n.Stride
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

func (b *Builder) intern(n *Node) *Node {
	if len(n.Offsets)+len(n.Narrow) <= maxInternedList {
		key := nodeKey{n.Kind, n.Elem, n.Count, n.Stride, n.Child, n.listKey()}
		if twin := b.interned[key]; twin != nil {
			return twin
		}
		if b.interned == nil {
			b.interned = make(map[nodeKey]*Node)
		}
		b.interned[key] = n
	}
	n.ID = b.nodes
	b.nodes++
	return n
}

func (n *Node) listKey() string {
	var key []byte
	for i, offset := range n.AllOffsets() {
		key = binary.AppendVarint(key, int64(offset))
		key = binary.AppendVarint(key, int64(n.Start(i+1)))
		key = binary.AppendVarint(key, int64(n.child(i).ID))
	}
	return string(key)
}
