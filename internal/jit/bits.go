package jit

import (
	"slices"

	"github.com/ddt/ddt/internal/jit/step"
)

// A Term is some bits that a byte of the destination takes from one of the source.
type Term struct {
	// Src counts from that of the field, and is not negative.
	Src int
	// The byte is shifted right, or left if Shift is negative. With a Test it becomes all ones instead,
	// if it has any of those bits. The Mask then keeps some bits, of which none was shifted in.
	Shift      int8
	Test, Mask uint8
}

// reads returns how many bytes of the source a field reaches over.
func (f *Field) reads() (size int) {
	if f.Terms == nil {
		return f.Size - f.Widening.unread()
	}
	for _, t := range *f.Terms {
		size = max(size, f.Size+t.Src)
	}
	return size
}

// A placedTerm is a Term for a byte of an output, with its Src from the start of the group.
type placedTerm struct {
	at int
	Term
}

// termsOf lists those of some bytes of an output. One that is simply copied has a term with all its bits.
func termsOf(moves []byteMove, start int) (terms []placedTerm) {
	for _, m := range moves {
		if m.terms == nil {
			terms = append(terms, placedTerm{m.dst - start, Term{Src: m.src, Mask: 0xff}})
			continue
		}
		for _, t := range *m.terms {
			t.Src += m.src
			terms = append(terms, placedTerm{m.dst - start, t})
		}
	}
	return terms
}

// byLayers leaves the union of some terms in vector 0. Each layer gathers the terms that have one shift,
// so the steps grow with the unlike shifts of a record, and not with its fields.
func (b *builder) byLayers(terms []placedTerm, width int, fill gather) bool {
	const sum = step.NumVectors - 1
	apply := func(into uint8, operator step.Operator, size uint8, table *step.Table) {
		r := step.Reduction{Operator: operator, Class: step.Unsigned, Size: size}
		b.emit(step.Step{Op: step.Apply, Out: into, Width: uint8(width), Reduction: r, Table: table})
	}
	if len(terms) == 0 {
		apply(0, step.BitAnd, 1, new(step.Table))
	}
	for isFirst := true; len(terms) > 0; isFirst = false {
		layer, out, tests, masks := terms[0].Term, output{width: width}, new(step.Table), new(step.Table)
		terms = slices.DeleteFunc(terms, func(t placedTerm) bool {
			belongs := t.Shift == layer.Shift && (t.Test == 0) == (layer.Test == 0) && out.wanted>>t.at&1 == 0
			if belongs {
				out.wanted, out.sources[t.at], tests[t.at], masks[t.at] = out.wanted|1<<t.at, t.Src, t.Test, t.Mask
			}
			return belongs
		})
		if !fill(b, &out) {
			return false
		}
		// Bits that cross into a neighbouring byte are among those that its mask drops.
		switch {
		case layer.Test != 0:
			apply(0, step.BitAnd, 1, tests)
			b.capBooleans(width, firstBytes(step.MaxWidth))
			apply(0, step.Product, 2, halfWords(0xff))
		case layer.Shift > 0:
			b.emit(step.Step{Op: step.ShiftBits, Width: uint8(width), Size: uint8(layer.Shift)})
		case layer.Shift < 0:
			apply(0, step.Product, 2, halfWords(1<<-layer.Shift))
		}
		switch isLast := len(terms) == 0; {
		case isFirst && !isLast:
			apply(sum, step.BitAnd, 1, masks)
		case isFirst:
			apply(0, step.BitAnd, 1, masks)
		case isLast:
			apply(0, step.BitAnd, 1, masks)
			b.emit(step.Step{Op: step.Or, In: sum, Width: uint8(width)})
		default:
			apply(0, step.BitAnd, 1, masks)
			b.emit(step.Step{Op: step.Or, Out: sum, Width: uint8(width)})
		}
	}
	return true
}

// halfWords returns the table that has a small number in each 2 bytes.
func halfWords(n uint8) *step.Table {
	table := new(step.Table)
	for i := 0; i < len(table); i += 2 {
		table[i] = n
	}
	return table
}

// moveTerms makes the bytes of a field one by one, or its zeros in a few stores.
func (b *builder) moveTerms(p Field) {
	loadByte := func(b *builder, out *output) bool {
		b.emit(step.Step{Op: step.Load, Width: 1, At: b.address(step.Src, out.sources[0])})
		return true
	}
	for done, width := 0, 1; done < p.Size; done += width {
		if len(*p.Terms) == 0 {
			width = min(floorPow2(p.Size-done), laneSize)
		}
		b.byLayers(termsOf([]byteMove{{src: p.Src + done, terms: p.Terms}}, 0), laneSize, loadByte)
		b.store(p.Reduction, b.address(step.Dst, p.Dst+done), width, 0)
	}
}
