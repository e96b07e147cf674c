package kernel

import (
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel/asm"
)

// portableMover returns the Go kernels for blocks of one size.
func portableMover(a asm.Action, e elem.Elem, size int) *asm.Mover {
	switch {
	case a == asm.SwapBytes && size == e.Size() && e != elem.Swap16:
		return &swapMovers[e-elem.Swap2]
	case a == asm.CopyBytes:
		for i := range portableClasses {
			if size <= portableClasses[i].Max {
				return &portableClasses[i].Mover
			}
		}
	}
	return &appliedMover
}

var swapMovers = [...]asm.Mover{
	{Name: "portable swap 2", Grid: gridSwap2, List: appliedLists},
	{Name: "portable swap 4", Grid: gridSwap4, List: appliedLists},
	{Name: "portable swap 8", Grid: gridSwap8, List: appliedLists},
}

var portableClasses = [...]asm.BlockClass{
	{Max: 1, Mover: wordMover[[1]byte]("portable copy 1")},
	{Max: 2, Mover: wordMover[[2]byte]("portable copy 2")},
	{Max: 3, Mover: endsMover[[2]byte]("portable copy 3")},
	{Max: 4, Mover: wordMover[[4]byte]("portable copy 4")},
	{Max: 7, Mover: endsMover[[4]byte]("portable copy 5-7")},
	{Max: 8, Mover: wordMover[[8]byte]("portable copy 8")},
	{Max: 15, Mover: endsMover[[8]byte]("portable copy 9-15")},
	{Max: 16, Mover: wordMover[[16]byte]("portable copy 16")},
	{Max: 32, Mover: endsMover[[16]byte]("portable copy 17-32")},
	{Max: 48, Mover: asm.Mover{Name: "portable copy 33-48", Grid: gridThreeWords, List: appliedLists}},
	{Max: 256, Mover: asm.Mover{Name: "portable copy 49-256", Grid: gridWords, List: appliedLists}},
}

func wordMover[W word](name string) asm.Mover {
	return asm.Mover{Name: name, Grid: gridWord[W], List: [...]asm.ListKernel{gatherWord[W], scatterWord[W], mirrorWord[W]}}
}

func endsMover[W word](name string) asm.Mover {
	return asm.Mover{Name: name, Grid: gridEnds[W], List: [...]asm.ListKernel{gatherEnds[W], scatterEnds[W], mirrorEnds[W]}}
}

func gridWord[W word](dst, src unsafe.Pointer, rows, cols int, t *asm.Table) {
	dstStep, srcStep := t.DstStep, t.SrcStep
	for row := range rows {
		d, s, left := row*t.DstRow, row*t.SrcRow, cols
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

func gridEnds[W word](dst, src unsafe.Pointer, rows, cols int, t *asm.Table) {
	dstStep, srcStep, last := t.DstStep, t.SrcStep, t.Size-wordSize[W]()
	for row := range rows {
		d, s := row*t.DstRow, row*t.SrcRow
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

func gridThreeWords(dst, src unsafe.Pointer, rows, cols int, t *asm.Table) {
	dstStep, srcStep, last := t.DstStep, t.SrcStep, t.Size-16
	for row := range rows {
		d, s := row*t.DstRow, row*t.SrcRow
		for range cols {
			to, from := unsafe.Add(dst, d), unsafe.Add(src, s)
			moveEnds[[16]byte](to, from, 0, 0, 16)
			move[[16]byte](to, from, last, last)
			d, s = d+dstStep, s+srcStep
		}
	}
}

// gridWords moves blocks of more than 32 bytes, 32 at a time.
func gridWords(dst, src unsafe.Pointer, rows, cols int, t *asm.Table) {
	last := t.Size - 32
	for row := range rows {
		for col := range cols {
			to, from := cell(t, dst, src, row, col)
			for at := 0; at < last; at += 32 {
				moveEnds[[16]byte](to, from, at, at, 16)
			}
			moveEnds[[16]byte](to, from, last, last, 16)
		}
	}
}

func gatherWord[W word](dst, src unsafe.Pointer, offsets *int32, n int, _ *asm.Table) {
	list := unsafe.Slice(offsets, n)
	for i := 1; i < len(list); i += 2 {
		move[W](dst, src, (i-1)*wordSize[W](), int(list[i-1]))
		move[W](dst, src, i*wordSize[W](), int(list[i]))
	}
	move[W](dst, src, (n-1)*wordSize[W](), int(list[n-1]))
}

func scatterWord[W word](dst, src unsafe.Pointer, offsets *int32, n int, _ *asm.Table) {
	list := unsafe.Slice(offsets, n)
	for i := 1; i < len(list); i += 2 {
		first, second := list[i-1], list[i]
		move[W](dst, src, int(first), (i-1)*wordSize[W]())
		move[W](dst, src, int(second), i*wordSize[W]())
	}
	move[W](dst, src, int(list[n-1]), (n-1)*wordSize[W]())
}

func mirrorWord[W word](dst, src unsafe.Pointer, offsets *int32, n int, _ *asm.Table) {
	for _, offset := range unsafe.Slice(offsets, n) {
		move[W](dst, src, int(offset), int(offset))
	}
}

func gatherEnds[W word](dst, src unsafe.Pointer, offsets *int32, n int, t *asm.Table) {
	at, size, last := 0, t.Size, t.Size-wordSize[W]()
	for _, offset := range unsafe.Slice(offsets, n) {
		moveEnds[W](unsafe.Add(dst, at), unsafe.Add(src, offset), 0, 0, last)
		at += size
	}
}

func scatterEnds[W word](dst, src unsafe.Pointer, offsets *int32, n int, t *asm.Table) {
	at, size, last := 0, t.Size, t.Size-wordSize[W]()
	for _, offset := range unsafe.Slice(offsets, n) {
		moveEnds[W](unsafe.Add(dst, offset), unsafe.Add(src, at), 0, 0, last)
		at += size
	}
}

func mirrorEnds[W word](dst, src unsafe.Pointer, offsets *int32, n int, t *asm.Table) {
	for _, offset := range unsafe.Slice(offsets, n) {
		moveEnds[W](dst, src, int(offset), int(offset), t.Size-wordSize[W]())
	}
}

// appliedMover calls the table's function on each block, and so can do anything.
var (
	appliedMover = asm.Mover{Name: "portable blocks", Grid: gridApplied, List: appliedLists}
	appliedLists = [...]asm.ListKernel{listApplied(SrcListed), listApplied(DstListed), listApplied(BothListed)}
)

// loopMover leaves each row to the table's Loop.
var loopMover = asm.Mover{Name: "portable elements", Grid: gridLoop}

func gridLoop(dst, src unsafe.Pointer, rows, cols int, t *asm.Table) {
	for row := range rows {
		to, from := cell(t, dst, src, row, 0)
		t.Loop(to, from, cols, t.DstStep, t.SrcStep)
	}
}

func cell(t *asm.Table, dst, src unsafe.Pointer, row, col int) (to, from unsafe.Pointer) {
	return unsafe.Add(dst, row*t.DstRow+col*t.DstStep), unsafe.Add(src, row*t.SrcRow+col*t.SrcStep)
}

// eachCell is small enough to be inlined along with f.
func eachCell(dst, src unsafe.Pointer, rows, cols int, t *asm.Table, f func(dst, src unsafe.Pointer)) {
	for row := range rows {
		for d, s, n := row*t.DstRow, row*t.SrcRow, cols; n > 0; d, s, n = d+t.DstStep, s+t.SrcStep, n-1 {
			f(unsafe.Add(dst, d), unsafe.Add(src, s))
		}
	}
}

func gridSwap2(dst, src unsafe.Pointer, rows, cols int, t *asm.Table) {
	eachCell(dst, src, rows, cols, t, swap2)
}
func gridSwap4(dst, src unsafe.Pointer, rows, cols int, t *asm.Table) {
	eachCell(dst, src, rows, cols, t, swap4)
}
func gridSwap8(dst, src unsafe.Pointer, rows, cols int, t *asm.Table) {
	eachCell(dst, src, rows, cols, t, swap8)
}

func gridApplied(dst, src unsafe.Pointer, rows, cols int, t *asm.Table) {
	for row := range rows {
		for col := range cols {
			to, from := cell(t, dst, src, row, col)
			t.Apply(to, from, t.Size)
		}
	}
}

func listApplied(place Placement) asm.ListKernel {
	return func(dst, src unsafe.Pointer, offsets *int32, n int, t *asm.Table) {
		for i, offset := range unsafe.Slice(offsets, n) {
			d, s := place.sides(int(offset), i*t.Size)
			t.Apply(unsafe.Add(dst, d), unsafe.Add(src, s), t.Size)
		}
	}
}

var portableRagged = [...]asm.RaggedKernel{copyRagged(SrcListed), copyRagged(DstListed), copyRagged(BothListed)}

func copyRagged(place Placement) asm.RaggedKernel {
	return func(dst, src unsafe.Pointer, first, n int, t *asm.Table) {
		starts := unsafe.Slice(t.Starts, first+n+1)[first:]
		ends, start, at := starts[1:], starts[0], starts[0]
		for i, offset := range unsafe.Slice(t.Offsets, first+n)[first:] {
			d, s := place.sides(offset, at-start)
			CopyBlock(unsafe.Add(dst, d), unsafe.Add(src, s), ends[i]-at)
			at = ends[i]
		}
	}
}
