package nest

import (
	"math"
	"slices"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/plan"
)

// Join gives an empty Problem the axes and the fields that two layouts of one length share, and
// reports whether there are such. It uses the layouts up. A conversion pairs their elements, and
// any other Problem the bytes of their streams.
func (p *Problem) Join(dst, src *Layout) bool {
	to, from := p.length(dst), p.length(src)
	to = p.cut(dst, to, from)
	from = p.cut(src, from, to)
	if to != from {
		// Unlike items repeat together only after several of each. Where that takes many short ones, a plain move
		// is faster side by side, through a buffer.
		const maxItems, leastBlock = 4, 32
		if max(to, from) > 1<<15 {
			return false
		}
		common := to / arith.GCD(to, from) * from
		areBlocks := len(dst.runs)+len(src.runs) == 2 && min(to, from) >= leastBlock
		if p.OnlyMoves() && !areBlocks && common > max(to, from) && common/min(to, from) > maxItems {
			return false
		}
		if !dst.grow(common/to) || !src.grow(common/from) {
			return false
		}
	}
	p.Origin.Dst, p.Origin.Src = dst.disp, src.disp
	return p.pairRuns(dst.runs, src.runs, MaxFields) && p.Zip(dst.loops, src.loops)
}

// JoinItems gives a Problem that computes the fields for two typed plans of as many elements, however many
// those are.
func (p *Problem) JoinItems(dst, src plan.Plan) {
	var to, from Layout
	to.addBlocks(dst.Root.Whole(dst.Disp), math.MaxInt)
	from.addBlocks(src.Root.Whole(src.Disp), math.MaxInt)
	p.pairRuns(to.runs, from.runs, math.MaxInt)
}

// weight returns what an element adds to the length of its side.
func (p *Problem) weight(e elem.Elem) int {
	if p.Has(Converts) {
		return 1
	}
	return e.Size()
}

func (p *Problem) length(l *Layout) (length int) {
	for _, r := range l.runs {
		length += r.count * p.weight(r.elem)
	}
	return length
}

// cut makes an item that is one run into a loop over parts of the other side's length, if they
// fit. It returns the new length.
func (p *Problem) cut(l *Layout, length, part int) int {
	r := &l.runs[0]
	if len(l.runs) > 1 || length <= part {
		return length
	}
	if weight := p.weight(r.elem); length%part != 0 || weight > 1 && part%weight != 0 {
		return length
	}
	parts := length / part
	r.count /= parts
	l.loops = append(l.loops, plan.Axis{})
	copy(l.loops[1:], l.loops)
	l.loops[0] = plan.Axis{Count: parts, Stride: r.count * r.elem.Size()}
	return part
}

// grow moves turns of the inner loops into the item, until that is so many times as long.
func (l *Layout) grow(times int) bool {
	for times > 1 && len(l.loops) > 0 {
		loop, item := &l.loops[0], len(l.runs)
		turns := min(times, loop.Count)
		if max(times, loop.Count)%turns != 0 || turns*item > MaxFields {
			return false
		}
		for i := item; i < turns*item; i++ {
			r := l.runs[i-item]
			l.runs = append(l.runs, run{r.disp + loop.Stride, r.count, r.elem})
		}
		times, loop.Count, loop.Stride = times/turns, loop.Count/turns, loop.Stride*turns
		if loop.Count == 1 {
			l.loops = slices.Delete(l.loops, 0, 1)
		}
	}
	return times == 1
}

// pairRuns makes the fields of two items of one length.
func (p *Problem) pairRuns(dst, src []run, most int) bool {
	for len(dst) > 0 && len(p.Fields) <= most {
		d, s := &dst[0], &src[0]
		to, from := d.count, s.count
		f := Field{Distance{Dst: d.disp, Src: s.disp}, min(to, from), d.elem, s.elem, Bits{}}
		switch {
		case p.Op >= elem.MinLoc:
			to, from, f.Count = 1, 1, 1 // A value and its index stay apart, even where they are alike.
		case !p.OnlyMoves():
			to, from = f.Count, f.Count
		default:
			size := min(to*d.elem.Size(), from*s.elem.Size())
			to, from = elements(size, d.elem), elements(size, s.elem)
			e, ok := recodeBetween(d.elem, s.elem)
			if !ok || to*d.elem.Size() != size || from*s.elem.Size() != size {
				return false
			}
			f = Move(d.disp, s.disp, size, e)
		}
		p.AddField(f)
		dst, src = skip(dst, to), skip(src, from)
	}
	return len(dst) == 0
}

func skip(runs []run, count int) []run {
	r := &runs[0]
	if r.count == count {
		return runs[1:]
	}
	r.disp, r.count = r.disp+count*r.elem.Size(), r.count-count
	return runs
}

// recodeBetween returns what is left to do once one element has been packed and another unpacked.
// One side may ask for more than a copy, or both for the same swap, which cancels.
func recodeBetween(to, from elem.Elem) (e elem.Elem, ok bool) {
	switch {
	case to.IsConverted() || from.IsConverted():
		return 0, false
	case from == elem.Byte || from == elem.Bool:
		return to, true
	case to == from:
		return elem.Byte, true
	}
	return from, to == elem.Byte
}

// Zip cuts two lists of loops, innermost first, into axes that both share. It uses the lists up.
func (p *Problem) Zip(dst, src []plan.Axis) bool {
	for len(dst) > 0 && len(src) > 0 {
		d, s := &dst[0], &src[0]
		count := min(d.Count, s.Count)
		if d.Count != s.Count && max(d.Count, s.Count)%count != 0 {
			return false
		}
		p.Axes = append(p.Axes, Loop(count, d.Stride, s.Stride))
		dst, src = takeTurns(dst, count), takeTurns(src, count)
	}
	if len(p.Axes) == 0 {
		p.Axes = append(p.Axes, Axis{Count: 1})
	}
	slices.Reverse(p.Axes)
	return true
}

func takeTurns(loops []plan.Axis, count int) []plan.Axis {
	if loops[0].Count == count {
		return loops[1:]
	}
	loops[0] = plan.Axis{Count: loops[0].Count / count, Stride: loops[0].Stride * count}
	return loops
}

// Spread has each element of a conversion take the next of a list of so many factors, which
// repeats. unit leads from one to the next. It reports whether the axes can say that.
func (p *Problem) Spread(period int, unit Distance) bool {
	if period <= 1 {
		return true
	}
	if len(p.Fields) == 1 {
		p.Elementwise()
	}
	item := p.Fields
	length := 0
	for i := range item {
		length += item[i].Count
	}
	if length > MaxFields || max(length, period)%min(length, period) != 0 {
		return false
	}
	if length > 1 {
		for _, f := range item {
			for i := range f.Count {
				factor := unit.Times((len(p.Fields) - len(item)) % period)
				at := f.Plus(Distance{Dst: i * f.To.Size(), Src: i * f.From.Size()}).Plus(factor)
				p.Fields = append(p.Fields, Field{Distance: at, Count: 1, To: f.To, From: f.From})
			}
		}
		p.Fields = slices.Delete(p.Fields, 0, len(item))
	}
	for i := len(p.Axes) - 1; length < period && i >= 0; i-- {
		count, left := p.Axes[i].Count, period/length
		if max(count, left)%min(count, left) != 0 {
			return false
		}
		if count > left {
			p.Split(i, left)
			i++
		}
		p.Axes[i].Distance = p.Axes[i].Plus(unit.Times(length))
		length *= p.Axes[i].Count
	}
	return true
}
