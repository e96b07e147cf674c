package engine

import (
	"sync/atomic"
	"unsafe"

	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/nest"
)

// Operands are the pointers of a call. They have been through mem.NoEscape, unless they are to the heap.
type Operands struct{ Dst, Src, Scale, Offset unsafe.Pointer }

// Plus returns the pointers that lie a distance on.
func (at Operands) Plus(d nest.Distance) Operands {
	return Operands{
		unsafe.Add(at.Dst, d.Dst), unsafe.Add(at.Src, d.Src),
		unsafe.Add(at.Scale, factorSize*int(d.Scale)), unsafe.Add(at.Offset, factorSize*int(d.Offset)),
	}
}

// factorSize is that of a scale or an offset, which is a float64.
const factorSize = 8

// An environment is what all moves under one Config share.
type environment struct {
	Config
	solver     solver
	arithmetic atomic.Pointer[kernel.Arithmetic]
	// compileCost follows the cycles that generating code has really taken.
	compileCost atomic.Int64
}

// A call is what the parts of one move share.
type call struct {
	*environment
	kernels kernel.Level
	level   cacheLevel
	// list has the offsets of a listed Problem, or the addresses of its columns.
	list *int32
	// misfit is set where a Problem that Checks finds one.
	misfit *bool
}

// newCall takes the Arithmetic of a move that computes, and nil for any other.
func (env *environment) newCall(a *kernel.Arithmetic) call {
	return call{environment: env, kernels: kernel.Level{Level: env.CPU.Kernels, Arithmetic: a}}
}

func (c *call) hasVectors() bool { return len(c.kernels.Shuffles) > 0 }

// listAt returns the entry of the list for a turn.
func (c *call) listAt(turn int) *int32 { return (*int32)(unsafe.Add(unsafe.Pointer(c.list), 4*turn)) }

// columns returns the addresses of so many columns.
func (c *call) columns(n int) []unsafe.Pointer {
	return unsafe.Slice((*unsafe.Pointer)(unsafe.Pointer(c.list)), n)
}

// A runner does count turns of the first axis of its Problem, from turn first on. The pointers
// are to that turn, but for a listed side, where they are those that the offsets are added to.
type runner interface {
	run(c *call, at Operands, first, count int)
}

// A part is a smaller Problem, in normal form, that a method breaks its own into. It remembers what
// runs it, once that is known.
type part struct {
	nest.Problem
	runner runner
}

// A solver runs parts. Methods reach the whole engine through it.
type solver interface {
	// solve returns what has run p, if that is worth remembering.
	solve(c *call, p *nest.Problem, at Operands) runner
	// keep returns what runs a Problem that is known to recur.
	keep(c *call, p *nest.Problem) runner
}

func (c *call) solveOnce(p *nest.Problem, at Operands) runner {
	return c.solver.solve(mem.OnStack(c), mem.OnStack(p), at)
}

func (c *call) solve(p *part, at Operands) {
	if p.runner == nil {
		p.runner = c.solveOnce(&p.Problem, at)
	} else {
		p.runner.run(mem.OnStack(c), at.Plus(p.Origin), 0, p.Axes[0].Count)
	}
}

// eachTurn calls f for each turn of some axes, in their order.
func eachTurn(axes []nest.Axis, at Operands, f func(Operands)) {
	switch len(axes) {
	case 0:
		f(at)
	case 1:
		for i := range axes[0].Count {
			f(at.Plus(axes[0].Times(i)))
		}
	default:
		for i := range axes[0].Count {
			eachTurn(axes[1:], at.Plus(axes[0].Times(i)), f)
		}
	}
}

// atTurn returns the pointers for turn first+i of p, from those for turn first, with no list left to follow.
func (c *call) atTurn(p *nest.Problem, at Operands, first, i int) Operands {
	d := p.Axes[0].Times(i)
	if p.Has(nest.ListedDst) {
		d.Dst = int(*c.listAt(first + i))
	}
	if p.Has(nest.ListedSrc) {
		d.Src = int(*c.listAt(first + i))
	}
	return at.Plus(d)
}

// placement returns where the kernels find the turns of the first axis.
func placement(p *nest.Problem) kernel.Placement {
	return [...]kernel.Placement{
		0: kernel.InGrid, nest.ListedDst: kernel.DstListed, nest.ListedSrc: kernel.SrcListed, nest.Listed: kernel.BothListed,
	}[p.Flags&nest.Listed]
}

func blockOf(p *nest.Problem) kernel.Block { return kernel.BlockOf(p.Op, &p.Fields[0]) }
