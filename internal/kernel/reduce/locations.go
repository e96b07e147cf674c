package reduce

import (
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/number"
)

// Locations is MinLoc or MaxLoc on pairs of a value and its index.
type Locations struct {
	Op           elem.Op
	Value, Index elem.Elem
	// DstIndex and SrcIndex lead from a value to its index.
	DstIndex, SrcIndex int
}

// Loop takes the pairs whose values lie a step apart on each side, in their order.
func (l *Locations) Loop(dst, src unsafe.Pointer, n, dstStep, srcStep int) {
	switch l.Value.Number() {
	case elem.Int16:
		withIndex[int16](l, dst, src, n, dstStep, srcStep)
	case elem.Int32:
		withIndex[int32](l, dst, src, n, dstStep, srcStep)
	case elem.Int64:
		withIndex[int64](l, dst, src, n, dstStep, srcStep)
	case elem.Float32:
		withIndex[float32](l, dst, src, n, dstStep, srcStep)
	case elem.Float64:
		withIndex[float64](l, dst, src, n, dstStep, srcStep)
	default:
		l.inSoftware(dst, src, n, dstStep, srcStep)
	}
}

func withIndex[V number.Real](l *Locations, dst, src unsafe.Pointer, n, dstStep, srcStep int) {
	switch l.Index.Number() {
	case elem.Int32:
		keep[V, int32](l, dst, src, n, dstStep, srcStep)
	case elem.Int64:
		keep[V, int64](l, dst, src, n, dstStep, srcStep)
	default:
		l.inSoftware(dst, src, n, dstStep, srcStep)
	}
}

// keep serves the pairs that MPI has types for, and those with Go's int as the index.
func keep[V number.Real, I number.Integer](l *Locations, dst, src unsafe.Pointer, n, dstStep, srcStep int) {
	numbers := keepNumbers[V, I, least]
	if l.Op == elem.MaxLoc {
		numbers = keepNumbers[V, I, greatest]
	}
	for done := 0; done < n; done++ {
		done += numbers(mem.OnStack(l), unsafe.Add(dst, done*dstStep), unsafe.Add(src, done*srcStep), n-done, dstStep, srcStep)
		if done < n {
			l.inSoftware(unsafe.Add(dst, done*dstStep), unsafe.Add(src, done*srcStep), 1, 0, 0)
		}
	}
}

// An extreme is a type, so that each gets a loop of its own.
type (
	least    [0]byte
	greatest [1]byte
	extreme  interface{ least | greatest }
)

func isMax[M extreme]() bool {
	var m M
	return len(m) > 0
}

// keepNumbers stops at a NaN, and returns the pairs that it has done. It calls nothing, so that all
// stays in registers.
func keepNumbers[V number.Real, I number.Integer, M extreme](l *Locations, dst, src unsafe.Pointer, n, dstStep, srcStep int) int {
	dstIndex, srcIndex := l.DstIndex, l.SrcIndex
	for left := n; ; dst, src = unsafe.Add(dst, dstStep), unsafe.Add(src, srcStep) {
		held, offered := mem.Load[V](dst, 0), mem.Load[V](src, 0)
		switch index := mem.Load[I](src, srcIndex); {
		case isMax[M]() && held > offered, !isMax[M]() && held < offered:
		case held == offered && index >= mem.Load[I](dst, dstIndex):
		case held <= offered || held > offered:
			mem.Store(dst, 0, offered)
			mem.Store(dst, dstIndex, index)
		default:
			return n - left
		}
		left--
		if left == 0 {
			return n
		}
	}
}

// inSoftware lets a NaN win over any number, and the lesser index on a tie.
func (l *Locations) inSoftware(dst, src unsafe.Pointer, n, dstStep, srcStep int) {
	value, index := l.Value.Format(), l.Index.Format()
	for i := range n {
		to, from := unsafe.Add(dst, i*dstStep), unsafe.Add(src, i*srcStep)
		held, offered := mem.Bytes(to, value.Size()), mem.Bytes(from, value.Size())
		heldIndex := mem.Bytes(unsafe.Add(to, l.DstIndex), index.Size())
		offeredIndex := mem.Bytes(unsafe.Add(from, l.SrcIndex), index.Size())
		x, y := value.Load(offered), value.Load(held)
		var wins bool
		switch order := number.Compare(x, y); {
		case x.IsNaN() != y.IsNaN():
			wins = x.IsNaN()
		case order != 0 && !x.IsNaN():
			wins = (order < 0) == (l.Op == elem.MinLoc)
		default:
			wins = number.Compare(index.Load(offeredIndex), index.Load(heldIndex)) < 0
		}
		if wins {
			copy(held, offered)
			copy(heldIndex, offeredIndex)
		}
	}
}
