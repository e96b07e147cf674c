package move

import (
	"sync/atomic"
	"unsafe"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/jit"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/nest"
)

// A pair is a job between two plain Streams that has proved warm. It has passed every check but that
// of overlap, and needs no stating again.
type pair struct {
	keeper *pairs
	// other names the plan that does not keep the pair. A pointer would keep a chain of Types alive.
	other                            uint64
	kind                             pairKind
	dstOff, srcOff, dstSize, srcSize int

	gap mem.Gap
	// first and more are the Problems that the job begins with, if any. They take all but the last rest bytes.
	first      stage
	more       []*stage
	rest       int
	isOneStage bool
}

// A stage is a Problem that has run, and is to run again on other memory.
type stage struct {
	origin   nest.Distance
	site     *engine.Site
	count    int
	shortcut atomic.Pointer[engine.Shortcut]
}

// A pairKind is an Op, or one of these.
type pairKind int

const (
	converting pairKind = elem.NumOps + iota
	saturating
)

// pairs holds the last few of one plan.
type pairs struct {
	number uint64
	recent [4]atomic.Pointer[pair]
	next   atomic.Uint32
	// Each newcomer is the hash of a job that has no pair, with a count of its calls in the low byte.
	newcomers [4]atomic.Uint64
	// latest is the last copy into the plan that has come down to one call.
	latest atomic.Pointer[directCopy]
}

// A directCopy is the generated code for a pair that begins where both streams do.
type directCopy struct {
	jit.Call
	source uint64
	size   int
	gap    mem.Gap
}

var plansNumbered atomic.Uint64

// startPairing leaves a Type that serves only once or twice without the allocation.
func (p *typePlan) startPairing() {
	if p.pairing.Load() == nil && p.unpaired.Add(1) > 4 {
		p.pairing.CompareAndSwap(nil, &pairs{number: plansNumbered.Add(1)})
	}
}

// keeperOf returns who keeps the pair of two plans, and what it calls the other. A dense side is mostly a plain
// element, which all of a program shares, so the other does.
func keeperOf(dst Stream, d, s *pairs) (keeper *pairs, other uint64) {
	if dst.backing.dense {
		return s, ^d.number
	}
	return d, s.number
}

// recurs counts a call that has found no pair, and reports whether it is time to make one. Jobs that
// do not recur, such as the slices of a stream, so allocate nothing.
func (p *pairs) recurs(name uint64, dstOff, srcOff, size int) bool {
	const odd, calls = 0x9e3779b97f4a7c15, 32
	hash := ((name*odd+uint64(dstOff))*odd + uint64(srcOff)<<32 + uint64(size)) * odd
	newcomer := &p.newcomers[hash>>62]
	seen := newcomer.Load()
	if seen>>8 != hash>>8 {
		newcomer.Store(hash &^ 0xff)
		return false
	}
	// Some jobs make no pair, so each is asked only once.
	return seen&0xff < calls && newcomer.CompareAndSwap(seen, seen+1) && seen&0xff == calls-1
}

// runPair does a job if it has a pair, and its sides lie apart. Otherwise it returns an empty pair for
// the job to fill in, once that recurs.
func runPair(dst, src Stream, kind pairKind) (done bool, empty *pair) {
	if dst.size == 0 || src.size == 0 || !dst.backing.plain || !src.backing.plain {
		return false, nil
	}
	d, s := dst.backing.plan.pairing.Load(), src.backing.plan.pairing.Load()
	if d == nil || s == nil {
		dst.backing.plan.startPairing()
		src.backing.plan.startPairing()
		return false, nil
	}
	keeper, other := keeperOf(dst, d, s)
	for i := range keeper.recent {
		p, to, from := keeper.recent[i].Load(), mem.NoEscape(dst.base), mem.NoEscape(src.base)
		if p == nil || p.other != other || p.kind != kind || p.dstOff != dst.off || p.srcOff != src.off ||
			p.dstSize != dst.size || p.srcSize != src.size || !p.gap.Separates(to, from) {
			continue
		}
		call := p.first.shortcut.Load()
		if call != nil && call.Generated && p.isOneStage {
			call.Code.Run(unsafe.Add(to, p.first.origin.Dst), unsafe.Add(from, p.first.origin.Src))
			return true, nil
		}
		p.run(dst, src)
		if call == nil && kind == pairKind(elem.Replace) && dst.off|src.off == 0 {
			p.publish(d, s)
		}
		return true, nil
	}
	if !keeper.recurs(other+uint64(kind)<<56, dst.off, src.off, dst.size) || !boundsApart(dst, src) {
		return false, nil
	}
	dstLo, dstHi := dst.bounds()
	srcLo, srcHi := src.bounds()
	return false, &pair{
		keeper: keeper, other: other, kind: kind, dstOff: dst.off, srcOff: src.off, dstSize: dst.size, srcSize: src.size,
		gap: mem.GapOf(dstLo, dstHi, srcLo, srcHi),
	}
}

func (p *pair) run(dst, src Stream) {
	at := engine.Operands{Dst: mem.NoEscape(dst.base), Src: mem.NoEscape(src.base)}
	if p.first.site != nil {
		p.first.run(at)
	}
	for _, s := range p.more {
		s.run(at)
	}
	if p.rest > 0 {
		done := dst.size - p.rest
		rest := job{dst: dst.slice(done, p.rest).noEscape(), src: src.slice(done, p.rest).noEscape()}
		_ = mem.OnStack(&rest).sideBySide() // Plain Streams cannot fail.
	}
}

// publish lets Copy find p at once, if that has just settled on generated code.
func (p *pair) publish(dst, src *pairs) {
	if call := p.first.shortcut.Load(); call != nil && call.Generated && p.isOneStage && p.first.origin == (nest.Distance{}) {
		dst.latest.Store(&directCopy{call.Code, src.number, p.dstSize, p.gap})
	}
}

func (s *stage) run(at engine.Operands) {
	at = at.Plus(s.origin)
	if call := s.shortcut.Load(); call != nil {
		call.Run(at)
		return
	}
	s.site.Run(at, s.count, s.count, nil)
	var call engine.Shortcut
	if s.site.Shortcut(&call, s.count) {
		s.shortcut.Store(new(call))
	}
}

// add appends a Problem that has just run. It does nothing for a nil pair, nor does keep.
func (p *pair) add(n *Nest) {
	if p == nil {
		return
	}
	s := &p.first
	if s.site != nil {
		s = new(stage)
		p.more = append(p.more, s)
	}
	s.site = engine.SiteOf(&n.Problem, n.Arithmetic)
	s.origin, s.count = n.Origin, n.Axes[0].Count
}

// keep has later calls run on p, which leaves some last bytes to do.
func (p *pair) keep(rest int) {
	if p != nil {
		p.rest, p.isOneStage = rest, rest == 0 && p.more == nil
		p.keeper.recent[(p.keeper.next.Add(1)-1)%uint32(len(p.keeper.recent))].Store(p)
	}
}
