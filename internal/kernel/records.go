package kernel

import (
	"sort"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel/asm"
	"github.com/ddt/ddt/internal/nest"
)

// The record kernels take whole groups of these many records.
const (
	StridedGroup = 8
	IndexedGroup = 4
)

// RecordTable returns the table that moves fields of bytes, booleans and swaps by a power of two,
// and the number of its moves.
func RecordTable(fields []nest.Field) (t *asm.RecordTable, length int) {
	moves := make([]asm.RecordMove, 0, len(fields))
	for _, f := range fields {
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
