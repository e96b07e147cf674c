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

// TakeWords does sequence[k] = table[indices[k]]. It is unrolled to win back the pass that checked
// the indices. W holds no pointer.
func TakeWords[W any, I Integer](sequence, table *W, indices []I) {
	k := 0
	for ; k < len(indices)-7; k += 8 {
		to, i := (*[8]W)(unsafe.Pointer(nth(sequence, k))), (*[8]I)(unsafe.Pointer(&indices[k]))
		to[0], to[1], to[2], to[3] = *nth(table, i[0]), *nth(table, i[1]), *nth(table, i[2]), *nth(table, i[3])
		to[4], to[5], to[6], to[7] = *nth(table, i[4]), *nth(table, i[5]), *nth(table, i[6]), *nth(table, i[7])
	}
	for ; k < len(indices); k++ {
		*nth(sequence, k) = *nth(table, indices[k])
	}
}

// PutWords is the reverse of TakeWords.
func PutWords[W any, I Integer](table, sequence *W, indices []I) {
	k := 0
	for ; k < len(indices)-7; k += 8 {
		from, i := (*[8]W)(unsafe.Pointer(nth(sequence, k))), (*[8]I)(unsafe.Pointer(&indices[k]))
		*nth(table, i[0]), *nth(table, i[1]), *nth(table, i[2]), *nth(table, i[3]) = from[0], from[1], from[2], from[3]
		*nth(table, i[4]), *nth(table, i[5]), *nth(table, i[6]), *nth(table, i[7]) = from[4], from[5], from[6], from[7]
	}
	for ; k < len(indices); k++ {
		*nth(table, indices[k]) = *nth(sequence, k)
	}
}

// AddWords does table[indices[k]] += sequence[k].
func AddWords[W Integer | ~float32 | ~float64 | ~complex64 | ~complex128, I Integer](table, sequence *W, indices []I) {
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
