// Package convert turns runs of one kind of number into another.
//
// A few kernels serve all pairs: a route chains them through buffers that stay in the
// first cache level, by way of formats that lose nothing. Every route saturates, so a
// caller that wants an error looks for misfits first, which takes only a scan for two
// ranges of bit patterns. Package number does the rare cases in software.
package convert

// Invariant of unsafe in this package: a call is given pointers to as many numbers as it names,
// and its two sides share no memory unless it says that they may.

import (
	"iter"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/number"
)

// A Factor is a scale or an offset: a List with a value for each number, in the format of the
// arithmetic, or else one Value for all. Assembly reads it.
type Factor struct {
	List  unsafe.Pointer
	Value float64
}

func (f Factor) after(bytes int) Factor {
	if f.List != nil {
		f.List = unsafe.Add(f.List, bytes)
	}
	return f
}

// Rules say what happens to the numbers of a run. The zero Rules only convert them.
type Rules struct {
	Scale, Offset Factor
	Scales        bool
	// Clamps says that a finite number may overflow, and must not become an infinity.
	Clamps bool
	// SettlesNaNs makes every NaN the same one. CPUs disagree on the NaN that zero times
	// infinity gives, so this is for runs in which a scale is zero.
	SettlesNaNs bool
}

// A Pair converts one real element to another, on the kernels of a level.
type Pair struct {
	// Loop and ScaledLoop convert numbers where they lie, if plain Go does that in one step. They
	// heed neither Clamps nor SettlesNaNs.
	Loop       Loop
	ScaledLoop ScaledLoop
	// IsCast says that those take only an instruction for a number, and so beat a pass through a buffer.
	IsCast bool
	// Arithmetic is the element in which numbers are scaled.
	Arithmetic elem.Elem

	level                    *Level
	to, from                 elem.Elem
	dstSize, srcSize, scaled int
	// lower takes the runs that are shorter than a block. It is nil for a pair that only
	// software converts.
	lower *Pair

	steps []kernel
	// With a scale, the route is load, scale and store. toArithmetic stands in for scale where
	// the results are only looked at.
	load, store         []kernel
	scale, toArithmetic scaleKernel

	// misfits are numbers of the source, and overflows are scaled numbers.
	misfits, overflows number.Set
	// saturates says that the route, without a scale, takes no finite number to an infinity.
	saturates bool
	// keepsSignalling says that a signalling NaN stays one, which the kernels cannot do.
	keepsSignalling bool
	notFinite       number.Set // in the target
}

// Pair returns the conversion between two elements that Number gives.
func (l *Level) Pair(to, from elem.Elem) *Pair {
	if row := l.pairs[to].Load(); row != nil {
		if p := row[from].Load(); p != nil {
			return p
		}
	}
	p := l.newPair(to, from)
	l.pairs[to].CompareAndSwap(nil, new([elem.NumTyped]atomic.Pointer[Pair]))
	l.pairs[to].Load()[from].Store(p)
	return p
}

func (l *Level) newPair(to, from elem.Elem) *Pair {
	f := elem.Arithmetic(to, from)
	p := &Pair{Arithmetic: f, level: l, to: to, from: from, dstSize: to.Size(), srcSize: from.Size(), scaled: f.Size()}
	if to == elem.LongDouble || from == elem.LongDouble {
		return p
	}
	if l.block > 1 {
		p.lower = l.lower.Pair(to, from)
		p.Loop, p.ScaledLoop = p.lower.Loop, p.lower.ScaledLoop
		p.misfits, p.overflows = p.lower.misfits, p.lower.overflows
	} else {
		p.lower, p.Loop, p.ScaledLoop = p, l.loops[to][from], l.scaledLoops[to][from]
		p.misfits, _ = to.Format().Misfits(from.Format())
		_, p.overflows = to.Format().Misfits(f.Format())
	}
	inGo := func(e elem.Elem) bool { return e.Size() > 3 || elem.Integers.Has(e) && e.Size() < 3 }
	p.IsCast = inGo(to) && inGo(from) && (elem.Floats.Has(to) || to.Format().Holds(from.Format()))
	if elem.Floats.Has(to) {
		p.notFinite = to.Format().NotFinite()
	}
	isHalf := func(e elem.Elem) bool { return e == elem.Float16 || e == elem.BFloat16 }
	p.keepsSignalling = isHalf(to) && (isHalf(from) || from == elem.Float64) || to == elem.Float64 && isHalf(from)
	p.steps, p.saturates = l.route(to, from), l.block > 1 && to == elem.BFloat16 && from == elem.Float32

	if l.scaled[f][from] == nil {
		p.load, from = l.route(f, from), f
	}
	p.scale, p.toArithmetic = l.scaled[to][from], l.scaled[f][from]
	if p.scale == nil || to == elem.Float32 && f == elem.Float64 {
		p.scale, p.store, p.ScaledLoop = p.toArithmetic, l.route(to, f), nil
	}
	return p
}

const (
	// longChunk keeps a call into assembly, which Go cannot preempt, to 192 KiB.
	longChunk = 12 << 10
	// bufferSize lets two buffers and two lists of factors fit the first cache level.
	bufferSize = 4 << 10
)

type buffers [2][bufferSize]byte

var bufferPool = sync.Pool{New: func() any { return new(buffers) }}

// forRun returns the Pair whose kernels take n numbers.
func (p *Pair) forRun(n int) *Pair {
	for n < p.level.block {
		p = p.lower
	}
	return p
}

// chunks yields the starts and lengths of pieces that cover n numbers in whole blocks. The
// last may reach back over numbers that are done.
func (l *Level) chunks(n, longest int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for at := 0; at < n; {
			at = min(at, n-l.block)
			count := min(longest, n-at) & -l.block
			if !yield(at, count) {
				return
			}
			at += count
		}
	}
}

// Convert stores n > 0 dense numbers. If they have one size on both sides, dst may be src.
func (p *Pair) Convert(dst, src unsafe.Pointer, n int, r *Rules) {
	if p.lower == nil {
		for i := range n {
			p.inSoftware(unsafe.Add(dst, i*p.dstSize), src, i, r)
		}
		return
	}
	if dst == src && (n&(p.level.block-1) != 0 || p.NeedsMending(r)) {
		p.inPlace(dst, n, r)
		return
	}
	p = p.forRun(n)
	mends, isOneStep := p.NeedsMending(r), r.Scales && len(p.load)+len(p.store) == 0 || !r.Scales && len(p.steps) == 1
	if isOneStep && !mends && n <= longChunk {
		p.inOneStep(dst, src, n, r)
		return
	}
	var b *buffers
	longest := longChunk
	if !isOneStep {
		b, longest = bufferPool.Get().(*buffers), bufferSize/p.scaled
	} else if mends {
		longest = 2 * bufferSize / p.dstSize
	}
	for at, count := range p.level.chunks(n, longest) {
		to, from := unsafe.Add(dst, at*p.dstSize), unsafe.Add(src, at*p.srcSize)
		switch scale, offset := r.Scale.after(at*p.scaled), r.Offset.after(at*p.scaled); {
		case !r.Scales:
			b.follow(p.steps, to, from, count)
		case p.store == nil:
			p.scale(to, b.load(p.load, from, count), count, scale, offset)
		default:
			p.scale(mem.Start(b[1][:]), b.load(p.load, from, count), count, scale, offset)
			b.follow(p.store, to, mem.Start(b[1][:]), count)
		}
		if mends && p.level.scan[p.dstSize](to, count, &p.notFinite) {
			p.mend(to, from, count, r)
		}
		if at+count < n {
			mem.AllowPreemption()
		}
	}
	if b != nil {
		bufferPool.Put(b)
	}
}

// inOneStep is Convert for a short run on one kernel, which would spend as long on the rest as on its numbers.
func (p *Pair) inOneStep(dst, src unsafe.Pointer, n int, r *Rules) {
	whole, last := n&-p.level.block, n-p.level.block
	to, from := unsafe.Add(dst, last*p.dstSize), unsafe.Add(src, last*p.srcSize)
	if r.Scales {
		if p.scale(dst, src, whole, r.Scale, r.Offset); whole < n {
			p.scale(to, from, p.level.block, r.Scale.after(last*p.scaled), r.Offset.after(last*p.scaled))
		}
	} else if p.steps[0](dst, src, whole); whole < n {
		p.steps[0](to, from, p.level.block)
	}
}

// inPlace works from a copy of the numbers that would be read again: those of the last block, or all if the
// results may need mending.
func (p *Pair) inPlace(numbers unsafe.Pointer, n int, r *Rules) {
	done := 0
	if n >= p.level.block && !p.NeedsMending(r) {
		done = n & -p.level.block
		p.Convert(numbers, numbers, done, r)
	}
	var saved [bufferSize]byte
	for ; done < n; done += bufferSize / p.srcSize {
		part, count, rules := unsafe.Add(numbers, done*p.srcSize), min(n-done, bufferSize/p.srcSize), *r
		rules.Scale, rules.Offset = r.Scale.after(done*p.scaled), r.Offset.after(done*p.scaled)
		copy(saved[:], mem.Bytes(part, count*p.srcSize))
		p.Convert(part, mem.Start(saved[:]), count, mem.OnStack(&rules))
	}
}

// follow takes n numbers along a route, which is not empty. src may be the second buffer.
func (b *buffers) follow(route []kernel, dst, src unsafe.Pointer, n int) {
	last := len(route) - 1
	route[last](dst, b.load(route[:last], src, n), n)
}

// load returns where n numbers are after some steps.
func (b *buffers) load(steps []kernel, src unsafe.Pointer, n int) unsafe.Pointer {
	for i, step := range steps {
		buffer := mem.Start(b[i%2][:])
		step(buffer, src, n)
		src = buffer
	}
	return src
}

// NeedsMending reports whether the kernels alone could give other results than Convert.
func (p *Pair) NeedsMending(r *Rules) bool {
	return r.Clamps && (r.Scales || !p.saturates) || r.SettlesNaNs || p.keepsSignalling && !r.Scales
}

// mend corrects the results that are not finite.
func (p *Pair) mend(dst, src unsafe.Pointer, n int, r *Rules) {
	to, from := p.to.Format(), p.from.Format()
	results, sources := mem.Bytes(dst, n*p.dstSize), mem.Bytes(src, n*p.srcSize)
	for i := range n {
		result, source := results[i*p.dstSize:], sources[i*p.srcSize:]
		switch bits := to.Bits(result); {
		case !p.notFinite.Has(bits):
		case to.IsInfinity(bits):
			if r.Clamps && !from.IsInfinity(from.Bits(source)) {
				to.SetBits(result, bits-1)
			}
		case r.SettlesNaNs:
			to.Store(result, number.ValueOf(quietNaN))
		case p.keepsSignalling && !r.Scales:
			to.Store(result, from.Load(source))
		}
	}
}
