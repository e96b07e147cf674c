package move

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/errs"
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/nest"
)

// Invariant of unsafe in this file: every byte that a Nest names lies in live, pointer-free memory.

// A Nest is a job that is one Problem, bound to memory. Its axes and fields are in the order of the stream.
type Nest struct {
	nest.Problem
	At engine.Operands
	// Apart says that the sides are known to share no memory.
	Apart bool
	// bounds are those of the rules, and first is the index of the first element, for a conversion.
	bounds elem.Bounds
	first  int
	rules  *elem.Rules
	// Arithmetic is set for a Nest that converts or reduces.
	Arithmetic *kernel.Arithmetic
}

// A statement is the memory that this takes.
type statement struct {
	dst, src nest.Layout
	axes     []nest.Axis
	fields   []nest.Field
}

var statements = sync.Pool{New: func() any { return new(statement) }}

// keep holds on to the memory that the slices of n, which began as its own, have grown into.
func (s *statement) keep(n *Nest) {
	s.axes = append(slices.Grow(s.axes[:0], max(cap(n.Axes), 8)), n.Axes...)
	s.fields = append(slices.Grow(s.fields[:0], cap(n.Fields)), n.Fields...)
	n.Axes, n.Fields = s.axes, s.fields
}

func (s *statement) release() {
	if s != nil {
		statements.Put(s)
	}
}

// SetRules makes n a conversion. Its axes and fields say where in the lists each element finds its factors.
func (n *Nest) SetRules(r *elem.Rules) error {
	n.Flags, n.rules, n.bounds = n.Flags|nest.Converts, mem.OnStack(r), elem.Bounds{Saturated: r.Saturate, LargestScale: 1}
	n.Arithmetic = engine.Arithmetic()
	if !r.Scales() {
		return nil
	}
	if longest := max(len(r.Scale), len(r.Offset)); longest >= math.MaxInt32 {
		return errs.Errorf(errs.ErrInvalid, "there are %d scales or offsets, and the limit is 2^31 - 2", longest)
	}
	least := 1.0
	if len(r.Scale) > 0 {
		n.Flags, n.At.Scale = n.Flags|nest.Scales, mem.Start(r.Scale)
		least, n.bounds.LargestScale = n.Arithmetic.Conversions.Magnitudes(r.Scale)
	}
	if len(r.Offset) > 0 {
		n.Flags, n.At.Offset = n.Flags|nest.Offsets, mem.Start(r.Offset)
		_, n.bounds.LargestOffset = n.Arithmetic.Conversions.Magnitudes(r.Offset)
	}
	n.bounds.Scaled, n.bounds.LeastScale = true, least
	if !(n.bounds.LargestScale <= math.MaxFloat64 && n.bounds.LargestOffset <= math.MaxFloat64) {
		return r.CheckValues()
	}
	return nil
}

// Do gives n a copy of some fields, and then checks, separates and runs it, on this goroutine. It takes a
// temporary of any size.
func (n *Nest) Do(fields []nest.Field) error {
	if len(fields) > cap(n.Fields) {
		s := statements.Get().(*statement)
		defer statements.Put(s)
		s.fields = slices.Grow(s.fields[:0], len(fields))
		n.Fields = s.fields
	}
	n.Fields = append(n.Fields, fields...)
	_, err := n.check(1)
	if err == nil {
		n.separateAndRun()
	}
	return err
}

// Copy is Do for items that are size plain bytes. The fields of n lie in a new Room.
func (n *Nest) Copy(size int) {
	n.Fields = n.Fields[:1]
	n.Fields[0].Count = size
	n.separateAndRun()
}

func (n *Nest) separateAndRun() {
	if !n.Apart {
		dstLo, dstHi := n.Bounds(nest.Dst)
		srcLo, srcHi := n.Bounds(nest.Src)
		if !mem.GapOf(dstLo, dstHi, srcLo, srcHi).Separates(n.At.Dst, n.At.Src) && (n.isShort() || !n.separate()) {
			n.runFromCopy(srcLo, srcHi)
			return
		}
	}
	engine.Run(&n.Problem, n.At, 0, n.Arithmetic)
}

func (n *Nest) isShort() bool { return nest.Turns(n.Axes) <= shortTemporary/2/n.ItemSize(nest.Src) }

// separate reports whether sides that may overlap need no temporary.
func (n *Nest) separate() bool { return n.Separate(mem.Distance(n.At.Dst, n.At.Src)) }

// runFromCopy replaces a source, which lies within some bounds, by a copy in as little memory as will do.
func (n *Nest) runFromCopy(lo, hi int) {
	var room nest.Room
	gather := room.With(&n.Problem, n.Axes[0].Count)
	itemLo, itemHi := n.ItemBounds(nest.Src)
	gather.Op, gather.Flags, gather.Fields = elem.Replace, 0, room.Fields()
	gather.AddField(nest.Move(0, n.Origin.Src+itemLo, itemHi-itemLo, elem.Byte))
	size := itemHi - itemLo
	for i, a := range slices.Backward(n.Axes) {
		gather.Axes[i] = nest.Axis{Count: 1}
		if a.Src != 0 {
			gather.Axes[i] = nest.Loop(a.Count, size, a.Src)
			size *= a.Count
		}
	}
	if size >= hi-lo {
		gather.Axes, gather.Fields[0] = append(gather.Axes[:0], nest.Loop(hi-lo, 1, 1)), nest.Move(0, lo, 1, elem.Byte)
		size, n.Origin.Src = hi-lo, n.Origin.Src-lo
	} else {
		for i := range n.Axes {
			n.Axes[i].Src = gather.Axes[i].Dst
		}
		n.Origin.Src = -itemLo
	}
	temporary := newBuffer(size)
	engine.Run(&gather, engine.Operands{Dst: mem.Start(temporary.bytes), Src: n.At.Src}, 0, nil)
	n.At.Src = unsafe.Pointer(&temporary.bytes[0])
	engine.Run(&n.Problem, n.At, 0, n.Arithmetic)
	temporary.release()
}

// classify finds the elements that do not convert, and what the others need. It reports whether a
// value could be out of range.
func (n *Nest) classify() (mayFail bool, err error) {
	index, b := n.first, n.bounds
	b.Saturated = false
	for i := range n.Fields {
		f := &n.Fields[i]
		if i > 0 && f.To == n.Fields[i-1].To && f.From == n.Fields[i-1].From {
			index += f.Count
			continue
		}
		if err := b.CheckPair(f.To, f.From, index); err != nil {
			return false, err
		}
		mayFail, index = mayFail || b.MayFail(f.To, f.From), index+f.Count
		if b.ScalesByZero(f.To, f.From) {
			n.Flags |= nest.ScalesByZero
		}
	}
	if mayFail && n.bounds.Saturated {
		n.Flags |= nest.Clamps
		return false, nil
	}
	return mayFail, nil
}

// check finds what stops a conversion, before anything is written. It reports whether that took a look at the values.
func (n *Nest) check(threads int) (looked bool, err error) {
	if !n.Has(nest.Converts) {
		return false, nil
	}
	if mayFail, err := n.classify(); !mayFail {
		return false, err
	}
	if threads > 1 && n.share(threads, (*Nest).fits) || threads == 1 && n.fits() {
		return true, nil
	}
	return true, n.firstMisfit()
}

// fits reports whether every value is in range.
func (n *Nest) fits() bool {
	var room nest.Room
	p := room.With(&n.Problem, n.Axes[0].Count)
	p.Origin, p.Fields = n.Origin, room.Fields()
	if len(n.Fields) > cap(p.Fields) {
		s := statements.Get().(*statement)
		defer statements.Put(s)
		s.fields = slices.Grow(s.fields[:0], len(n.Fields))
		p.Fields = s.fields
	}
	p.Fields = n.appendSuspects(p.Fields)
	return len(p.Fields) == 0 || engine.Fits(&p, n.At, n.Arithmetic)
}

// appendSuspects appends the fields whose values could be out of range.
func (n *Nest) appendSuspects(fields []nest.Field) []nest.Field {
	mayFail := false
	for i, f := range n.Fields {
		if i == 0 || f.To != n.Fields[i-1].To || f.From != n.Fields[i-1].From {
			mayFail = n.bounds.MayFail(f.To, f.From)
		}
		if mayFail {
			fields = append(fields, f)
		}
	}
	return fields
}

// firstMisfit halves each axis in turn, until it is left with the first value that is out of range.
func (n *Nest) firstMisfit() error {
	rest := *n
	rest.Problem = *n.Clone()
	if len(rest.Fields) == 1 {
		rest.Elementwise()
	}
	fields, inside := rest.Fields, 0
	for _, f := range fields {
		inside += f.Count * nest.Turns(rest.Axes)
	}
	for i := range rest.Axes {
		a := &rest.Axes[i]
		inside /= a.Count
		for a.Count > 1 {
			all := a.Count
			a.Count /= 2
			if rest.fits() {
				rest.Origin, rest.first = rest.Origin.Plus(a.Times(a.Count)), rest.first+a.Count*inside
				a.Count = all - a.Count
			}
		}
	}
	for _, f := range fields {
		for left := f.Count; left > 0; left-- {
			f.Count = 1
			if rest.Fields = []nest.Field{f}; !rest.fits() {
				return rest.rangeError(&f)
			}
			f.Dst, f.Src, rest.first = f.Dst+f.To.Size(), f.Src+f.From.Size(), rest.first+1
		}
	}
	return errs.Errorf(errs.ErrRange, "a value was out of range, and has changed since")
}

func (n *Nest) rangeError(f *nest.Field) error {
	when := ""
	if n.Has(nest.Scaled) {
		when = " once it is scaled"
	}
	if elem.Complexes.Has(f.From) {
		return errs.Errorf(errs.ErrRange, "element %d, a %v, is out of range for %v%s", n.first, f.From, f.To, when)
	}
	value := slices.Clone(mem.Bytes(unsafe.Add(n.At.Src, n.Origin.Src+f.Src), f.From.Size()))
	if n.Has(nest.SwappedSrc) {
		slices.Reverse(value)
	}
	return errs.Errorf(errs.ErrRange, "element %d, the %v %s, is out of range for %v%s",
		n.first, f.From, f.From.Format().Load(value).Text(), f.To, when)
}

// run stores every element.
func (n *Nest) run(threads int) {
	first := n.At.Plus(n.Origin).Plus(n.Fields[0].Distance)
	isShifted := n.Has(nest.Overlaps) && first.Dst != first.Src
	if threads == 1 || isShifted || !n.IsDisjoint() {
		engine.Run(&n.Problem, n.At, 0, n.Arithmetic)
		return
	}
	size := nest.Turns(n.Axes) * n.ItemSize(nest.Dst)
	n.share(threads, func(piece *Nest) bool {
		engine.Run(&piece.Problem, piece.At, size, piece.Arithmetic)
		return true
	})
}

// shared returns a copy of n for other goroutines, which must not point into the caller's stack.
func (n *Nest) shared() *Nest {
	c := &Nest{Problem: *n.Clone(), bounds: n.bounds, Arithmetic: n.Arithmetic}
	c.At.Dst, c.At.Src = n.At.Dst, n.At.Src
	if r := n.rules; r != nil {
		c.rules = &elem.Rules{Scale: slices.Clone(r.Scale), Offset: slices.Clone(r.Offset)}
		c.At.Scale, c.At.Offset = mem.Start(c.rules.Scale), mem.Start(c.rules.Offset)
	}
	return c
}

// share cuts n into pieces for some goroutines, and reports whether work has succeeded on all.
func (n *Nest) share(threads int, work func(*Nest) bool) bool {
	whole := n.shared()
	if len(whole.Fields) == 1 {
		whole.Elementwise()
	}
	whole.FuseAxes()
	axis, span := whole.Cut()
	if axis < 0 {
		return work(whole)
	}
	// A piece keeps runs that are long enough to prefetch, and whole vectors.
	const leastSpan = 2 << 10
	count, size := whole.Axes[axis].Count, nest.Turns(whole.Axes)*max(whole.ItemSize(nest.Dst), whole.ItemSize(nest.Src))
	step := (count-1)/max(min(size/parallelPiece, span/leastSpan), threads) + 1
	if step > 64 {
		step += -step & 63
	}
	var failed atomic.Bool
	shareOut(threads, (count-1)/step+1, func(i int) {
		piece := *whole
		piece.Problem = *whole.Clone()
		a := &piece.Axes[axis]
		piece.Origin, a.Count = piece.Origin.Plus(a.Times(i*step)), min(step, count-i*step)
		if !failed.Load() && !work(&piece) {
			failed.Store(true)
		}
	})
	return !failed.Load()
}
