package engine

import (
	"math"
	"slices"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/jit"
	"github.com/ddt/ddt/internal/jit/step"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/nest"
)

// This file states a Problem in the terms of the code generator.

// generable is the flags that generated code can heed.
const generable = nest.Converts | nest.Scaled | nest.SwappedSrc | nest.Masks

// MaxColumns is the most fields of a Problem with columns that generated code takes.
const MaxColumns = step.MaxColumns

// A lowering is a Move, with where each of its channels finds its scale and its offset.
type lowering struct {
	jit.Move
	channels []nest.Distance
}

// lower returns nil if generated code cannot do what p asks.
func lower(p *nest.Problem) *lowering {
	// Scales belong to fields, so the axes along which they change are written out.
	if i := slices.IndexFunc(p.Axes, func(a nest.Axis) bool { return a.Scale|a.Offset != 0 }); i >= 0 {
		q, ok := p.Unrolled(i, maxTabledFields)
		if !ok || i == 0 {
			return nil
		}
		p = &q
	}
	m := new(lowering)
	m.Listed = [2]bool{step.Dst: p.Has(nest.ListedDst), step.Src: p.Has(nest.ListedSrc)}
	m.Columns = [2]bool{step.Dst: p.Has(nest.ColumnsDst), step.Src: p.Has(nest.ColumnsSrc)}
	for _, a := range p.Axes {
		m.Axes = append(m.Axes, jit.Axis{Count: a.Count, Dst: a.Dst, Src: a.Src})
	}
	if least, ok := ascent(p); ok && p.Has(nest.ListedSrc) {
		m.ListStep = min(least&-least, cacheLine) // which lets more lists share their code
	}
	for _, f := range p.Fields {
		if f.Bits != (nest.Bits{}) {
			m.addBits(&f)
			continue
		}
		if p.Has(nest.Converts) && elem.Complexes.Has(f.To) {
			return nil // Normalise has left it whole, since only its real part gets an offset.
		}
		action, ok := m.actionOf(p, &f)
		if len(p.Fields) == 1 && f.Size(nest.Dst) > shortBlock && (action != jit.Action{} || f.To == elem.Swap3) {
			// A long block that is more than copied is a loop over its elements.
			m.Axes, f.Count = append(m.Axes, jit.Axis{Count: f.Count, Dst: f.To.Size(), Src: f.From.Size()}), 1
		}
		if !ok || f.Size(nest.Dst) > jit.MaxItemSize {
			return nil
		}
		m.addField(&f, action)
	}
	if p.Has(nest.Columns) && len(m.Fields) > MaxColumns || len(m.channels) > jit.MaxChannels {
		return nil
	}
	return m
}

func (m *lowering) addField(f *nest.Field, action jit.Action) {
	switch {
	case f.To == elem.Swap3:
		for i := range f.Size(nest.Dst) {
			m.Fields = append(m.Fields, jit.Field{Dst: f.Dst + i, Src: f.Src + i + 2 - 2*(i%3), Size: 1})
		}
	case f.To.Size() != f.From.Size():
		for i := range f.Count {
			m.Fields = append(m.Fields, jit.Field{
				Dst: f.Dst + i*f.To.Size(), Src: f.Src + i*f.From.Size(), Size: f.To.Size(), Action: action,
			})
		}
	default:
		m.Fields = append(m.Fields, jit.Field{Dst: f.Dst, Src: f.Src, Size: f.Size(nest.Dst), Action: action})
	}
}

// addBits takes the fields that merge into a byte in the order of their sources.
func (m *lowering) addBits(f *nest.Field) {
	if !f.Merges {
		m.Fields = append(m.Fields, jit.Field{Dst: f.Dst, Src: f.Src, Size: f.Count, Action: jit.Action{Terms: new([]jit.Term)}})
	}
	if last := &m.Fields[len(m.Fields)-1]; f.Bits != nest.Zeros {
		*last.Terms = append(*last.Terms, jit.Term{Src: f.Src - last.Src, Shift: f.Shift, Test: f.Test, Mask: ^f.Drop})
	}
}

// actionOf returns what p does to a field, if generated code has that.
func (m *lowering) actionOf(p *nest.Problem, f *nest.Field) (a jit.Action, ok bool) {
	field := *f
	switch {
	case p.Op != elem.Replace:
		a.Reduction, ok = reductionOf(p.Op, f.To)
		return a, ok && !p.Has(nest.Swapped)
	case p.Has(nest.Scaled):
		factors := nest.Distance{Scale: f.Scale, Offset: f.Offset}
		if !slices.Contains(m.channels, factors) {
			m.channels = append(m.channels, factors)
		}
		a.Channel = uint8(slices.Index(m.channels, factors))
		fallthrough
	case p.Has(nest.Converts) && f.To.Number() != f.From.Number():
		a.Widening, ok = wideningOf(p, f.To.Number(), f.From.Number())
		return a, ok
	case p.Has(nest.Converts):
		field = f.AsMove(p.Has(nest.SwappedSrc))
	}
	if a.Bool = field.To == elem.Bool; field.To.IsSwap() && field.To != elem.Swap3 {
		a.Swap = field.To.Size()
	}
	return a, field.To == field.From && (field.To == elem.Swap3) == (f.To == elem.Swap3)
}

var operators = [elem.NumOps]step.Operator{
	elem.Sum: step.Sum, elem.Prod: step.Product, elem.Min: step.Minimum, elem.Max: step.Maximum,
	elem.BitAnd: step.BitAnd, elem.BitOr: step.BitOr, elem.BitXor: step.BitXor,
}

// classOf returns how generated code reads the numbers of e.
func classOf(e elem.Elem) step.Class {
	switch e.Number().Class() {
	case elem.Signed:
		return step.Signed
	case elem.Unsigned:
		return step.Unsigned
	}
	return step.Float
}

// reductionOf returns op on elements e, if generated code has it.
func reductionOf(op elem.Op, e elem.Elem) (step.Reduction, bool) {
	size := e.Scalar().Size()
	r := step.Reduction{Operator: operators[op], Class: classOf(e), Size: uint8(size)}
	isNative := size == 4 || size == 8 || size < 3 && r.Class != step.Float
	if r.Operator >= step.BitAnd {
		r.Size, r.Class, isNative = 1, step.Unsigned, true // which lets unlike integers share a move
	}
	return r, isNative && !r.Replaces() && (e == e.Scalar() || op == elem.Sum)
}

// wideningOf returns the conversion of one number to another, if generated code has it.
func wideningOf(p *nest.Problem, to, from elem.Elem) (jit.Widening, bool) {
	w := jit.Widening{
		Size: uint8(from.Size()), Class: classOf(from), BigEndian: p.Has(nest.SwappedSrc), ToDouble: to == elem.Float64,
		Scales: p.Has(nest.Scales), Offsets: p.Has(nest.Offsets),
	}
	isRead := from == elem.Float32 || from == elem.Int32 || elem.Integers.Has(from) && from.Size() < 4
	if p.Has(nest.Scaled) {
		return w, isRead && to == elem.Float32 && elem.Arithmetic(to, from) == to
	}
	return w, isRead && (to == elem.Float32 || to == elem.Float64)
}

// runOf is never inlined, because the prologue of its result is where Go can preempt a loop of calls.
//
//go:noinline
func (m *lowering) runOf(code *jit.Kernel) runFunc {
	channels, w := m.channels, m.Fields[0].Widening
	if channels == nil {
		return func(_ *call, at Operands, _, count int) { code.Run(at.Dst, at.Src, count, nil) }
	}
	return func(_ *call, at Operands, _, count int) {
		var factors jit.Factors
		for i, channel := range channels {
			if w.Scales {
				factors[0][i] = math.Float32bits(float32(mem.Load[float64](at.Scale, factorSize*int(channel.Scale))))
			}
			if w.Offsets {
				factors[1][i] = math.Float32bits(float32(mem.Load[float64](at.Offset, factorSize*int(channel.Offset))))
			}
		}
		code.RunScaled(at.Dst, at.Src, count, nil, &factors)
	}
}
