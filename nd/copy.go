package nd

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/ddt/ddt"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/gotype"
	"github.com/ddt/ddt/internal/layout"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/move"
	"github.com/ddt/ddt/internal/nest"
)

// This file states the calls on two arrays of one shape as Problems.
//
// Invariant of unsafe in this file: pointers are formed only to the elements of arrays that
// are valid and not empty, which lie in their slices and hold no pointers.

func (a *Array[E]) first() unsafe.Pointer { return mem.NoEscape(unsafe.Pointer(&a.data[a.offset])) }

// state gives n the memory and the axes of two arrays that have some bytes.
func state[D, S any](n *move.Nest, room *nest.Room, dst *Array[D], src *Array[S]) {
	n.At.Dst, n.At.Src = dst.first(), src.first()
	n.Axes, n.Fields = room.Axes(), room.Fields()
	n.Apart = !shareMemory(dst.data, src.data)
	addAxes(mem.OnStack(&n.Problem), dst.axes(), src.axes(), sizeOf[D](), sizeOf[S]())
}

func addAxes(p *nest.Problem, dst, src []axis, dstSize, srcSize int) {
	for i, a := range dst {
		p.Axes = append(p.Axes, nest.Loop(a.count, a.stride*dstSize, src[i].stride*srcSize))
	}
	if len(dst) == 0 {
		p.Axes = append(p.Axes, nest.Axis{Count: 1})
	}
}

// copyElements copies count elements, with their padding, which makes neighbours one block.
func copyElements[E any](dst, src *Array[E], count int) {
	if count == 0 || sizeOf[E]() == 0 {
		return
	}
	// One short run is over sooner than it is stated.
	const shortRun = 32 << 10
	if count*sizeOf[E]() <= shortRun && dst.isDense() && src.isDense() {
		copy(dst.data[dst.offset:][:count], src.data[src.offset:])
		return
	}
	var room nest.Room
	var n move.Nest
	state(&n, &room, dst, src)
	mem.OnStack(&n).Copy(sizeOf[E]())
}

// An item is the fields that an element of one Go type and one of another have for some operation.
type item struct {
	fields []nest.Field
	err    error
}

// items are by operation. Replace stands for a conversion.
var items [elem.NumOps]gotype.Cache[item]

func itemOf[D, S any](op ddt.Op) *item {
	// The key is any type that names both.
	return items[op].Get(reflect.TypeFor[func(*D, *S)](), func() item {
		fields, err := move.Fields(layout.Of(ddt.Of[D]()), layout.Of(ddt.Of[S]()), elem.Op(op))
		return item{fields, err}
	})
}

// compute reduces count elements, or converts them by c if op is Replace.
func compute[D, S any](dst *Array[D], src *Array[S], count int, op ddt.Op, c *Conversion) error {
	item := itemOf[D, S](op)
	if count == 0 || len(item.fields) == 0 {
		return item.err
	}
	var room nest.Room
	var n move.Nest
	state(&n, &room, dst, src)
	n.Op, n.Arithmetic = elem.Op(op), engine.Arithmetic()
	if op == ddt.Replace {
		rules := elem.Rules{Saturate: c.Saturate}
		rules.Scale = factors(&c.Scale, n.Axes, nest.Distance{Scale: 1})
		rules.Offset = factors(&c.Offset, n.Axes, nest.Distance{Offset: 1})
		if err := n.SetRules(&rules); err != nil {
			return err
		}
	}
	return mem.OnStack(&n).Do(item.fields)
}

// factors returns each value that a broadcast array has once, and adds their strides to the axes of a Problem.
// unit leads from one value to the next. It returns nil for the zero Array.
func factors(a *Array[float64], axes []nest.Axis, unit nest.Distance) []float64 {
	if len(a.data) <= 1 {
		return a.data
	}
	distinct, stride := Array[float64]{data: a.data}, 1
	distinct.offset = a.offset
	kept := distinct.newAxes(int(a.rank))
	for i, axis := range slices.Backward(a.axes()) {
		if axis.stride == 0 {
			axis.count = 1
		} else {
			axes[i].Distance = axes[i].Plus(unit.Times(stride))
		}
		kept[i], stride = axis, stride*axis.count
	}
	if distinct.isDense() {
		return a.data[a.offset:][:stride]
	}
	return distinct.clone().data
}
