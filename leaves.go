package ddt

import (
	"iter"

	"github.com/ddt/ddt/internal/move"
	"github.com/ddt/ddt/internal/plan"
)

// A LeafKind says how the blocks of a [Leaf] are arranged.
type LeafKind int

// The kinds of leaf.
const (
	LeafContiguous LeafKind = iota // one block
	LeafStrided                    // blocks of one length at one stride
	LeafIndexed                    // blocks of one length, anywhere
	LeafRagged                     // blocks of any length, anywhere
)

// A Leaf is a stretch of a stream that one simple loop can move, for consumers
// that have fast loops of their own.
type Leaf struct {
	_      [0]func() // not comparable
	piece  plan.Piece
	offset int
}

// Leaves yields count instances of t as leaves, in stream order from stream
// offset off on. To resume, pass the offset at which the last walk stopped, which
// may be any byte. Like [Type.Segments], it yields nothing on an error.
func (t *Type) Leaves(count, off int) iter.Seq[Leaf] { return t.leaves(count, off, false) }

// TypedLeaves is [Type.Leaves] with unlike elements kept apart, so that
// [Leaf.Element] can name them.
func (t *Type) TypedLeaves(count, off int) iter.Seq[Leaf] { return t.leaves(count, off, true) }

func (t *Type) leaves(count, off int, typed bool) iter.Seq[Leaf] {
	return func(yield func(Leaf) bool) {
		size := t.streamFrom(count, off)
		if size == 0 {
			return
		}
		whole, offset := move.PlanOf(t.layout(), off+size, typed), off
		plan.Leaves(whole.Root, whole.Disp, off, size, func(p plan.Piece) bool {
			leaf := Leaf{piece: p, offset: offset}
			offset += p.Size()
			return yield(leaf)
		})
	}
}

// Kind returns the arrangement of the blocks.
func (l Leaf) Kind() LeafKind {
	if l.Count() <= 1 {
		return LeafContiguous
	}
	return [...]LeafKind{plan.Loop: LeafStrided, plan.Index: LeafIndexed, plan.Ragged: LeafRagged}[l.piece.Node.Kind]
}

// Offset returns the stream offset at which l begins.
func (l Leaf) Offset() int { return l.offset }

// Size returns the stream bytes of l.
func (l Leaf) Size() int {
	if l.piece.Node == nil {
		return 0
	}
	return l.piece.Size()
}

// Count returns the number of blocks.
func (l Leaf) Count() int {
	if n := l.piece.Node; n != nil && n.Kind == plan.Block {
		return 1
	}
	return l.piece.Count
}

// Block returns the displacement and the length in bytes of block i, or zeros if
// there is none.
func (l Leaf) Block(i int) (disp, length int) {
	if i < 0 || i >= l.Count() {
		return 0, 0
	}
	block := l.piece
	if block.Node.Kind != plan.Block {
		block = block.Item(i)
	}
	return block.Disp + block.First, block.Count
}

// Stride returns the bytes from block to block of a strided leaf, and otherwise 0.
func (l Leaf) Stride() int {
	if l.Kind() != LeafStrided {
		return 0
	}
	return l.piece.Node.Stride
}

// Element returns what the blocks hold. Leaves that are not typed hold [Byte],
// or [Bool].
func (l Leaf) Element() *Type {
	if l.piece.Node == nil {
		return Byte
	}
	return element(l.piece.Node.Elem)
}
