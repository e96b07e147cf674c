package move

import (
	"sync/atomic"

	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/engine"
	"github.com/ddt/ddt/internal/jit"
	"github.com/ddt/ddt/internal/kernel"
	"github.com/ddt/ddt/internal/mem"
	"github.com/ddt/ddt/internal/nest"
)

// A pair is a job between two plain Streams that has proved warm. It has passed every check but those
// of overlap and of values, and needs no stating again.
type pair struct {
	keeper *pairs
	// other names the plan that does not keep the pair. A pointer would keep a chain of Types alive.
	other                            uint64
	kind                             pairKind
	dstOff, srcOff, dstSize, srcSize int

	gap mem.Gap
	// first and more are the Problems that the job begins with, if any. They take all but the last rest bytes.
	first stage
	more  []*stage
	rest  int
	// arithmetic is for the rest of a reduction.
	arithmetic *kernel.Arithmetic
	// mirrors says that the job runs on the one plan that both sides have.
	mirrors bool
	// isOneStage says that first is all of the job, and that no value can stop it.
	isOneStage bool

	// A conversion may have a check of its values. One with scales keeps its elements, and the flags
	// that its rules gave them.
	check    stage
	elements [1]nest.Field
	flags    nest.Flags
}

// A stage is a Problem that has run, and is to run again on other memory.
type stage struct {
	origin   nest.Distance
	site     *engine.Site
	count    int
	shortcut atomic.Pointer[engine.Shortcut]
}

// A pairKind is an Op, or else converting with the rest of the rules that a Problem depends on.
type pairKind uint64

const converting pairKind = elem.NumOps

// kindOf takes lists that are shorter than maxKeptFactors.
func kindOf(r *elem.Rules) pairKind {
	kind := converting + pairKind(len(r.Scale))<<8 + pairKind(len(r.Offset))<<32
	if r.Saturate {
		kind++
	}
	return kind
}

const maxKeptFactors = 1 << 24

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
func (p *pair) add(q *nest.Problem, a *kernel.Arithmetic) {
	if p == nil {
		return
	}
	s := &p.first
	if s.site != nil {
		s = new(stage)
		p.more = append(p.more, s)
	}
	s.set(q, a)
}

func (s *stage) set(q *nest.Problem, a *kernel.Arithmetic) {
	s.site = engine.SiteOf(q, a)
	s.origin, s.count = q.Origin, q.Axes[0].Count
}

// keep has later calls run on p, which leaves some last bytes to do.
func (p *pair) keep(rest int) {
	if p != nil {
		p.rest, p.isOneStage = rest, rest == 0 && p.more == nil && p.check.site == nil && p.flags&nest.Scaled == 0
		p.keeper.recent[(p.keeper.next.Add(1)-1)%uint32(len(p.keeper.recent))].Store(p)
	}
}
