package kernel

import "unsafe"

// The words of a straight kernel. One with fewer moves has empty words at its end.
type (
	word0  = [0]byte
	word1  = [1]byte
	word2  = [2]byte
	word4  = [4]byte
	word8  = [8]byte
	word16 = [16]byte
)

// moveAt returns the offsets of a straight kernel's move i, which has a word W.
func moveAt[W word](t *table, i int) (dst, src int) {
	if wordSize[W]() == 0 {
		return 0, 0
	}
	m := &unsafe.Slice(t.record.moves, i+1)[i]
	return m.dst, m.src
}

func gridStraight[A, B, C, D, E word](dst, src unsafe.Pointer, _, cols int, t *table) {
	dstA, srcA := moveAt[A](t, 0)
	dstB, srcB := moveAt[B](t, 1)
	dstC, srcC := moveAt[C](t, 2)
	dstD, srcD := moveAt[D](t, 3)
	dstE, srcE := moveAt[E](t, 4)
	dst, src = unsafe.Add(dst, dstA), unsafe.Add(src, srcA)
	for {
		move[A](dst, src, 0, 0)
		move[B](dst, src, dstB, srcB)
		move[C](dst, src, dstC, srcC)
		move[D](dst, src, dstD, srcD)
		move[E](dst, src, dstE, srcE)
		if cols--; cols == 0 {
			return
		}
		dst, src = unsafe.Add(dst, t.dstStep), unsafe.Add(src, t.srcStep)
	}
}
