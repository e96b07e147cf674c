package ddt

import (
	"sync/atomic"

	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/plan"
)

// An engine is one plan of a Type, for any count, and the programs compiled
// from it. Both roots are nil if the Type is empty.
type engine struct {
	one      *plan.Node // one instance
	many     *plan.Node // maxCount instances, of which any count is a prefix
	maxCount int
	disp     int // of the first stream byte
	size     int // stream bytes of one instance
	extent   int
	numNodes int
	programs [kernel.NumOps][kernel.NumDirections][kernel.NumScales]atomic.Pointer[kernel.Program]
}

func newEngine(t *Type, recode func(plan.Elem) plan.Elem) *engine {
	l := newLowering(recode)
	one := l.lower(t)
	many, maxCount := l.Endless(t.extent, one)
	e := &engine{one: one.Root, many: many.Root, maxCount: maxCount, disp: one.Disp, extent: t.extent, numNodes: l.NumNodes()}
	if one.Root != nil {
		e.size = one.Root.Size
	}
	return e
}

// typedEngine returns the plan that keeps unlike elements apart.
func (t *Type) typedEngine() *engine {
	return cached(&t.typed, func() *engine { return newEngine(t, asTyped) })
}

// root returns a node whose stream reaches the given offset.
func (e *engine) root(end int) *plan.Node {
	if end <= e.size {
		return e.one
	}
	return e.many
}

func (e *engine) program(dir kernel.Direction, op kernel.Op, scale kernel.Scale) *kernel.Program {
	if p := e.programs[op][dir][scale].Load(); p != nil {
		return p
	}
	return e.compile(dir, op, scale)
}

func (e *engine) compile(dir kernel.Direction, op kernel.Op, scale kernel.Scale) *kernel.Program {
	return cached(&e.programs[op][dir][scale], func() *kernel.Program {
		return kernel.Compile(dir, op, scale, e.numNodes, e.one, e.many)
	})
}

// hull bounds the instances from first to last, from the first stream byte.
func (e *engine) hull(first, last int) (lo, hi int) {
	a, b := first*e.extent, last*e.extent
	return e.one.Lo + min(a, b), e.one.Hi + max(a, b)
}

// Kernels names the kernels in use: "portable", "avx2", "avx512" or "neon". They
// are the best that the CPU has, unless the environment variable DDT_CPU names
// a lower level when the first Type is compiled.
func Kernels() string { return kernel.Level() }
