//go:build mpi

package mpi

import (
	"math"
	"slices"

	"github.com/ddt/ddt"
)

// nothing is the one empty Type that MPI is shown.
var nothing = ddt.Contiguous(0, ddt.Byte)

// simplify returns t if its outermost constructor can go to MPI as it is.
// Otherwise it returns a Type that is a step closer, with the same data but maybe
// other bounds. What cannot go is a constructor that MPI lacks, a count past a C
// int, and the corners where libraries depart from the standard.
func simplify(t *ddt.Type) *ddt.Type {
	if t.Size() == 0 {
		return nothing
	}
	c := t.Contents()
	if len(c.Types) == 0 {
		return t
	}
	old := c.Types[0]
	_, extent := old.Extent()
	switch c.Constructor {
	case "contiguous":
		if !fitInts(c.Ints...) || extent < 0 {
			return ddt.HVector(c.Ints[0], 1, extent, old)
		}
	case "vector":
		if !fitInts(c.Ints...) || extent <= 0 || c.Ints[2] <= 0 {
			return ddt.HVector(c.Ints[0], c.Ints[1], c.Ints[2]*extent, old)
		}
	case "hvector":
		return simplifyHVector(t, c.Ints[0], c.Ints[1], c.Ints[2], old)
	case "indexed":
		if !areLengths(c.Lists[0]...) || !fitInts(c.Lists[1]...) || extent <= 0 {
			return ddt.HIndexed(c.Lists[0], scale(c.Lists[1], extent), old)
		}
	case "hindexed":
		if !areLengths(c.Lists[0]...) || extent <= 0 {
			return ddt.Struct(c.Lists[0], c.Lists[1], slices.Repeat(c.Types, len(c.Lists[0])))
		}
	case "indexed_block":
		if !fitInts(c.Ints...) || !fitInts(c.Lists[0]...) || extent <= 0 {
			return ddt.HIndexedBlock(c.Ints[0], scale(c.Lists[0], extent), old)
		}
	case "hindexed_block":
		if !fitInts(c.Ints...) || extent <= 0 {
			return ddt.HIndexed(slices.Repeat(c.Ints, len(c.Lists[0])), c.Lists[0], old)
		}
	case "struct":
		return simplifyStruct(t, c)
	case "subarray":
		if len(c.Lists[0]) == 0 || !fitInts(c.Lists[0]...) || extent <= 0 {
			return subarrayAsVectors(c, extent)
		}
	case "darray":
		return darrayAsVectors(c, extent)
	case "strided":
		for axis, count := range slices.Backward(c.Lists[0]) {
			old = ddt.HVector(count, 1, c.Lists[1][axis], old)
		}
		return old
	case "record", "packed_record", "value_index":
		return recordAsStruct(c)
	case "dup", "named":
		return old
	}
	return t
}

func fitInts(numbers ...int) bool {
	return !slices.ContainsFunc(numbers, func(n int) bool { return n < math.MinInt32 || n > math.MaxInt32 })
}

// areLengths also refuses empty blocks, to which MPICH gives bounds.
func areLengths(numbers ...int) bool { return fitInts(numbers...) && !slices.Contains(numbers, 0) }

func scale(list []int, unit int) []int {
	for i := range list {
		list[i] *= unit
	}
	return list
}

// isPlainBlock reports whether MPI can be told of blocklen instances in a row.
func isPlainBlock(blocklen int, t *ddt.Type) bool {
	_, extent := t.Extent()
	return blocklen == 1 || areLengths(blocklen) && extent > 0
}

func simplifyHVector(t *ddt.Type, count, blocklen, stride int, old *ddt.Type) *ddt.Type {
	const chunk = 1 << 30
	_, extent := old.Extent()
	switch {
	case !isPlainBlock(blocklen, old):
		return ddt.HVector(count, 1, stride, ddt.HVector(blocklen, 1, extent, old))
	case !fitInts(count):
		whole := ddt.HVector(count/chunk, 1, chunk*stride, ddt.HVector(chunk, blocklen, stride, old))
		rest := ddt.HVector(count%chunk, blocklen, stride, old)
		return ddt.Struct([]int{1, 1}, []int{0, count / chunk * chunk * stride}, []*ddt.Type{whole, rest})
	case stride == -1:
		// Open MPI takes a stride of -1 byte for "the default", so blocks go in pairs.
		pair := ddt.HIndexedBlock(blocklen, []int{0, -1}, old)
		return ddt.Struct([]int{1, count % 2 * blocklen}, []int{0, 1 - count}, []*ddt.Type{ddt.HVector(count/2, 1, -2, pair), old})
	}
	return t
}

func simplifyStruct(t *ddt.Type, c ddt.Contents) *ddt.Type {
	var blocklens, displs []int
	var types []*ddt.Type
	for i, member := range c.Types {
		blocklen := c.Lists[0][i]
		if blocklen == 0 || member.Size() == 0 {
			continue
		}
		if !isPlainBlock(blocklen, member) {
			_, extent := member.Extent()
			blocklen, member = 1, ddt.HVector(blocklen, 1, extent, member)
		}
		blocklens, displs, types = append(blocklens, blocklen), append(displs, c.Lists[1][i]), append(types, member)
	}
	if slices.Equal(types, c.Types) {
		return t
	}
	return ddt.Struct(blocklens, displs, types)
}

func recordAsStruct(c ddt.Contents) *ddt.Type {
	displs, end := make([]int, len(c.Types)), 0
	for i, field := range c.Types {
		if align := field.Alignment(); c.Constructor != "packed_record" {
			end += (align - end%align) % align
		}
		lb, extent := field.Extent()
		displs[i], end = end-lb, end+extent
	}
	return ddt.Struct(slices.Repeat([]int{1}, len(displs)), displs, c.Types)
}

func subarrayAsVectors(c ddt.Contents, stride int) *ddt.Type {
	t, sizes := c.Types[0], c.Lists[0]
	for _, axis := range fastestFirst(len(sizes), c.Order) {
		t = ddt.HIndexedBlock(1, []int{c.Lists[2][axis] * stride}, ddt.HVector(c.Lists[1][axis], 1, stride, t))
		stride *= sizes[axis]
	}
	return t
}

func darrayAsVectors(c ddt.Contents, stride int) *ddt.Type {
	d := Decomposition{Sizes: c.Lists[0], Distributions: c.Distributions, Blocklens: c.Lists[1], Grid: c.Lists[2]}
	t, shares := c.Types[0], d.shares(c.Ints[1])
	for _, axis := range fastestFirst(len(shares), c.Order) {
		s := shares[axis]
		blocks, tail := s.length()/s.blocklen, s.length()%s.blocklen
		period := s.procs * s.blocklen * stride
		start := s.global(0) * stride
		t = ddt.Struct([]int{1, 1}, []int{start, start + blocks*period}, []*ddt.Type{
			ddt.HVector(blocks, 1, period, ddt.HVector(s.blocklen, 1, stride, t)),
			ddt.HVector(tail, 1, stride, t),
		})
		stride *= s.size
	}
	return t
}
