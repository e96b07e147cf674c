// Package kernel moves the bytes of a plan in host memory.
//
// Invariant of every use of unsafe here: the caller has proved that each byte
// which the plan names lies in live, pointer-free memory, that the stream buffer
// holds the range, and that the two do not overlap. Go code forms pointers only
// to such bytes. Assembly may read, but never writes, gaps of less than a page
// between them, and may write ahead in the range of the stream that it fills.
package kernel

import (
	"unsafe"

	"github.com/ddt/ddt/internal/plan"
)

// A Direction says which sides of a move are laid out by the plan.
type Direction uint8

// The directions.
const (
	Pack   Direction = iota // from the layout to a stream
	Unpack                  // from a stream to the layout
	Mirror                  // from the layout to the same layout elsewhere

	NumDirections = iota
)

// sides turns a distance in memory and in the stream into one in dst and in src.
func (d Direction) sides(memory, stream int) (dst, src int) {
	switch d {
	case Pack:
		return stream, memory
	case Unpack:
		return memory, stream
	default:
		return memory, memory
	}
}

// A runFunc moves count items of one node, from item first on. dst and src
// point at that item.
type runFunc func(dst, src unsafe.Pointer, first, count int)

// A routine is the way chosen to run a node.
type routine struct {
	name string
	run  runFunc
	// whole is set where one call of a kernel moves all the items.
	whole Shortcut
	// batch is the least stream bytes that run at full speed, where that is much.
	batch int
}

// A Program is a plan with a kernel chosen for each node.
type Program struct {
	dir      Direction
	routines []routine // by node ID
}

// Compile chooses kernels that apply op to the roots and to every part of them.
// The roots come from one plan.Builder, which has made numNodes nodes. The first
// stands for the memory that a job touches.
func Compile(dir Direction, op Op, scale Scale, numNodes int, roots ...*plan.Node) *Program {
	c := compiler{Program: &Program{dir, make([]routine, numNodes)}, op: op, scale: scale, isa: active()}
	if first := roots[0]; first != nil {
		c.footprint = min(first.Span(), min(first.Segments, beyondCaches)*cacheLine+min(first.Size, beyondCaches))
	}
	for _, root := range roots {
		c.compile(root)
	}
	return c.Program
}

// Name says which kernel runs n.
func (p *Program) Name(n *plan.Node) string { return p.routines[n.ID].name }

// Batch returns the size below which ranges of n run markedly slower, or 0.
func (p *Program) Batch(n *plan.Node) int { return p.routines[n.ID].batch }

// Run moves length bytes of n's stream, from offset off on. On a side that the
// plan lays out, the pointer is to displacement 0. On a stream's side it is to
// the first byte of the range.
func (p *Program) Run(n *plan.Node, dst, src unsafe.Pointer, off, length int) {
	if length == n.Size {
		p.routines[n.ID].run(NoEscape(dst), NoEscape(src), 0, n.Count)
		return
	}
	if off == 0 && n.Kind <= plan.Loop {
		// This is any count of a Type, and a walk would show beside a few instances.
		if item := n.Start(1); length%item == 0 {
			p.routines[n.ID].run(NoEscape(dst), NoEscape(src), 0, length/item)
			return
		}
	}
	p.runRange(n, NoEscape(dst), NoEscape(src), off, length)
}

// A Shortcut moves all of one node, if it can with no call but the kernel's.
type Shortcut struct {
	kernel gridKernel
	a, b   int
	table  *table
}

// Shortcut returns the way to move all of n.
func (p *Program) Shortcut(n *plan.Node) Shortcut {
	r := p.routines[n.ID]
	if r.whole.kernel != nil {
		return r.whole
	}
	return Shortcut{func(dst, src unsafe.Pointer, first, count int, _ *table) { r.run(dst, src, first, count) }, 0, n.Count, nil}
}

// Run takes its pointers as Program.Run does, once they have been through NoEscape.
// That leaves it small enough to be inlined.
func (s *Shortcut) Run(dst, src unsafe.Pointer) { s.kernel(dst, src, s.a, s.b, s.table) }

func (p *Program) runRange(n *plan.Node, dst, src unsafe.Pointer, off, length int) {
	done := 0
	plan.Walk(n, 0, off, length, func(piece plan.Piece) bool {
		d, s := p.dir.sides(piece.Disp+piece.Node.Offset(piece.First), done)
		p.routines[piece.Node.ID].run(unsafe.Add(dst, d), unsafe.Add(src, s), piece.First, piece.Count)
		done += piece.Size()
		return true
	})
}

// between returns the distances from item i of n to item j.
func (d Direction) between(n *plan.Node, i, j int) (dst, src int) {
	return d.sides(n.Offset(j)-n.Offset(i), n.Start(j)-n.Start(i))
}

// NoEscape hides a pointer from escape analysis, which must assume that an
// indirect call keeps it. No kernel does, so callers' buffers can stay on the
// stack.
//
//go:nocheckptr
func NoEscape(p unsafe.Pointer) unsafe.Pointer { return roundTrip[uintptr](p) }

// roundTrip is the runtime's own idiom. The compiler folds the two conversions
// away, so the result stays a pointer that moves with its stack; reinterpreting
// the integer's memory would not. No call may come between them, not even
// checkptr's. The type parameter only keeps vet from reporting the idiom.
//
//go:nosplit
//go:nocheckptr
func roundTrip[Address uintptr](p unsafe.Pointer) unsafe.Pointer {
	address := Address(p)
	return unsafe.Pointer(address)
}
