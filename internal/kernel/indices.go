package kernel

import (
	"math"
	"unsafe"

	"github.com/ddt/ddt/internal/kernel/asm"
	"github.com/ddt/ddt/internal/mem"
)

// This file has the kernels for a list of indices that serves once.

// Integer is the types that a list of indices may have.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// FirstOutside returns the position of the first index that is not in [0, length), or -1.
func FirstOutside[I Integer](l Level, indices []I, length int) int {
	limit, k, size := uint64(length), 0, int(unsafe.Sizeof(indices[0]))
	if check := l.IndexChecks[size/8]; check != nil && size >= 4 && (size == 8 || length <= math.MaxInt32) {
		var signs int
		for (len(indices)-k)*size >= asm.LeastChecked {
			n := min(len(indices)-k, MaxTouched/size)
			check(mem.Start(indices[k:]), n*size, length-1, mem.OnStack(&signs))
			if signs != 0 {
				break
			}
			k += n
			if k < len(indices) {
				mem.AllowPreemption()
			}
		}
	}
	for ; k < len(indices)-3; k += 4 {
		i := (*[4]I)(indices[k:])
		if uint64(i[0]) >= limit || uint64(i[1]) >= limit || uint64(i[2]) >= limit || uint64(i[3]) >= limit {
			break
		}
	}
	for ; k < len(indices); k++ {
		if uint64(indices[k]) >= limit {
			return k
		}
	}
	return -1
}

// ScaleIndices stores the offsets of some indices, which fit.
func ScaleIndices[I Integer](offsets []int32, indices []I, stride int32) {
	k := 0
	for offsets = offsets[:len(indices)]; k < len(indices)-7; k += 8 {
		o, i := (*[8]int32)(unsafe.Pointer(&offsets[k])), (*[8]I)(unsafe.Pointer(&indices[k]))
		o[0], o[1], o[2], o[3] = int32(i[0])*stride, int32(i[1])*stride, int32(i[2])*stride, int32(i[3])*stride
		o[4], o[5], o[6], o[7] = int32(i[4])*stride, int32(i[5])*stride, int32(i[6])*stride, int32(i[7])*stride
	}
	for ; k < len(indices); k++ {
		offsets[k] = int32(indices[k]) * stride
	}
}

// nth returns the address of element i of the dense array that begins at first.
func nth[T any, I Integer](first *T, i I) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(first), uintptr(i)*unsafe.Sizeof(*first)))
}

// MaxWidth is the most elements of a row for TakeRows, PutRows and AddRows, and 2 the least. The arrays
// have no gaps and hold no pointers.
const MaxWidth = 4

func asRow[Row, E any](first *E) *Row { return (*Row)(unsafe.Pointer(first)) }

// TakeRows does sequence[k] = table[indices[k]].
func TakeRows[E any, I Integer](sequence, table *E, width int, indices []I) {
	switch width {
	case 2:
		TakeWords(asRow[[2]E](sequence), asRow[[2]E](table), indices)
	case 3:
		TakeWords(asRow[[3]E](sequence), asRow[[3]E](table), indices)
	default:
		TakeWords(asRow[[4]E](sequence), asRow[[4]E](table), indices)
	}
}

// TakeWords is TakeRows for rows of one element. It is unrolled to win back the pass that checked the indices.
func TakeWords[W any, I Integer](sequence, table *W, indices []I) {
	k := 0
	for ; k < len(indices)-7; k += 8 {
		to, i := (*[8]W)(unsafe.Pointer(nth(sequence, k))), (*[8]I)(unsafe.Pointer(&indices[k]))
		to[0] = *nth(table, i[0])
		to[1] = *nth(table, i[1])
		to[2] = *nth(table, i[2])
		to[3] = *nth(table, i[3])
		to[4] = *nth(table, i[4])
		to[5] = *nth(table, i[5])
		to[6] = *nth(table, i[6])
		to[7] = *nth(table, i[7])
	}
	for ; k < len(indices); k++ {
		*nth(sequence, k) = *nth(table, indices[k])
	}
}

// PutRows is the reverse of TakeRows.
func PutRows[E any, I Integer](table, sequence *E, width int, indices []I) {
	switch width {
	case 2:
		PutWords(asRow[[2]E](table), asRow[[2]E](sequence), indices)
	case 3:
		PutWords(asRow[[3]E](table), asRow[[3]E](sequence), indices)
	default:
		PutWords(asRow[[4]E](table), asRow[[4]E](sequence), indices)
	}
}

// PutWords is PutRows for rows of one element.
func PutWords[W any, I Integer](table, sequence *W, indices []I) {
	k := 0
	for ; k < len(indices)-7; k += 8 {
		from, i := (*[8]W)(unsafe.Pointer(nth(sequence, k))), (*[8]I)(unsafe.Pointer(&indices[k]))
		*nth(table, i[0]) = from[0]
		*nth(table, i[1]) = from[1]
		*nth(table, i[2]) = from[2]
		*nth(table, i[3]) = from[3]
		*nth(table, i[4]) = from[4]
		*nth(table, i[5]) = from[5]
		*nth(table, i[6]) = from[6]
		*nth(table, i[7]) = from[7]
	}
	for ; k < len(indices); k++ {
		*nth(table, indices[k]) = *nth(sequence, k)
	}
}

type summand interface {
	Integer | ~float32 | ~float64 | ~complex64 | ~complex128
}

// AddRows does table[indices[k]] += sequence[k].
func AddRows[W summand, I Integer](table, sequence *W, width int, indices []I) {
	for k, i := range indices {
		to, from := nth(table, int(i)*width), nth(sequence, k*width)
		*to += *from
		*nth(to, 1) += *nth(from, 1)
		if width > 2 {
			*nth(to, 2) += *nth(from, 2)
		}
		if width > 3 {
			*nth(to, 3) += *nth(from, 3)
		}
	}
}

// AddWords is AddRows for rows of one element.
func AddWords[W summand, I Integer](table, sequence *W, indices []I) {
	k := 0
	for ; k < len(indices)-3; k += 4 {
		from, i := (*[4]W)(unsafe.Pointer(nth(sequence, k))), (*[4]I)(unsafe.Pointer(&indices[k]))
		*nth(table, i[0]) += from[0]
		*nth(table, i[1]) += from[1]
		*nth(table, i[2]) += from[2]
		*nth(table, i[3]) += from[3]
	}
	for ; k < len(indices); k++ {
		*nth(table, indices[k]) += *nth(sequence, k)
	}
}
