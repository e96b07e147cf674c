package kernel

import (
	"math"
	"unsafe"

	"github.com/ddt/ddt/internal/kernel/asm"
	"github.com/ddt/ddt/internal/plan"
)

// This file runs moves that come with no plan, because they are over sooner than one
// is built: small nests, and lists of indices that serve once. It allocates nothing.

// Overlaps reports whether two ranges of memory share a byte. Neither is empty.
func Overlaps(a unsafe.Pointer, aSize int, b unsafe.Pointer, bSize int) bool {
	return uint(uintptr(b)-uintptr(a))+uint(bSize-1) < uint(aSize)+uint(bSize-1)
}

// A Loop has a stride in bytes on each side.
type Loop struct{ Count, Dst, Src int }

// A small nest has at most so many blocks and bytes, which keeps it within maxTouched.
const (
	MaxSmallBlocks = 1024
	MaxSmallSize   = 64 << 10
)

// CopySmall copies the blocks of a small nest, in the order of its loops, which
// come innermost first and are not empty.
func CopySmall(to, from unsafe.Pointer, loops []Loop, size int) {
	dst, src := NoEscape(to), NoEscape(from)
	if len(loops) == 0 {
		copyBlock(dst, src, size)
		return
	}
	var t asm.Table
	t.DstStep, t.SrcStep = loops[0].Dst, loops[0].Src
	grid := blockMover(active().level, Mirror, Replace, plan.Byte, size, &t).Grid
	if len(loops) == 1 {
		grid(dst, src, 1, loops[0].Count, onStack(&t))
		return
	}
	t.DstRow, t.SrcRow = loops[1].Dst, loops[1].Src
	eachGrid(grid, dst, src, loops, onStack(&t))
}

func eachGrid(grid asm.GridKernel, dst, src unsafe.Pointer, loops []Loop, t *asm.Table) {
	if len(loops) == 2 {
		grid(dst, src, loops[1].Count, loops[0].Count, t)
		return
	}
	outer := loops[len(loops)-1]
	for i := range outer.Count {
		eachGrid(grid, unsafe.Add(dst, i*outer.Dst), unsafe.Add(src, i*outer.Src), loops[:len(loops)-1], t)
	}
}

// Integer is the types that a list of indices may have.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// Rows is a move between some rows of a table, which a list picks, and all rows of a
// sequence. Each row is one block. The pointers are to row 0, and have been through NoEscape.
type Rows struct {
	Table, Sequence         unsafe.Pointer
	TableStep, SequenceStep int
	// Span is the bytes that the table reaches over, and Size those of a row.
	Span, Size int
}

// CopyRows packs or unpacks the rows at the indices, in their order.
func CopyRows[I Integer](dir Direction, r *Rows, indices []I) {
	if (r.Size > 32 || r.prefetches(len(indices))) && moveListed(dir, Replace, plan.Byte, r, indices) {
		return
	}
	switch size := r.Size; {
	case size > 32:
		for k, i := range indices {
			dst, src := unsafe.Add(r.Table, int(i)*r.TableStep), unsafe.Add(r.Sequence, k*r.SequenceStep)
			if dir == Pack {
				dst, src = src, dst
			}
			copyLongBlock(dst, src, size)
		}
	case size >= 16:
		copyShortRows[[16]byte](dir, r, indices)
	case size >= 8:
		copyShortRows[[8]byte](dir, r, indices)
	case size >= 4:
		copyShortRows[[4]byte](dir, r, indices)
	case size >= 2:
		copyShortRows[[2]byte](dir, r, indices)
	default:
		copyShortRows[[1]byte](dir, r, indices)
	}
}

// copyShortRows takes rows of one to two words.
func copyShortRows[W word, I Integer](dir Direction, r *Rows, indices []I) {
	table, sequence, tableStep, step := r.Table, r.Sequence, r.TableStep, r.SequenceStep
	last, at := r.Size-wordSize[W](), 0
	switch {
	case last == 0 && dir == Pack:
		for ; len(indices) >= 4; indices, at = indices[4:], at+4*step {
			move[W](sequence, table, at, int(indices[0])*tableStep)
			move[W](sequence, table, at+step, int(indices[1])*tableStep)
			move[W](sequence, table, at+2*step, int(indices[2])*tableStep)
			move[W](sequence, table, at+3*step, int(indices[3])*tableStep)
		}
	case last == 0:
		for ; len(indices) >= 4; indices, at = indices[4:], at+4*step {
			move[W](table, sequence, int(indices[0])*tableStep, at)
			move[W](table, sequence, int(indices[1])*tableStep, at+step)
			move[W](table, sequence, int(indices[2])*tableStep, at+2*step)
			move[W](table, sequence, int(indices[3])*tableStep, at+3*step)
		}
	}
	if dir == Pack {
		for _, i := range indices {
			moveEnds[W](sequence, table, at, int(i)*tableStep, last)
			at += step
		}
		return
	}
	for _, i := range indices {
		moveEnds[W](table, sequence, int(i)*tableStep, at, last)
		at += step
	}
}

// AddRows adds the rows of the sequence, which hold elements e, to those at the indices.
// It does nothing and reports false where a plain loop does as well.
func AddRows[I Integer](e plan.Elem, r *Rows, indices []I) bool {
	return (r.Size >= asm.LaneSize || r.prefetches(len(indices))) && moveListed(Unpack, Sum, e, r, indices)
}

// prefetches reports whether count short rows are likely to miss the second cache level.
func (r *Rows) prefetches(count int) bool {
	const secondLevel = 512 << 10
	return r.Span > secondLevel && count > secondLevel/cacheLine
}

// moveListed runs the level's list kernel, if it has one that suits, on offsets that it
// works out a few at a time.
func moveListed[I Integer](dir Direction, op Op, e plan.Elem, r *Rows, indices []I) bool {
	const chunk = 128
	if r.SequenceStep != r.Size || r.Span > math.MaxInt32 || r.Size > maxTouched/2 {
		return false
	}
	mover := blockClass(active().level, actionOf(op, e), r.Size, int(dir))
	if mover == nil {
		return false
	}
	t, most := asm.Table{Size: r.Size}, chunk
	if r.prefetches(len(indices)) {
		t.SrcAhead = listAhead
	}
	if each := r.Size + 2*cacheLine; each > maxTouched/chunk {
		most = maxTouched / each
	}
	var offsets [chunk + listAhead]int32
	list, step := (*int32)(NoEscape(unsafe.Pointer(&offsets))), r.TableStep
	for done := 0; done < len(indices); done += most {
		n := min(most, len(indices)-done)
		// At the end of the list, stale offsets are prefetched, which does no harm.
		for k, i := range indices[done:min(done+n+t.SrcAhead, len(indices))] {
			offsets[k] = int32(int(i) * step)
		}
		dst, src := r.Table, unsafe.Add(r.Sequence, done*r.Size)
		if dir == Pack {
			dst, src = src, dst
		}
		runList(mover.List[dir], dst, src, list, n, onStack(&t))
	}
	return true
}

// runList is never inlined, because its prologue is where Go can preempt a loop of calls.
//
//go:noinline
func runList(kernel asm.ListKernel, dst, src unsafe.Pointer, offsets *int32, n int, t *asm.Table) {
	kernel(dst, src, offsets, n, t)
}
