package kernel

import (
	"sort"
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel/asm"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/nest"
)

// The record kernels take whole groups of these many records.
const (
	StridedGroup = 8
	IndexedGroup = 4
)

// RecordMoves returns those for fields of bits, bytes, booleans and swaps by a power of two, in their order.
func RecordMoves(fields []nest.Field) []asm.RecordMove {
	moves := make([]asm.RecordMove, 0, len(fields))
	for _, f := range fields {
		if f.Bits != (nest.Bits{}) {
			moves = appendBits(moves, f)
			continue
		}
		for at, size := 0, f.Size(nest.Dst); at < size; {
			class, width := nextMove(f.To, size, size-at)
			at = min(at, size-width)
			m := asm.RecordMove{Dst: f.Dst + at, Src: f.Src + at, Class: class}
			if class == asm.MoveShuffled16 {
				m.Shuffle = swapShuffles[f.To-elem.Swap2]
			}
			moves, at = append(moves, m), at+width
		}
	}
	return moves
}

func appendBits(moves []asm.RecordMove, f nest.Field) []asm.RecordMove {
	m := asm.RecordMove{Dst: f.Dst, Src: f.Src, Class: asm.MoveShifted, Shift: uint8(8 + f.Shift), Test: f.Test, Mask: ^f.Drop}
	switch {
	case f.Bits == nest.Zeros:
		m.Class = asm.MoveZero
	case f.Test != 0:
		m.Class = asm.MoveTested
	}
	if f.Merges {
		m.Kept = 0xff
	}
	for range f.Count {
		moves, m.Dst = append(moves, m), m.Dst+1
	}
	return moves
}

// MoveRecord does the moves of one record.
func MoveRecord(moves []asm.RecordMove, dst, src unsafe.Pointer) {
	for i := range moves {
		m := &moves[i]
		switch to, from := unsafe.Add(dst, m.Dst), unsafe.Add(src, m.Src); m.Class {
		case asm.Move32:
			moveEnds[[16]byte](to, from, 0, 0, 16)
		case asm.Move16:
			move[[16]byte](to, from, 0, 0)
		case asm.Move8:
			move[[8]byte](to, from, 0, 0)
		case asm.Move4:
			move[[4]byte](to, from, 0, 0)
		case asm.Move2:
			move[[2]byte](to, from, 0, 0)
		case asm.Move1:
			move[[1]byte](to, from, 0, 0)
		case asm.MoveShuffled16:
			for b := range m.Shuffle {
				mem.Store(to, b, mem.Load[byte](from, int(m.Shuffle[b])))
			}
		case asm.MoveSwapped8:
			swap8(to, from)
		case asm.MoveSwapped4:
			swap4(to, from)
		case asm.MoveSwapped2:
			swap2(to, from)
		case asm.MoveBool:
			mem.Store(to, 0, min(mem.Load[byte](from, 0), 1))
		case asm.MoveZero:
			*(*byte)(to) = 0
		case asm.MoveShifted:
			*(*byte)(to) = *(*byte)(to)&m.Kept | byte(uint(*(*byte)(from))<<8>>(m.Shift&15))&m.Mask
		case asm.MoveTested:
			*(*byte)(to) = *(*byte)(to)&m.Kept | byte(-uint(*(*byte)(from)&m.Test)>>8)&m.Mask
		}
	}
}

// RecordTable returns the table that the record kernels read, and the number of its moves.
func RecordTable(fields []nest.Field) (t *asm.RecordTable, length int) {
	moves := RecordMoves(fields)
	sort.SliceStable(moves, func(i, j int) bool { return moves[i].Class < moves[j].Class })
	t = &asm.RecordTable{Moves: &moves[0]}
	for i := range moves {
		for class := moves[i].Class; class < asm.NumMoveClasses; class++ {
			t.Last[class] = &moves[i]
		}
	}
	return t, len(moves)
}

// nextMove covers as much as it can of the left last bytes of a field. It may reach
// back over bytes that have been moved, to finish in one.
func nextMove(e elem.Elem, size, left int) (asm.MoveClass, int) {
	switch {
	case e == elem.Bool:
		return asm.MoveBool, 1
	case e.IsSwap() && size >= 16 && left > e.Size(), e == elem.Swap16:
		return asm.MoveShuffled16, 16
	case e.IsSwap():
		return asm.MoveSwapped2 - asm.MoveClass(e-elem.Swap2), e.Size()
	}
	class, width := asm.Move1, 1
	for width < asm.VectorSize && width < left && 2*width <= size {
		class, width = class-1, 2*width
	}
	return class, width
}
