// Package convert turns dense runs of one kind of number into another.
//
// A few kernels serve all pairs: a route chains them through buffers that stay in the
// first cache level, by way of formats that lose nothing. Every kernel saturates, so a
// caller that wants an error looks for misfits first, which takes only a scan for two
// ranges of bit patterns. Package number does the rare cases in software.
package convert

// Invariant of unsafe in this file: a kernel is given the starts of slices, and a
// count of numbers that all of them hold.

import (
	"math"
	"slices"
	"sync"
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/number"
)

// Rules say what happens to values on their way.
type Rules = elem.Rules

// A Run is elements of one kind that are to become another.
type Run struct {
	To, From elem.Elem
	// First is the index of the first in the whole stream, which decides its channel.
	First int
}

// After returns the run without its first n elements.
func (r Run) After(n int) Run { return Run{r.To, r.From, r.First + n} }

// A Converter applies Rules on one goroutine. It may be copied before its first use.
type Converter struct {
	Rules
	level *level
	// These bound the magnitudes in the Rules.
	leastScale, largestScale, largestOffset float64
	scratch                                 *scratch
}

// New returns a Converter that uses the kernels of a CPU level. The Rules are finite.
func New(level string, r Rules) Converter {
	c := Converter{Rules: r, level: levelNamed(level), leastScale: 1, largestScale: 1}
	if len(r.Scale) > 0 {
		c.leastScale, c.largestScale = math.Inf(1), 0
	}
	for _, x := range r.Scale {
		c.leastScale, c.largestScale = min(c.leastScale, math.Abs(x)), max(c.largestScale, math.Abs(x))
	}
	for _, x := range r.Offset {
		c.largestOffset = max(c.largestOffset, math.Abs(x))
	}
	return c
}

const (
	// block divides the count that a vector kernel is given.
	block = 64
	// longChunk keeps a call into assembly, which Go cannot preempt, to 192 KiB.
	longChunk = 12 << 10
	// bufferSize lets two buffers and the channels' values fit the first cache level.
	// As a multiple of three blocks, it keeps an RGB image's channels aligned.
	bufferSize = 6 << 10
)

// scratch is the memory that a Converter borrows.
type scratch struct {
	buffers [2][bufferSize]byte
	columns columns
	single  channels[float32]
	double  channels[float64]
	// rules are a copy of those that the channels have been filled from, if they are short.
	rules Rules
	kept  [2][8]float64
}

// useRules keeps the channels if the last call had the same values, as the next of a stream has.
func (s *scratch) useRules(r *Rules) {
	same := func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }
	if !r.Scales() || slices.EqualFunc(s.rules.Scale, r.Scale, same) && slices.EqualFunc(s.rules.Offset, r.Offset, same) {
		return
	}
	s.single.reset()
	s.double.reset()
	s.rules.Scale, s.rules.Offset = s.kept[0][:0], s.kept[1][:0]
	if max(len(r.Scale), len(r.Offset)) <= len(s.kept[0]) {
		s.rules.Scale, s.rules.Offset = append(s.rules.Scale, r.Scale...), append(s.rules.Offset, r.Offset...)
	}
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func (c *Converter) borrow() *scratch {
	if c.scratch == nil {
		c.scratch = scratches.Get().(*scratch)
		c.scratch.useRules(&c.Rules)
	}
	return c.scratch
}

// Release gives back the memory that c has borrowed.
func (c *Converter) Release() {
	if c.scratch != nil {
		scratches.Put(c.scratch)
		c.scratch = nil
	}
}

// Convert stores the elements of src in dst, which shares no memory with it. Values
// that do not fit saturate, but without Saturate a float may overflow.
func (c *Converter) Convert(dst, src []byte, run Run) {
	to, from := kindOf(run.To), kindOf(run.From)
	in, out := from.size(), to.size()
	n := len(src) / in
	l := c.levelFor(n)
	clamps := c.Clamps(run)
	switch {
	case to == from && !c.Scales():
		for at := 0; at < len(src); at += longChunk {
			copyPreemptibly(dst[at:], src[at:min(at+longChunk, len(src))])
		}
	case needsSoftware(to, from):
		for i := range n {
			c.inSoftware(dst[i*out:], src[i*in:], run, i)
		}
	case c.Scales():
		arithmetic := arithmeticOf(to, from)
		finish := l.route(to, arithmetic)
		for at, end := range l.chunks(n, bufferSize/arithmetic.size()) {
			if to == arithmetic {
				c.scale(l, dst[at*out:end*out], src[at*in:end*in], run, at)
			} else {
				// A route's first step writes to the other buffer.
				scaled := c.borrow().buffers[1][:(end-at)*arithmetic.size()]
				c.scale(l, scaled, src[at*in:end*in], run, at)
				c.follow(finish, dst[at*out:end*out], scaled, end-at)
			}
			if clamps {
				l.clamp(dst[at*out:end*out], src[at*in:end*in], to, from)
			}
		}
	default:
		r := l.route(to, from)
		for at, end := range l.chunks(n, r.chunk) {
			d, s := dst[at*out:end*out], src[at*in:end*in]
			c.follow(r, d, s, end-at)
			if clamps {
				l.clamp(d, s, to, from)
			}
			if r.keepsSignalling {
				for i := range l.find(&r.signalling, s, from) {
					c.inSoftware(d[i*out:], s[i*in:], run, at+i)
				}
			}
		}
	}
}

// copyPreemptibly is never inlined, because its prologue is where Go can preempt a loop of copies.
//
//go:noinline
func copyPreemptibly(dst, src []byte) { copy(dst, src) }

// follow takes n numbers along a route.
func (c *Converter) follow(r *route, dst, src []byte, n int) {
	last := len(r.steps) - 1
	for i, step := range r.steps[:last] {
		buffer := c.borrow().buffers[i%2][:]
		step(start(buffer), start(src), n)
		src = buffer
	}
	r.steps[last](start(dst), start(src), n)
}

// scale stores src in dst as scaled numbers in the arithmetic's format. src begins at
// number at of the run. dst may be the second buffer.
func (c *Converter) scale(l *level, dst, src []byte, run Run, at int) {
	from, s := kindOf(run.From), c.borrow()
	arithmetic, n := arithmeticOf(kindOf(run.To), from), len(src)/from.size()
	kernel := l.scale[arithmetic-f32][from]
	if kernel == nil {
		c.follow(l.route(arithmetic, from), dst, src, n)
		kernel, src = l.scale[arithmetic-f32][arithmetic], dst
	}
	if arithmetic == f32 {
		scaleWith(kernel, c, &s.single, dst, src, n, run, at)
	} else {
		scaleWith(kernel, c, &s.double, dst, src, n, run, at)
	}
}

func scaleWith[F float](kernel scaleKernel, c *Converter, values *channels[F], dst, src []byte, n int, run Run, at int) {
	scale, offset := values.take(c, run, at, n)
	kernel(start(dst), start(src), n, unsafe.Pointer(&scale[0]), unsafe.Pointer(&offset[0]))
	if F(c.leastScale) == 0 && !FormatOf(run.From).IsInteger() {
		results := unsafe.Slice((*F)(start(dst)), n)
		for i, x := range results {
			results[i] = settled(x)
		}
	}
}

// SettlesNaNs reports whether a run in the arithmetic of float32 needs more than a product and a sum.
func (c *Converter) SettlesNaNs(run Run) bool {
	return float32(c.leastScale) == 0 && !FormatOf(run.From).IsInteger()
}

// settled makes every NaN the same one. CPUs disagree on the NaN that zero times
// infinity gives, so this is done wherever a scale is zero.
func settled[F float](x F) F {
	if math.IsNaN(float64(x)) {
		return F(math.Float64frombits(0x7ff8 << 48))
	}
	return x
}

// SwapTriples reverses the bytes of each 24-bit integer in p.
func (c *Converter) SwapTriples(p []byte) {
	for len(p) > 0 {
		n := min(len(p)/3, longChunk)
		l := c.levelFor(n)
		n &= -l.block
		l.swapTriples(start(p), start(p), n)
		p = p[3*n:]
	}
}

func (c *Converter) levelFor(n int) *level {
	if n < block {
		return portable()
	}
	return c.level
}

func needsSoftware(to, from kind) bool { return to >= x87 || from >= x87 || !number.MisalignedOK }

func start(p []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(p)) }
