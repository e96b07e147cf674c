package reduce

import (
	"sync/atomic"
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel/convert"
)

// A kernel takes a positive number of bytes, a multiple of its level's step.
type kernel func(dst, src unsafe.Pointer, size int)

// maxStep bounds that of any level.
const maxStep = 64

// A Level is the kernels for one kind of CPU.
type Level struct {
	step        int
	kernels     [elem.NumOps][elem.NumTyped]kernel
	conversions *convert.Level
	// build is reached only through a Level, so that it is linked only with one.
	build      func(*Level, elem.Op, elem.Elem) *Reduction
	reductions [elem.NumOps][elem.NumTyped]atomic.Pointer[Reduction]
}

// A Loop combines n elements that lie a step apart on each side, in their order.
type Loop func(dst, src unsafe.Pointer, n, dstStep, srcStep int)

// A Reduction is one operation on one element.
type Reduction struct {
	// Dense takes size bytes of elements that lie side by side.
	Dense func(dst, src unsafe.Pointer, size int)
	Loop  Loop
	// DenseCost and LoopCost estimate the cycles for an element.
	DenseCost, LoopCost float32
}
