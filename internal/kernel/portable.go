package kernel

import (
	"unsafe"

	"github.com/ddt/ddt/internal/plan"
)

// A word is what one move carries. Arrays need no alignment.
type word interface {
	[0]byte | [1]byte | [2]byte | [4]byte | [8]byte | [16]byte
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

// copyBlock spares short blocks a call to memmove.
func copyBlock(dst, src unsafe.Pointer, size int) {
	switch {
	case size > 64:
		copy(bytesAt(dst, size), bytesAt(src, size))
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

// portableMover returns the Go kernels for blocks of one size.
func portableMover(a action, e plan.Elem, size int) mover {
	switch {
	case a == swapBytes && size == e.Size() && e != plan.Swap16:
		m := appliedMover
		m.grid = [...]gridKernel{gridSwap2, gridSwap4, gridSwap8}[e-plan.Swap2]
		return m
	case a != copyBytes || size == 0:
		return appliedMover
	}
	for i := range portableClasses {
		if size <= portableClasses[i].max {
			return portableClasses[i].mover
		}
	}
	return appliedMover
}

var portableClasses = [...]blockClass{
	{max: 1, mover: wordMover[[1]byte]("1")},
	{max: 2, mover: wordMover[[2]byte]("2")},
	{max: 3, mover: endsMover[[2]byte]("3")},
	{max: 4, mover: wordMover[[4]byte]("4")},
	{max: 7, mover: endsMover[[4]byte]("5-7")},
	{max: 8, mover: wordMover[[8]byte]("8")},
	{max: 15, mover: endsMover[[8]byte]("9-15")},
	{max: 16, mover: wordMover[[16]byte]("16")},
	{max: 32, mover: endsMover[[16]byte]("17-32")},
	{max: 48, mover: mover{"portable copy 33-48", gridThreeWords, appliedMover.list}},
	{max: 256, mover: mover{"portable copy 49-256", gridWords, appliedMover.list}},
}

func wordMover[W word](size string) mover {
	return mover{"portable copy " + size, gridWord[W], [...]listKernel{gatherWord[W], scatterWord[W], mirrorWord[W]}}
}

func endsMover[W word](size string) mover {
	return mover{"portable copy " + size, gridEnds[W], [...]listKernel{gatherEnds[W], scatterEnds[W], mirrorEnds[W]}}
}

func gridWord[W word](dst, src unsafe.Pointer, rows, cols int, t *table) {
	dstStep, srcStep := t.dstStep, t.srcStep
	for row := range rows {
		d, s, left := row*t.dstRow, row*t.srcRow, cols
		for ; left >= 4; left -= 4 {
			to, from := unsafe.Add(dst, d), unsafe.Add(src, s)
			move[W](to, from, 0, 0)
			move[W](to, from, dstStep, srcStep)
			to, from = unsafe.Add(to, 2*dstStep), unsafe.Add(from, 2*srcStep)
			move[W](to, from, 0, 0)
			move[W](to, from, dstStep, srcStep)
			d, s = d+4*dstStep, s+4*srcStep
		}
		for ; left > 0; left-- {
			move[W](dst, src, d, s)
			d, s = d+dstStep, s+srcStep
		}
	}
}

func gridEnds[W word](dst, src unsafe.Pointer, rows, cols int, t *table) {
	dstStep, srcStep, last := t.dstStep, t.srcStep, t.size-wordSize[W]()
	for row := range rows {
		d, s := row*t.dstRow, row*t.srcRow
		for range cols / 2 {
			to, from := unsafe.Add(dst, d), unsafe.Add(src, s)
			moveEnds[W](to, from, 0, 0, last)
			moveEnds[W](unsafe.Add(to, dstStep), unsafe.Add(from, srcStep), 0, 0, last)
			d, s = d+2*dstStep, s+2*srcStep
		}
		if cols%2 == 1 {
			moveEnds[W](dst, src, d, s, last)
		}
	}
}

func gridThreeWords(dst, src unsafe.Pointer, rows, cols int, t *table) {
	dstStep, srcStep, last := t.dstStep, t.srcStep, t.size-16
	for row := range rows {
		d, s := row*t.dstRow, row*t.srcRow
		for range cols {
			to, from := unsafe.Add(dst, d), unsafe.Add(src, s)
			moveEnds[[16]byte](to, from, 0, 0, 16)
			move[[16]byte](to, from, last, last)
			d, s = d+dstStep, s+srcStep
		}
	}
}

// gridWords moves blocks of more than 32 bytes, 32 at a time.
func gridWords(dst, src unsafe.Pointer, rows, cols int, t *table) {
	last := t.size - 32
	for row := range rows {
		for col := range cols {
			to, from := t.cell(dst, src, row, col)
			for at := 0; at < last; at += 32 {
				moveEnds[[16]byte](to, from, at, at, 16)
			}
			moveEnds[[16]byte](to, from, last, last, 16)
		}
	}
}

func gatherWord[W word](dst, src unsafe.Pointer, offsets *int32, n int, _ *table) {
	list := unsafe.Slice(offsets, n)
	for i := 1; i < len(list); i += 2 {
		move[W](dst, src, (i-1)*wordSize[W](), int(list[i-1]))
		move[W](dst, src, i*wordSize[W](), int(list[i]))
	}
	move[W](dst, src, (n-1)*wordSize[W](), int(list[n-1]))
}

func scatterWord[W word](dst, src unsafe.Pointer, offsets *int32, n int, _ *table) {
	list := unsafe.Slice(offsets, n)
	for i := 1; i < len(list); i += 2 {
		first, second := list[i-1], list[i]
		move[W](dst, src, int(first), (i-1)*wordSize[W]())
		move[W](dst, src, int(second), i*wordSize[W]())
	}
	move[W](dst, src, int(list[n-1]), (n-1)*wordSize[W]())
}

func mirrorWord[W word](dst, src unsafe.Pointer, offsets *int32, n int, _ *table) {
	for _, offset := range unsafe.Slice(offsets, n) {
		move[W](dst, src, int(offset), int(offset))
	}
}

func gatherEnds[W word](dst, src unsafe.Pointer, offsets *int32, n int, t *table) {
	at, size, last := 0, t.size, t.size-wordSize[W]()
	for _, offset := range unsafe.Slice(offsets, n) {
		moveEnds[W](unsafe.Add(dst, at), unsafe.Add(src, offset), 0, 0, last)
		at += size
	}
}

func scatterEnds[W word](dst, src unsafe.Pointer, offsets *int32, n int, t *table) {
	at, size, last := 0, t.size, t.size-wordSize[W]()
	for _, offset := range unsafe.Slice(offsets, n) {
		moveEnds[W](unsafe.Add(dst, offset), unsafe.Add(src, at), 0, 0, last)
		at += size
	}
}

func mirrorEnds[W word](dst, src unsafe.Pointer, offsets *int32, n int, t *table) {
	for _, offset := range unsafe.Slice(offsets, n) {
		moveEnds[W](dst, src, int(offset), int(offset), t.size-wordSize[W]())
	}
}

// appliedMover calls the table's function on each block, and so can do anything.
var appliedMover = mover{"portable blocks", gridApplied, [...]listKernel{listApplied(Pack), listApplied(Unpack), listApplied(Mirror)}}

func gridApplied(dst, src unsafe.Pointer, rows, cols int, t *table) {
	for row := range rows {
		for col := range cols {
			to, from := t.cell(dst, src, row, col)
			t.apply(to, from, t.size)
		}
	}
}

func listApplied(dir Direction) listKernel {
	return func(dst, src unsafe.Pointer, offsets *int32, n int, t *table) {
		for i, offset := range unsafe.Slice(offsets, n) {
			d, s := dir.sides(int(offset), i*t.size)
			t.apply(unsafe.Add(dst, d), unsafe.Add(src, s), t.size)
		}
	}
}

var portableRagged = [...]raggedKernel{copyRagged(Pack), copyRagged(Unpack), copyRagged(Mirror)}

func copyRagged(dir Direction) raggedKernel {
	return func(dst, src unsafe.Pointer, first, n int, t *table) {
		ends, start := t.starts[first+1:][:n], t.starts[first]
		at := start
		for i, offset := range t.offsets[first:][:n] {
			d, s := dir.sides(offset, at-start)
			copyBlock(unsafe.Add(dst, d), unsafe.Add(src, s), ends[i]-at)
			at = ends[i]
		}
	}
}
