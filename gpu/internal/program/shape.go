package program

import (
	"fmt"
	"math"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/plan"
)

const (
	// WordSize is the narrowest access that fills the memory bus.
	WordSize = 4
	// Misaligned blocks from minRow to maxRow bytes are moved as rows.
	minRow = 64
	maxRow = 1 << 30
	// denseRow is the row of two dense sides, which have none of their own.
	denseRow = Threads * MaxWidth
)

// A Shape is all that a specialized kernel takes as constant. Calls have equal Shapes
// though their Types, buffers, long outermost counts and index lists differ.
type Shape struct {
	general        General
	to, from       Side
	short          bool // offsets in the call fit 31 bits
	edges          bool // there are bytes outside the whole units
	swap, aligned  uint64
	logColumns     uint64
	step           uint64 // of a sum
	checking       uint64
	factors, terms divisor

	row  int // or 0, if the call is not moved as rows
	nest jointNest
}

// Shape returns the Shape of l, which is between the operands, and fills in what only
// specialized kernels read of its Call.
func (l *Launch) Shape(dst, src Operand) Shape {
	c := &l.Call
	size := c.size(l.General.width)
	s := Shape{
		general: l.General, to: c.To.constants(), from: c.From.constants(),
		short: size <= math.MaxInt32, edges: c.head+c.tail > 0, swap: c.swap, aligned: c.aligned, logColumns: c.logColumns,
		checking: c.checking, factors: c.factors, terms: c.terms,
	}
	if s.general.operation == sum {
		s.step = c.pitch
	}
	if s.general.operation != move && s.general.operation != transpose {
		return s
	}
	to, from := dst.nest(), src.nest()
	if s.general.operation == move && s.general.width < WordSize {
		s.row = c.alignRows(to, from, int(size))
	}
	if s.row == 0 {
		s.nest = c.join(to, from, int(size))
	}
	return s
}

func (c *Call) size(width int) uint64 { return c.head + c.units*uint64(width) + c.tail }

// constants returns s without what changes from call to call.
func (s Side) constants() Side {
	s.origin, s.first, s.corner = 0, 0, 0
	s.node, s.list = min(s.node, 0), min(s.list, 0)
	return s
}

// alignRows returns the length of the rows that lie together on both sides, or 0 if
// there are none worth moving as such. It sets the call's offset in its first row.
func (c *Call) alignRows(to, from loopNest, size int) (row int) {
	first := 0
	for _, n := range [...]loopNest{to, from} {
		block := n.core
		if block.Kind == plan.Index {
			block = block.Child
		}
		switch {
		case block.Kind != plan.Block || isSwap(block.Elem):
			return 0
		case n.isDense():
		case row == 0:
			row, first = block.Size, n.First
		default:
			if row = arith.GCD(row, block.Size); (n.First-first)%row != 0 {
				return 0
			}
		}
	}
	if row == 0 {
		row = denseRow
	}
	// Threads are launched for whole rows, however little of one the call takes.
	if row < minRow || row > min(maxRow, size) {
		return 0
	}
	c.skew = uint64(first % row)
	return row
}

// Kernel returns the kernel that is specialized for s. This is the one place that
// chooses among them.
func (s *Shape) Kernel() Kernel {
	if s.row > 0 {
		return s.rowsKernel()
	}
	if s.nest.block > 0 {
		if s.general.width < WordSize || s.nest.to.fields != "" || s.nest.from.fields != "" {
			if k, ok := s.nest.recordsKernel(); ok {
				return k
			}
		}
		if k, ok := s.nest.tilesKernel(); ok {
			return k
		}
	}
	name := "constant_" + s.general.String()
	if s.general.operation != move {
		return s.general.kernel(s.source(), name, batch/Threads)
	}
	// A thread has 32 bytes in flight or more, but for single bytes.
	perThread := min(16, max(4, 32/s.general.width))
	k := s.general.kernel(s.source().define("GROUP_PER_BATCH", 1), name, perThread)
	k.groups = func(c Call) int { return max(1, arith.CeilDiv(int(c.units), perThread*Threads)) }
	return k
}

func (s *Shape) rowsKernel() Kernel {
	k := s.source().define("ROW", s.row).kernel("rows", "rows")
	row, width := s.row, s.general.width
	k.groups = func(c Call) int {
		return arith.CeilDiv(arith.CeilDiv(int(c.skew+c.size(width)), row)*(row/MaxWidth), Threads)
	}
	return k
}

// source starts a kernel that locates each unit as the general ones do, with constants.
func (s *Shape) source() *source {
	text := newSource(s.general.width)
	if s.short {
		text.define("SHORT_CALL", 1)
	}
	if s.to.node < 0 && s.from.node < 0 {
		text.define("NO_NODES", 1)
	}
	if !s.edges {
		text.fix("head", 0)
		text.fix("tail", 0)
	}
	if s.step > 0 {
		text.fix("pitch", s.step)
	}
	text.fix("checking", s.checking)
	s.factors.fix(text, "factors.")
	s.terms.fix(text, "terms.")
	text.fix("swap", s.swap)
	text.fix("aligned", s.aligned)
	text.fix("log_columns", s.logColumns)
	s.to.fix(text, "to.")
	s.from.fix(text, "from.")
	return text
}

func (s *Side) fix(text *source, side string) {
	text.fix(side+"narrow", s.narrow)
	text.fix(side+"across", s.across)
	text.fix(side+"element", s.element)
	text.fix(side+"depth", s.depth)
	for i, a := range s.axes[:s.depth] {
		a.size.fix(text, fmt.Sprintf("%saxes[%d].size.", side, i))
		text.fix(fmt.Sprintf("%saxes[%d].stride", side, i), uint64(a.stride))
	}
	if s.node < 0 {
		text.fix(side+"node", uint64(s.node))
	}
	if s.list < 0 {
		text.fix(side+"list", uint64(s.list))
	}
	s.entry.fix(text, side+"entry.")
}

func (d divisor) fix(text *source, name string) {
	text.fix(name+"value", d.value)
	text.fix(name+"magic", d.magic)
	text.fix(name+"shift", d.shift)
}
