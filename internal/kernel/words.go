package kernel

import (
	"unsafe"

	"github.com/ddt/ddt/internal/mem"
)

// A word is what one move carries. Arrays need no alignment.
type word interface {
	[1]byte | [2]byte | [4]byte | [8]byte | [16]byte
}

func move[W word](dst, src unsafe.Pointer, d, s int) {
	*(*W)(unsafe.Add(dst, d)) = *(*W)(unsafe.Add(src, s))
}

// moveEnds moves a block of one to two words as two that may overlap.
func moveEnds[W word](dst, src unsafe.Pointer, d, s, last int) {
	move[W](dst, src, d, s)
	move[W](dst, src, d+last, s+last)
}

func wordSize[W word]() int {
	var w W
	return len(w)
}

// CopyBlock spares short blocks a call to memmove.
func CopyBlock(dst, src unsafe.Pointer, size int) {
	switch {
	case size > 64:
		copy(mem.Bytes(dst, size), mem.Bytes(src, size))
	case size > 32:
		moveEnds[[16]byte](dst, src, 0, 0, 16)
		moveEnds[[16]byte](dst, src, size-32, size-32, 16)
	case size >= 16:
		moveEnds[[16]byte](dst, src, 0, 0, size-16)
	case size >= 8:
		moveEnds[[8]byte](dst, src, 0, 0, size-8)
	case size >= 4:
		moveEnds[[4]byte](dst, src, 0, 0, size-4)
	case size >= 2:
		moveEnds[[2]byte](dst, src, 0, 0, size-2)
	default:
		move[[1]byte](dst, src, 0, 0)
	}
}
