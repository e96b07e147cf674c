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
	"sync"
	"unsafe"

	"github.com/ddt/ddt/internal/mem"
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
