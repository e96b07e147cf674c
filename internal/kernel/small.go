package kernel

import (
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel/asm"
)

// This file copies nests that come with no plan, because they are over sooner than one is built.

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
	grid := blockMover(active().level, Mirror, elem.Replace, elem.Byte, size, &t).Grid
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
