package kernel

import (
	"sync/atomic"
	"unsafe"

	"github.com/ddt/ddt/internal/jit"
	"github.com/ddt/ddt/internal/plan"
)

// A Program runs the nodes of one plan in one direction, with one operation. It starts out
// as a few words, and gains routines only for the nodes that prove worth them.
type Program struct {
	one   *plan.Node // an instance of the Type
	sites atomic.Pointer[sites]
	whole atomic.Pointer[Shortcut]
	// spent counts cycles until the program has sites, which then count their own.
	spent    atomic.Int32
	numNodes int32
	dir      Direction
	op       Op
}

// Init makes p the program for a plan whose nodes have IDs below numNodes.
func (p *Program) Init(dir Direction, op Op, one *plan.Node, numNodes int) {
	p.dir, p.op, p.one, p.numNodes = dir, op, one, int32(numNodes)
}

type sites struct {
	config *config
	// from holds the stream bytes from which a job has each scale.
	from   [numScales]int
	byNode []site
}

// A site is the state of one node.
type site struct {
	spent    atomic.Int64 // cycles
	routines [numScales]atomic.Pointer[routine]
}

// A runFunc moves count items of one node, from item first on. dst and src
// point at that item.
type runFunc func(dst, src unsafe.Pointer, first, count int)

// A routine is one way to run a node.
type routine struct {
	name string
	run  runFunc
	cost float32 // estimated cycles for an item
	// grain is the most items for one call of run, or 0 if it bounds its own work.
	grain int
	// accepts, if set, says which counts the routine takes. It leaves the others to rest.
	accepts func(count int) bool
	rest    *routine
	// generated is the code that run calls, if that is all it does.
	generated *jit.Kernel
	// provisional says that generated code may still take over.
	provisional bool
}

func (r *routine) forCount(count int) *routine {
	for r.accepts != nil && !r.accepts(count) {
		r = r.rest
	}
	return r
}

// Run moves length bytes of root's stream, from offset off on. On a side that the plan lays
// out, the pointer is to displacement 0. On a stream's side it is to the first byte of the
// range. A piece of a larger job gives that job's size, and any other call 0.
func (p *Program) Run(root *plan.Node, to, from unsafe.Pointer, off, length, jobSize int) {
	dst, src := NoEscape(to), NoEscape(from)
	c := call{Program: p, sites: p.sites.Load()}
	if c.sites == nil {
		c.sites = p.warmUp(root, length)
	}
	if c.sites != nil {
		c.scale = c.sites.scaleOf(max(length, jobSize))
	}
	switch {
	case length == root.Size:
		c.run(root, dst, src, 0, root.Count)
		if root == p.one && c.sites != nil && p.whole.Load() == nil {
			c.addShortcut()
		}
	case root.Kind == plan.Block:
		d, s := p.dir.sides(root.Offset(off), 0)
		c.run(root, unsafe.Add(dst, d), unsafe.Add(src, s), off, length)
	case off == 0 && root.Kind == plan.Loop && length%root.Child.Size == 0:
		// Whole instances from the start skip Walk, which is slow beside a few of them.
		c.run(root, dst, src, 0, length/root.Child.Size)
	default:
		done := 0
		plan.Walk(root, 0, off, length, func(piece plan.Piece) bool {
			d, s := p.dir.sides(piece.Disp+piece.Node.Offset(piece.First), done)
			c.run(piece.Node, unsafe.Add(dst, d), unsafe.Add(src, s), piece.First, piece.Count)
			done += piece.Size()
			return true
		})
	}
}

// warmUp counts a call that is about to be made, and returns the sites once they have paid.
func (p *Program) warmUp(root *plan.Node, length int) *sites {
	cfg := active()
	cost := directCost(root) / float32(root.Size) * float32(length)
	if cost < float32(cfg.prepareAfter) && int(p.spent.Add(int32(cost)+callCost)) < cfg.prepareAfter {
		return nil
	}
	s := &sites{config: cfg, from: cfg.scaleBounds(p.one, root), byNode: make([]site, p.numNodes)}
	s.byNode[root.ID].spent.Store(int64(p.spent.Load()))
	p.sites.CompareAndSwap(nil, s)
	return p.sites.Load()
}

func (s *sites) scaleOf(size int) scale {
	found := inFirstLevel
	for found < large && size >= s.from[found+1] {
		found++
	}
	return found
}

// A call is what the nodes of one Run share. It has no sites while the program is cold.
type call struct {
	*Program
	sites *sites
	scale scale
}

// run moves count items of n, from item first on. dst and src point at that item.
func (c call) run(n *plan.Node, dst, src unsafe.Pointer, first, count int) {
	if n.Kind == plan.Block {
		switch unit := n.Elem.Size(); {
		case unit > 1 && (first%unit != 0 || count%unit != 0):
			c.runCutBlock(n, dst, src, first, count)
			return
		case count <= shortBlock && n != c.one:
			c.moveBlock(n.Elem, dst, src, count)
			return
		}
	}
	var r *routine
	if c.sites != nil {
		s := &c.sites.byNode[n.ID]
		if r = s.routines[c.scale].Load(); r == nil || r.provisional {
			r = c.heat(s, r, n, count)
		}
	}
	if r == nil {
		c.runDirectly(n, dst, src, first, count)
		return
	}
	if r = r.forCount(count); r.grain == 0 || count <= r.grain {
		r.run(dst, src, first, count)
		return
	}
	c.inGrains(n, r.grain, dst, src, first, count, r.run)
}

// inGrains cuts a run into calls of so many items, between which Go can preempt it.
func (c call) inGrains(n *plan.Node, grain int, dst, src unsafe.Pointer, first, count int, run runFunc) {
	// The last item's number may be so large that a whole grain past it overflows.
	for i, end := first, first+count; i < end; i += min(grain, end-i) {
		d, s := c.dir.between(n, first, i)
		run(unsafe.Add(dst, d), unsafe.Add(src, s), i, min(grain, end-i))
	}
}

// heat counts a run that is about to be made, and returns the routine for it, if any. Each
// stage is paid for once the node has cost about as much without it.
func (c call) heat(s *site, current *routine, n *plan.Node, count int) *routine {
	cfg, cost := c.sites.config, directCost(n)/float32(n.Count)
	if current != nil {
		cost = current.cost
	}
	spent := s.spent.Add(int64(min(cost*float32(count), 1<<30)) + callCost)
	generates := cfg.generates() && spent >= int64(cfg.generateAfter)
	if !generates && (current != nil || spent < int64(cfg.prepareAfter)) {
		return current
	}
	r := c.choose(n, count, generates)
	r.provisional = cfg.generates() && !generates
	// Of racing goroutines one wins, and a provisional routine never replaces a final one.
	s.routines[c.scale].CompareAndSwap(current, r)
	return r
}

// A Shortcut is the one call that moves a whole instance: of Generated code if there is any, and
// else of Prebuilt. Their pointers are as for Program.Run, once they have been through NoEscape.
type Shortcut struct {
	Generated *jit.Kernel
	Prebuilt  runFunc
	Count     int
	List      *int32

	size int
	// A stream overlaps the instance's bounds if its distance plus bias is under limit.
	bias, limit uintptr
}

// Shortcut returns nil until the program has its final routine for a whole instance.
func (p *Program) Shortcut() *Shortcut { return p.whole.Load() }

// Suits reports whether s, which may be nil, moves size bytes, and whether they lie clear of
// the instance's memory.
func (s *Shortcut) Suits(size int, stream, memory unsafe.Pointer) bool {
	return s != nil && size == s.size && uintptr(stream)-uintptr(memory)+s.bias >= s.limit
}

func (c call) addShortcut() {
	n := c.one
	r := c.sites.byNode[n.ID].routines[c.scale].Load()
	if r == nil || r.provisional || c.scale != c.sites.scaleOf(n.Size) {
		return
	}
	if r = r.forCount(n.Count); r.grain == 0 || n.Count <= r.grain {
		before := uintptr(n.Size - 1)
		c.whole.Store(&Shortcut{r.generated, r.run, n.Count, unsafe.SliceData(n.Narrow), n.Size, before - uintptr(n.Lo), before + uintptr(n.Span())})
	}
}
