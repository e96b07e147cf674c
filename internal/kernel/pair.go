package kernel

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/ddt/ddt/internal/arith"
	"github.com/ddt/ddt/internal/elem"
	"github.com/ddt/ddt/internal/jit"
	"github.com/ddt/ddt/internal/kernel/asm"
	"github.com/ddt/ddt/internal/plan"
)

// Pairs holds the generated code for the last few hot moves from other plans into one.
// The zero Pairs is ready for use.
type Pairs struct {
	spent atomic.Int64
	// dropped counts the Pairs that have made room for others. Each doubles the wait for the next,
	// so moves that do not recur, such as the slices of a stream, soon stop being planned.
	dropped atomic.Int32
	recent  [4]atomic.Pointer[Pair]
	next    atomic.Uint32
}

// A PairKey tells those moves apart. It names the source's plan by a number, since a pointer
// would keep a chain of Types alive.
type PairKey struct {
	Source               uint64
	DstOff, SrcOff, Size int
	Op                   elem.Op
	// Widening is set for a conversion, whose Size is that of the destination.
	Widening *Widening
}

func (k *PairKey) equals(o *PairKey) bool {
	return k.Source == o.Source && k.DstOff == o.DstOff && k.SrcOff == o.SrcOff && k.Size == o.Size && k.Op == o.Op &&
		k.Widening.equals(o.Widening)
}

// A Pair is the way that a hot move takes from a range of one plan into a range of another.
// Its pointers are to displacement 0 of the two plans.
type Pair struct {
	key PairKey
	// Tiny, if set, is the one call for all of the range.
	Tiny *TinyPair
	// ways has one entry, but during the trial.
	ways  []way
	stage stage

	// These serve until the Pair is settled.
	slot   *atomic.Pointer[Pair]
	move   *pairMove // nil if the plans have no nest in common
	scale  scale
	pieces []int
	cost   float32 // about the cycles for one move
	spent  atomic.Int64
	trial  *trial
}

// A way is generated code for one nest with no buffer, if it has any. Otherwise it is a buffer
// of piece bytes, or the caller's usual choice if that is 0.
type way struct {
	code     *loopsAround
	dst, src int // of the code's first item
	size     int // of the start of the range that the code covers
	piece    int
}

// A TinyPair is a Pair that is over too soon to be timed, and begins where both streams do. Its
// pointers have been through NoEscape.
type TinyPair struct {
	Call
	source uint64
	size   int
	clearance
}

// Copies reports whether p, which may be nil, copies size bytes from the start of a plan to the
// start of its own, and whether the two lie apart.
func (p *TinyPair) Copies(source uint64, size int, dst, src unsafe.Pointer) bool {
	return p != nil && p.source == source && p.size == size && p.holds(dst, src)
}

// Find returns the Pair for a move, if it has been planned.
func (ps *Pairs) Find(key PairKey) *Pair {
	for i := range ps.recent {
		if p := ps.recent[i].Load(); p != nil && p.key.equals(&key) {
			return p
		}
	}
	return nil
}

// PlanIfHot notes a move that has no Pair, and plans one once such moves have cost about as much.
func (ps *Pairs) PlanIfHot(key PairKey, dst, src *plan.Node) *Pair {
	cfg := active()
	if !cfg.generates() {
		return nil
	}
	if ps.spent.Add(int64(min(pairCost(key, dst, src), 1<<30))+callCost) < int64(cfg.generateAfter)<<ps.dropped.Load() {
		return nil
	}
	ps.spent.Store(0)
	p := cfg.planPair(key, dst, src)
	if p.slot = &ps.recent[(ps.next.Add(1)-1)%uint32(len(ps.recent))]; p.slot.Swap(p) != nil {
		ps.dropped.Store(min(ps.dropped.Load()+1, 30))
	}
	return p
}

func (cfg *config) planPair(key PairKey, dst, src *plan.Node) *Pair {
	var m *pairMove
	if key.Widening = key.Widening.clone(); key.Widening != nil {
		m = widenMoveOf(&key, dst, src)
	} else {
		m = cfg.pairMoveOf(key, dst, src)
	}
	p := &Pair{key: key, ways: []way{{}}, stage: settled, move: m, scale: (&program{from: cfg.scaleBounds(nil, src)}).scaleOf(key.Size)}
	if p.cost = pairCost(key, dst, src); !cfg.varies && p.cost >= leastTimed {
		if p.stage = generated; key.Widening == nil {
			p.pieces = cfg.pieceSizes(dst, src, key.Size)
		}
	}
	if m == nil {
		return p
	}
	limit := m.buffered
	if f := m.Fields[0]; p.scale == large && key.Widening == nil && len(m.Fields) == 1 && m.loops.first.dst == f.Size && cfg.bypassesCaches(asm.CopyBytes, f.Size*m.loops.first.count) {
		limit = 0 // Long runs of a large job are better written past the caches.
	}
	p.ways[0] = p.compile(cfg, cfg.firstVariant(src, generated), limit)
	if code := p.ways[0].code; code != nil && p.stage == settled && key.Widening == nil && m.size == key.Size && key.DstOff|key.SrcOff == 0 && code.isOneCall() {
		dstLo, dstHi := leadingPiece(dst, 0, key.Size).Bounds()
		srcLo, srcHi := leadingPiece(src, 0, key.Size).Bounds()
		p.Tiny = &TinyPair{code.kernel.With(code.first.count, nil), key.Source, key.Size, clearanceOf(dstLo, dstHi, srcLo, srcHi)}
	}
	return p
}

func pairCost(key PairKey, dst, src *plan.Node) float32 {
	return (directCost(dst)/float32(dst.Size) + directCost(src)/float32(src.Size)) * float32(key.Size) / 4
}

// compile returns the caller's usual way unless a turn of the code costs less than limit.
func (p *Pair) compile(cfg *config, v variant, limit float32) way {
	m, loops := p.move.Move, p.move.loops
	cfg.steer(&m, p.scale, v)
	if loops.kernel = jit.Compile(&m, cfg.target, limit); loops.kernel == nil {
		return way{}
	}
	return way{code: &loops, dst: p.move.dst, src: p.move.src, size: p.move.size}
}

// Run does the move. It calls rest for what generated code leaves, from an offset into the range on,
// with the size of the buffer to go through, or else with 0 for the usual choice.
func (p *Pair) Run(to, from unsafe.Pointer, rest func(off, piece int)) {
	dst, src := NoEscape(to), NoEscape(from)
	run := func(i int) {
		w := &p.ways[i]
		if w.code == nil {
			rest(0, w.piece)
			return
		}
		if w.code.run(unsafe.Add(dst, w.dst), unsafe.Add(src, w.src)); w.size < p.key.Size {
			rest(w.size, StepSize)
		}
	}
	if p.stage == onTrial {
		if p.trial.run(p.key.Size, run) {
			p.slot.CompareAndSwap(p, &Pair{key: p.key, ways: []way{p.ways[p.trial.leader()]}, stage: settled})
		}
		return
	}
	if run(0); p.stage == generated {
		if cfg := active(); p.spent.Add(int64(min(p.cost, 1<<30))) >= int64(cfg.timeAfter) {
			ways := p.rivals(cfg)
			p.slot.CompareAndSwap(p, &Pair{key: p.key, ways: ways, stage: onTrial, slot: p.slot, trial: newTrial(len(ways))})
		}
	}
}

func (p *Pair) rivals(cfg *config) []way {
	ways := slices.Clone(p.ways)
	add := func(w way) {
		if !slices.ContainsFunc(ways, func(o way) bool { return o == w || o.code != nil && w.code != nil && o.code.kernel == w.code.kernel }) {
			ways = append(ways, w)
		}
	}
	add(way{})
	for _, piece := range p.pieces {
		add(way{piece: piece})
	}
	for _, s := range [...]style{cheapest, narrowVectors, plainMoves} {
		for prefetch := prefetchNothing; prefetch < numPrefetchings && p.move != nil && cfg.allows(s); prefetch++ {
			add(p.compile(cfg, variant{s, prefetch}, 3*p.move.buffered))
		}
	}
	return ways
}

// StepSize keeps a buffer well inside the second cache level, and makes the seeks at its ends
// count for little.
const StepSize = 64 << 10

// pieceSizes returns the buffers that are worth a trial. One that stays in the first cache level
// gains only where that level is not shared.
func (cfg *config) pieceSizes(dst, src *plan.Node, size int) []int {
	const least = 3 << 10
	if Batch(dst, size)|Batch(src, size) != 0 {
		return nil
	}
	perByte := max(footprint(dst)/float32(dst.Size), 2) + max(footprint(src)/float32(src.Size), 2) - 1
	small := max(int(float32(cfg.firstLevel)*3/4/perByte), least)
	// Whole items spare the calls for their parts, and whole cache lines keep the kernels aligned.
	unit := 1
	for _, item := range [...]int{itemSize(dst), itemSize(src), cacheLine} {
		if item <= small && unit/arith.GCD(unit, item)*item <= small/2 {
			unit = unit / arith.GCD(unit, item) * item
		}
	}
	return []int{StepSize, small - small%unit}
}

// itemSize returns that of the items which n begins with.
func itemSize(n *plan.Node) int {
	for n.Kind == plan.Seq {
		n = n.Children[0]
	}
	if n.Kind == plan.Ragged {
		return 1
	}
	return n.Start(1)
}
