package engine

import (
	"math"
	"sync"
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/kernel/convert"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/nest"
)

// This file converts one real element to another, row by row and where they lie.

const (
	// leastRow is the elements from which a dense row repays the call of a vector kernel.
	leastRow = 32
	// shortRow is the bytes of one up to which gathering it costs less than that call.
	shortRow = 768
	// maxListed is the most elements whose factors are written out at once.
	maxListed = 1536
)

// A converter holds what the rows of one call share. It must be released.
type converter struct {
	*call
	pair  *convert.Pair
	rules convert.Rules
	flags nest.Flags
	// lists is borrowed once a row has more than one scale or offset.
	lists *[2]factorList
}

// A factorList is the scales or the offsets of a row, one for each element, in the format of the arithmetic.
type factorList struct {
	values [maxListed]float64
	// from is the address of the first of the factors that they come from, which may be on a stack.
	// A stack that has moved only makes it miss.
	from uintptr
	n    int
	_    [cacheLine - 16]byte
}

var factorLists = sync.Pool{New: func() any { return new([2]factorList) }}

// negativeZero is the offset that changes nothing, not even the sign of a zero.
var negativeZero = math.Copysign(0, -1)

func (v *converter) set(c *call, p *nest.Problem) {
	to, from := p.Fields[0].To.Number(), p.Fields[0].From.Number()
	v.call, v.flags, v.pair = mem.OnStack(c), p.Flags, c.kernels.Conversions.Pair(to, from)
	v.rules.Scale.Value, v.rules.Offset.Value, v.rules.Scales = 1, negativeZero, p.Has(nest.Scaled)
	v.rules.Clamps = p.Has(nest.Clamps) && to.Format().HasInfinity()
	v.rules.SettlesNaNs = p.Has(nest.ScalesByZero) && elem.Floats.Has(from) && elem.Floats.Has(to)
}

// setFactors takes one scale and one offset for all elements.
func (v *converter) setFactors(at Operands) {
	if v.flags&nest.Scales != 0 {
		v.rules.Scale = convert.Factor{Value: *(*float64)(at.Scale)}
	}
	if v.flags&nest.Offsets != 0 {
		v.rules.Offset = convert.Factor{Value: *(*float64)(at.Offset)}
	}
}

// inOneRow is the method for a conversion whose elements have no gaps, and are not shifted over each other.
func (c *call) inOneRow(p *nest.Problem, at Operands, count int) {
	start := at.Plus(p.Fields[0].Distance)
	var v converter
	v.set(c, p)
	v.setFactors(start)
	v.row(start, count*p.Fields[0].Count, nil, true)
}

// isOneRow reports whether p is one run of native elements, with one scale and one offset.
func isOneRow(p *nest.Problem) bool {
	return p.IsDense() && p.Axes[0].Scale|p.Axes[0].Offset == 0 && !p.Has(nest.Swapped)
}

// loopCost returns the cycles for an element that plain Go converts.
func (v *converter) loopCost() float32 {
	if v.pair.IsCast {
		return 1.5
	}
	return 4
}

// loop is the candidate for one row with gaps, which keeps the kernel that converts it where it lies.
func (k *chooser) loop(*routine) *routine {
	p := k.p
	if !p.Has(nest.Converts) || hasColumns(p) || len(p.Axes) > 1 || p.Fields[0].Count > 1 || p.Axes[0].Scale|p.Axes[0].Offset != 0 {
		return nil
	}
	kept, f, a := new(converter), p.Fields[0], p.Axes[0]
	kept.set(k.call, p)
	loop, scaled, cost := kept.pair.Loop, kept.pair.ScaledLoop, kept.loopCost()
	switch {
	case f.To == elem.Float32 && f.From.Size() == 3 && p.Has(nest.Scaled):
		scaled = convert.TripleLoop(f.From, p.Has(nest.SwappedSrc))
	case !kept.hasLoop() || p.Has(nest.SwappedSrc) || p.IsDense():
		return nil
	}
	return &routine{name: "strided conversion", cost: cost, run: func(_ *call, at Operands, _, count int) {
		at = at.Plus(f.Distance)
		if !kept.rules.Scales {
			loop(at.Dst, at.Src, count, a.Dst, a.Src)
			return
		}
		v := *kept
		v.setFactors(at)
		scaled(at.Dst, at.Src, count, a.Dst, a.Src, v.rules.Scale, v.rules.Offset)
	}}
}

// hasLoop reports whether rows with gaps can be converted where they lie.
func (v *converter) hasLoop() bool {
	exists := v.pair.Loop != nil
	if v.rules.Scales {
		exists = v.pair.ScaledLoop != nil
	}
	return exists && !v.rules.Clamps && !v.pair.NeedsMending(&v.rules) && v.flags&nest.Checks == 0
}

// forget drops the factors that have been written out, when the shape of the rows changes.
func (v *converter) forget() {
	if v.lists != nil {
		v.lists[0].n, v.lists[1].n = 0, 0
	}
}

func (v *converter) release() {
	if v.lists != nil {
		v.forget()
		factorLists.Put(v.lists)
	}
}

// denseFrom returns the first of the innermost axes that have no gap on one side, and their elements.
func denseFrom(p *nest.Problem, s nest.Side) (axis, elements int) {
	size := p.Fields[0].Size(s)
	for axis, elements = len(p.Axes), 1; axis > 0 && p.Axes[axis-1].On(s) == size*elements; axis-- {
		elements *= p.Axes[axis-1].Count
	}
	return axis, elements
}

func denseRow(p *nest.Problem, s nest.Side) int {
	_, elements := denseFrom(p, s)
	return elements
}

// convert takes a Problem that is elementwise, and has fused axes. Its last has no gaps, unless v hasLoop.
func (v *converter) convert(p *nest.Problem, at Operands) {
	f, start := &p.Fields[0], len(p.Axes)-1
	last := &p.Axes[start]
	dstDense, _ := denseFrom(p, nest.Dst)
	srcDense, _ := denseFrom(p, nest.Src)
	if p.Has(nest.Checks) {
		dstDense = srcDense
	}
	dense := max(dstDense, srcDense)
	at, isDense := at.Plus(p.Origin).Plus(f.Distance), dense < len(p.Axes)

	isShort := last.Count < leastRow
	if start > 1 && p.Axes[start-2].Scale|p.Axes[start-2].Offset == 0 {
		// The blocks of a matrix have the same factors for many rows, so one list serves them all.
		isShort = isShort || last.Count*p.Axes[start-1].Count <= maxListed/2
	}
	needsList := last.Scale|last.Offset != 0 || isShort && dense < start
	if !needsList {
		v.eachRow(p.Axes[:start], at, last, isDense)
		return
	}
	// Writing factors out costs as much as using them, so a short job gets a short list.
	most := min(max(nest.Turns(p.Axes)/8, maxListed/8), maxListed)
	if last.Count >= most/2 {
		most = maxListed
	}
	// A row is some turns of the axis at start, and all of those inside it.
	inner := 1
	for ; start > dense && inner*p.Axes[start].Count <= most/2; start-- {
		inner *= p.Axes[start].Count
	}
	row, turns := p.Axes[start:], most/inner
	if turns > 64 {
		turns &^= 63
	}
	eachTurn(p.Axes[:start], at, func(at Operands) {
		for done := 0; done < row[0].Count; done += turns {
			at, n := at.Plus(row[0].Times(done)), min(turns, row[0].Count-done)
			if p.Has(nest.Scales) {
				v.rules.Scale = v.factor(0, at.Scale, row, n, inner)
			}
			if p.Has(nest.Offsets) {
				v.rules.Offset = v.factor(1, at.Offset, row, n, inner)
			}
			v.row(at, n*inner, last, isDense)
		}
	})
}

// eachRow converts the last axis at each turn of some others, with one scale and one offset for each row.
func (v *converter) eachRow(axes []nest.Axis, at Operands, last *nest.Axis, isDense bool) {
	rows := nest.Axis{Count: 1}
	if len(axes) > 0 {
		rows, axes = axes[len(axes)-1], axes[:len(axes)-1]
	}
	eachTurn(axes, at, func(at Operands) {
		for i := range rows.Count {
			row := at.Plus(rows.Times(i))
			v.setFactors(row)
			v.row(row, last.Count, last, isDense)
		}
	})
}

// row converts or checks n elements. Unless they are dense, they lie along an axis.
func (v *converter) row(at Operands, n int, along *nest.Axis, isDense bool) {
	switch {
	case v.flags&nest.Checks != 0:
		*v.misfit = *v.misfit || !v.pair.Fits(at.Src, n, &v.rules)
	case isDense || n == 1:
		v.pair.Convert(at.Dst, at.Src, n, &v.rules)
	case v.rules.Scales:
		v.pair.ScaledLoop(at.Dst, at.Src, n, along.Dst, along.Src, v.rules.Scale, v.rules.Offset)
	default:
		v.pair.Loop(at.Dst, at.Src, n, along.Dst, along.Src)
	}
}

// factorStride returns that of the scales, which are operand 0, or of the offsets.
func factorStride(a *nest.Axis, operand int) int {
	if operand == 0 {
		return int(a.Scale)
	}
	return int(a.Offset)
}

// factor returns the scales or the offsets for some turns of a row, each of so many elements.
func (v *converter) factor(operand int, values unsafe.Pointer, row []nest.Axis, turns, inner int) convert.Factor {
	varies := false
	for i := range row {
		varies = varies || factorStride(&row[i], operand) != 0
	}
	switch {
	case !varies:
		return convert.Factor{Value: *(*float64)(values)}
	case v.pair.Arithmetic == elem.Float64 && len(row) == 1 && factorStride(&row[0], operand) == 1:
		return convert.Factor{List: values}
	case v.lists == nil:
		v.lists = factorLists.Get().(*[2]factorList)
	}
	list := &v.lists[operand]
	if list.from != uintptr(values) || list.n < turns*inner {
		list.from = uintptr(values)
		list.n = v.writeOut(mem.Bytes(mem.Start(list.values[:]), 8*maxListed), operand, values, row, turns) / v.pair.Arithmetic.Size()
	}
	return convert.Factor{List: mem.Start(list.values[:])}
}

// writeOut lists the factors of so many turns of the first of some axes, and returns their bytes.
func (v *converter) writeOut(list []byte, operand int, values unsafe.Pointer, axes []nest.Axis, turns int) (size int) {
	stride, isSingle := factorStride(&axes[0], operand), v.pair.Arithmetic == elem.Float32
	if len(axes) == 1 && stride == 1 && isSingle && turns >= leastRow {
		v.kernels.Conversions.Pair(elem.Float32, elem.Float64).Convert(mem.Start(list), values, turns, new(convert.Rules))
		return 4 * turns
	}
	for i := range turns {
		switch from := unsafe.Add(values, i*stride*factorSize); {
		case i > 0 && stride == 0:
			for whole := turns * size; size < whole; {
				size += copy(list[size:whole], list[:size])
			}
			return size
		case len(axes) > 1:
			size += v.writeOut(list[size:], operand, from, axes[1:], axes[1].Count)
		case isSingle:
			mem.Store(mem.Start(list), size, float32(*(*float64)(from)))
			size += 4
		default:
			mem.Store(mem.Start(list), size, *(*float64)(from))
			size += 8
		}
	}
	return size
}
