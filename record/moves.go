package record

import (
	"cmp"
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/nest"
)

// This file states a format as the fields of a Problem.

// A place is where one side has an integer: width bits from bit start on.
type place struct {
	start     int64
	width     int
	bigEndian bool
}

// bit returns the byte that has bit k of the integer, and its position there from the lowest.
func (p place) bit(k int) (at, position int) {
	if p.bigEndian {
		n := p.start + int64(p.width-1-k)
		return int(n / 8), 7 - int(n%8)
	}
	n := p.start + int64(k)
	return int(n / 8), int(n % 8)
}

// places returns those of an integer part in the destination and in the source.
func (p *part) places(decodes bool) (dst, src place) {
	memory, wire := place{8 * int64(p.at), 8 * p.size, cpu.IsBigEndian}, place{p.start, int(p.width), p.bigEndian}
	if decodes {
		return memory, wire
	}
	return wire, memory
}

func (p *part) isSigned() bool { return p.elem.Class() == elem.Signed }

// appendBits appends a field for each byte of the destination and each of the source that gives it bits.
// Where the destination is wider, its high bits repeat the sign, or are left to be zeros.
func (p *part) appendBits(fields []nest.Field, decodes bool) []nest.Field {
	dst, src := p.places(decodes)
	first := len(fields)
	add := func(to, from int, tests bool) {
		d, dstBit := dst.bit(to)
		s, srcBit := src.bit(from)
		f := nest.Move(d, s, 1, elem.Byte)
		f.Drop = 0xff
		if tests {
			f.Test = 1 << srcBit
		} else {
			f.Shift = int8(srcBit - dstBit)
		}
		i := first + slices.IndexFunc(fields[first:], func(o nest.Field) bool {
			return o.Distance == f.Distance && o.Shift == f.Shift && (o.Test != 0) == tests
		})
		if i < first {
			i, fields = len(fields), append(fields, f)
		}
		fields[i].Test |= f.Test
		fields[i].Drop &^= 1 << dstBit
	}
	switch {
	case p.elem == elem.Bool && decodes && src.width > 1:
		for k := range src.width {
			add(0, k, true)
		}
	case p.elem == elem.Bool:
		add(0, 0, false)
	default:
		for k := range dst.width {
			if k < src.width || p.isSigned() {
				add(k, min(k, src.width-1), k >= src.width)
			}
		}
	}
	return fields
}

// problem returns the move of records one way, or nil if it has nothing to do. Strings are no part of it.
func (f *format) problem(decodes bool) *nest.Problem {
	var fields []nest.Field
	// cleared is the bytes of the destination that are zero unless a field has them.
	cleared, written := []span{{0, f.wireSize()}}, []span(nil)
	axis := nest.Loop(1<<10, f.wireSize(), int(f.root.Size()))
	if decodes {
		cleared, axis.Dst, axis.Src = nil, axis.Src, axis.Dst
	}
	for i := range f.parts {
		switch p := &f.parts[i]; {
		case p.kind == text && !decodes:
			written = append(written, span{int(p.start / 8), p.bytes})
		case p.kind == integer:
			fields = p.appendBits(fields, decodes)
			if decodes {
				cleared = append(cleared, p.span)
			}
		case p.kind == numbers:
			fields = append(fields, p.move(decodes))
		}
	}
	zeros := gaps(cleared, written, fields)
	masks := len(zeros) > 0 || slices.ContainsFunc(fields, func(f nest.Field) bool { return f.Bits != nest.Bits{} })
	if masks && decodes {
		zeros = append(zeros, f.padding...) // which lets whole vectors be stored
	}
	for _, z := range zeros {
		zero := nest.Move(z.at, 0, z.size, elem.Byte)
		zero.Bits = nest.Zeros
		fields = append(fields, zero)
	}
	if len(fields) == 0 {
		return nil
	}
	p := &nest.Problem{Axes: []nest.Axis{axis}}
	if masks {
		p.Flags = nest.Masks
	}
	slices.SortFunc(fields, func(a, b nest.Field) int { return cmp.Or(cmp.Compare(a.Dst, b.Dst), cmp.Compare(a.Src, b.Src)) })
	var joined []nest.Field
	for i, field := range fields {
		field.Merges = i > 0 && fields[i-1].Dst == field.Dst
		joined = appendJoined(joined, field)
	}
	for _, field := range joined {
		p.AddField(field)
	}
	return p
}

// appendJoined makes one swap of f and the field before it, if those are its halves. So an integer of an odd
// width, in the other byte order, takes few moves.
func appendJoined(fields []nest.Field, f nest.Field) []nest.Field {
	last, size := len(fields)-1, f.To.Size()
	isHalf := f == nest.Move(f.Dst, f.Src, 1, elem.Byte) || f == nest.Move(f.Dst, f.Src, 2, elem.Swap2)
	if !isHalf || last < 0 || fields[last] != nest.Move(f.Dst-size, f.Src+size, size, f.To) {
		return append(fields, f)
	}
	return appendJoined(fields[:last], nest.Move(f.Dst-size, f.Src, 2*size, elem.Swap2+elem.Elem(size-1)))
}

// move returns the field for numbers that keep their size.
func (p *part) move(decodes bool) nest.Field {
	dst, src, e := int(p.start/8), p.at, nest.Recode(p.elem, p.bigEndian != cpu.IsBigEndian)
	if decodes {
		dst, src = src, dst
	}
	if p.elem == elem.Bool && decodes {
		e = elem.Bool
	}
	return nest.Move(dst, src, p.size, e)
}

// gaps returns the bytes of some spans, which ascend, that are neither written nor the destination of a field.
func gaps(spans, written []span, fields []nest.Field) (left []span) {
	for i := range fields {
		written = append(written, span{fields[i].Dst, fields[i].Size(nest.Dst)})
	}
	slices.SortFunc(written, func(a, b span) int { return cmp.Compare(a.at, b.at) })
	for _, s := range spans {
		at, end := s.at, s.at+s.size
		for ; len(written) > 0 && written[0].at < end; written = written[1:] {
			if written[0].at > at {
				left = append(left, span{at, written[0].at - at})
			}
			at = max(at, written[0].at+written[0].size)
		}
		if at < end {
			left = append(left, span{at, end - at})
		}
	}
	return left
}
