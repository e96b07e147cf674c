package engine

import (
	"unsafe"

	"github.com/ddt/ddt/internal/kernel/asm"
	"github.com/ddt/ddt/internal/mem"
)

// An axis is a loop with its stride on both sides.
type axis struct{ count, dst, src int }

// A tiling runs a grid kernel over two loops. The kernel's item covers height ×
// width iterations, which are powers of two. The last in each direction overlaps
// the one before.
type tiling struct {
	name   string
	cost   float32 // cycles for a byte
	kernel asm.GridKernel
	table  asm.Table
	// dst and src lead from the plane's first block to where the tiling starts.
	dst, src      int
	rows, cols    axis
	height, width int
	// down and across bound the items of one call.
	down, across int
	// cell, if set, is the iterations of cols that fill a cache line of the source,
	// and asks for the cells to be visited along diagonals.
	cell int
}

// maxDiagonal is the most cells on a diagonal.
const maxDiagonal = 32

func (g *tiling) run(at Operands) {
	table := g.table
	t := mem.OnStack(&table)
	dst, src := unsafe.Add(at.Dst, g.dst), unsafe.Add(at.Src, g.src)
	t.DstStep, t.SrcStep = g.width*g.cols.dst, g.width*g.cols.src
	if g.cell == 0 {
		g.bands(dst, src, 0, 0, t)
		return
	}
	rows, cols := g.rows.count&-g.height, g.cols.count&-g.cell
	g.diagonals(dst, src, rows, cols, t)
	g.bands(dst, src, rows, 0, t)
	g.bands(dst, src, 0, cols, t)
}

// bands runs what lies from a row and a column on, in bands of columns.
func (g *tiling) bands(dst, src unsafe.Pointer, firstRow, col int, t *asm.Table) {
	t.DstRow, t.SrcRow = g.height*g.rows.dst, g.height*g.rows.src
	for col < g.cols.count {
		col = min(col, g.cols.count-g.width)
		cols := min(g.across, shiftDiv(g.cols.count-col, g.width))
		odd := g.cols.count - col - cols*g.width
		if odd >= g.width {
			odd = 0
		}
		t.EndAfter(odd, g.width, g.cols.dst, g.cols.src)
		for row := firstRow; row < g.rows.count; {
			row = min(row, g.rows.count-g.height)
			rows := min(g.down, shiftDiv(g.rows.count-row, g.height))
			g.call(dst, src, row, col, rows, cols, t)
			row += rows * g.height
		}
		col += cols*g.width + odd
	}
}

// diagonals runs rows × cols iterations that make whole cells. Where lines lie a
// power of two apart, the cells of a row or a column compete for a few sets of the
// cache, and those of a diagonal do not.
func (g *tiling) diagonals(dst, src unsafe.Pointer, rows, cols int, t *asm.Table) {
	t.EndsBack = false
	t.DstRow, t.SrcRow = g.height*g.rows.dst+g.cell*g.cols.dst, g.height*g.rows.src+g.cell*g.cols.src
	for left := 0; left < cols; left += maxDiagonal * g.cell {
		right := min(left+maxDiagonal*g.cell, cols)
		for start := 0; start < rows; start += g.height {
			for row, col := start, left; col < right; row = 0 {
				cells := min(shiftDiv(rows-row, g.height), shiftDiv(right-col, g.cell))
				g.call(dst, src, row, col, cells, shiftDiv(g.cell, g.width), t)
				col += cells * g.cell
			}
		}
	}
}

// call is never inlined, because its prologue is where Go can preempt a tiling.
//
//go:noinline
func (g *tiling) call(dst, src unsafe.Pointer, row, col, rows, cols int, t *asm.Table) {
	g.kernel(unsafe.Add(dst, row*g.rows.dst+col*g.cols.dst), unsafe.Add(src, row*g.rows.src+col*g.cols.src), rows, cols, t)
}
