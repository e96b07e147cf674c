package kernel

import (
	"slices"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/jit"
	"github.com/ddt/ddt/internal/jit/step"
	"github.com/ddt/ddt/internal/plan"
)

// This file states a move between two plans as one nest of loops.

// A side is a range of a plan as loops, innermost first, around an item.
type side struct {
	disp   int
	loops  []plan.Axis
	fields []field
	size   int // of the item
}

// leadingPiece returns the first piece of a range that is no sequence, unless that is small
// enough to be an item.
func leadingPiece(root *plan.Node, off, size int) plan.Piece {
	piece := firstPiece(root, off, size)
	for piece.Node.Kind == plan.Seq && (piece.Count < piece.Node.Count || piece.Node.Segments > maxFields || piece.Node.Size > jit.MaxItemSize) {
		piece = piece.Item(0)
	}
	return piece
}

// sideOf takes a piece that has no transposition in it.
func sideOf(piece plan.Piece, dir Direction) (s side, ok bool) {
	n := piece.Node
	if n.Kind == plan.Block {
		s = side{disp: piece.Disp + n.Offset(piece.First), fields: []field{{size: piece.Count, elem: dir.elem(n.Elem)}}, size: piece.Count}
		return s, piece.First%n.Elem.Size() == 0
	}
	loops, item := n.Nest(nil)
	if jumpCost(n) > 0 || len(loops) == 0 && piece.Count < n.Count || item.Kind != plan.Block && item.Size > jit.MaxItemSize {
		return s, false
	}
	if len(loops) > 0 {
		loops[0].Count = piece.Count
	}
	slices.Reverse(loops)
	fields, ok := fieldsOf(item, dir, maxFields)
	return side{piece.Disp + n.Offset(piece.First), loops, fields, item.Size}, ok
}

// cutBlock makes an item that is one block into a loop over parts of a size, if they fit.
func (s *side) cutBlock(size int) {
	if f := &s.fields[0]; len(s.fields) == 1 && s.size > size && s.size%size == 0 && size%f.elem.Size() == 0 && !f.elem.IsConverted() {
		s.loops = slices.Insert(s.loops, 0, plan.Axis{Count: s.size / size, Stride: size})
		s.size, f.size = size, size
	}
}

// grow moves turns of the inner loops into the item, until it has a size.
func (s *side) grow(size int) bool {
	for s.size < size {
		if len(s.loops) == 0 {
			return false
		}
		loop := &s.loops[0]
		turns := min(size/s.size, loop.Count)
		if size/s.size%turns != 0 || loop.Count%turns != 0 || turns*len(s.fields) > jit.MaxFields {
			return false
		}
		item := s.fields
		for i := 1; i < turns; i++ {
			for _, f := range item {
				s.fields = append(s.fields, field{f.memory + i*loop.Stride, f.stream + i*s.size, f.size, f.elem})
			}
		}
		if s.size, loop.Count, loop.Stride = s.size*turns, loop.Count/turns, loop.Stride*turns; loop.Count == 1 {
			s.loops = s.loops[1:]
		}
	}
	return true
}

// commonItem fills in the fields of m from two items of one size.
func commonItem(m *jit.Move, op elem.Op, dst, src []field) bool {
	for at := 0; len(dst) > 0; {
		d, s := dst[0], src[0]
		size := min(d.stream+d.size, s.stream+s.size) - at
		if (at-d.stream)%d.elem.Size() != 0 || (at-s.stream)%s.elem.Size() != 0 || size%d.elem.Size() != 0 || size%s.elem.Size() != 0 ||
			!addField(m, op, d.memory+at-d.stream, s.memory+at-s.stream, size, d.elem, s.elem) {
			return false
		}
		if at += size; at == d.stream+d.size {
			dst = dst[1:]
		}
		if at == s.stream+s.size {
			src = src[1:]
		}
	}
	return true
}

// commonNest finds the least item and the loops that two sides share.
func commonNest(m *jit.Move, op elem.Op, dst, src *side) (n nest, ok bool) {
	dst.cutBlock(src.size)
	src.cutBlock(dst.size)
	// Long blocks become a loop over parts, which keeps the code short.
	if part := arith.GCD(arith.GCD(dst.size, src.size), 3*shortBlock); min(dst.size, src.size) > 2*shortBlock && part >= cacheLine {
		dst.cutBlock(part)
		src.cutBlock(part)
	}
	if max(dst.size, src.size) > jit.MaxItemSize {
		return n, false
	}
	n.size = dst.size / arith.GCD(dst.size, src.size) * src.size
	ok = n.size <= jit.MaxItemSize && dst.grow(n.size) && src.grow(n.size) && commonItem(m, op, dst.fields, src.fields) && n.zip(dst.loops, src.loops)
	slices.Reverse(n.axes[:n.rank])
	return n, ok
}

// A pairMove is a move between two plans, with the loops that Go runs around its code.
type pairMove struct {
	jit.Move
	loops    loopsAround
	dst, src int // of the first item
	size     int // of the start of the range that it covers
	turn     int // the bytes in a turn of the first axis
	// buffered estimates the cycles for a turn through a buffer.
	buffered float32
}

// commonStart cuts two pieces to one size in whole items of both.
func commonStart(dst, src plan.Piece) (_, _ plan.Piece, ok bool) {
	unit := func(p plan.Piece) int {
		if p.Node.Kind <= plan.Loop {
			return p.Node.Start(1)
		}
		return p.Size()
	}
	a, b, most := unit(dst), unit(src), min(dst.Size(), src.Size())
	if a/arith.GCD(a, b) > most/b {
		return dst, src, false
	}
	most -= most % (a / arith.GCD(a, b) * b)
	dst.Count, src.Count = dst.Count/(dst.Size()/a)*(most/a), src.Count/(src.Size()/b)*(most/b)
	return dst, src, true
}

// pairMoveOf returns nil unless nearly all of the two ranges have a nest in common.
func (cfg *config) pairMoveOf(key PairKey, dstRoot, srcRoot *plan.Node) *pairMove {
	to, from, ok := commonStart(leadingPiece(dstRoot, key.DstOff, key.Size), leadingPiece(srcRoot, key.SrcOff, key.Size))
	if !ok || to.Size() < key.Size-key.Size/8 {
		return nil
	}
	dst, ok := sideOf(to, Unpack)
	src, alsoOK := sideOf(from, Pack)
	if !ok || !alsoOK {
		return nil
	}
	m := &pairMove{dst: dst.disp, src: src.disp, size: to.Size()}
	buffered := cfg.streamCost(dst, Unpack) + cfg.streamCost(src, Pack) + bufferCost
	n, ok := commonNest(&m.Move, key.Op, &dst, &src)
	if !ok {
		return nil
	}
	m.setLoops(n.axes[:n.rank], n.size, buffered)
	return m
}

// setLoops gives the code as many of the inner loops as one call may touch, around an item of a
// size. buffered estimates the cycles for a byte through a buffer.
func (m *pairMove) setLoops(axes []axis, size int, buffered float32) {
	first := len(axes) - 1
	m.loops = loopsAround{first: axis{count: 1}, grain: 1}
	for m.turn = size; first > 0 && len(axes)-first <= step.MaxRepeats && touchedBy(axes[first:], size, len(m.Fields)) <= maxTouched/2; first-- {
		m.turn *= axes[first].count
	}
	if first >= 0 {
		m.loops = loopsAround{outer: slices.Clone(axes[:first]), first: axes[first], grain: max(grainOf(axes[first:], size, len(m.Fields)), 1)}
		for _, a := range axes[first:] {
			m.Axes = append(m.Axes, jit.Axis{Count: a.count, Dst: a.dst, Src: a.src})
		}
	}
	m.buffered = buffered*float32(m.turn) + callCost/float32(m.loops.first.count)
}

// bufferCost is the cycles that a byte loses in a buffer, beyond the kernels' own: the two
// passes do not overlap their waits for memory.
const bufferCost = 1. / 16

// streamCost estimates the cycles for packing or unpacking a byte of a side.
func (cfg *config) streamCost(s side, dir Direction) float32 {
	var m jit.Move
	for _, f := range s.fields {
		dst, src := dir.sides(f.memory, f.stream)
		m.Fields = append(m.Fields, jit.Field{Dst: dst, Src: src, Size: f.size})
	}
	if len(s.loops) > 0 {
		dst, src := dir.sides(s.loops[0].Stride, s.size)
		m.Axes = []jit.Axis{{Dst: dst, Src: src}}
	}
	if l, ok := jit.Lower(&m, cfg.target); ok {
		return l.Cost / float32(s.size)
	}
	return 1. / cacheLine // a long block
}
